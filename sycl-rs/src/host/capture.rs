//! How a closure's captures are bound.
//!
//! They are bound by methods, so that a call follows references and smart pointers. An error that
//! `mistakes.rs` does not foresee says that the method is missing, and so its name is the message.
#![expect(missing_docs, reason = "public only for the macros")]

use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

pub use super::element::{__Rebound, __Unchanged};
use super::function::Callable;
use super::kernel::Binder;
pub use super::mistakes::{__Accepted, __AcceptedComposite, __Followed, __Refused, __WrittenHostSlice, __WrittenValue};
use super::span::for_each_span;
use crate::quotation::slot::{Slot, slot};
use crate::{Atomic, Atomics, DeviceType, Function, Local, Reducer, ReducerMode, Reducers, Span, Variable};
use crate::{Grid, IntoBundle, View, ViewMut};

/// A capture that has been bound.
pub struct Capture<View, Kind> {
    /// The type that the capture has in the closure.
    pub view: Slot<View>,
    kind: PhantomData<Kind>,
}

impl<View, Kind> Capture<View, Kind> {
    fn new() -> Self {
        Self { view: slot(), kind: PhantomData }
    }

    /// The capture that `bind` would give, without calling `bind`.
    pub fn of(_bind: impl FnOnce() -> Self) -> Self {
        Self::new()
    }
}

/// The kinds of thing that a capture can be on the host.
pub mod kind {
    pub enum Buffer {}
    /// A type of sycl-rs, other than a buffer, that stands for something else in the closure.
    pub enum Handle {}
    pub enum Value {}
}

/// A bound on a parameter takes part in method lookup.
/// One after `where` is checked later, and so has an error of its own.
macro_rules! captures {
    ($($method:ident {$(
        $name:ident[$($param:ident $(: $bound:ident)?),*]: $receiver:ty => $kind:ident $view:ty
        $(where [$($later:tt)*])?,
        |$this:ident, $binder:ident| $bind:expr;
    )*})*) => {$($(
        pub trait $name<'a, 'b, $($param),*> {
            fn $method(self, binder: &mut Binder<'a>) -> Capture<$view, kind::$kind> $(where $($later)*)?;
        }

        impl<'a, 'b, $($param $(: $bound)?),*> $name<'a, 'b, $($param),*> for $receiver {
            fn $method($this, $binder: &mut Binder<'a>) -> Capture<$view, kind::$kind> $(where $($later)*)? {
                $bind;
                Capture::new()
            }
        }
    )*)*};
}

captures! {
    a_kernel_can_capture_only_buffers_and_device_types {
        __Value[T: DeviceType]: &T => Value T,
        |self, binder| binder.copy(self);

        __Reference[T: DeviceType]: &&T => Value &'b T,
        |self, binder| binder.copy(*self);

        __Variable[T]: &'a Variable<T> => Handle T where [T: DeviceType],
        |self, binder| binder.variable(self);

        __Buffer[T]: &'a Span<T> => Buffer &'b [T] where [T: DeviceType],
        |self, binder| binder.read(self);

        __Local[T]: &Local<T> => Handle &'b mut [T] where [T: DeviceType],
        |self, binder| binder.slice::<T>(self.slice());

        __Atomics[T]: &'a Atomics<'a, T> => Handle &'b [Atomic<T>] where [T: DeviceType],
        |self, binder| binder.slice::<T>((self.len, self.slice));

        __Reducers[T, Op, Mode]: &'a Reducers<'a, T, Op, Mode> => Handle &'b [Reducer<T, Op, Mode>]
        where [T: DeviceType, Mode: ReducerMode<T, Op>],
        |self, binder| binder.slice::<T>(self.slice());

        __Function[A, R]: &Function<'a, A, R> => Handle Callable<A, R>,
        |self, binder| binder.function(self);
    }

    a_kernel_can_write_only_to_buffers {
        __WrittenBuffer[T]: &'a mut Span<T> => Buffer &'b mut [T] where [T: DeviceType],
        |self, binder| binder.write(self);

        __WrittenLocal[T]: &Local<T> => Handle &'b mut [T] where [T: DeviceType],
        |self, binder| binder.slice::<T>(self.slice());
    }
}

/// Host memory that a closure sees as a [`Bundle`](crate::Bundle).
pub trait __Borrowed {
    /// The type in a closure that only reads it.
    type Shared<'b>: 'b;
    /// The type in a closure that writes to it.
    type Mutable<'b>: 'b;
}

macro_rules! borrowed {
    ($([$($generics:tt)*] $host:ty => $shared:ty, $mutable:ty;)*) => {$(
        impl<$($generics)*> __Borrowed for $host {
            type Shared<'b> = $shared;
            type Mutable<'b> = $mutable;
        }
    )*};
    (pointers: $($pointer:ty),*) => {
        borrowed!($([C: __Borrowed + ?Sized] $pointer => C::Shared<'b>, C::Mutable<'b>;)*);
    };
}

macro_rules! span {
    ($span:ty) => {
        borrowed!([T: DeviceType] $span => &'b [T], &'b mut [T];);
    };
}
for_each_span!(span);
borrowed!(pointers: &C, &mut C, Arc<C>, Rc<C>);

/// A capture that is more than one buffer, or has a shape. Its `Kind` is one of [`kind`].
pub trait __Composite: __Borrowed {
    type Kind;
}

macro_rules! composites {
    ($([$($generics:tt)*] $host:ty: $kind:ident => $shared:ty, $mutable:ty;)*) => {$(
        borrowed!([$($generics)*] $host => $shared, $mutable;);

        impl<$($generics)*> __Composite for $host {
            type Kind = kind::$kind;
        }
    )*};
}

composites! {
    [C: __Borrowed] Option<C>: Value => Option<C::Shared<'b>>, Option<C::Mutable<'b>>;
    [C: __Borrowed, const N: usize] [C; N]: Value => [C::Shared<'b>; N], [C::Mutable<'b>; N];
    [C: __Borrowed] [C]: Value => &'b [C::Shared<'b>], &'b mut [C::Mutable<'b>];
    [C: __Borrowed] Vec<C>: Value => &'b [C::Shared<'b>], &'b mut [C::Mutable<'b>];
    [T: DeviceType, const D: usize, B] Grid<T, D, B>: Handle => View<'b, T, D>, ViewMut<'b, T, D>;
}

macro_rules! composite_captures {
    ($($name:ident::$method:ident: $receiver:ty => $view:ident;)*) => {$(
        pub trait $name<'a, C: __Composite + ?Sized>: Sized {
            fn $method<'b>(self, binder: &mut Binder<'a>) -> Capture<C::$view<'b>, C::Kind>
            where
                Self: IntoBundle<'a, C::$view<'static>>,
            {
                binder.bundle(self);
                Capture::new()
            }
        }

        impl<'a, C: __Composite + ?Sized> $name<'a, C> for $receiver {}
    )*};
}

composite_captures! {
    __ReadComposite::a_kernel_can_capture_only_buffers_and_device_types: &'a C => Shared;
    __WrittenComposite::a_kernel_can_write_only_to_buffers: &'a mut C => Mutable;
}
