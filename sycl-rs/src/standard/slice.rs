//! Slices and arrays.
//!
//! Lowering does not tell `&` from `&mut`, so one body serves for both.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};
use std::{array, slice};

use sycl_rs_codegen::quote::Callee;
use sycl_rs_macros::{library, standard};

use super::iterator::{Skip, SkipBack};
use super::operators::{Op, op, tag};
use super::range::Inclusive;
use super::receiver::family;
use crate::intrinsics::{len, same, sub_slice};

family!(Slices: [T] [T] => [T], [T, const N: usize] [T; N] => [T]);

#[standard(Slices)]
impl<T> [T] {
    fn len(&self) -> usize {
        len(self)
    }

    fn is_empty(&self) -> bool {
        len(self) == 0
    }

    fn get<'a>(&self, index: usize) -> Option<&'a T> {
        if index < len(self) { Some(&self[index]) } else { None }
    }

    fn get_mut<'a>(&mut self, index: usize) -> Option<&'a mut T> {
        if index < len(self) { Some(&mut self[index]) } else { None }
    }

    fn first<'a>(&self) -> Option<&'a T> {
        if let [first, ..] = self { Some(first) } else { None }
    }

    fn last<'a>(&self) -> Option<&'a T> {
        if let [.., last] = self { Some(last) } else { None }
    }

    fn swap(&mut self, a: usize, b: usize) {
        let (first, second) = (self[a], self[b]);
        (self[a], self[b]) = (second, first);
    }

    fn iter<'a>(&self) -> slice::Iter<'a, T> {
        same(Cursor { elements: self, rest: 0..len(self) })
    }

    fn iter_mut<'a>(&mut self) -> slice::IterMut<'a, T> {
        same(Cursor { elements: &*self, rest: 0..len(self) })
    }
}

op!([T] [T]: Index<usize> = Callee::Builtin);
op!([T, I] [T]: IndexMut<I> = <Self as Op<tag::Index, I>>::callee(), where Self: Op<tag::Index, I>);
op!([T, I, const N: usize] [T; N]: Index<I> = <[T] as Op<tag::Index, I>>::callee(), where [T]: Op<tag::Index, I>);
op!([T, I, const N: usize] [T; N]: IndexMut<I> = <[T] as Op<tag::Index, I>>::callee(), where [T]: Op<tag::Index, I>);

/// `slice[start..end]`. `written_end` is what the message calls the end, which is one less after `..=`.
#[library]
fn part<T>(slice: &[T], start: usize, end: usize, written_end: usize) -> &[T] {
    let len = len(slice);
    assert!(start <= len, "range start index {start} out of range for slice of length {len}");
    assert!(written_end <= end && end <= len, "range end index {written_end} out of range for slice of length {len}");
    assert!(start <= end, "slice index starts at {start} but ends at {end}");
    sub_slice(slice, start, end - start)
}

macro_rules! ranges {
    ($($ty:ty: |$slice:ident, $range:pat_param| $part:expr;)*) => {$(
        #[standard]
        impl<T> Index<$ty> for [T] {
            fn index(&self, $range: $ty) -> &[T] {
                let $slice = self;
                $part
            }
        }
    )*};
}

ranges! {
    Range<usize>: |slice, range| part(slice, range.start, range.end, range.end);
    RangeFrom<usize>: |slice, range| part(slice, range.start, len(slice), len(slice));
    RangeTo<usize>: |slice, range| part(slice, 0, range.end, range.end);
    RangeToInclusive<usize>: |slice, range| part(slice, 0, range.end + 1, range.end);
    RangeFull: |slice, _| sub_slice(slice, 0, len(slice));
    RangeInclusive<usize>: |slice, range| {
        let Inclusive { start, end, exhausted } = same::<_, Inclusive<usize>>(range);
        part(slice, if exhausted { end + 1 } else { start }, end + 1, end)
    };
}

/// Stands in for the iterators of slices and arrays.
#[library]
struct Cursor<S> {
    elements: S,
    rest: Range<usize>,
}

/// `$item` is made from `element`, a reference that needs no bounds check.
macro_rules! iterators {
    ($([$($generics:tt)*] $iterator:ty: $elements:ty, |$element:ident| -> $ty:ty { $item:expr })*) => {$(
        iterators!(@ [$($generics)*] $iterator, $elements, Iterator next Skip skip_front, $element, $ty, $item);
        iterators!(@ [$($generics)*] $iterator, $elements, DoubleEndedIterator next_back SkipBack skip_back,
            $element, $ty, $item);
    )*};
    (@ [$($generics:tt)*] $iterator:ty, $elements:ty, $end:ident $next:ident $skipping:ident $skip:ident,
        $element:ident, $ty:ty, $item:expr) => {
        #[standard]
        impl<$($generics)*> $end for $iterator {
            fn $next(&mut self) -> Option<$ty> {
                let this: &mut Cursor<$elements> = same(self);
                let index = $end::$next(&mut this.rest)?;
                let $element = &sub_slice::<&[T]>(&this.elements[..], index, 1)[0];
                Some($item)
            }
        }

        #[library]
        impl<$($generics)*> $skipping for $iterator {
            fn $skip(&mut self, count: usize) {
                same::<_, &mut Cursor<$elements>>(self).rest.$skip(count);
            }
        }
    };
}

iterators! {
    ['a, T] slice::Iter<'a, T>: &[T], |element| -> &'a T { element }
    ['a, T] slice::IterMut<'a, T>: &[T], |element| -> &'a mut T { same(element) }
    [T, const N: usize] array::IntoIter<T, N>: [T; N], |element| -> T { *element }
}

#[standard]
impl<T, const N: usize> IntoIterator for [T; N] {
    fn into_iter(self) -> array::IntoIter<T, N> {
        same(Cursor { elements: self, rest: 0..N })
    }
}

#[standard]
impl<'a, T> IntoIterator for &'a [T] {
    fn into_iter(self) -> slice::Iter<'a, T> {
        self.iter()
    }
}

#[standard]
impl<'a, T> IntoIterator for &'a mut [T] {
    fn into_iter(self) -> slice::IterMut<'a, T> {
        self.iter_mut()
    }
}

op!([T, const N: usize] &[T; N]: IntoIterator<()> = <&[T] as Op<tag::IntoIterator, ()>>::callee());
op!([T, const N: usize] &mut [T; N]: IntoIterator<()> = <&mut [T] as Op<tag::IntoIterator, ()>>::callee());
