//! The types that a slice can be indexed with.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};
use std::slice::SliceIndex;

use sycl_rs_codegen::quote::Callee;
use sycl_rs_macros::standard;

use super::{element, part};
use crate::intrinsics::len;
use crate::quotation::slot::never_run;
use crate::standard::operators::{Op, op, tag};
use crate::standard::stand_in::parts;

op!([T] [T]: Index<usize> = Callee::Builtin);

// The host's code has the error for an index of another integer type, and these impls keep a second one away.
macro_rules! refused_by_host {
    ($($ty:ty)*) => {$( op!([T] [T]: Index<$ty> = never_run()); )*};
}
refused_by_host!(i8 i16 i32 i64 isize u8 u16 u32 u64);

op!([T, I] [T]: IndexMut<I> = <Self as Op<tag::Index, I>>::callee(), where Self: Op<tag::Index, I>);
op!([T, I, const N: usize] [T; N]: Index<I> = <[T] as Op<tag::Index, I>>::callee(), where [T]: Op<tag::Index, I>);
op!([T, I, const N: usize] [T; N]: IndexMut<I> = <[T] as Op<tag::Index, I>>::callee(), where [T]: Op<tag::Index, I>);

/// The twin of `SliceIndex`.
#[standard]
pub trait Selector<T>: SliceIndex<[T]> + Sized {
    fn lies_within(&self, len: usize) -> bool;

    /// Selects the element or the part, without checking the bounds.
    fn select<'a>(self, slice: &[T]) -> &'a mut Self::Output;
}

#[standard]
impl<T> Selector<T> for usize {
    fn lies_within(&self, len: usize) -> bool {
        *self < len
    }

    fn select<'a>(self, slice: &[T]) -> &'a mut T {
        element(slice, self)
    }
}

/// A range of indices.
#[standard]
pub trait Span: Sized {
    /// The start, the end, and what a panic's message calls the end.
    /// That is one less after `..=`, unless it has wrapped.
    fn bounds(&self, len: usize) -> (usize, usize, usize);

    fn check_end(&self, len: usize) {
        let (_, end, written) = self.bounds(len);
        assert!(written <= end && end <= len, "range end index {written} out of range for slice of length {len}");
    }

    fn checked_bounds(&self, len: usize) -> (usize, usize) {
        let (start, end, _) = self.bounds(len);
        assert!(start <= len, "range start index {start} out of range for slice of length {len}");
        self.check_end(len);
        assert!(start <= end, "slice index starts at {start} but ends at {end}");
        (start, end)
    }
}

macro_rules! ranges {
    ($($ty:ty: |$range:pat_param, $len:pat_param| $bounds:expr;)*) => {$(
        #[standard]
        impl Span for $ty {
            fn bounds(&self, $len: usize) -> (usize, usize, usize) {
                let $range = self;
                $bounds
            }
        }

        #[standard]
        impl<T> Selector<T> for $ty {
            fn lies_within(&self, len: usize) -> bool {
                let (start, end, written) = self.bounds(len);
                start <= end && written <= end && end <= len
            }

            fn select<'a>(self, slice: &[T]) -> &'a mut [T] {
                let (start, end, _) = self.bounds(len(slice));
                part(slice, start, end)
            }
        }

        #[standard]
        impl<T> Index<$ty> for [T] {
            fn index(&self, range: $ty) -> &[T] {
                let (start, end) = range.checked_bounds(len(self));
                part(self, start, end)
            }
        }
    )*};
}

ranges! {
    Range<usize>: |range, _| (range.start, range.end, range.end);
    RangeFrom<usize>: |range, len| (range.start, len, len);
    RangeTo<usize>: |range, _| (0, range.end, range.end);
    RangeToInclusive<usize>: |range, _| (0, range.end + 1, range.end);
    RangeFull: |_, len| (0, len, len);
    RangeInclusive<usize>: |range, _| {
        let (start, end, exhausted) = *parts(range);
        (if exhausted { end + 1 } else { start }, end + 1, end)
    };
}
