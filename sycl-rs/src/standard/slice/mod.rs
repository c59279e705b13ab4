//! Slices, and so arrays.
//!
//! Lowering does not tell `&` from `&mut`, so a `_mut` method is the other under another type.

mod index;
mod iterators;
mod order;

use std::slice::{Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, Windows};

use sycl_rs_macros::standard;

use super::receiver::family;
use super::stand_in::whole;
use crate::intrinsics::{chunks, len, same, sub_slice};
use index::{Selector, Span};

pub(super) mod methods {
    pub use super::SlicesMethods as _;
    pub use super::iterators::{ExactChunksMethods as _, ExactChunksMutMethods as _};
    pub use super::order::OrderMethods as _;
}

family!(Slices: [T] [T] => [T], [T, const N: usize] [T; N] => [T]);

/// `&mut slice[index]`, for an index that the caller has checked.
#[standard]
fn element<'a, T>(slice: &[T], index: usize) -> &'a mut T {
    same(&sub_slice(slice, index, 1)[0])
}

/// `&mut slice[start..end]`, without checking the bounds.
#[standard]
fn part<'a, T>(slice: &[T], start: usize, end: usize) -> &'a mut [T] {
    same(sub_slice(slice, start, end - start))
}

#[standard(Slices)]
impl<T> [T] {
    fn len(&self) -> usize {
        len(self)
    }

    fn is_empty(&self) -> bool {
        len(self) == 0
    }

    fn get<'a, I: Selector<T>>(&self, index: I) -> Option<&'a I::Output> {
        if index.lies_within(len(self)) { Some(index.select(self)) } else { None }
    }

    fn get_mut<'a, I: Selector<T>>(&mut self, index: I) -> Option<&'a mut I::Output> {
        if index.lies_within(len(self)) { Some(index.select(self)) } else { None }
    }

    fn get_unchecked<'a, I: Selector<T>>(&self, index: I) -> &'a I::Output {
        index.select(self)
    }

    fn get_unchecked_mut<'a, I: Selector<T>>(&mut self, index: I) -> &'a mut I::Output {
        index.select(self)
    }

    fn first<'a>(&self) -> Option<&'a T> {
        if let [first, ..] = self { Some(first) } else { None }
    }

    fn first_mut<'a>(&mut self) -> Option<&'a mut T> {
        if let [first, ..] = self { Some(first) } else { None }
    }

    fn last<'a>(&self) -> Option<&'a T> {
        if let [.., last] = self { Some(last) } else { None }
    }

    fn last_mut<'a>(&mut self) -> Option<&'a mut T> {
        if let [.., last] = self { Some(last) } else { None }
    }

    fn split_first<'a>(&self) -> Option<(&'a T, &'a [T])> {
        Some((self.first()?, part(self, 1, len(self))))
    }

    fn split_first_mut<'a>(&mut self) -> Option<(&'a mut T, &'a mut [T])> {
        Some((self.first_mut()?, part(self, 1, len(self))))
    }

    fn split_last<'a>(&self) -> Option<(&'a T, &'a [T])> {
        Some((self.last()?, part(self, 0, len(self) - 1)))
    }

    fn split_last_mut<'a>(&mut self) -> Option<(&'a mut T, &'a mut [T])> {
        Some((self.last_mut()?, part(self, 0, len(self) - 1)))
    }

    fn split_at<'a>(&self, mid: usize) -> (&'a [T], &'a [T]) {
        assert!(mid <= len(self), "mid > len");
        (part(self, 0, mid), part(self, mid, len(self)))
    }

    fn split_at_mut<'a>(&mut self, mid: usize) -> (&'a mut [T], &'a mut [T]) {
        same(self.split_at(mid))
    }

    fn split_at_checked<'a>(&self, mid: usize) -> Option<(&'a [T], &'a [T])> {
        if mid <= len(self) { Some(self.split_at(mid)) } else { None }
    }

    fn split_at_mut_checked<'a>(&mut self, mid: usize) -> Option<(&'a mut [T], &'a mut [T])> {
        if mid <= len(self) { Some(self.split_at_mut(mid)) } else { None }
    }

    fn as_chunks<'a, const N: usize>(&self) -> (&'a [[T; N]], &'a [T]) {
        assert!(N != 0, "chunk size must be non-zero");
        (chunks(self), part(self, len(self) / N * N, len(self)))
    }

    fn as_chunks_mut<'a, const N: usize>(&mut self) -> (&'a mut [[T; N]], &'a mut [T]) {
        same(self.as_chunks::<N>())
    }

    fn first_chunk<'a, const N: usize>(&self) -> Option<&'a [T; N]> {
        Some(element(chunks(self.get(..N)?), 0))
    }

    fn first_chunk_mut<'a, const N: usize>(&mut self) -> Option<&'a mut [T; N]> {
        Some(same(self.first_chunk::<N>()?))
    }

    fn last_chunk<'a, const N: usize>(&self) -> Option<&'a [T; N]> {
        part(self, len(self).checked_sub(N)?, len(self)).first_chunk()
    }

    fn last_chunk_mut<'a, const N: usize>(&mut self) -> Option<&'a mut [T; N]> {
        Some(same(self.last_chunk::<N>()?))
    }

    fn iter<'a>(&self) -> Iter<'a, T> {
        whole(((self,), 0..len(self)))
    }

    fn iter_mut<'a>(&mut self) -> IterMut<'a, T> {
        same(self.iter())
    }

    fn windows<'a>(&self, size: usize) -> Windows<'a, T> {
        assert!(size != 0, "window size must be non-zero");
        whole(((self, size), 0..len(self).saturating_sub(size - 1)))
    }

    fn chunks<'a>(&self, size: usize) -> Chunks<'a, T> {
        assert!(size != 0, "chunk size must be non-zero");
        whole(((self, size), 0..len(self).div_ceil(size)))
    }

    fn chunks_mut<'a>(&mut self, size: usize) -> ChunksMut<'a, T> {
        same(self.chunks(size))
    }

    fn chunks_exact<'a>(&self, size: usize) -> ChunksExact<'a, T> {
        assert!(size != 0, "chunk size must be non-zero");
        whole(((self, size), 0..len(self) / size))
    }

    fn chunks_exact_mut<'a>(&mut self, size: usize) -> ChunksExactMut<'a, T> {
        same(self.chunks_exact(size))
    }

    fn swap(&mut self, a: usize, b: usize) {
        std::mem::swap(&mut self[a], &mut self[b]);
    }

    fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(len(self) == len(other), "destination and source slices have different lengths");
        for (mine, theirs) in self.iter_mut().zip(other) {
            std::mem::swap(mine, theirs);
        }
    }

    fn reverse(&mut self) {
        for index in 0..len(self) / 2 {
            std::mem::swap(element(self, index), element(self, len(self) - 1 - index));
        }
    }

    fn rotate_left(&mut self, mid: usize) {
        assert!(mid <= len(self), "assertion failed: mid <= self.len()");
        let (front, back) = self.split_at_mut(mid);
        front.reverse();
        back.reverse();
        self.reverse();
    }

    fn rotate_right(&mut self, k: usize) {
        assert!(k <= len(self), "assertion failed: k <= self.len()");
        self.rotate_left(len(self) - k);
    }

    fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        // The last element gets the value itself.
        let len = len(self);
        for index in 0..len {
            *element(self, index) = if index + 1 < len { Clone::clone(&value) } else { value };
        }
    }

    fn fill_with<F: FnMut() -> T>(&mut self, mut value: F) {
        for element in self {
            *element = value();
        }
    }

    fn copy_from_slice(&mut self, source: &[T]) {
        let (from, to) = (len(source), len(self));
        assert!(
            from == to,
            "copy_from_slice: source slice length ({from}) does not match destination slice length ({to})"
        );
        for index in 0..to {
            *element(self, index) = *element(source, index);
        }
    }

    fn copy_within<R: Span>(&mut self, source: R, destination: usize) {
        // Unlike an index, it checks the end first.
        source.check_end(len(self));
        let (start, end) = source.checked_bounds(len(self));
        let count = end - start;
        assert!(destination <= len(self) - count, "dest is out of bounds");
        for step in 0..count {
            // No element is overwritten before it has been read.
            let index = if destination <= start { step } else { count - 1 - step };
            *element(self, destination + index) = *element(self, start + index);
        }
    }
}
