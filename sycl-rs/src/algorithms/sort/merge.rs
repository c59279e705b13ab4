//! The sort by comparisons. Each work-group sorts a tile in local memory, and each later pass merges pairs of runs.
//! A pass first finds where each tile of its output starts in the two runs, and a work-group then merges that tile.

use std::mem::swap;

use sycl_rs_macros::library;
use sycl_rs_runtime::{joined, streaming_range};

use super::pairs::{Pairs, Spans, spare};
use crate::algorithms::tile::element;
use crate::device::merge::{confirm_order, heads, heads_in, merge, merge_sort};
use crate::device::work_group::{entry, items};
use crate::intrinsics::{call, local_linear_id, sub_slice};
use crate::{Aspect, Buffer, Callable, Device, DeviceType, Event, Function, Item, Local, NdItem, NdRange, Queue};
use crate::{Result, Span, function, kernel, lambda, this_device};

/// The most local memory that a tile and its spare take. More would not fit a CPU's nearest cache, and would leave a
/// GPU too few groups.
const TILE_BYTES: usize = 45 << 10;

/// The most items of a work-group that merges.
const MOST_ITEMS: usize = 256;

/// The items of a work-group, and the pairs that each takes. An odd number of those spreads a GPU's lanes over the
/// banks of local memory.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub size: usize,
    pub rows: usize,
}

impl Shape {
    pub(super) fn new<K: DeviceType, V: DeviceType>(device: &Device) -> Self {
        let pair = (<(K, V)>::__describe().size as usize).max(4);
        let pairs = (TILE_BYTES.min(device.local_memory_size() / 2) / (2 * pair)).max(1);
        let size =
            if device.has(Aspect::Cpu) { 1 } else { streaming_range(device).1.min(MOST_ITEMS).min(1 << pairs.ilog2()) };
        let most_rows = if device.has(Aspect::Emulated) { 3 } else { pairs };
        Self { size, rows: ((pairs / size).min(most_rows) - 1) | 1 }
    }

    pub(super) fn len(self) -> usize {
        self.size * self.rows
    }

    pub(super) fn range(self, groups: usize) -> NdRange {
        NdRange::new(groups * self.size, self.size)
    }
}

impl Queue {
    pub(super) fn sort_by_merging<K: DeviceType + Copy, V: DeviceType + Copy>(
        &self,
        keys: &mut Span<K>,
        values: &mut Span<V>,
        is_less: Function<(K, K), bool>,
    ) -> Result<Event> {
        let (len, shape) = (keys.len(), Shape::new::<K, V>(self.device()));
        let tiles = len.div_ceil(shape.len());
        let passes = tiles.next_power_of_two().ilog2();
        let (mut spare_keys, mut spare_values) = spare(if passes == 0 { 0 } else { len });
        let (mut from, mut to): (Spans<K, V>, Spans<K, V>) = ((keys, values), (&mut spare_keys, &mut spare_values));
        // The tiles go where they have to start for the last pass to end at home.
        let (is_away, whole) = (passes % 2 == 1, function!(|_position: (usize, u32)| None::<u32>));
        let mut event = self.sort_each_tile(shape, &mut from, is_away.then_some(&mut to), whole, &is_less)?;
        if is_away {
            swap(&mut from, &mut to);
        }

        let (mut tile, mut merged, mut lefts) =
            (Local::new(shape.len()), Local::new(shape.len()), Buffer::scratch(tiles));
        for pass in 0..passes {
            let (runs, keys) = (Runs { len, tile_len: shape.len(), tiles_each: 1 << pass }, &*from.0);
            let search = lambda!(|item: Item| lefts[item.id()] = runs.piece(item.id()).left_head(keys, is_less));
            event = joined(event, self.parallel_for(tiles, search)?);
            let kernel = merge_tiles(
                shape.rows,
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
            event = joined(event, self.parallel_for(shape.range(tiles), kernel)?);
            swap(&mut from, &mut to);
        }
        Ok(event)
    }

    /// Sorts each tile by itself, in its place or to the same place `away`. `bounds` is that of [`merge_sort`], and also
    /// takes the tile's start.
    pub(super) fn sort_each_tile<K: DeviceType + Copy, V: DeviceType + Copy>(
        &self,
        shape: Shape,
        home: &mut Spans<K, V>,
        away: Option<&mut Spans<K, V>>,
        bounds: Function<(usize, u32), Option<u32>>,
        is_less: &Function<(K, K), bool>,
    ) -> Result<Event> {
        let (mut no_keys, mut no_values) = spare(0);
        let (away_keys, away_values): Spans<K, V> =
            away.map_or((&mut no_keys, &mut no_values), |(keys, values)| (keys, values));
        let (mut tile, mut merged) = (Local::new(shape.len()), Local::new(shape.len()));
        let range = shape.range(home.0.len().div_ceil(shape.len()));
        let kernel = sort_tiles(
            shape.rows,
            is_less,
            &bounds,
            &mut *home.0,
            &mut *home.1,
            away_keys,
            away_values,
            &mut tile,
            &mut merged,
        );
        self.parallel_for(range, kernel)
    }
}

/// The sorted runs that a pass starts from.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Runs {
    pub len: usize,
    pub tile_len: usize,
    /// A power of two.
    pub tiles_each: usize,
}

#[library]
impl Runs {
    /// The first tile of the right one of the two runs that hold a tile.
    pub(super) fn middle_tile(self, tile: usize) -> usize {
        (tile & !(2 * self.tiles_each - 1)) + self.tiles_each
    }

    pub(super) fn piece(self, tile: usize) -> Piece {
        let (middle, run) = (self.middle_tile(tile) * self.tile_len, self.tiles_each * self.tile_len);
        let runs = [middle - run, middle.min(self.len), (middle + run).min(self.len)];
        Piece { runs, first: tile * self.tile_len, last: ((tile + 1) * self.tile_len).min(self.len) }
    }
}

/// The positions `first..last` of a merge, which one work-group makes.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Piece {
    /// The start, the middle and the end of the two runs.
    pub runs: [usize; 3],
    pub first: usize,
    pub last: usize,
}

#[library]
impl Piece {
    /// The next index in the left run, when the merge comes to this piece.
    pub(super) fn left_head<K: Copy>(self, keys: &[K], is_less: Callable<(K, K), bool>) -> usize {
        let is_right_less = |left: usize, right: usize| call(is_less, (element(keys, right), element(keys, left)));
        heads(self.runs, self.first, is_right_less)[0]
    }
}

#[kernel]
#[expect(clippy::too_many_arguments, reason = "each slice is an argument")]
fn sort_tiles<K: DeviceType + Copy, V: DeviceType + Copy>(
    item: NdItem,
    #[specialize] rows: usize,
    is_less: Callable<(K, K), bool>,
    bounds: Callable<(usize, u32), Option<u32>>,
    keys: &mut [K],
    values: &mut [V],
    away_keys: &mut [K],
    away_values: &mut [V],
    tile: &mut [(K, V)],
    spare: &mut [(K, V)],
) {
    let (home, away) = (Pairs { keys, values }, Pairs { keys: away_keys, values: away_values });
    sort_tile(item, rows as u32, is_less, bounds, [home, away], [tile, spare]);
}

#[library]
fn sort_tile<K: Copy, V: Copy>(
    item: NdItem,
    rows: u32,
    is_less: Callable<(K, K), bool>,
    bounds: Callable<(usize, u32), Option<u32>>,
    [mut home, away]: [Pairs<K, V>; 2],
    [tile, spare]: [&mut [(K, V)]; 2],
) {
    let start = item.group_id() * (rows * items()) as usize;
    let len = (home.keys.len() - start).min((rows * items()) as usize);
    each_index(rows, len as u32, |index| *entry(tile, index) = home.load(start + index as usize));
    let (share, by_key) = ((local_linear_id(), items(), rows), |a: (K, V), b: (K, V)| call(is_less, (a.0, b.0)));
    let (values, bounds) = (sub_slice(&mut *tile, 0, len), |position: u32| call(bounds, (start, position)));
    if this_device::has(Aspect::Cpu) {
        merge_sort::<_, 8>(values, spare, share, || item.barrier(), bounds, &by_key);
    } else {
        merge_sort::<_, 31>(values, spare, share, || item.barrier(), bounds, &by_key);
    }
    let mut output = if away.keys.is_empty() { home } else { away };
    each_index(rows, len as u32, |index| output.store(start + index as usize, *entry(tile, index)));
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
    let (number, output) = (item.group_id(), Pairs { keys: merged_keys, values: merged_values });
    let staging = &mut Staging::new(item, tile, merged);
    merge_piece(item, rows as u32, is_less, (runs.piece(number), number, lefts), (keys, values), output, staging);
}

/// The local memory of a work-group that merges.
#[library]
pub(super) struct Staging<'a, T> {
    tile: &'a mut [T],
    merged: &'a mut [T],
    /// Each item's head in the tile's left run.
    starts: &'a mut [u16],
}

#[library]
impl<'a, T> Staging<'a, T> {
    pub(super) fn new(item: NdItem, tile: &'a mut [T], merged: &'a mut [T]) -> Self {
        Self { tile, merged, starts: item.local_array::<u16, MOST_ITEMS>() }
    }
}

/// `lefts` has the [left head](Piece::left_head) of the piece of each tile, and this is that of the tile `number`.
#[library]
pub(super) fn merge_piece<K: Copy, V: Copy>(
    item: NdItem,
    rows: u32,
    is_less: Callable<(K, K), bool>,
    (piece, number, lefts): (Piece, usize, &[usize]),
    (keys, values): (&[K], &[V]),
    mut output: Pairs<K, V>,
    Staging { tile, merged, starts }: &mut Staging<(K, V)>,
) {
    let Piece { runs: [start, middle, end], first, last } = piece;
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

    // An item's part ends where the next item's starts, which spares it half its searching.
    let (own, by_key) = (local_linear_id(), |a: (K, V), b: (K, V)| call(is_less, (a.0, b.0)));
    let part = (own * rows).min(len)..((own + 1) * rows).min(len);
    let at_start = heads_in(tile, [0, from_left, len], part.start, &by_key);
    *entry(starts, own) = at_start[0] as u16;
    item.barrier();
    // The next item may have panicked instead.
    let next = if own + 1 < items() { (*entry(starts, own + 1) as u32).min(from_left) } else { from_left };
    confirm_order(part.end + from_left - next <= len);
    merge(tile, merged, [at_start, [next, part.end + from_left - next]], part, &by_key);
    item.barrier();
    each_index(rows, len, |index| output.store(first + index as usize, *entry(merged, index)));
}

/// Visits this item's indices in a tile, with neighbouring items at neighbouring ones. In a whole tile no test keeps
/// the accesses from starting together.
#[library]
pub(super) fn each_index(rows: u32, len: u32, mut visit: impl FnMut(u32)) {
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
