//! Reads facts from slots. The bounds here are what turns an unsupported type into a compile error.

use sycl_rs_codegen::quote::{Callee, Constant, Fact, Witness};
use sycl_rs_codegen::types::{Ty, Type};

use super::conjure;
use super::slot::{Slot, never_run, slot};
use super::twin::Quote;
use crate::DeviceType;
use crate::host::data::{Aggregate, Scalar, take};

#[inline(never)]
pub fn append(table: &mut Vec<Fact>, facts: &[Fact]) {
    table.extend_from_slice(facts);
}

/// The type of a literal or a cast.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a type that device code can compute with",
    note = "there are the integers, `f32`, `f64` and `bool`"
)]
pub trait Castable {
    const FACT: Fact;
}

#[diagnostic::do_not_recommend]
impl<T: Scalar> Castable for T {
    const FACT: Fact = Fact::Scalar(T::SCALAR);
}

pub fn scalar<T: Castable>(_: Slot<T>) -> Fact {
    T::FACT
}

pub fn witness<T>(_: Slot<T>) -> Fact {
    Fact::Type(Witness::of::<T>())
}

pub fn shape<T: Aggregate>(_: Slot<T>) -> Fact {
    const { assert!(T::IS_STANDARD || !std::mem::needs_drop::<T>(), "device code cannot build a value that needs `Drop`") };
    Fact::Shape(T::shape)
}

pub fn length<T, const N: usize>(_: Slot<[T; N]>) -> Fact {
    Fact::Number(N)
}

pub fn callee<Q: Quote>(_: Slot<Q>) -> Fact {
    Fact::Callee(Q::callee())
}

/// Stays undecided until the integer that is `Self` falls back to `i32`, which it does when all else has been inferred.
///
/// So a twin cannot decide the type of a literal. It would where only one of a type's impls of an operator is marked.
pub trait Late<Q> {
    fn callee() -> Callee {
        unreachable!("an integer falls back to `i32`")
    }
}

impl<Q: Quote> Late<Q> for i32 {
    fn callee() -> Callee {
        Q::callee()
    }
}

impl<Q> Late<Q> for u8 {}
impl<Q> Late<Q> for u16 {}

/// A callee that is not asked for until the integer type `I` is known.
pub struct Deferred<I, Q>(Slot<(I, Q)>);

pub fn deferred<I, Q>(_: I, _: Slot<Q>) -> Deferred<I, Q> {
    Deferred(slot())
}

impl<I, Q> Deferred<I, Q> {
    /// Reads the callee. A method has its types before it has its bound, and so rustc waits only once for equal bounds.
    pub fn callee(self) -> Fact
    where
        I: Late<Q>,
    {
        Fact::Callee(I::callee())
    }
}

/// The type of a constant or a static that device code can read.
#[diagnostic::on_unimplemented(
    message = "device code cannot read a constant of the type `{Self}`",
    note = "it can read what can be sent to a device, slices of what it can read, arrays of slices, and structs of those"
)]
pub trait Table: Sized {
    fn ty() -> Ty;

    fn describe(&self) -> Constant;

    /// Describes a reference to a slice of such values.
    fn describe_slice(slice: &[Self]) -> Constant {
        Constant::Bundle(<&[Self]>::ty(), slice.iter().map(Self::describe).collect())
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceType> Table for T {
    fn ty() -> Ty {
        T::__describe()
    }

    fn describe(&self) -> Constant {
        Constant::Data(T::__describe(), leaves(std::slice::from_ref(self)))
    }

    fn describe_slice(slice: &[T]) -> Constant {
        Constant::Data(Type::reference(Type::array(T::__describe(), slice.len() as u64)), leaves(slice))
    }
}

fn leaves<T: DeviceType>(values: &[T]) -> Vec<u64> {
    let mut leaves = Vec::new();
    values.iter().for_each(|value| T::__flatten(value, &mut leaves));
    leaves
}

#[diagnostic::do_not_recommend]
impl<T: Table> Table for &[T] {
    fn ty() -> Ty {
        Type::reference(Type::slice(T::ty()))
    }

    fn describe(&self) -> Constant {
        T::describe_slice(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Table, const N: usize> Table for &[T; N] {
    fn ty() -> Ty {
        Type::reference(Type::array(T::ty(), N as u64))
    }

    fn describe(&self) -> Constant {
        T::describe_slice(*self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Table, const N: usize> Table for [&[T]; N] {
    fn ty() -> Ty {
        Type::array(<&[T]>::ty(), N as u64)
    }

    fn describe(&self) -> Constant {
        Constant::Bundle(Self::ty(), self.iter().map(Table::describe).collect())
    }
}

/// The description of a constant of the type `T`.
pub struct Described<T>(Constant, Slot<T>);

pub fn describe<T: Table>(constant: &T) -> Described<T> {
    Described(T::describe(constant), slot())
}

/// A type that names a constant.
pub trait NamesConstant {
    fn read() -> Constant;
}

mod private {
    /// A closure that describes a constant. Only [`thunk`](super::thunk) can build this type.
    pub struct Thunk<F>(pub(super) F);
}

impl<T, F: Fn() -> Described<T> + Copy> NamesConstant for private::Thunk<F> {
    fn read() -> Constant {
        // SAFETY: promised to `thunk`.
        unsafe { conjure::<F>()().0 }
    }
}

/// Notes a closure that describes a constant, and stands in for its value.
///
/// # Safety
/// The closure captures nothing.
pub unsafe fn thunk<T, F: Fn() -> Described<T> + Copy>(_: Slot<private::Thunk<F>>, _: F) -> T {
    never_run()
}

pub fn constant<C: NamesConstant>(_: Slot<C>) -> Fact {
    Fact::Constant(C::read)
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
