//! Sorts each segment apart, by Baxter's segmented merge sort. Where two sorted runs meet, only the one segment that
//! straddles them is out of order. So after the tiles are sorted, short segments leave the passes almost nothing to do.

use std::ops::Range;

use sycl_rs_macros::library;
use sycl_rs_runtime::{joined, streaming_range};

use super::LARGEST_MOVED;
use super::key::{Radix, SortKey};
use super::merge::{Piece, Runs, Shape, Staging, each_index, merge_piece};
use super::pairs::{Pairs, Spans, spare};
use crate::algorithms::input::Source;
use crate::algorithms::search::partition_point;
use crate::algorithms::tile::element;
use crate::device::work_group::entry;
use crate::intrinsics::{call, sub_slice};
use crate::{Aspect, Buffer, Callable, DeviceType, Event, Function, Item, Local, NdItem, Queue, Result, Span};
use crate::{function, kernel, lambda};

/// With more segments than this for each thread, a CPU sorts them one by one.
const SEGMENTS_PER_THREAD: usize = 4;
/// The greatest mean length of segments of numbers for which merging beats two radix sorts of them all.
const LONGEST_MERGED: usize = 4096;
/// The numbers of keys for which a GPU would take longer over the launches of the passes than over those two sorts.
const TOO_FEW: Range<usize> = 1 << 14..1 << 20;

/// Where the segments of a sequence start. Nothing may rely on the offsets, which a kernel checks only as it runs.
pub struct Segments<'a> {
    pub(crate) offsets: Source<'a, usize>,
    /// A bit for each position, which is set at each offset, and a word more.
    pub(crate) bounds: &'a Span<u32>,
}

impl Queue {
    pub(super) fn sort_segments_of_numbers<K: SortKey, V: DeviceType + Copy>(
        &self,
        (keys, values): Spans<K, V>,
        segments: &Segments,
        radix: Radix,
    ) -> Option<Result<Event>> {
        let (device, count) = (self.device(), segments.offsets.0);
        if const { size_of::<V>() > LARGEST_MOVED } {
            None
        } else if device.has(Aspect::Cpu) {
            (count > SEGMENTS_PER_THREAD * device.max_compute_units())
                .then(|| self.sort_segments_as_buckets(keys, values, segments.bounds, radix))
        } else {
            let has_too_few = device.has(Aspect::Gpu) && TOO_FEW.contains(&keys.len());
            (keys.len() / count <= LONGEST_MERGED && !has_too_few)
                .then(|| self.merge_segments((keys, values), segments, radix.comparison()))
        }
    }

    pub(super) fn merge_segments<K: DeviceType + Copy, V: DeviceType + Copy>(
        &self,
        mut home: Spans<K, V>,
        &Segments { offsets: Source(count, ref offset), bounds }: &Segments,
        is_less: Function<(K, K), bool>,
    ) -> Result<Event> {
        let (len, shape) = (home.0.len(), Shape::new::<K, V>(self.device()));
        let bounds = function!(|(start, position): (usize, u32)| Some(bounds_from(bounds, start, position)));
        let mut event = self.sort_each_tile(shape, &mut home, None, bounds, &is_less)?;
        let (tile_len, tiles) = (shape.len(), len.div_ceil(shape.len()));
        if tiles <= 1 {
            return Ok(event);
        }

        let (passes, mut straddlers) = (tiles.next_power_of_two().ilog2() as usize, Buffer::scratch(tiles));
        let straddler = function!(|tile: usize| segment_at(tile * tile_len, count, offset));
        event = joined(event, self.transform(0..tiles, &mut straddlers, straddler)?);

        let ((keys, values), (mut spare_keys, mut spare_values)) = (home, spare::<K, V>(len));
        let (mut tile, mut merged) = (Local::new(tile_len), Local::new(tile_len));
        let (mut lefts, mut busy, mut counts) =
            (Buffer::scratch(tiles), Buffer::scratch(tiles), Buffer::<u32>::zeroed(passes));
        // The host cannot know how many tiles are busy, so a few groups share them.
        let range = shape.range(tiles.min(streaming_range(self.device()).0 / 4 + 1));
        for pass in 0..passes {
            let (runs, counter) = (Runs { len, tile_len, tiles_each: 1 << pass }, counts.atomic());
            let search = lambda!(|item: Item| {
                let piece = straddling(runs, item.id(), straddlers);
                if piece.first < piece.last {
                    busy[counter[pass].fetch_add(1) as usize] = item.id();
                    lefts[item.id()] = piece.left_head(keys, is_less);
                }
            });
            event = joined(event, self.parallel_for(tiles, search)?);
            let pieces = function!(|slot: usize| {
                let number = if slot < element(counts, pass) as usize { busy.get(slot).copied() } else { None };
                number.filter(|&number| number < tiles).map(|number| (number, straddling(runs, number, straddlers)))
            });
            let kernel = merge_pieces(
                shape.rows,
                &is_less,
                &pieces,
                &lefts,
                &*keys,
                &*values,
                &mut spare_keys,
                &mut spare_values,
                &mut tile,
                &mut merged,
            );
            event = joined(event, self.parallel_for(range, kernel)?);
            let kernel = copy_pieces(shape.rows, &pieces, &spare_keys, &spare_values, &mut *keys, &mut *values);
            event = joined(event, self.parallel_for(range, kernel)?);
        }
        Ok(event)
    }
}

/// The 32 bits from a position in the tile at `start` on.
#[library]
fn bounds_from(bounds: &[u32], start: usize, position: u32) -> u32 {
    let bit = (start % 32) as u32 + position;
    let words = sub_slice(bounds, start / 32 + (bit / 32) as usize, 2);
    (((words[1] as u64) << 32 | words[0] as u64) >> (bit % 32)) as u32
}

/// The ends of the segment that holds a position.
#[library]
fn segment_at(position: usize, count: usize, offset: Callable<usize, usize>) -> [usize; 2] {
    let next = partition_point(count, |number| call(offset, number) <= position);
    [call(offset, next.saturating_sub(1)), call(offset, next.min(count - 1))]
}

/// What a tile has of the segment that straddles its two runs. `straddlers` has the segment at each tile's start.
#[library]
fn straddling(runs: Runs, tile: usize, straddlers: &[[usize; 2]]) -> Piece {
    let Piece { runs: [start, middle, end], first, last } = runs.piece(tile);
    let [start, end] = match straddlers.get(runs.middle_tile(tile)) {
        Some(&[head, tail]) if head < middle && middle < tail => [head.max(start), tail.min(end)],
        _ => [middle; 2],
    };
    Piece { runs: [start, middle, end], first: first.max(start), last: last.min(end) }
}

/// The number and the piece of each tile that has something to merge, and then nothing.
type Pieces = Callable<usize, Option<(usize, Piece)>>;

#[library]
fn each_piece(item: NdItem, pieces: Pieces, mut visit: impl FnMut(usize, Piece)) {
    let mut slot = item.group_id();
    while let Some((number, piece)) = call(pieces, slot) {
        // Only after a panic can a piece be empty.
        if piece.first < piece.last {
            visit(number, piece);
        }
        slot += item.group_range();
    }
}

#[kernel]
#[expect(clippy::too_many_arguments, reason = "each slice is an argument")]
fn merge_pieces<K: DeviceType + Copy, V: DeviceType + Copy>(
    item: NdItem,
    #[specialize] rows: usize,
    is_less: Callable<(K, K), bool>,
    pieces: Callable<usize, Option<(usize, Piece)>>,
    lefts: &[usize],
    keys: &[K],
    values: &[V],
    merged_keys: &mut [K],
    merged_values: &mut [V],
    tile: &mut [(K, V)],
    merged: &mut [(K, V)],
) {
    let staging = &mut Staging::new(item, tile, merged);
    each_piece(item, pieces, |number, piece| {
        let output = Pairs { keys: &mut *merged_keys, values: &mut *merged_values };
        merge_piece(item, rows as u32, is_less, (piece, number, lefts), (keys, values), output, staging);
    });
}

#[kernel]
fn copy_pieces<K: DeviceType + Copy, V: DeviceType + Copy>(
    item: NdItem,
    #[specialize] rows: usize,
    pieces: Callable<usize, Option<(usize, Piece)>>,
    merged_keys: &[K],
    merged_values: &[V],
    keys: &mut [K],
    values: &mut [V],
) {
    each_piece(item, pieces, |_, piece| {
        each_index(rows as u32, (piece.last - piece.first) as u32, |index| {
            let index = piece.first + index as usize;
            (*entry(keys, index), *entry(values, index)) = (element(merged_keys, index), element(merged_values, index));
        });
    });
}
