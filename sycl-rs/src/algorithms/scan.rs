//! Scans in one pass. A work-group scans a tile, and [looks back](super::look_back) for what comes before it.

use sycl_rs_macros::library;

use super::input::{Source, matching};
use super::look_back::Board;
use super::sweep::{FULLY, sweep_down, sweep_up};
use super::tile::{Tiling, blank, each_row, first_index, offset, surroundings, take_ticket};
use crate::device::pairwise::of_lane;
use crate::device::work_group::entry;
use crate::host::function::Callable;
use crate::intrinsics::{call, lane, width};
use crate::{Aspect, DeviceType, Event, Function, Input, NdItem, Operator, Queue, Result, Span, function, lambda};

/// The bytes from which a CPU waits for memory. A tile's loads, sweeps and stores come in turn, so two passes in which
/// those overlap are then faster, except for single bytes.
const CACHED: usize = 4 << 20;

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

            #[doc = concat!("Does an [`", stringify!($name), "`](Self::", stringify!($name), ") in one buffer.")]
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
    /// Sets each element of `output` to the combination of `input` up to that position. The results have the same
    /// bits on every device. A scan needs [`Aspect::Atomic64`].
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

    /// Sets each element of `output` to the combination of `input` before that position, so the first is the
    /// operator's identity. See [`inclusive_scan`](Self::inclusive_scan).
    #[doc(alias = "ExclusiveSum")]
    exclusive_scan, exclusive_scan_in_place = false;
}

/// What a scan does at an index, which is less than its length.
#[library]
pub(super) enum Access<T, X> {
    /// Gives the operand, and whatever else the store will need.
    Load(usize),
    /// Takes the result, and gives its arguments back.
    Store(usize, T, X),
    /// Takes the total of all the elements and a blank, and gives them back.
    End(T, X),
}

/// One function both loads and stores, since the two may borrow the same buffer.
pub(super) type Elements<'a, T, X> = Function<'a, Access<T, X>, (T, X)>;

impl Queue {
    fn scan_into<'a, I: Input<'a>, const INCLUSIVE: bool>(
        &self,
        input: I,
        output: &mut Span<I::Item>,
        op: impl Operator<I::Item> + DeviceType + Copy,
    ) -> Result<Event> {
        let Source(len, value) = matching(input, output.len())?;
        let elements = function!(|access: Access<I::Item, ()>| match access {
            Access::Load(index) => (call(value, index), ()),
            Access::Store(index, x, ()) => {
                *entry(&mut output[..], index) = x;
                (x, ())
            }
            Access::End(total, ()) => (total, ()),
        });
        self.scan::<_, _, _, INCLUSIVE>(len, elements, op)
    }

    fn scan_in_place<T: DeviceType + Copy, const INCLUSIVE: bool>(
        &self,
        values: &mut Span<T>,
        op: impl Operator<T> + DeviceType + Copy,
    ) -> Result<Event> {
        let len = values.len();
        let elements = function!(|access: Access<T, ()>| match access {
            Access::Load(index) => (*entry(&mut values[..], index), ()),
            Access::Store(index, x, ()) => {
                *entry(&mut values[..], index) = x;
                (x, ())
            }
            Access::End(total, ()) => (total, ()),
        });
        self.scan::<_, _, _, INCLUSIVE>(len, elements, op)
    }

    pub(super) fn scan<
        T: DeviceType + Copy,
        X: DeviceType + Copy,
        O: Operator<T> + DeviceType + Copy,
        const INCLUSIVE: bool,
    >(
        &self,
        len: usize,
        elements: Elements<T, X>,
        op: O,
    ) -> Result<Event> {
        // A lane takes as many rows as fit in a GPU's registers, or in a CPU's nearest cache. Elsewhere they only make
        // the code longer. The sizes are constants, so that rustc compiles only the branches that a type can take.
        let (is_gpu, is_cpu) = (self.device().has(Aspect::Gpu), self.device().has(Aspect::Cpu));
        if const { matches!(size_of::<T>(), 2..=16) && size_of::<X>() == 0 } && is_cpu && len >= CACHED / size_of::<T>()
        {
            self.scan_serially::<T, X, INCLUSIVE>(len, elements, op)
        } else if const { size_of::<(T, X)>() <= 4 } && is_gpu {
            self.scan_in_rows::<T, X, O, INCLUSIVE, 32, 1, FULLY>(len, elements, op)
        } else if const { size_of::<(T, X)>() == 8 && T::__LEAVES == 1 } && is_gpu {
            self.scan_in_rows::<T, X, O, INCLUSIVE, 16, 1, FULLY>(len, elements, op)
        } else if const { matches!(size_of::<(T, X)>(), 5..=16) && size_of::<T>() <= 8 } && is_gpu {
            self.scan_in_rows::<T, X, O, INCLUSIVE, 16, 4, FULLY>(len, elements, op)
        } else if const { matches!(size_of::<T>(), 9..=16) && size_of::<(T, X)>() <= 24 } && is_gpu {
            self.scan_in_rows::<T, X, O, INCLUSIVE, 16, 2, FULLY>(len, elements, op)
        } else if const { size_of::<T>() <= 16 } && is_cpu && T::__describe().has_one_scalar_size() {
            self.scan_in_rows::<T, X, O, INCLUSIVE, 128, 1, 1>(len, elements, op)
        } else if const { size_of::<T>() <= 16 && size_of::<(T, X)>() <= 32 && T::__LEAVES > 1 } && (is_gpu || is_cpu) {
            self.scan_in_rows::<T, X, O, INCLUSIVE, 8, 1, FULLY>(len, elements, op)
        } else {
            self.scan_in_rows::<T, X, O, INCLUSIVE, 2, 2, FULLY>(len, elements, op)
        }
    }

    fn scan_in_rows<
        T: DeviceType + Copy,
        X: DeviceType + Copy,
        O: Operator<T> + DeviceType + Copy,
        const INCLUSIVE: bool,
        const ROWS: usize,
        const RUN: usize,
        const UNROLL: usize,
    >(
        &self,
        len: usize,
        elements: Elements<T, X>,
        op: O,
    ) -> Result<Event> {
        let Tiling { range, lanes, tiles, words, mut cells } = Tiling::new::<T>(self.device(), len, ROWS)?;
        let (cells, blank) = (cells.atomic(), blank::<X>());
        let kernel = lambda!(|item: NdItem| {
            let board = Board { cells, tiles, words };
            scan_tile::<T, X, INCLUSIVE, ROWS, RUN, UNROLL>(item, len, elements, blank, &op, board);
        });
        self.parallel_for(range, kernel.with_sub_group_size(lanes))
    }
}

#[library]
fn scan_tile<
    T: DeviceType + Copy,
    X: Copy,
    const INCLUSIVE: bool,
    const ROWS: usize,
    const RUN: usize,
    const UNROLL: usize,
>(
    item: NdItem,
    len: usize,
    elements: Callable<Access<T, X>, (T, X)>,
    blank: X,
    op: &impl Operator<T>,
    board: Board,
) {
    let tile = take_ticket(item, board.tickets());
    let (first, mut rows, mut kept) = (first_index::<ROWS, RUN>(item, tile), [op.identity(); ROWS], [blank; ROWS]);
    each_row::<ROWS, RUN, UNROLL>(first, len, |row, index| {
        let (operand, more) = call(elements, Access::Load(index));
        *entry(&mut rows, row) = operand;
        if UNROLL == FULLY {
            *entry(&mut kept, row) = more;
        }
    });
    let own = sweep_up::<T, ROWS, RUN, UNROLL>(&mut rows, op);
    let (before, after) = surroundings(item, tile, own, op, board);
    sweep_down::<T, ROWS, RUN, UNROLL>(&mut rows, before, op);
    let (stride, rest) = (RUN * width() as usize, len.wrapping_sub(first));
    if rest <= offset::<RUN>(ROWS - 1) && rest % stride < RUN {
        let mut total = rows[0];
        #[unroll(UNROLL)]
        for row in 1..ROWS {
            total = if offset::<RUN>(row) as u32 == rest as u32 { *entry(&mut rows, row) } else { total };
        }
        call(elements, Access::End(total, blank));
    }
    if INCLUSIVE {
        shift_left::<T, ROWS, RUN, UNROLL>(&mut rows, after);
    }
    each_row::<ROWS, RUN, UNROLL>(first, len, |row, index| {
        // Rows that are not in registers are loaded again, since a CPU has them in its cache.
        let kept = if UNROLL == FULLY { *entry(&mut kept, row) } else { call(elements, Access::Load(index)).1 };
        call(elements, Access::Store(index, *entry(&mut rows, row), kept));
    });
}

/// Moves each element to the place before it, and puts `last` in the last.
#[library]
fn shift_left<T: DeviceType + Copy, const ROWS: usize, const RUN: usize, const UNROLL: usize>(
    rows: &mut [T],
    mut last: T,
) {
    #[unroll(UNROLL)]
    for done in 0..ROWS / RUN {
        let start = ROWS - (done + 1) * RUN;
        let head = *entry(rows, start);
        #[unroll]
        for row in 1..RUN {
            *entry(rows, start + row - 1) = *entry(rows, start + row);
        }
        *entry(rows, start + RUN - 1) = of_lane(if lane() == 0 { last } else { head }, (lane() + 1) % width());
        last = head;
    }
}
