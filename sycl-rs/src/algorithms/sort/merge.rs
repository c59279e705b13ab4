//! The sort by comparisons. Each work-group sorts a tile in local memory, and each later pass merges pairs of runs.
//! A pass first finds where each tile of its output starts in the two runs, and a work-group then merges that tile.

use std::mem::swap;

use sycl_rs_macros::library;
use sycl_rs_runtime::{joined, streaming_range};

use super::pairs::{Pairs, Spans, spare};
use crate::algorithms::tile::element;
use crate::device::merge::{confirm_order, heads, merge, merge_sort};
use crate::device::work_group::{entry, items};
use crate::intrinsics::{call, local_linear_id, sub_slice};
use crate::{Aspect, Buffer, Callable, Device, DeviceType, Event, Function, Item, Local, NdItem, NdRange, Queue};
use crate::{Result, Span, kernel, lambda};

/// The most local memory that a tile and its spare take. More would not fit a CPU's nearest cache, and would leave a
/// GPU too few groups.
const TILE_BYTES: usize = 32 << 10;

/// The items of a work-group, and the pairs that each takes. An odd number of those spreads a GPU's lanes over the
/// banks of local memory.
fn shape<K: DeviceType, V: DeviceType>(device: &Device) -> (usize, usize) {
    let pair = (<(K, V)>::__describe().size as usize).max(4);
    let pairs = (TILE_BYTES.min(device.local_memory_size() / 2) / (2 * pair)).max(1);
    let size = if device.has(Aspect::Cpu) { 1 } else { streaming_range(device).1.min(1 << pairs.ilog2()) };
    let most_rows = if device.has(Aspect::Emulated) { 3 } else { pairs };
    (size, ((pairs / size).min(most_rows) - 1) | 1)
}

impl Queue {
    pub(super) fn sort_by_merging<K: DeviceType + Copy, V: DeviceType + Copy>(
        &self,
        keys: &mut Span<K>,
        values: &mut Span<V>,
        is_less: Function<(K, K), bool>,
    ) -> Result<Event> {
        let (len, (size, rows)) = (keys.len(), shape::<K, V>(self.device()));
        let (tile_len, tiles) = (size * rows, len.div_ceil(size * rows));
        let (range, passes) = (NdRange::new(tiles * size, size), tiles.next_power_of_two().ilog2());
        let (mut tile, mut merged) = (Local::new(tile_len), Local::new(tile_len));
        let mut event =
            self.parallel_for(range, sort_tiles(rows, &is_less, &mut *keys, &mut *values, &mut tile, &mut merged))?;
        if passes == 0 {
            return Ok(event);
        }

        let (mut spare_keys, mut spare_values) = spare(len);
        let (mut from, mut to): (Spans<K, V>, Spans<K, V>) = ((keys, values), (&mut spare_keys, &mut spare_values));
        let mut lefts = Buffer::<usize>::scratch(tiles);
        for pass in 0..passes {
            let (runs, keys) = (Runs { len, tile_len, tiles_each: 1 << pass }, &*from.0);
            let search = lambda!(|item: Item| lefts[item.id()] = runs.left_head(item.id(), keys, is_less));
            event = joined(event, self.parallel_for(tiles, search)?);
            let kernel = merge_tiles(
                rows,
                &is_less,
                runs,
                &lefts,
                keys,
                &*from.1,
                &mut *to.0,
                &mut *to.1,
                &mut tile,
                &mut merged,
            );
            event = joined(event, self.parallel_for(range, kernel)?);
            swap(&mut from, &mut to);
        }
        if passes % 2 == 1 { Ok(joined(event, self.copy_pairs(&from, &mut to)?)) } else { Ok(event) }
    }
}

/// The sorted runs that a pass starts from.
#[library]
#[derive(Clone, Copy)]
struct Runs {
    len: usize,
    tile_len: usize,
    /// A power of two.
    tiles_each: usize,
}

#[library]
impl Runs {
    /// The start, the middle and the end of the two runs that hold a tile.
    fn pair(self, tile: usize) -> [usize; 3] {
        let (start, run) = ((tile & !(2 * self.tiles_each - 1)) * self.tile_len, self.tiles_each * self.tile_len);
        [start, (start + run).min(self.len), (start + 2 * run).min(self.len)]
    }

    /// The next index in the left run, when the merge comes to a tile.
    fn left_head<K: Copy>(self, tile: usize, keys: &[K], is_less: Callable<(K, K), bool>) -> usize {
        let is_right_less = |left: usize, right: usize| call(is_less, (element(keys, right), element(keys, left)));
        heads(self.pair(tile), tile * self.tile_len, is_right_less)[0]
    }
}

#[kernel]
fn sort_tiles<K: DeviceType + Copy, V: DeviceType + Copy>(
    item: NdItem,
    #[specialize] rows: usize,
    is_less: Callable<(K, K), bool>,
    keys: &mut [K],
    values: &mut [V],
    tile: &mut [(K, V)],
    spare: &mut [(K, V)],
) {
    sort_tile(item, rows as u32, is_less, Pairs { keys, values }, tile, spare);
}

#[library]
fn sort_tile<K: Copy, V: Copy>(
    item: NdItem,
    rows: u32,
    is_less: Callable<(K, K), bool>,
    mut pairs: Pairs<K, V>,
    tile: &mut [(K, V)],
    spare: &mut [(K, V)],
) {
    let start = item.group_id() * (rows * items()) as usize;
    let len = (pairs.keys.len() - start).min((rows * items()) as usize);
    each_index(rows, len as u32, |index| *entry(tile, index) = pairs.load(start + index as usize));
    let (share, by_key) = ((local_linear_id(), items(), rows), |a: (K, V), b: (K, V)| call(is_less, (a.0, b.0)));
    merge_sort(sub_slice(&mut *tile, 0, len), spare, share, || item.barrier(), &by_key);
    each_index(rows, len as u32, |index| pairs.store(start + index as usize, *entry(tile, index)));
}

#[kernel]
#[expect(clippy::too_many_arguments, reason = "each slice is an argument")]
fn merge_tiles<K: DeviceType + Copy, V: DeviceType + Copy>(
    item: NdItem,
    #[specialize] rows: usize,
    is_less: Callable<(K, K), bool>,
    runs: Runs,
    lefts: &[usize],
    keys: &[K],
    values: &[V],
    merged_keys: &mut [K],
    merged_values: &mut [V],
    tile: &mut [(K, V)],
    merged: &mut [(K, V)],
) {
    let output = Pairs { keys: merged_keys, values: merged_values };
    merge_tile(item, rows as u32, is_less, (runs, lefts), (keys, values), output, [tile, merged]);
}

#[library]
fn merge_tile<K: Copy, V: Copy>(
    item: NdItem,
    rows: u32,
    is_less: Callable<(K, K), bool>,
    (runs, lefts): (Runs, &[usize]),
    (keys, values): (&[K], &[V]),
    mut output: Pairs<K, V>,
    [tile, merged]: [&mut [(K, V)]; 2],
) {
    let (number, [start, middle, end]) = (item.group_id(), runs.pair(item.group_id()));
    let (first, last) = (number * runs.tile_len, ((number + 1) * runs.tile_len).min(end));
    let (left, left_end) = (element(lefts, number), if last < end { element(lefts, number + 1) } else { middle });
    let (right, right_end) = (first + middle - left, last + middle - left_end);
    // A search that has panicked leaves any numbers, so the ends of the runs are tested too.
    let is_left_sound = (start <= left) & (left <= left_end) & (left_end <= middle);
    confirm_order(is_left_sound & (middle <= right) & (right <= right_end) & (right_end <= end));

    let (len, from_left) = ((last - first) as u32, (left_end - left) as u32);
    each_index(rows, len, |index| {
        let source = if index < from_left { left + index as usize } else { right + (index - from_left) as usize };
        *entry(tile, index) = (element(keys, source), element(values, source));
    });
    item.barrier();
    let own = (local_linear_id() * rows).min(len)..((local_linear_id() + 1) * rows).min(len);
    merge(tile, merged, [0, from_left, len], own, &|a: (K, V), b: (K, V)| call(is_less, (a.0, b.0)));
    item.barrier();
    each_index(rows, len, |index| output.store(first + index as usize, *entry(merged, index)));
}

/// Visits this item's indices in a tile, with neighbouring items at neighbouring ones. In a whole tile no test keeps
/// the accesses from starting together.
#[library]
fn each_index(rows: u32, len: u32, mut visit: impl FnMut(u32)) {
    if len == rows * items() {
        #[unroll(8)]
        for row in 0..rows {
            visit(row * items() + local_linear_id());
        }
    } else {
        let mut index = local_linear_id();
        while index < len {
            visit(index);
            index += items();
        }
    }
}
