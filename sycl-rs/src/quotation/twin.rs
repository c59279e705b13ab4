//! Twins: functions whose return type names a callee.

use std::marker::PhantomData;

use sycl_rs_codegen::quote::{Callee, Intrinsic, Quotation, Quoted};

use super::conjure;
use super::slot::{Slot, never_run, slot};
use crate::host::data::for_each_tuple;

/// What a twin returns. `Q` names the callee, `R` is the original's return type, and `B` its [`Borrow`].
pub struct Twin<Q, R, B = Shared>(pub(crate) PhantomData<(Q, R, B)>);

impl<Q, R, B> Twin<Q, R, B> {
    /// Notes the borrow.
    pub fn borrows(self, _: Slot<B>) -> Self {
        self
    }

    /// Notes the callee, and stands in for the call's value. As a method, it hides the type that is expected of that
    /// value, which may differ from `R` by a coercion.
    pub fn called(self, _: Slot<Q>) -> R {
        never_run()
    }
}

/// Whether a function takes `&mut self`.
pub trait Borrow: Sized {
    /// The stronger of two.
    type Or<B: Borrow>: Borrow;

    const IF_MUTABLE: Option<Self>;
}

/// It does not.
pub enum Shared {}

/// It does.
pub struct Mutable(());

impl Borrow for Shared {
    type Or<B: Borrow> = B;

    const IF_MUTABLE: Option<Self> = None;
}

impl Borrow for Mutable {
    type Or<B: Borrow> = Self;

    const IF_MUTABLE: Option<Self> = Some(Self(()));
}

impl<A: Borrow> Slot<A> {
    pub fn or<B: Borrow>(self, _: Slot<B>) -> Slot<A::Or<B>> {
        slot()
    }
}

/// A type that names a callee.
pub trait Quote {
    fn callee() -> Callee;
}

// These are private, so only the unsafe functions below can put a closure into one.
struct Body<F>(F);
struct Primitive<F>(F);

impl<F: Fn() -> Quotation + Copy> Quote for Body<F> {
    fn callee() -> Callee {
        // SAFETY: promised to `twin`.
        Callee::Function(quoted(unsafe { conjure::<F>() }))
    }
}

impl<F: Fn() -> Intrinsic + Copy> Quote for Primitive<F> {
    fn callee() -> Callee {
        // SAFETY: promised to `primitive`.
        Callee::Intrinsic(unsafe { conjure::<F>() }())
    }
}

/// # Safety
/// The closure captures nothing but slots.
pub unsafe fn twin<F: Fn() -> Quotation + Copy, R, B>(_: Slot<R>, _: F) -> Twin<impl Quote + use<F, R, B>, R, B> {
    Twin(PhantomData::<(Body<F>, R, B)>)
}

/// # Safety
/// The closure captures nothing.
pub unsafe fn primitive<F: Fn() -> Intrinsic + Copy, R>(_: F) -> Twin<impl Quote + use<F, R>, R> {
    Twin(PhantomData::<(Primitive<F>, R, Shared)>)
}

pub(crate) fn callee_of<A, Q: Quote, R, B>(_twin: impl FnOnce(A) -> Twin<Q, R, B>) -> Callee {
    Q::callee()
}

pub fn quoted<F: Fn() -> Quotation + Copy>(_: F) -> Quoted {
    // SAFETY: the caller had such a closure, and could have copied it.
    Quoted { id: typeid::of::<F>(), quote: || unsafe { conjure::<F>() }() }
}

/// A function that takes these arguments.
pub trait Signature<Args> {
    type Output;
}

macro_rules! signature {
    ($($name:ident $index:tt)*) => {
        impl<Function: FnOnce($($name),*) -> R, R, $($name),*> Signature<($($name,)*)> for Function {
            type Output = R;
        }
    };
}
for_each_tuple!(signature);

/// Notes the callee of a function that is used as a value.
pub fn function<A, F: Signature<A>, Q, B>(
    _: Slot<Q>,
    function: F,
    _twin: impl Signature<A, Output = Twin<Q, F::Output, B>>,
) -> F {
    function
}

/// The same for a method of a number, whose twin has another receiver and no generic arguments.
pub fn standard_function<A, F, Q, R, B>(
    _: Slot<Q>,
    function: F,
    _twin: impl Signature<A, Output = Twin<Q, R, B>>,
) -> F {
    function
}

/// Notes what a path that names a constructor builds. This one is for a tuple's, which is a function.
pub trait TupleConstructor<A, Built>: Sized {
    fn builds(self, _: Slot<Built>) -> Built {
        never_run()
    }
}

impl<A, F: Signature<A>> TupleConstructor<A, F::Output> for Slot<F> {}

/// Method lookup comes to this one second.
pub trait UnitConstructor<Built> {
    fn builds(&self, _: Slot<Built>) -> Built {
        never_run()
    }
}

impl<T> UnitConstructor<T> for Slot<T> {}

/// Notes the function that the host calls, beside the companion that has given `twin`. The twin's signature serves to
/// infer the function's generic arguments.
pub fn beside<Companion, A, F, T, Q, R>(_: Slot<Companion>, _: Slot<(Companion, F)>, _: F, twin: T) -> T
where
    Companion: DeviceFn<Returns: Agree<F::Output, R>>,
    F: Signature<A>,
    T: Signature<A, Output = Twin<Q, R>>,
{
    twin
}

/// How the return types of a function and its twin are related.
pub trait Agree<Original, Twin> {}

/// They are the same.
pub enum Named {}

/// Each has its own `impl Trait`.
pub enum Opaque {}

impl<T> Agree<T, T> for Named {}
impl<Original, Twin> Agree<Original, Twin> for Opaque {}

/// The companion type of a `#[device]` function.
#[diagnostic::on_unimplemented(
    message = "this function cannot be called from device code",
    label = "not a #[device] function",
    note = "put #[device] on its definition; if it is a constant, write its name in capitals",
    note = "a closure of the host cannot be called: write it inside the kernel, or make it a #[device] function"
)]
pub trait DeviceFn {
    type Returns;
}

/// Stands in for a companion type that is missing.
pub enum Unmarked {}

pub fn marked<F: DeviceFn>() {}

/// Leaves the twin of an unmarked function without a type, so that rustc reports only the error of [`DeviceFn`].
pub trait NoTwin<T> {
    #[expect(non_upper_case_globals, reason = "it stands in for a function")]
    const twin: T = unreachable!();
}

impl<T> NoTwin<T> for Unmarked {}
