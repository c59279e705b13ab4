//! Scans in one pass. A work-group scans a tile, and [looks back](super::look_back) for what comes before it.

use sycl_rs_macros::library;
use sycl_rs_runtime::{for_shuffling, streaming_range};

use super::input::{Source, matching};
use super::look_back::Board;
use super::sweep::{FULLY, prefix, sweep_down, sweep_up};
use crate::device::pairwise::{climb, of_lane};
use crate::device::work_group::{entry, is_alone};
use crate::host::function::Callable;
use crate::intrinsics::{ballot, call, lane, scratch, sub_group_id, width};
use crate::{
    Aspect, Buffer, DeviceType, Event, Function, Input, NdItem, NdRange, Operator, Queue, Result, Span, function,
    lambda,
};

macro_rules! scans {
    ($($(#[$doc:meta])* $name:ident, $in_place:ident = $inclusive:literal;)*) => {
        impl Queue {$(
            $(#[$doc])*
            pub fn $name<'a, I: Input<'a>>(
                &self,
                input: I,
                output: &mut Span<I::Item>,
                op: impl Operator<I::Item> + DeviceType + Copy,
            ) -> Result<Event> {
                self.scan_into::<_, $inclusive>(input, output, op)
            }

            #[doc = concat!("As [`", stringify!($name), "`](Self::", stringify!($name), "), with one buffer for both.")]
            pub fn $in_place<T: DeviceType + Copy>(
                &self,
                values: &mut Span<T>,
                op: impl Operator<T> + DeviceType + Copy,
            ) -> Result<Event> {
                self.scan_in_place::<_, $inclusive>(values, op)
            }
        )*}
    };
}

scans! {
    /// Sets each element of `output` to the combination of `input` up to that position. It has the same bits on
    /// every device. It needs [`Aspect::Atomic64`].
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let mut sums = Buffer::zeroed(4);
    /// Queue::new()?.inclusive_scan(&Buffer::from([1, 2, 3, 4]), &mut sums, Plus)?;
    /// assert_eq!(sums.to_vec()?, [1, 3, 6, 10]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "prefix_sum", alias = "cumsum", alias = "InclusiveSum")]
    inclusive_scan, inclusive_scan_in_place = true;

    /// As [`inclusive_scan`](Self::inclusive_scan), but of what comes before each position. The first element is the
    /// operator's identity.
    #[doc(alias = "ExclusiveSum")]
    exclusive_scan, exclusive_scan_in_place = false;
}

/// What a scan does at an index, which is less than its length.
#[library]
pub(super) enum Access<T> {
    Load(usize),
    Store(usize, T),
}

/// Returns what it loads or stores. One function does both, since they may borrow the same buffer.
type Elements<'a, T> = Function<'a, Access<T>, T>;

impl Queue {
    fn scan_into<'a, I: Input<'a>, const INCLUSIVE: bool>(
        &self,
        input: I,
        output: &mut Span<I::Item>,
        op: impl Operator<I::Item> + DeviceType + Copy,
    ) -> Result<Event> {
        let Source(len, value) = matching(input, output.len())?;
        let elements = function!(|access: Access<I::Item>| match access {
            Access::Load(index) => call(value, index),
            Access::Store(index, x) => {
                *entry(&mut output[..], index) = x;
                x
            }
        });
        self.scan::<_, _, INCLUSIVE>(len, elements, op)
    }

    fn scan_in_place<T: DeviceType + Copy, const INCLUSIVE: bool>(
        &self,
        values: &mut Span<T>,
        op: impl Operator<T> + DeviceType + Copy,
    ) -> Result<Event> {
        let len = values.len();
        let elements = function!(|access: Access<T>| match access {
            Access::Load(index) => *entry(&mut values[..], index),
            Access::Store(index, x) => {
                *entry(&mut values[..], index) = x;
                x
            }
        });
        self.scan::<_, _, INCLUSIVE>(len, elements, op)
    }

    pub(super) fn scan<T: DeviceType + Copy, O: Operator<T> + DeviceType + Copy, const INCLUSIVE: bool>(
        &self,
        len: usize,
        elements: Elements<T>,
        op: O,
    ) -> Result<Event> {
        // As many rows as fit in a GPU's registers, or in a CPU's nearest cache.
        // Elsewhere they only make the code longer.
        let (is_gpu, is_cpu) = (self.device().has(Aspect::Gpu), self.device().has(Aspect::Cpu));
        match T::__describe().size {
            ..=4 if is_gpu => self.scan_in_rows::<T, O, INCLUSIVE, 32, FULLY>(len, elements, op),
            ..=8 if is_gpu => self.scan_in_rows::<T, O, INCLUSIVE, 16, FULLY>(len, elements, op),
            ..=16 if is_gpu => self.scan_in_rows::<T, O, INCLUSIVE, 8, FULLY>(len, elements, op),
            ..=16 if is_cpu => self.scan_in_rows::<T, O, INCLUSIVE, 128, 1>(len, elements, op),
            _ => self.scan_in_rows::<T, O, INCLUSIVE, 2, FULLY>(len, elements, op),
        }
    }

    fn scan_in_rows<
        T: DeviceType + Copy,
        O: Operator<T> + DeviceType + Copy,
        const INCLUSIVE: bool,
        const ROWS: usize,
        const UNROLL: usize,
    >(
        &self,
        len: usize,
        elements: Elements<T>,
        op: O,
    ) -> Result<Event> {
        let device = for_shuffling(self.device())?;
        let (_, size) = streaming_range(&device);
        let tiles = len.div_ceil(size * ROWS);
        let words = T::__describe().words().max(1);
        let mut cells = Buffer::<u64>::zeroed(Board::len(tiles, words));
        let cells = cells.atomic();
        let each_tile = lambda!(|item: NdItem| {
            scan_tile::<T, INCLUSIVE, ROWS, UNROLL>(item, len, elements, &op, Board { cells, tiles, words });
        });
        self.parallel_for(NdRange::new(tiles * size, size), each_tile.with_sub_group_size(device.sub_group_size()))
    }
}

/// Each sub-group takes `ROWS` consecutive rows of the tile, with one element of each row in each lane.
#[library]
fn scan_tile<T: DeviceType + Copy, const INCLUSIVE: bool, const ROWS: usize, const UNROLL: usize>(
    item: NdItem,
    len: usize,
    elements: Callable<Access<T>, T>,
    op: &impl Operator<T>,
    board: Board,
) {
    let (group, lanes) = (item.group(), width() as usize);
    let ticket = if group.is_leader() { board.ticket() } else { 0 };
    let tile = uniform(group.broadcast(ticket, 0)) as usize;
    let first = (tile * item.local_range() + item.local_id() / lanes * lanes) * ROWS + lane() as usize;

    let mut rows = [op.identity(); ROWS];
    each_row::<ROWS, UNROLL>(first, len, |row, index| *entry(&mut rows, row) = call(elements, Access::Load(index)));
    let own = sweep_up::<T, ROWS, UNROLL>(&mut rows, op);
    let (before, after) = surroundings(item, tile as u32, own, op, board);
    sweep_down::<T, ROWS, UNROLL>(&mut rows, before, op);
    if INCLUSIVE {
        shift_left::<T, ROWS, UNROLL>(&mut rows, after);
    }
    each_row::<ROWS, UNROLL>(first, len, |row, index| _ = call(elements, Access::Store(index, *entry(&mut rows, row))));
}

/// A number that all lanes have, in a form in which the compiler sees that. Each lane votes with one of its bits.
#[library]
fn uniform(x: u32) -> u32 {
    if is_alone() {
        return x;
    }
    let bits_from = |first: u32| (ballot(u64::from(x) >> (first + lane()) & 1 != 0) as u32) << first;
    (0..u32::BITS.div_ceil(width())).fold(0, |bits, round| bits | bits_from(round * width()))
}

/// What comes before this sub-group, whose total is `own`, and what comes before the next.
#[library]
fn surroundings<T: DeviceType + Copy>(item: NdItem, tile: u32, own: T, op: &impl Operator<T>, board: Board) -> (T, T) {
    let (group, parts, position) = (item.group(), scratch::<T>(), sub_group_id());
    if lane() == 0 {
        *entry(parts, position) = own;
    }
    group.barrier();
    let mut of_tile = (own, own);
    if position == 0 {
        let total = if lane() == 0 { climb(parts, op) } else { own };
        of_tile = board.look_back(tile, of_lane(total, 0), op);
    }
    let ((before, after), count) = (group.broadcast(of_tile, 0), parts.len() as u32);
    let mut preceding = |position: u32| prefix(before, position, count, |last| *entry(parts, last), op);
    (preceding(position), if position + 1 < count { preceding(position + 1) } else { after })
}

/// Moves each element to the place before it, and puts `last` in the last.
#[library]
fn shift_left<T: DeviceType + Copy, const ROWS: usize, const UNROLL: usize>(rows: &mut [T], mut last: T) {
    #[unroll(UNROLL)]
    for done in 0..ROWS {
        let row = entry(rows, ROWS - 1 - done);
        (*row, last) = (of_lane(if lane() == 0 { last } else { *row }, (lane() + 1) % width()), *row);
    }
}

/// Visits the lane's elements that come before `len`. Nearly always that is all, and one test lets them start together.
#[library]
fn each_row<const ROWS: usize, const UNROLL: usize>(first: usize, len: usize, mut visit: impl FnMut(usize, usize)) {
    let (lanes, rest) = (width() as usize, len.saturating_sub(first));
    if (ROWS - 1) * lanes < rest {
        #[unroll(UNROLL)]
        for row in 0..ROWS {
            visit(row, first + row * lanes);
        }
    } else {
        #[unroll(UNROLL)]
        for row in 0..ROWS {
            if row * lanes < rest {
                visit(row, first + row * lanes);
            }
        }
    }
}
