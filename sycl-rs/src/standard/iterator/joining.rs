//! Adapters that run one iterator after another.

use std::iter::{Chain, FlatMap, Flatten, Fuse, Map, Rev};

use sycl_rs_macros::standard;

use super::generator::{is_marked, mark, yield_all, yield_item};
use crate::standard::stand_in::{parts, stand_ins};

type Started<U> = Option<<U as IntoIterator>::IntoIter>;

stand_ins! {
    // The flag says that it has ended.
    [I] Fuse<I> => (I, bool);
    [A, B] Chain<A, B> => (Fuse<A>, B);
    // The inner iterators at the front and at the back.
    [I: Iterator<Item: IntoIterator>] Flatten<I> => (Fuse<I>, Started<I::Item>, Started<I::Item>);
    [I: Iterator, U: IntoIterator, F: FnMut(I::Item) -> U] FlatMap<I, U, F> => (Flatten<Map<I, F>>,);
}

#[standard]
impl<I: Iterator> Iterator for Fuse<I> {
    const GENERATOR: bool = true;

    fn next(&mut self) -> Option<I::Item> {
        let (inner, has_ended) = parts(self);
        let item = if *has_ended { None } else { inner.next() };
        *has_ended = item.is_none();
        item
    }

    fn yield_items<const LAST: bool>(&mut self) {
        let (inner, has_ended) = parts(self);
        if !*has_ended {
            yield_all::<I, LAST>(inner);
            *has_ended = true;
        }
    }

    fn items_left(&self) -> usize {
        let (inner, has_ended) = parts(self);
        if *has_ended { 0 } else { inner.items_left() }
    }

    fn fold<B, F: FnMut(B, I::Item) -> B>(self, folded: B, function: F) -> B {
        let (inner, has_ended) = *parts(&self);
        if has_ended { folded } else { inner.fold(folded, function) }
    }
}

#[standard]
impl<I: DoubleEndedIterator> DoubleEndedIterator for Fuse<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let (inner, has_ended) = parts(self);
        let item = if *has_ended { None } else { inner.next_back() };
        *has_ended = item.is_none();
        item
    }
}

#[standard]
impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Chain<A, B> {
    const GENERATOR: bool = true;

    fn next(&mut self) -> Option<A::Item> {
        let (first, second) = parts(self);
        if let Some(item) = first.next() { Some(item) } else { second.next() }
    }

    fn yield_items<const LAST: bool>(&mut self) {
        let (first, second) = parts(self);
        first.yield_items::<LAST>();
        yield_all::<B, LAST>(second);
    }

    fn fold<T, F: FnMut(T, A::Item) -> T>(self, folded: T, mut function: F) -> T {
        let (first, second) = *parts(&self);
        second.fold(first.fold(folded, &mut function), function)
    }
}

#[standard]
impl<A: DoubleEndedIterator, B: DoubleEndedIterator<Item = A::Item>> DoubleEndedIterator for Chain<A, B> {
    fn next_back(&mut self) -> Option<A::Item> {
        let (first, second) = parts(self);
        if let Some(item) = second.next_back() { Some(item) } else { first.next_back() }
    }
}

/// The next item of a flattened iterator from one end.
/// `near` and `far` are the inner iterators at that end and the other.
#[standard]
fn next_flat<O: Iterator<Item: IntoIterator<IntoIter = I>>, I: Iterator>(
    mut outer: O,
    near: &mut Option<I>,
    far: &mut Option<I>,
    step: impl Fn(&mut I) -> Option<I::Item>,
) -> Option<I::Item> {
    loop {
        if let Some(inner) = near
            && let Some(item) = step(inner)
        {
            return Some(item);
        }
        *near = None;
        let Some(inner) = outer.next() else { return step(far.as_mut()?) };
        *near = Some(IntoIterator::into_iter(inner));
    }
}

// What may leave an inner iterator at the front marks `Self`, and at the back `Rev<Self>`. A generator that allowed for
// both ends with loops of their own would have three copies of its loop's body.
#[standard]
impl<I: Iterator<Item = U>, U: IntoIterator> Iterator for Flatten<I> {
    const GENERATOR: bool = true;

    fn next(&mut self) -> Option<U::Item> {
        mark::<Self>();
        let (outer, front, back) = parts(self);
        next_flat(outer, front, back, |inner| inner.next())
    }

    fn yield_items<const LAST: bool>(&mut self) {
        let (outer, front, _) = parts(self);
        if is_marked::<Rev<Self>>() {
            while let Some(item) = self.next() {
                yield_item(item);
            }
        } else if LAST && !is_marked::<Self>() {
            while let Some(inner) = outer.next_in_loop::<true>() {
                yield_all::<U::IntoIter, true>(&mut IntoIterator::into_iter(inner));
            }
        } else {
            mark::<Self>();
            loop {
                if front.is_none() {
                    let Some(inner) = outer.next() else { return };
                    *front = Some(IntoIterator::into_iter(inner));
                }
                if let Some(inner) = front {
                    yield_all::<U::IntoIter, LAST>(inner);
                }
                *front = None;
            }
        }
    }

    fn fold<B, F: FnMut(B, U::Item) -> B>(self, mut folded: B, mut function: F) -> B {
        let (outer, front, back) = *parts(&self);
        if let Some(inner) = front {
            folded = inner.fold(folded, &mut function);
        }
        folded = outer.fold(folded, |folded, inner| IntoIterator::into_iter(inner).fold(folded, &mut function));
        if let Some(inner) = back { inner.fold(folded, function) } else { folded }
    }
}

#[standard]
impl<I: DoubleEndedIterator<Item = U>, U: IntoIterator<IntoIter: DoubleEndedIterator>> DoubleEndedIterator
    for Flatten<I>
{
    fn next_back(&mut self) -> Option<U::Item> {
        mark::<Rev<Self>>();
        let (outer, front, back) = parts(self);
        next_flat(outer.rev(), back, front, |inner| inner.next_back())
    }
}

#[standard]
impl<I: Iterator, U: IntoIterator, M: FnMut(I::Item) -> U> Iterator for FlatMap<I, U, M> {
    const GENERATOR: bool = true;

    fn next(&mut self) -> Option<U::Item> {
        parts(self).0.next()
    }

    fn yield_items<const LAST: bool>(&mut self) {
        parts(self).0.yield_items::<LAST>();
    }

    fn fold<B, F: FnMut(B, U::Item) -> B>(self, folded: B, function: F) -> B {
        parts(&self).0.fold(folded, function)
    }
}

#[standard]
impl<I: DoubleEndedIterator, U, M: FnMut(I::Item) -> U> DoubleEndedIterator for FlatMap<I, U, M>
where
    U: IntoIterator<IntoIter: DoubleEndedIterator>,
{
    fn next_back(&mut self) -> Option<U::Item> {
        parts(self).0.next_back()
    }
}
