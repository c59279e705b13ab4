//! Iterator adapters. A tuple stands in for each.

use std::iter::{self, Copied, Enumerate, Filter, Map, Rev, StepBy, Take, Zip};

use sycl_rs_macros::{library, standard};

use super::iterator::{Skip, SkipBack};
use super::receiver::In;
use crate::intrinsics::same;

pub enum Adapters {}

impl<I: Iterator> In<Adapters> for I {
    type Target = I;
}

#[standard(Adapters)]
impl<I: Iterator> I {
    fn rev(self) -> Rev<I> {
        same((self,))
    }

    fn copied(self) -> Copied<I> {
        same((self,))
    }

    fn enumerate(self) -> Enumerate<I> {
        same((self, 0_usize))
    }

    fn map<B, F: FnMut(I::Item) -> B>(self, function: F) -> Map<I, F> {
        same((self, function))
    }

    fn filter<P: FnMut(&I::Item) -> bool>(self, predicate: P) -> Filter<I, P> {
        same((self, predicate))
    }

    fn zip<U: IntoIterator>(self, other: U) -> Zip<I, U::IntoIter> {
        same((self, IntoIterator::into_iter(other)))
    }

    fn take(self, count: usize) -> Take<I> {
        same((self, count))
    }

    // The iterators that can skip have no effects, so it does not matter when they do.
    fn skip(self, count: usize) -> iter::Skip<I>
    where
        I: Skip,
    {
        let mut inner = self;
        inner.skip_front(count);
        same((inner,))
    }

    fn step_by(self, step: usize) -> StepBy<I>
    where
        I: Skip,
    {
        assert!(step != 0);
        same((self, step - 1))
    }
}

/// Defines the method of `Iterator` or `DoubleEndedIterator`, with the fields of the stand-in borrowed.
macro_rules! adapters {
    ($(impl[$($generics:tt)*] $end:ident::$next:ident for $adapter:ty |$($field:ident: $ty:ty),*| -> $item:ty $body:block)*) => {$(
        #[standard]
        impl<$($generics)*> $end for $adapter {
            fn $next(&mut self) -> Option<$item> {
                let ($($field,)*) = same::<_, &mut ($($ty,)*)>(self);
                $body
            }
        }
    )*};
}

adapters! {
    impl[I: DoubleEndedIterator] Iterator::next for Rev<I> |inner: I| -> I::Item {
        DoubleEndedIterator::next_back(inner)
    }

    impl['a, T: 'a, I: Iterator<Item = &'a T>] Iterator::next for Copied<I> |inner: I| -> T {
        Some(*Iterator::next(inner)?)
    }

    impl[I: Iterator] Iterator::next for Enumerate<I> |inner: I, count: usize| -> (usize, I::Item) {
        let item = Iterator::next(inner)?;
        *count += 1;
        Some((*count - 1, item))
    }

    impl[B, I: Iterator, F: FnMut(I::Item) -> B] Iterator::next for Map<I, F> |inner: I, function: F| -> B {
        Some(function(Iterator::next(inner)?))
    }

    impl[B, I: DoubleEndedIterator, F: FnMut(I::Item) -> B] DoubleEndedIterator::next_back for Map<I, F>
    |inner: I, function: F| -> B {
        Some(function(DoubleEndedIterator::next_back(inner)?))
    }

    impl[I: Iterator, P: FnMut(&I::Item) -> bool] Iterator::next for Filter<I, P> |inner: I, predicate: P| -> I::Item {
        loop {
            let item = Iterator::next(inner)?;
            if predicate(&item) {
                return Some(item);
            }
        }
    }

    impl[A: Iterator, B: Iterator] Iterator::next for Zip<A, B> |first: A, second: B| -> (A::Item, B::Item) {
        Some((Iterator::next(first)?, Iterator::next(second)?))
    }

    impl[I: Iterator] Iterator::next for Take<I> |inner: I, left: usize| -> I::Item {
        *left = (*left).checked_sub(1)?;
        Iterator::next(inner)
    }

    impl[I: Iterator] Iterator::next for iter::Skip<I> |inner: I| -> I::Item {
        Iterator::next(inner)
    }

    impl[I: Iterator + Skip] Iterator::next for StepBy<I> |inner: I, gap: usize| -> I::Item {
        let item = Iterator::next(inner)?;
        inner.skip_front(*gap);
        Some(item)
    }
}

#[library]
impl<I: SkipBack> Skip for Rev<I> {
    fn skip_front(&mut self, count: usize) {
        same::<_, &mut (I,)>(self).0.skip_back(count);
    }
}

#[library]
impl<I: Skip> Skip for iter::Skip<I> {
    fn skip_front(&mut self, count: usize) {
        same::<_, &mut (I,)>(self).0.skip_front(count);
    }
}
