//! Reads facts from slots. The bounds here are what turns an unsupported type into a compile error.

use sycl_rs_codegen::quote::{Fact, Witness};
use sycl_rs_codegen::types::Ty;

use super::conjure;
use super::slot::{Slot, never_run};
use super::twin::Quote;
use crate::DeviceType;
use crate::host::data::{Aggregate, Scalar, take};

pub fn scalar<T: Scalar>(_: Slot<T>) -> Fact {
    Fact::Scalar(T::SCALAR)
}

pub fn witness<T>(_: Slot<T>) -> Fact {
    Fact::Type(Witness::of::<T>())
}

pub fn shape<T: Aggregate>(_: Slot<T>) -> Fact {
    const { assert!(!std::mem::needs_drop::<T>(), "device code cannot build a value that needs `Drop`") };
    Fact::Shape(T::shape)
}

pub fn length<T, const N: usize>(_: Slot<[T; N]>) -> Fact {
    Fact::Number(N)
}

pub fn callee<Q: Quote>(_: Slot<Q>) -> Fact {
    Fact::Callee(Q::callee())
}

/// A type that names a constant.
pub trait Constant {
    type Value;

    fn value() -> Self::Value;
}

mod private {
    /// Only [`thunk`](super::thunk) can put a closure into one.
    pub struct Thunk<F>(pub(super) F);
}

impl<T, F: Fn() -> T + Copy> Constant for private::Thunk<F> {
    type Value = T;

    fn value() -> T {
        // SAFETY: promised to `thunk`.
        unsafe { conjure::<F>()() }
    }
}

/// Notes a closure that gives a constant, and stands in for its value.
///
/// # Safety
/// The closure captures nothing.
pub unsafe fn thunk<T, F: Fn() -> T + Copy>(_: Slot<private::Thunk<F>>, _: F) -> T {
    never_run()
}

pub fn constant<C: Constant<Value: DeviceType>>(_: Slot<C>) -> Fact {
    Fact::Constant(|| -> (Ty, Vec<u64>) {
        let mut leaves = Vec::new();
        DeviceType::__flatten(&C::value(), &mut leaves);
        (C::Value::__describe(), leaves)
    })
}

/// A value in a panic's message. The method call follows any references.
pub trait Shown: Sized {
    fn a_panic_can_show_only_device_types(&self, _: Slot<Self>) {}
}

impl<T: DeviceType> Shown for T {}

/// A list of slots, as nested pairs.
pub trait Slots {
    type Values;

    fn take(leaves: &mut &[u64]) -> Self::Values;
}

impl Slots for () {
    type Values = ();

    fn take(_: &mut &[u64]) {}
}

impl<Earlier: Slots, T: DeviceType> Slots for (Earlier, Slot<T>) {
    type Values = (Earlier::Values, T);

    fn take(leaves: &mut &[u64]) -> Self::Values {
        (Earlier::take(leaves), take(leaves))
    }
}

pub fn message<S: Slots, F: Fn(S::Values) -> String + Copy>(_: S, _: F) -> Fact {
    // SAFETY: the caller had such a closure, and could have copied it.
    Fact::Message(|mut leaves| unsafe { conjure::<F>() }(S::take(&mut leaves)))
}
