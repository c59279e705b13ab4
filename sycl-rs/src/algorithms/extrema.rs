//! Finds the least or the greatest element with its index. Each item goes through some rows by itself, so that only
//! the items' winners take part in a reduction.

use sycl_rs_macros::library;
use sycl_rs_runtime::{joined, streaming_range};

use super::input::Source;
use super::tile::element;
use crate::__private::{Op, tag};
use crate::device::pairwise::group_total;
use crate::device::work_group::entry;
use crate::host::span::same_length;
use crate::intrinsics::call;
use crate::{Aspect, Buffer, Callable, DeviceType, Event, Input, NdItem, NdRange, Operator, Queue, Result, Span};
use crate::{lambda, this_device};

/// The rows that an item loads at once.
const BATCH: usize = 8;
/// The most batches that an item takes.
const MOST_BATCHES: usize = 64;

macro_rules! extrema {
    ($($(#[$doc:meta])* $name:ident, $into:ident = $is_greatest:literal;)*) => {
        impl Queue {$(
            $(#[$doc])*
            pub fn $name<'a, I: Input<'a>>(&self, input: I) -> Result<Option<(usize, I::Item)>>
            where
                I::Item: PartialOrd + Op<tag::PartialEq, I::Item> + Op<tag::PartialOrd, I::Item>,
            {
                let mut result = Buffer::scratch(1);
                self.$into(input, &mut result)?;
                Ok(result.to_vec()?[0])
            }

            #[doc = concat!("Puts what [`", stringify!($name), "`](Self::", stringify!($name), ") gives into the one")]
            /// element of `result`, and does not wait.
            pub fn $into<'a, I: Input<'a>>(
                &self,
                input: I,
                result: &mut Span<Option<(usize, I::Item)>>,
            ) -> Result<Event>
            where
                I::Item: PartialOrd + Op<tag::PartialEq, I::Item> + Op<tag::PartialOrd, I::Item>,
            {
                self.find_extreme(I::__source(input)?, result, Extreme::<$is_greatest>)
            }
        )*}
    };
}

extrema! {
    /// Returns the index and the value of the least element, after waiting. Of equal ones it is the first. NaNs are
    /// passed over, and there is no result if nothing else is left.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// assert_eq!(Queue::new()?.argmin(&Buffer::from([f32::NAN, 2.0, -1.0, -1.0]))?, Some((2, -1.0)));
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "min_element", alias = "ArgMin")]
    argmin, argmin_into = false;

    /// Returns the index and the value of the first greatest element, by the rules of [`argmin`](Self::argmin).
    #[doc(alias = "max_element", alias = "ArgMax")]
    argmax, argmax_into = true;
}

impl Queue {
    fn find_extreme<
        T: DeviceType + Copy + PartialOrd + Op<tag::PartialEq, T> + Op<tag::PartialOrd, T>,
        const IS_GREATEST: bool,
    >(
        &self,
        Source(len, value): Source<T>,
        result: &mut Span<Option<(usize, T)>>,
        op: Extreme<IS_GREATEST>,
    ) -> Result<Event> {
        let (most, size) = streaming_range(self.device());
        same_length(result.len(), 1)?;
        let rows = BATCH * (2 * len / (most * size * BATCH)).clamp(1, MOST_BATCHES);
        let tiles = len.div_ceil(size * rows).max(1);
        let mut winners = Buffer::scratch(tiles);
        let each_tile = lambda!(|item: NdItem| {
            if let Some(winner) = group_total(op.among_rows(item, rows, len, value), &op) {
                *entry(&mut winners[..], item.group_id()) = winner;
            }
        });
        let first = self.parallel_for(NdRange::new(tiles * size, size), each_tile)?;
        let all_tiles = lambda!(|item: NdItem| {
            if let Some(winner) = group_total(among_winners(item, winners, &op), &op) {
                *entry(&mut result[..], 0) = winner;
            }
        });
        Ok(joined(first, self.parallel_for(NdRange::new(size, size), all_tiles)?))
    }
}

/// Keeps the lesser or the greater value, and of equal ones the lower index.
#[library]
#[derive(Clone, Copy)]
struct Extreme<const IS_GREATEST: bool>;

#[library]
impl<const IS_GREATEST: bool> Extreme<IS_GREATEST> {
    fn beats<T: PartialOrd>(self, x: T, other: T) -> bool {
        if IS_GREATEST { x > other } else { x < other }
    }

    /// The winner among an item's elements of its group's tile, of which it has one in each row. Narrow elements of
    /// one batch are neighbours, which a GPU loads at once.
    fn among_rows<T: Copy + PartialOrd>(
        self,
        item: NdItem,
        rows: usize,
        len: usize,
        value: Callable<usize, T>,
    ) -> Option<(usize, T)> {
        let (size, start) = (item.local_range(), item.group_id() * rows * item.local_range());
        let run = if const { size_of::<T>() <= 2 } && !this_device::has(Aspect::Cpu) { BATCH } else { 1 };
        let offset = |row: usize| (row / run * size + item.local_id()) * run + row % run;
        let (index, rest) = (|row: usize| start + offset(row), (len - start).min(rows * size));
        if offset(0) >= rest {
            return None;
        }
        let (mut best_row, mut best) = (0, call(value, index(0)));
        let mut visit = |row: usize, index: usize| {
            let x = call(value, index);
            (best_row, best) = if self.beats(x, best) | is_nan(best) { (row as u32, x) } else { (best_row, best) };
        };
        let mut row = 0;
        while (row + BATCH) * size <= rest {
            #[unroll]
            for step in 0..BATCH {
                visit(row + step, start + row * size + offset(step));
            }
            row += BATCH;
        }
        while offset(row) < rest {
            visit(row, index(row));
            row += 1;
        }
        if is_nan(best) { None } else { Some((index(best_row as usize), best)) }
    }
}

/// Combines an item's share of the tiles' winners.
#[library]
fn among_winners<W: Copy>(item: NdItem, winners: &[W], op: &impl Operator<W>) -> W {
    let (mut best, mut tile) = (op.identity(), item.local_id());
    while tile < winners.len() {
        (best, tile) = (op.combine(best, element(winners, tile)), tile + item.local_range());
    }
    best
}

#[library]
impl<T: Copy + PartialOrd, const IS_GREATEST: bool> Operator<Option<(usize, T)>> for Extreme<IS_GREATEST> {
    fn identity(&self) -> Option<(usize, T)> {
        None
    }

    fn combine(&self, left: Option<(usize, T)>, right: Option<(usize, T)>) -> Option<(usize, T)> {
        match (left, right) {
            (Some((i, x)), Some((j, y))) if self.beats(y, x) || !self.beats(x, y) && j < i => right,
            _ => left.or(right),
        }
    }
}

#[library]
#[expect(clippy::eq_op, clippy::neg_cmp_op_on_partial_ord, reason = "only a NaN is unordered with itself")]
fn is_nan<T: PartialOrd>(x: T) -> bool {
    !(x <= x)
}
