//! Borrows a captured buffer mutably just if a method that is called on its elements takes `&mut self`.
//!
//! Only types tell that `x[i].step()` is a write, and the one borrow that types can make mutable is that of an index.
//! So the closure is type-checked first, with `x` shared. The twins of those methods give a [`Borrow`], and then:
//!
//! ```text
//! match capture.key(calls) {
//!     Some(key) => x[key].__rebind(binder, view),
//!     None => /* as for any other capture */,
//! }
//! ```
//!
//! The first arm runs only for a buffer that is written. But it has to compile for whatever else `x` may be.
#![expect(missing_docs, reason = "public only for the macros")]

use std::ops::{Index, IndexMut};

use super::capture::{Capture, kind};
use super::kernel::Binder;
use crate::quotation::slot::{Slot, never_run, slot};
use crate::quotation::twin::{Borrow, Mutable, Shared};
use crate::{Atomics, DeviceType, Grid, Local, Reducers, Span, Variable};

/// The type of an index that the closure has for a capture, and the strongest borrow of its elements.
type Calls<I, B> = Slot<(I, B)>;

impl<V> Capture<V, kind::Buffer> {
    pub fn key<I, B: Borrow>(self, _: Calls<I, B>) -> Option<B> {
        B::IF_MUTABLE
    }
}

impl<V> Capture<V, kind::Handle> {
    pub fn key<I, B>(self, _: Calls<I, B>) -> Option<Shared> {
        None
    }
}

impl<V> Capture<V, kind::Value> {
    pub fn key<I, B>(self, _: Calls<I, B>) -> Option<I> {
        None
    }
}

#[diagnostic::on_unimplemented(
    message = "this can be indexed only in a kernel",
    label = "an index on the host",
    note = "a buffer's elements come to the host with `to_vec`, `read` or `write`, and `slice` takes a range of them"
)]
pub trait Key {
    type Target<T>: ?Sized;
}

#[diagnostic::do_not_recommend]
impl Key for Shared {
    type Target<T> = ();
}

#[diagnostic::do_not_recommend]
impl Key for Mutable {
    type Target<T> = Span<T>;
}

macro_rules! keyed {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        #[doc(hidden)]
        impl<$($generics)*, K: Key> Index<K> for $ty {
            type Output = K::Target<T>;

            fn index(&self, _: K) -> &Self::Output {
                never_run()
            }
        }
    )*};
}

keyed! {
    [T] Span<T>;
    [T] Local<T>;
    [T] Variable<T>;
    [T, const D: usize, B] Grid<T, D, B>;
    [T] Atomics<'_, T>;
    [T, Op, Mode] Reducers<'_, T, Op, Mode>;
}

#[doc(hidden)]
impl<T> IndexMut<Mutable> for Span<T> {
    fn index_mut(&mut self, _: Mutable) -> &mut Self {
        self
    }
}

pub trait __Rebound<'a, 'b, T> {
    fn __rebind(self, binder: &mut Binder<'a>, shared: Slot<&[T]>) -> Slot<&'b mut [T]>;
}

impl<'a, 'b, T: DeviceType> __Rebound<'a, 'b, T> for &'a mut Span<T> {
    fn __rebind(self, binder: &mut Binder<'a>, _: Slot<&[T]>) -> Slot<&'b mut [T]> {
        binder.write(self);
        slot()
    }
}

/// The `__rebind` of whatever else an index can give. It only has to compile, and is never called.
pub trait __Unchanged {
    fn __rebind<V>(&self, _: &mut Binder, _: Slot<V>) -> Slot<V> {
        never_run()
    }
}

impl<T> __Unchanged for T {}
impl<T> __Unchanged for [T] {}
