//! Stream compaction in one pass. A sub-group counts the selected elements of each row with a ballot, and a tile
//! [looks back](super::look_back) for the number before it.

use sycl_rs_macros::library;
use sycl_rs_runtime::joined;

use super::input::{Source, matching};
use super::look_back::Board;
use super::sweep::FULLY;
use super::tile::{Tiling, blank, each_row, element, first_index, skip, surroundings, take_ticket};
use crate::__private::{Op, tag};
use crate::device::mask::count_below;
use crate::device::work_group::{entry, is_alone};
use crate::host::span::same_length;
use crate::intrinsics::{ballot, call, lane, width};
use crate::{Aspect, Buffer, Callable, DeviceType, Event, Function, Input, Item, NdItem, Plus, Queue};
use crate::{Result, Span, function, lambda};

/// Each index's element, and whether it is selected.
type Candidates<'a, T> = (&'a Function<'a, usize, T>, Function<'a, usize, bool>);

/// An element on its way to the output.
#[library]
struct Ranked<T> {
    value: T,
    is_selected: bool,
    /// The numbers of selected and of rejected elements before the sub-group's.
    before: (usize, usize),
    /// The same within the sub-group. Keeping the two apart spares a GPU most of the 64-bit arithmetic.
    within: (u32, u32),
}

#[library]
impl<T: Copy> Ranked<T> {
    fn store_if_selected(&self, output: &mut [T]) {
        if self.is_selected {
            *entry(skip(output, self.before.0), self.within.0) = self.value;
        }
    }

    fn store_if_rejected(&self, output: &mut [T]) {
        if !self.is_selected {
            *entry(skip(output, self.before.1), self.within.1) = self.value;
        }
    }
}

impl Queue {
    /// Copies the elements for which `predicate` holds to the front of `output`, in their order. Returns their number,
    /// after waiting. `output` is as long as the input, and the rest of it stays as it is.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (x, mut positive) = (Buffer::from([3, -1, 4, -1]), Buffer::zeroed(4));
    /// let count = Queue::new()?.copy_if(&x, &mut positive, function!(|x: i32| x > 0))?;
    /// assert_eq!(positive.slice(..count).to_vec()?, [3, 4]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "filter", alias = "compact", alias = "DeviceSelect")]
    pub fn copy_if<'a, I: Input<'a>>(
        &self,
        input: I,
        output: &mut Span<I::Item>,
        predicate: Function<'a, I::Item, bool>,
    ) -> Result<usize> {
        counted(|count| self.copy_if_into(input, output, count, predicate))
    }

    /// Does what [`copy_if`](Self::copy_if) does without waiting, and puts the number into the one element of `count`.
    pub fn copy_if_into<'a, I: Input<'a>>(
        &self,
        input: I,
        output: &mut Span<I::Item>,
        count: &mut Span<usize>,
        predicate: Function<'a, I::Item, bool>,
    ) -> Result<Event> {
        let Source(len, value) = matching(input, output.len())?;
        let is_selected = function!(|index: usize| call(predicate, call(value, index)));
        self.keep(len, (&value, is_selected), output, count)
    }

    /// Copies the first element of each run of equal neighbours to the front of `output`. Returns their number, after
    /// waiting. `output` is as long as the input, and the rest of it stays as it is.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (x, mut distinct) = (Buffer::from([7, 7, 2, 7]), Buffer::zeroed(4));
    /// let count = Queue::new()?.unique(&x, &mut distinct)?;
    /// assert_eq!(distinct.slice(..count).to_vec()?, [7, 2, 7]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "dedup", alias = "unique_copy")]
    pub fn unique<'a, I: Input<'a, Item: PartialEq + Op<tag::PartialEq, I::Item>>>(
        &self,
        input: I,
        output: &mut Span<I::Item>,
    ) -> Result<usize> {
        counted(|count| self.unique_into(input, output, count))
    }

    /// Does what [`unique`](Self::unique) does without waiting, and puts the number into the one element of `count`.
    pub fn unique_into<'a, I: Input<'a, Item: PartialEq + Op<tag::PartialEq, I::Item>>>(
        &self,
        input: I,
        output: &mut Span<I::Item>,
        count: &mut Span<usize>,
    ) -> Result<Event> {
        let keys = matching(input, output.len())?;
        let heads = run_heads(&keys);
        if self.device().has(Aspect::Cpu) {
            same_length(count.len(), 1)?;
            self.unique_serially(&keys, heads, output, count)
        } else {
            self.keep(keys.0, (&keys.1, heads), output, count)
        }
    }

    /// Copies to `output` the elements for which `predicate` holds, and then the others. Both parts keep their order.
    /// Returns the length of the first part, after waiting.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let mut parts = Buffer::zeroed(5);
    /// let odd = Queue::new()?.partition(0..5, &mut parts, function!(|i: usize| i % 2 == 1))?;
    /// assert_eq!((odd, parts.to_vec()?), (2, vec![1, 3, 0, 2, 4]));
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "stable_partition", alias = "DevicePartition")]
    pub fn partition<'a, I: Input<'a>>(
        &self,
        input: I,
        output: &mut Span<I::Item>,
        predicate: Function<'a, I::Item, bool>,
    ) -> Result<usize> {
        counted(|count| self.partition_into(input, output, count, predicate))
    }

    /// Does what [`partition`](Self::partition) does without waiting, and puts the length into the one element of
    /// `count`.
    pub fn partition_into<'a, I: Input<'a>>(
        &self,
        input: I,
        output: &mut Span<I::Item>,
        count: &mut Span<usize>,
        predicate: Function<'a, I::Item, bool>,
    ) -> Result<Event> {
        let Source(len, value) = matching(input, output.len())?;
        let candidates = (&value, function!(|index: usize| call(predicate, call(value, index))));
        // The place of the second part is known only at the end.
        let mut rest = Buffer::<I::Item>::scratch(len);
        let place = function!(|ranked: Ranked<I::Item>| {
            ranked.store_if_selected(&mut output[..]);
            ranked.store_if_rejected(&mut rest[..]);
        });
        let (split, count) = (self.compact(len, candidates, place, count)?, &*count);
        let append = lambda!(|item: Item| {
            if let Some(rank) = item.id().checked_sub(element(count, 0)) {
                output[item.id()] = element(rest, rank);
            }
        });
        Ok(joined(split, self.parallel_for(len, append)?))
    }

    fn keep<T: DeviceType + Copy>(
        &self,
        len: usize,
        candidates: Candidates<T>,
        output: &mut Span<T>,
        count: &mut Span<usize>,
    ) -> Result<Event> {
        let place = function!(|ranked: Ranked<T>| ranked.store_if_selected(&mut output[..]));
        self.compact(len, candidates, place, count)
    }

    /// Gives `place` each element with a rank that is below `len`, and counts the selected ones.
    fn compact<T: DeviceType + Copy>(
        &self,
        len: usize,
        candidates: Candidates<T>,
        place: Function<Ranked<T>, ()>,
        count: &mut Span<usize>,
    ) -> Result<Event> {
        same_length(count.len(), 1)?;
        // The rows are chosen as those of a scan are. Narrow elements would waste their registers, and are loaded again
        // from the cache.
        let (is_gpu, is_cpu) = (self.device().has(Aspect::Gpu), self.device().has(Aspect::Cpu));
        if const { size_of::<T>() <= 2 } && is_gpu {
            self.compact_in_rows::<T, 64, FULLY, false>(len, candidates, place, count)
        } else if const { matches!(size_of::<T>(), 3..=4) } && is_gpu {
            self.compact_in_rows::<T, 64, FULLY, true>(len, candidates, place, count)
        } else if const { matches!(size_of::<T>(), 5..=16) } && is_gpu {
            self.compact_in_rows::<T, 16, FULLY, true>(len, candidates, place, count)
        } else if const { size_of::<T>() <= 16 } && is_cpu && T::__describe().has_one_scalar_size() {
            self.compact_in_rows::<T, 128, 1, false>(len, candidates, place, count)
        } else {
            self.compact_in_rows::<T, 2, FULLY, true>(len, candidates, place, count)
        }
    }

    fn compact_in_rows<T: DeviceType + Copy, const ROWS: usize, const UNROLL: usize, const KEEPS: bool>(
        &self,
        len: usize,
        (value, is_selected): Candidates<T>,
        place: Function<Ranked<T>, ()>,
        count: &mut Span<usize>,
    ) -> Result<Event> {
        let Tiling { range, lanes, tiles, words, mut cells } = Tiling::new::<usize>(self.device(), len, ROWS)?;
        let (cells, blank) = (cells.atomic(), blank::<T>());
        let kernel = lambda!(|item: NdItem| {
            let board = Board { cells, tiles, words };
            compact_tile::<T, ROWS, UNROLL, KEEPS>(
                item,
                len,
                (value, is_selected),
                blank,
                place,
                &mut count[..],
                board,
            );
        });
        self.parallel_for(range, kernel.with_sub_group_size(lanes))
    }
}

/// Waits for the number that an algorithm puts into a buffer.
pub(super) fn counted(algorithm: impl FnOnce(&mut Span<usize>) -> Result<Event>) -> Result<usize> {
    let mut count = Buffer::scratch(1);
    algorithm(&mut count)?;
    Ok(count.to_vec()?[0])
}

/// Whether each key starts a run of equal ones. No branch keeps the loads of many rows from starting together.
pub(super) fn run_heads<'a, K: DeviceType + Copy + PartialEq + Op<tag::PartialEq, K>>(
    Source(_, key): &'a Source<K>,
) -> Function<'a, usize, bool> {
    function!(|index: usize| (index == 0) | (call(key, index) != call(key, index.saturating_sub(1))))
}

/// If `KEEPS`, the elements stay in registers between being tested and being placed.
#[library]
fn compact_tile<T: DeviceType + Copy, const ROWS: usize, const UNROLL: usize, const KEEPS: bool>(
    item: NdItem,
    len: usize,
    (value, is_selected): (Callable<usize, T>, Callable<usize, bool>),
    blank: T,
    place: Callable<Ranked<T>, ()>,
    count: &mut [usize],
    board: Board,
) {
    let tile = take_ticket(item, board.tickets());
    // A word of marks has a bit for each of 32 rows.
    let (first, mut rows, mut marks) = (first_index::<ROWS, 1>(item, tile), [blank; ROWS], [0_u32; 4]);
    each_row::<ROWS, 1, UNROLL>(first, len, |row, index| {
        if KEEPS {
            *entry(&mut rows, row) = call(value, index);
        }
        *entry(&mut marks, row / 32) |= (call(is_selected, index) as u32) << (row % 32);
    });
    let own = marks[0].count_ones() + marks[1].count_ones() + marks[2].count_ones() + marks[3].count_ones();
    let own = if is_alone() { own } else { item.sub_group().reduce(own, Plus) };
    let (before, after) = surroundings(item, tile, own as usize, &Plus, board);
    if tile as usize + 1 == board.tiles && item.local_id() + 1 == item.local_range() {
        *entry(count, 0) = after.min(len);
    }

    // Only after a panic can `before` be too large. Limiting it keeps every rank below its element's index.
    let (start, lanes) = (first - lane() as usize, width());
    let before = (before.min(start), start - before.min(start));
    let (rest, mut seen) = (len.saturating_sub(start).min(ROWS * lanes as usize) as u32, 0);
    #[unroll(UNROLL)]
    for row in 0..ROWS {
        let is_selected = *entry(&mut marks, row / 32) >> (row % 32) & 1 != 0;
        let selected = if is_alone() { is_selected as u64 } else { ballot(is_selected) };
        let (earlier, position) = (seen + count_below(selected, lane()), row as u32 * lanes + lane());
        if position < rest {
            let value = if KEEPS { *entry(&mut rows, row) } else { call(value, first + row * lanes as usize) };
            call(place, Ranked { value, is_selected, before, within: (earlier, position - earlier) });
        }
        seen += count_below(selected, lanes);
    }
}
