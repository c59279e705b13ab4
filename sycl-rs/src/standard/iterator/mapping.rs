//! Adapters that give one item for each that they get.

use std::iter::{Cloned, Copied, Inspect, Map};

use sycl_rs_macros::standard;

use super::generator::yield_item;
use crate::standard::stand_in::{parts, stand_ins};

stand_ins! {
    [I] Copied<I> => (I,);
    [I] Cloned<I> => (I,);
    [I, F] Map<I, F> => (I, F);
    [I, F] Inspect<I, F> => (I, F);
}

macro_rules! adapters {
    ($(
        [$($generics:tt)*] $adapter:ty, pure: $pure:literal, |$item:ident $(, $function:ident)?| -> $ty:ty $body:block
    )*) => {$(
        #[standard]
        impl<$($generics)*> Iterator for $adapter {
            const PURE: bool = $pure && I::PURE;
            const INDEXED: bool = I::INDEXED;
            const GENERATOR: bool = I::GENERATOR;

            fn next(&mut self) -> Option<$ty> {
                let (inner, $($function)?) = parts(self);
                let $item = inner.next()?;
                Some($body)
            }

            fn yield_items<const LAST: bool>(&mut self) {
                let (inner, $($function)?) = parts(self);
                while let Some($item) = inner.next_in_loop::<LAST>() {
                    yield_item::<$ty>($body);
                }
            }

            fn items_left(&self) -> usize {
                parts(self).0.items_left()
            }

            fn item_at(&mut self, index: usize) -> $ty {
                let (inner, $($function)?) = parts(self);
                let $item = inner.item_at(index);
                $body
            }

            fn skip_items(&mut self, count: usize) {
                parts(self).0.skip_items(count);
            }

            fn fold<Folded, Fold: FnMut(Folded, $ty) -> Folded>(self, folded: Folded, mut fold: Fold) -> Folded {
                let (inner, $($function)?) = parts(&self);
                (*inner).fold(folded, |folded, $item| fold(folded, $body))
            }
        }

        #[standard]
        impl<$($generics)*> DoubleEndedIterator for $adapter
        where
            I: DoubleEndedIterator,
        {
            fn next_back(&mut self) -> Option<$ty> {
                let (inner, $($function)?) = parts(self);
                let $item = inner.next_back()?;
                Some($body)
            }

            fn skip_last_items(&mut self, count: usize) {
                parts(self).0.skip_last_items(count);
            }
        }
    )*};
}

adapters! {
    ['a, T: Copy + 'a, I: Iterator<Item = &'a T>] Copied<I>, pure: true, |item| -> T { *item }
    ['a, T: Clone + 'a, I: Iterator<Item = &'a T>] Cloned<I>, pure: false, |item| -> T { Clone::clone(item) }
    [B, I: Iterator, F: FnMut(I::Item) -> B] Map<I, F>, pure: false, |item, function| -> B { function(item) }
    [I: Iterator, F: FnMut(&I::Item)] Inspect<I, F>, pure: false, |item, function| -> I::Item {
        function(&item);
        item
    }
}
