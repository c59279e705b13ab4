//! What can stand for a kernel's slices.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use sycl_rs_runtime::{Region, Slice, next_serial};

use super::span::for_each_span;
use crate::sealed::Sealed;
use crate::{AtomicNumber, ReducerMode, Reproducible, Span, Unordered};

/// An argument for a `&[T]` parameter: a [`Buffer`](crate::Buffer), or a part of one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's `&[{T}]`",
    note = "pass a reference to a `Buffer<{T}>`, which `Buffer::from` makes from a `Vec` or a slice"
)]
pub trait Readable<T>: Sealed {
    #[doc(hidden)]
    fn __read(this: &Self) -> (usize, Slice<'_>);
}

/// An argument for a `&mut [T]` or `&[Atomic<T>]` parameter: a [`Buffer`](crate::Buffer), a part of one,
/// or a [`Local`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's `&mut [{T}]` or `&[Atomic<{T}>]`",
    note = "pass a mutable reference to a `Buffer<{T}>` or a `Local<{T}>`"
)]
pub trait Writable<T>: Sealed {
    #[doc(hidden)]
    fn __write(this: &mut Self) -> (usize, Slice<'_>);
}

impl<T> Sealed for Local<T> {}
impl<A: Sealed + ?Sized> Sealed for &A {}
impl<A: Sealed + ?Sized> Sealed for &mut A {}

macro_rules! readable {
    ($span:ty) => {
        impl<T> Sealed for $span {}

        #[diagnostic::do_not_recommend]
        impl<T> Readable<T> for $span {
            fn __read(this: &Self) -> (usize, Slice<'_>) {
                (this.len(), Slice::Read(this.region()))
            }
        }
    };
}

macro_rules! writable {
    ($span:ty) => {
        impl<T> Writable<T> for $span {
            fn __write(this: &mut Self) -> (usize, Slice<'_>) {
                (this.len(), Slice::Write(this.region()))
            }
        }
    };
}
for_each_span!(readable, writable);

#[diagnostic::do_not_recommend]
impl<T, A: Readable<T> + ?Sized> Readable<T> for &A {
    fn __read(this: &Self) -> (usize, Slice<'_>) {
        A::__read(this)
    }
}

#[diagnostic::do_not_recommend]
impl<T, A: Readable<T> + ?Sized> Readable<T> for &mut A {
    fn __read(this: &Self) -> (usize, Slice<'_>) {
        A::__read(this)
    }
}

impl<T> Writable<T> for Local<T> {
    fn __write(this: &mut Self) -> (usize, Slice<'_>) {
        this.slice()
    }
}

#[diagnostic::do_not_recommend]
impl<T, A: Writable<T> + ?Sized> Writable<T> for &mut A {
    fn __write(this: &mut Self) -> (usize, Slice<'_>) {
        A::__write(this)
    }
}

/// Work-group memory whose length is chosen at launch. Each work-group has its own, with unspecified contents.
///
/// A launch that gets it twice, such as in a closure and in a [`function!`](crate::function) that this
/// calls, is refused.
#[doc(alias = "local_accessor", alias = "__shared__")]
pub struct Local<T> {
    len: usize,
    serial: u64,
    elements: PhantomData<fn() -> T>,
}

impl<T> Local<T> {
    /// Room for `len` elements in each work-group.
    pub fn new(len: usize) -> Self {
        Self { len, serial: next_serial(), elements: PhantomData }
    }

    pub(crate) fn slice<'a>(&self) -> (usize, Slice<'a>) {
        (self.len, Slice::Local(self.serial))
    }

    /// A view that a [`lambda!`](crate::lambda) captures as a slice of [`Atomic`](crate::Atomic).
    pub fn atomic<'a>(self) -> Atomics<'a, T>
    where
        T: AtomicNumber,
    {
        let (len, slice) = self.slice();
        Atomics { len, slice, elements: PhantomData }
    }
}

impl<T> fmt::Debug for Local<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Local").field("len", &self.len).finish()
    }
}

/// A buffer or a [`Local`] that a [`lambda!`](crate::lambda) captures as a slice of [`Atomic`](crate::Atomic).
pub struct Atomics<'a, T> {
    pub(crate) len: usize,
    pub(crate) slice: Slice<'a>,
    /// Kernels write through a shared reference to this, so two threads must not have one.
    elements: PhantomData<Cell<T>>,
}

impl<'a, T> Atomics<'a, T> {
    pub(crate) fn of(buffer: &'a mut Span<T>) -> Self {
        let (len, slice) = Writable::__write(buffer);
        Self { len, slice, elements: PhantomData }
    }
}

impl<T> fmt::Debug for Atomics<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Atomics").field("len", &self.len).finish_non_exhaustive()
    }
}

/// A buffer that a [`lambda!`](crate::lambda) captures as a slice of [`Reducer`](crate::Reducer).
pub struct Reducers<'a, T, Op, Mode = Unordered> {
    len: usize,
    region: &'a Region,
    /// As for [`Atomics`].
    elements: PhantomData<Cell<(T, Op, Mode)>>,
}

impl<'a, T, Op, Mode> Reducers<'a, T, Op, Mode> {
    pub(crate) fn of(buffer: &'a mut Span<T>) -> Self {
        const { assert!(size_of::<Op>() == 0, "the operator of a reducer has to be a unit struct") };
        Self { len: buffer.len(), region: buffer.region(), elements: PhantomData }
    }

    /// The same view in the mode [`Reproducible`].
    pub fn reproducible(self) -> Reducers<'a, T, Op, Reproducible> {
        Reducers { len: self.len, region: self.region, elements: PhantomData }
    }

    pub(crate) fn slice(&self) -> (usize, Slice<'a>)
    where
        Mode: ReducerMode<T, Op>,
    {
        (self.len, Slice::Reduce(self.region, Mode::__REDUCTION))
    }
}

impl<T, Op, Mode> fmt::Debug for Reducers<'_, T, Op, Mode> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Reducers").field("len", &self.len).finish_non_exhaustive()
    }
}
