//! What an algorithm reads.

use std::ops::Range;

use crate::host::span::{for_each_span, same_length};
use crate::intrinsics::call;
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

    /// The length, and the element at an index.
    #[doc(hidden)]
    fn __source(this: Self) -> Result<(usize, Function<'a, usize, Self::Item>)>;
}

pub(super) fn matching<'a, I: Input<'a>>(input: I, len: usize) -> Result<(usize, Function<'a, usize, I::Item>)> {
    let (own, value) = I::__source(input)?;
    Ok((same_length(own, len)?, value))
}

fn elements<T: DeviceType + Copy>(buffer: &Span<T>) -> (usize, Function<'_, usize, T>) {
    (buffer.len(), function!(|index: usize| buffer[index]))
}

macro_rules! input {
    ($span:ty) => {
        impl<'a, T: DeviceType + Copy> Input<'a> for &'a $span {
            type Item = T;

            fn __source(buffer: Self) -> Result<(usize, Function<'a, usize, T>)> {
                Ok(elements(buffer))
            }
        }
    };
}
for_each_span!(input);

impl Sealed for Range<usize> {}

impl<'a> Input<'a> for Range<usize> {
    type Item = usize;

    fn __source(range: Self) -> Result<(usize, Function<'a, usize, usize>)> {
        let start = range.start;
        Ok((range.len(), function!(|index: usize| start.wrapping_add(index))))
    }
}

impl<A: Sealed, B: Sealed> Sealed for (A, B) {}

impl<'a, A: Input<'a>, B: Input<'a>> Input<'a> for (A, B) {
    type Item = (A::Item, B::Item);

    fn __source((first, second): Self) -> Result<(usize, Function<'a, usize, Self::Item>)> {
        let (len, first) = A::__source(first)?;
        let (_, second) = matching(second, len)?;
        Ok((len, function!(|index: usize| (call(first, index), call(second, index)))))
    }
}
