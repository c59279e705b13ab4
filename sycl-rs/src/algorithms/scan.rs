//! Scans in one pass. A work-group scans a tile, and [looks back](super::look_back) for what comes before it.

use sycl_rs_macros::library;
use sycl_rs_runtime::streaming_range;

use super::look_back::{Board, across_lanes, of_lane, of_previous_lane};
use crate::intrinsics::{call, lane, width};
use crate::{
    Aspect, Atomic, Buffer, DeviceType, Event, Function, Input, NdItem, NdRange, Operator, Queue, Result, Span, lambda,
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
                let (_, value) = super::input::matching(input, output.len())?;
                self.scan::<_, _, $inclusive>(Some(value), output, op)
            }

            #[doc = concat!("As [`", stringify!($name), "`](Self::", stringify!($name), "), with one buffer for both.")]
            pub fn $in_place<T: DeviceType + Copy>(
                &self,
                values: &mut Span<T>,
                op: impl Operator<T> + DeviceType + Copy,
            ) -> Result<Event> {
                self.scan::<_, _, $inclusive>(None, values, op)
            }
        )*}
    };
}

scans! {
    /// Sets each element of `output` to the combination of `input` up to that position. For one queue it has the same
    /// bits on every run. It needs [`Aspect::Atomic64`].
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

impl Queue {
    /// Without a function that gives the values, they are those of `output`.
    pub(super) fn scan<T: DeviceType + Copy, O: Operator<T> + DeviceType + Copy, const INCLUSIVE: bool>(
        &self,
        value: Option<Function<usize, T>>,
        output: &mut Span<T>,
        op: O,
    ) -> Result<Event> {
        // As many rows as fit in a GPU's registers, or in a CPU's nearest cache.
        // Elsewhere they only make the code longer.
        let (is_gpu, is_cpu) = (self.device().has(Aspect::Gpu), self.device().has(Aspect::Cpu));
        match T::__describe().size {
            ..=4 if is_gpu => self.scan_in_rows::<T, O, INCLUSIVE, 32, 32>(value, output, op),
            ..=16 if is_gpu => self.scan_in_rows::<T, O, INCLUSIVE, 8, 8>(value, output, op),
            ..=16 if is_cpu => self.scan_in_rows::<T, O, INCLUSIVE, 256, 1>(value, output, op),
            _ => self.scan_in_rows::<T, O, INCLUSIVE, 2, 2>(value, output, op),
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
        value: Option<Function<usize, T>>,
        output: &mut Span<T>,
        op: O,
    ) -> Result<Event> {
        let (_, size) = streaming_range(self.device());
        let tiles = output.len().div_ceil(size * ROWS);
        let words = T::__describe().words().max(1);
        let mut cells = Buffer::<u64>::zeroed(Board::len(tiles, words));
        let (range, cells) = (NdRange::new(tiles * size, size), cells.atomic());
        match value {
            Some(value) => self.parallel_for(
                range,
                lambda!(|item: NdItem| {
                    let load = |_: &[T], index| call(value, index);
                    scan_tile::<T, INCLUSIVE, ROWS, UNROLL>(item, load, &mut output[..], op, cells, tiles, words);
                }),
            ),
            None => self.parallel_for(
                range,
                lambda!(|item: NdItem| {
                    let load = |values: &[T], index: usize| values[index];
                    scan_tile::<T, INCLUSIVE, ROWS, UNROLL>(item, load, &mut output[..], op, cells, tiles, words);
                }),
            ),
        }
    }
}

/// Each sub-group takes `ROWS` consecutive rows of the tile, with one element of each row in each lane.
#[library]
#[allow(clippy::needless_range_loop, reason = "the rows stay in registers only if their indices are constants")]
fn scan_tile<T: DeviceType + Copy, const INCLUSIVE: bool, const ROWS: usize, const UNROLL: usize>(
    item: NdItem,
    load: impl Fn(&[T], usize) -> T,
    output: &mut [T],
    op: impl Operator<T> + Copy,
    cells: &[Atomic<u64>],
    tiles: usize,
    words: usize,
) {
    let (group, last_item, lanes) = (item.group(), item.local_range() - 1, width() as usize);
    let board = Board { cells, tiles, words };
    let ticket = if group.is_leader() { board.ticket() } else { 0 };
    // All lanes have the same ticket, and none is larger. Saying so gives whole vectors, and lets the launch prove its
    // checks away.
    let tile = (of_lane(group.broadcast(ticket, 0), 0) as usize).min(tiles - 1);
    let first = (tile * item.local_range() + item.local_id() / lanes * lanes) * ROWS + lane() as usize;

    let mut rows = [op.identity(); ROWS];
    each_row::<ROWS, UNROLL>(first, output.len(), |row, index| rows[row] = load(output, index));
    let mut sum = op.identity();
    #[unroll(UNROLL)]
    for row in 0..ROWS {
        let running = op.combine(sum, across_lanes(rows[row], op));
        rows[row] = if INCLUSIVE { running } else { of_previous_lane(running, sum) };
        sum = of_lane(running, width() - 1);
    }

    let earlier_lanes = group.exclusive_scan(if lane() == width() - 1 { sum } else { op.identity() }, op);
    let mut earlier_tiles = op.identity();
    if item.local_id() / lanes == last_item / lanes {
        earlier_tiles = board.look_back(tile, op.combine(earlier_lanes, sum), op);
    }
    let before = op.combine(group.broadcast(earlier_tiles, last_item), earlier_lanes);
    each_row::<ROWS, UNROLL>(first, output.len(), |row, index| output[index] = op.combine(before, rows[row]));
}

/// Visits the lane's elements that come before `len`. Nearly always that is all, and one test lets them start together.
#[library]
fn each_row<const ROWS: usize, const UNROLL: usize>(first: usize, len: usize, mut visit: impl FnMut(usize, usize)) {
    let lanes = width() as usize;
    if first + (ROWS - 1) * lanes < len {
        #[unroll(UNROLL)]
        for row in 0..ROWS {
            visit(row, first + row * lanes);
        }
    } else {
        #[unroll(UNROLL)]
        for row in 0..ROWS {
            if first + row * lanes < len {
                visit(row, first + row * lanes);
            }
        }
    }
}
