//! The host's values that can stand for a kernel's slices.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use sycl_rs_runtime::{Region, Slice, next_serial};

use super::span::for_each_span;
use crate::sealed::Sealed;
use crate::{AtomicNumber, ReducerMode, Reproducible, Span, Unordered};

/// An argument for a `&[T]` parameter: a [`Buffer`](crate::Buffer) or a part of one, behind any references, smart
/// pointers and guards.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's `&[{T}]`",
    note = "pass a reference to a `Buffer<{T}>`, which `Buffer::from` makes from a `Vec` or a slice"
)]
pub trait Readable<T> {
    #[doc(hidden)]
    fn __span(this: &Self) -> &Span<T>;
}

/// A [`Readable`] whose elements can also be changed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not lend a buffer of `{T}` mutably",
    note = "use a `Buffer<{T}>`, or a mutable reference to one"
)]
pub trait SpanMut<T>: Readable<T> {
    #[doc(hidden)]
    fn __span_mut(this: &mut Self) -> &mut Span<T>;
}

/// An argument for a `&mut [T]` or `&[Atomic<T>]` parameter: a [`Buffer`](crate::Buffer), a part of one or a
/// [`Local`], behind any mutable references, smart pointers and guards.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's `&mut [{T}]` or `&[Atomic<{T}>]`",
    note = "pass a mutable reference to a `Buffer<{T}>` or a `Local<{T}>`"
)]
pub trait Writable<T> {
    #[doc(hidden)]
    fn __write(this: &mut Self) -> (usize, Slice<'_>);
}

#[diagnostic::do_not_recommend]
impl<T> Readable<T> for Span<T> {
    fn __span(this: &Self) -> &Self {
        this
    }
}

#[diagnostic::do_not_recommend]
impl<T, A: Deref<Target: Readable<T>> + ?Sized> Readable<T> for A {
    fn __span(this: &Self) -> &Span<T> {
        A::Target::__span(this)
    }
}

#[diagnostic::do_not_recommend]
impl<T> SpanMut<T> for Span<T> {
    fn __span_mut(this: &mut Self) -> &mut Self {
        this
    }
}

#[diagnostic::do_not_recommend]
impl<T, A: DerefMut<Target: SpanMut<T>> + ?Sized> SpanMut<T> for A {
    fn __span_mut(this: &mut Self) -> &mut Span<T> {
        A::Target::__span_mut(this)
    }
}

impl<T> Writable<T> for Span<T> {
    fn __write(this: &mut Self) -> (usize, Slice<'_>) {
        (this.len(), Slice::Write(this.region()))
    }
}

impl<T> Writable<T> for Local<T> {
    fn __write(this: &mut Self) -> (usize, Slice<'_>) {
        this.slice()
    }
}

#[diagnostic::do_not_recommend]
impl<T, A: DerefMut<Target: Writable<T>> + ?Sized> Writable<T> for A {
    fn __write(this: &mut Self) -> (usize, Slice<'_>) {
        A::Target::__write(this)
    }
}

impl<A: Sealed + ?Sized> Sealed for &A {}
impl<A: Sealed + ?Sized> Sealed for &mut A {}

macro_rules! sealed {
    ($span:ty) => {
        impl<T> Sealed for $span {}
    };
}
for_each_span!(sealed);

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

    /// Lends the memory to a [`lambda!`](crate::lambda) as a slice of [`Atomic`](crate::Atomic).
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
    is_reset: bool,
    /// Kernels write through a shared reference to this type, so it must not be `Sync`.
    elements: PhantomData<Cell<(T, Op, Mode)>>,
}

impl<'a, T, Op, Mode> Reducers<'a, T, Op, Mode> {
    pub(crate) fn of(buffer: &'a mut Span<T>) -> Self {
        const { assert!(size_of::<Op>() == 0, "the operator of a reducer has to be a unit struct") };
        Self { len: buffer.len(), region: buffer.region(), is_reset: false, elements: PhantomData }
    }

    /// Turns these reducers into [`Reproducible`] ones.
    pub fn reproducible(self) -> Reducers<'a, T, Op, Reproducible> {
        Reducers { len: self.len, region: self.region, is_reset: self.is_reset, elements: PhantomData }
    }

    /// Makes each launch start by setting the elements to the operator's identity. A
    /// [`#[kernel]`](crate::kernel) marks its parameter `#[reset]` instead.
    #[doc(alias = "initialize_to_identity")]
    pub fn reset(self) -> Self {
        Self { is_reset: true, ..self }
    }

    pub(crate) fn slice(&self) -> (usize, Slice<'a>)
    where
        Mode: ReducerMode<T, Op>,
    {
        (self.len, Slice::Reduce(self.region, Mode::__REDUCTION, self.is_reset.then_some(Mode::__RESET)))
    }
}

impl<T, Op, Mode> fmt::Debug for Reducers<'_, T, Op, Mode> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Reducers").field("len", &self.len).finish_non_exhaustive()
    }
}
