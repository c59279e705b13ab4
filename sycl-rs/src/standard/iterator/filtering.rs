//! Adapters that look at an item to decide what to give.

use std::iter::{Filter, FilterMap, MapWhile, Peekable, Scan, SkipWhile, TakeWhile};

use sycl_rs_macros::standard;

use super::generator::yield_item;
use crate::standard::receiver::family;
use crate::standard::stand_in::{parts, stand_ins};

stand_ins! {
    [I, P] Filter<I, P> => (I, P);
    [I, F] FilterMap<I, F> => (I, F);
    [I, F] MapWhile<I, F> => (I, F);
    [I, S, F] Scan<I, S, F> => (I, S, F);
    // The flag says that the predicate has failed.
    [I, P] TakeWhile<I, P> => (I, P, bool);
    [I, P] SkipWhile<I, P> => (I, P, bool);
    [I: Iterator] Peekable<I> => (I, Option<Option<I::Item>>);
}

#[standard]
impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for Filter<I, P> {
    const GENERATOR: bool = true;

    fn next(&mut self) -> Option<I::Item> {
        let (inner, predicate) = parts(self);
        inner.find(predicate)
    }

    fn yield_items<const LAST: bool>(&mut self) {
        let (inner, predicate) = parts(self);
        while let Some(item) = inner.next_in_loop::<LAST>() {
            if predicate(&item) {
                yield_item(item);
            }
        }
    }

    // One loop does, where `next` would nest a second in it.
    fn fold<B, F: FnMut(B, I::Item) -> B>(self, folded: B, mut function: F) -> B {
        let (inner, mut predicate) = *parts(&self);
        inner.fold(folded, |folded, item| if predicate(&item) { function(folded, item) } else { folded })
    }
}

#[standard]
impl<I: DoubleEndedIterator, P: FnMut(&I::Item) -> bool> DoubleEndedIterator for Filter<I, P> {
    fn next_back(&mut self) -> Option<I::Item> {
        let (inner, predicate) = parts(self);
        inner.rfind(predicate)
    }
}

#[standard]
impl<T, I: Iterator, M: FnMut(I::Item) -> Option<T>> Iterator for FilterMap<I, M> {
    const GENERATOR: bool = true;

    fn next(&mut self) -> Option<T> {
        let (inner, map) = parts(self);
        inner.find_map(map)
    }

    fn yield_items<const LAST: bool>(&mut self) {
        let (inner, map) = parts(self);
        while let Some(item) = inner.next_in_loop::<LAST>() {
            if let Some(item) = map(item) {
                yield_item(item);
            }
        }
    }

    fn fold<B, F: FnMut(B, T) -> B>(self, folded: B, mut function: F) -> B {
        let (inner, mut map) = *parts(&self);
        inner.fold(folded, |folded, item| if let Some(item) = map(item) { function(folded, item) } else { folded })
    }
}

#[standard]
impl<T, I: DoubleEndedIterator, M: FnMut(I::Item) -> Option<T>> DoubleEndedIterator for FilterMap<I, M> {
    fn next_back(&mut self) -> Option<T> {
        let (inner, map) = parts(self);
        inner.rev().find_map(map)
    }
}

#[standard]
impl<T, I: Iterator, F: FnMut(I::Item) -> Option<T>> Iterator for MapWhile<I, F> {
    const GENERATOR: bool = I::GENERATOR;

    fn next(&mut self) -> Option<T> {
        let (inner, function) = parts(self);
        function(inner.next()?)
    }

    fn yield_items<const LAST: bool>(&mut self) {
        let (inner, function) = parts(self);
        while let Some(item) = inner.next_in_loop::<LAST>() {
            let Some(item) = function(item) else { break };
            yield_item(item);
        }
    }
}

#[standard]
impl<T, I: Iterator, S, F: FnMut(&mut S, I::Item) -> Option<T>> Iterator for Scan<I, S, F> {
    const GENERATOR: bool = I::GENERATOR;

    fn next(&mut self) -> Option<T> {
        let (inner, state, function) = parts(self);
        function(state, inner.next()?)
    }

    fn yield_items<const LAST: bool>(&mut self) {
        let (inner, state, function) = parts(self);
        while let Some(item) = inner.next_in_loop::<LAST>() {
            let Some(item) = function(state, item) else { break };
            yield_item(item);
        }
    }
}

#[standard]
impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for TakeWhile<I, P> {
    const GENERATOR: bool = I::GENERATOR;

    fn next(&mut self) -> Option<I::Item> {
        let (inner, predicate, has_failed) = parts(self);
        if !*has_failed {
            let item = inner.next()?;
            if predicate(&item) {
                return Some(item);
            }
            *has_failed = true;
        }
        None
    }

    fn yield_items<const LAST: bool>(&mut self) {
        let (inner, predicate, has_failed) = parts(self);
        if *has_failed {
            return;
        }
        while let Some(item) = inner.next_in_loop::<LAST>() {
            if !predicate(&item) {
                *has_failed = true;
                break;
            }
            yield_item(item);
        }
    }
}

#[standard]
impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for SkipWhile<I, P> {
    const GENERATOR: bool = true;

    fn next(&mut self) -> Option<I::Item> {
        let (inner, predicate, has_failed) = parts(self);
        inner.find(|item| {
            *has_failed = *has_failed || !predicate(item);
            *has_failed
        })
    }

    fn yield_items<const LAST: bool>(&mut self) {
        let (inner, predicate, has_failed) = parts(self);
        while let Some(item) = inner.next_in_loop::<LAST>() {
            if *has_failed || !predicate(&item) {
                *has_failed = true;
                yield_item(item);
            }
        }
    }
}

#[standard]
impl<I: Iterator> Iterator for Peekable<I> {
    fn next(&mut self) -> Option<I::Item> {
        let (inner, peeked) = parts(self);
        if let Some(next) = peeked.take() { next } else { inner.next() }
    }

    fn items_left(&self) -> usize {
        let (inner, peeked) = parts(self);
        if let Some(None) = peeked { 0 } else { inner.items_left() + usize::from(peeked.is_some()) }
    }
}

family!(Peekables: [I: Iterator] Peekable<I> => Peekable<I>);

#[standard(Peekables)]
impl<I: Iterator> Peekable<I> {
    fn peek<'a>(&mut self) -> Option<&'a I::Item> {
        let (inner, peeked) = parts(self);
        peeked.get_or_insert_with(|| inner.next()).as_ref()
    }

    fn next_if(&mut self, predicate: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
        if self.peek().is_some_and(predicate) { self.next() } else { None }
    }
}
