//! Iterators that start from a value or a function.

use std::iter::{FromFn, Once, Repeat, RepeatN, Successors};
use std::option;

use sycl_rs_macros::standard;

use super::generator::yield_item;
use crate::standard::stand_in::{parts, stand_ins, whole};

stand_ins! {
    [T] Once<T> => (Option<T>,);
    [T] option::IntoIter<T> => (Option<T>,);
    ['a, T] option::Iter<'a, T> => (Option<&'a T>,);
    [T] Repeat<T> => (T,);
    [T] RepeatN<T> => (T, usize);
    [F] FromFn<F> => (F,);
    [T, F] Successors<T, F> => (Option<T>, F);
}

/// Iterators that are the same from both ends. `once` says that there is at most one item, which needs no loop.
macro_rules! symmetric {
    ($(
        [$($generics:tt)*] $iterator:ty: |$($part:ident),*| -> $item:ty $next:block, len: $len:expr, once: $once:literal;
    )*) => {$(
        #[standard]
        impl<$($generics)*> Iterator for $iterator {
            const GENERATOR: bool = $once;

            fn next(&mut self) -> Option<$item> {
                let ($($part,)*) = parts(self);
                $next
            }

            fn yield_items<const LAST: bool>(&mut self) {
                if let Some(item) = self.next() {
                    yield_item(item);
                }
            }

            fn items_left(&self) -> usize {
                let ($($part,)*) = parts(self);
                $len
            }
        }

        #[standard]
        impl<$($generics)*> DoubleEndedIterator for $iterator {
            fn next_back(&mut self) -> Option<$item> {
                self.next()
            }
        }
    )*};
}

symmetric! {
    [T] Once<T>: |item| -> T { item.take() }, len: usize::from(item.is_some()), once: true;
    [T] option::IntoIter<T>: |item| -> T { item.take() }, len: usize::from(item.is_some()), once: true;
    ['a, T] option::Iter<'a, T>: |item| -> &'a T { item.take() }, len: usize::from(item.is_some()), once: true;
    [T: Clone] Repeat<T>: |item| -> T { Some(Clone::clone(item)) }, len: usize::MAX, once: false;
    [T: Clone] RepeatN<T>: |item, left| -> T {
        *left = left.checked_sub(1)?;
        Some(if *left == 0 { *item } else { Clone::clone(item) })
    }, len: *left, once: false;
}

#[standard]
impl<T, F: FnMut() -> Option<T>> Iterator for FromFn<F> {
    fn next(&mut self) -> Option<T> {
        let (next,) = parts(self);
        next()
    }
}

#[standard]
impl<T, F: FnMut(&T) -> Option<T>> Iterator for Successors<T, F> {
    fn next(&mut self) -> Option<T> {
        let (next, successor) = parts(self);
        let item = next.take()?;
        *next = successor(&item);
        Some(item)
    }
}

#[standard]
impl<T> IntoIterator for Option<T> {
    fn into_iter(self) -> option::IntoIter<T> {
        whole((self,))
    }
}

#[standard]
impl<'a, T> IntoIterator for &'a Option<T> {
    fn into_iter(self) -> option::Iter<'a, T> {
        whole((self.as_ref(),))
    }
}
