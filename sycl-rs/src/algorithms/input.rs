//! The sequences that algorithms read.

use std::ops::Range;

use super::tile::element;
use crate::host::span::{for_each_span, same_length};
use crate::intrinsics::call;
use crate::sealed::Sealed;
use crate::{DeviceType, Function, Result, Span, function};

/// A sequence for an algorithm to read: a `&Buffer` or a part of one, a range of `usize`, or a tuple of two to eight
/// inputs of one length, whose elements are tuples.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the input of an algorithm",
    note = "pass a `&Buffer`, a range of `usize`, or a tuple of such inputs"
)]
pub trait Input<'a>: Sealed {
    /// The type of the elements.
    type Item: DeviceType + Copy;

    #[doc(hidden)]
    fn __source(this: Self) -> Result<Source<'a, Self::Item>>;
}

/// An input's length, and a function that gives the element at an index. **The index has to be below the length.**
///
/// The algorithms test that once for many rows. A launch of few items would keep a check of each, and then all its
/// collectives would have to allow for items that have panicked.
pub struct Source<'a, T>(pub(super) usize, pub(super) Function<'a, usize, T>);

pub(super) fn matching<'a, I: Input<'a>>(input: I, len: usize) -> Result<Source<'a, I::Item>> {
    let Source(own, value) = I::__source(input)?;
    Ok(Source(same_length(own, len)?, value))
}

pub(super) fn elements<T: DeviceType + Copy>(buffer: &Span<T>) -> Source<'_, T> {
    Source(buffer.len(), function!(|index: usize| element(buffer, index)))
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

impl<T> Sealed for Source<'_, T> {}

impl<'a, T: DeviceType + Copy> Input<'a> for Source<'a, T> {
    type Item = T;

    fn __source(source: Self) -> Result<Self> {
        Ok(source)
    }
}

macro_rules! tuples {
    ($($($name:ident $input:ident)+;)*) => {$(
        impl<A: Sealed, $($name: Sealed),+> Sealed for (A, $($name),+) {}

        impl<'a, A: Input<'a>, $($name: Input<'a>),+> Input<'a> for (A, $($name),+) {
            type Item = (A::Item, $($name::Item),+);

            fn __source((a, $($input),+): Self) -> Result<Source<'a, Self::Item>> {
                let Source(len, a) = A::__source(a)?;
                $(let Source(_, $input) = matching($input, len)?;)+
                Ok(Source(len, function!(|index: usize| (call(a, index), $(call($input, index)),+))))
            }
        }
    )*};
}

tuples! {
    B b;
    B b C c;
    B b C c D d;
    B b C c D d E e;
    B b C c D d E e F f;
    B b C c D d E e F f G g;
    B b C c D d E e F f G g H h;
}
