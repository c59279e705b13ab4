//! What an algorithm reads.

use std::ops::Range;

use crate::host::span::{for_each_span, same_length};
use crate::intrinsics::{call, sub_slice};
use crate::sealed::Sealed;
use crate::{DeviceType, Function, Result, Span, function};

/// A sequence for an algorithm to read: a `&Buffer` or a part of one, a range of `usize`, or a pair of inputs of one
/// length, whose elements are pairs.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the input of an algorithm",
    note = "pass a `&Buffer`, a range of `usize`, or a pair of such inputs"
)]
pub trait Input<'a>: Sealed {
    /// The type of its elements.
    type Item: DeviceType + Copy;

    #[doc(hidden)]
    fn __source(this: Self) -> Result<Source<'a, Self::Item>>;
}

/// A length, and the element at an index, which **has to be less**.
///
/// The algorithms test that once for many rows. A launch of few items would keep a check of each, and then all its
/// collectives would have to allow for items that have panicked.
pub struct Source<'a, T>(pub(super) usize, pub(super) Function<'a, usize, T>);

pub(super) fn matching<'a, I: Input<'a>>(input: I, len: usize) -> Result<Source<'a, I::Item>> {
    let Source(own, value) = I::__source(input)?;
    Ok(Source(same_length(own, len)?, value))
}

fn elements<T: DeviceType + Copy>(buffer: &Span<T>) -> Source<'_, T> {
    Source(buffer.len(), function!(|index: usize| sub_slice(buffer, index, 1)[0]))
}

macro_rules! input {
    ($span:ty) => {
        impl<'a, T: DeviceType + Copy> Input<'a> for &'a $span {
            type Item = T;

            fn __source(buffer: Self) -> Result<Source<'a, T>> {
                Ok(elements(buffer))
            }
        }
    };
}
for_each_span!(input);

impl Sealed for Range<usize> {}

impl<'a> Input<'a> for Range<usize> {
    type Item = usize;

    fn __source(range: Self) -> Result<Source<'a, usize>> {
        let start = range.start;
        Ok(Source(range.len(), function!(|index: usize| start.wrapping_add(index))))
    }
}

impl<A: Sealed, B: Sealed> Sealed for (A, B) {}

impl<'a, A: Input<'a>, B: Input<'a>> Input<'a> for (A, B) {
    type Item = (A::Item, B::Item);

    fn __source((first, second): Self) -> Result<Source<'a, Self::Item>> {
        let Source(len, first) = A::__source(first)?;
        let Source(_, second) = matching(second, len)?;
        Ok(Source(len, function!(|index: usize| (call(first, index), call(second, index)))))
    }
}
