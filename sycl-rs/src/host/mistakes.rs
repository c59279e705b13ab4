//! Errors that say what to do about a capture that a kernel cannot have.
//!
//! Each is a method with a bound that cannot hold.
//! It returns a type that is left open, so that rustc reports nothing more.
#![expect(missing_docs, reason = "public only for the macros")]

use std::ops::Deref;

use super::capture::__Composite;
use super::kernel::Binder;
use crate::quotation::slot::{Slot, never_run, slot};
use crate::{Atomics, DeviceType, Function, Local, Reducers, Span, Variable};

/// Screening a slot leaves a type that can be captured as it is. Method lookup tries this first.
pub trait __Accepted: Sized {
    fn __screened(self) -> Self {
        self
    }
}

impl<T: DeviceType> __Accepted for Slot<T> {}
impl<T> __Accepted for Slot<Span<T>> {}
impl<T> __Accepted for Slot<Local<T>> {}
impl<T> __Accepted for Slot<Variable<T>> {}
impl<T> __Accepted for Slot<Atomics<'_, T>> {}
impl<T, Op, Mode> __Accepted for Slot<Reducers<'_, T, Op, Mode>> {}
impl<A, R> __Accepted for Slot<Function<'_, A, R>> {}

/// Accepts a collection of buffers, or a grid. An impl of [`__Accepted`] for those would overlap with the impl for
/// values.
pub trait __AcceptedComposite: Sized {
    fn __screened(self) -> Self {
        self
    }
}

impl<C: __Composite + ?Sized> __AcceptedComposite for Slot<C> {}

/// Screening a slot that holds a pointer gives the pointer's target. Method lookup tries this second.
pub trait __Followed<T: Deref + ?Sized> {
    fn __screened(&self) -> Slot<T::Target> {
        slot()
    }
}

impl<T: Deref + ?Sized> __Followed<T> for Slot<T> {}

/// Screening any other slot is an error. Method lookup tries this last.
pub trait __Refused<T: ?Sized> {
    fn __screened<Open>(&mut self) -> Open
    where
        T: Capturable,
    {
        never_run()
    }
}

impl<T: ?Sized> __Refused<T> for Slot<T> {}

impl<T: ?Sized> Slot<T> {
    /// Passes on `capture`, whose type stays unknown if screening has failed, so that rustc reports nothing more.
    pub fn admit<R>(self, capture: R) -> R {
        capture
    }
}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot capture `{Self}`",
    label = "captured here",
    note = "for a vector, a slice or another collection, capture a `Buffer` of its elements: `Buffer::from(&vector)`",
    note = "a struct or an enum of yours needs #[device]; if it has that, one of its fields cannot be sent to a device",
    note = "of any other struct, such as another crate's or one that holds buffers, use only fields: `settings.gain`"
)]
pub trait Capturable {}

pub trait __WrittenHostSlice {
    fn a_kernel_can_write_only_to_buffers<Open>(&self, _: &mut Binder) -> Open
    where
        Self: DeviceMemory,
    {
        never_run()
    }
}

impl<T: DeviceType> __WrittenHostSlice for [T] {}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot write to a vector or a slice, which is in the host's memory",
    label = "captured here",
    note = "make a `Buffer` of it with `Buffer::from`, and read the results with `to_vec`"
)]
pub trait DeviceMemory {}

pub trait __WrittenValue {
    fn a_kernel_can_write_only_to_buffers<Open>(&self, _: &mut Binder) -> Open
    where
        Self: SharedByItems,
    {
        never_run()
    }
}

impl<T: DeviceType> __WrittenValue for T {}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot change a captured `{Self}`, of which each item has a copy",
    label = "captured here",
    note = "write to an element of a `Buffer`, sum into a `Reducer`, or start the closure with `let mut` and a copy"
)]
pub trait SharedByItems {}
