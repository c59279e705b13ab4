//! Twins: functions whose return type names a callee.

use std::marker::PhantomData;

use sycl_rs_codegen::quote::{Callee, Intrinsic, Quotation, Quoted};

use super::conjure;
use super::hiding::{Call, Excuses};
use super::slot::{Slot, never_run, slot};
use crate::host::data::for_each_tuple;

/// The return type of a twin. `Q` names the callee, and `R` is the original's return type, which is [`Named`] or
/// [`Opaque`]. `This` says how the original [takes](Takes) `self`, and `Origin` is its [`origin`].
pub struct Twin<Q, R, This = ByValue<()>, Returns = Named, Origin = origin::Standard>(
    pub(crate) PhantomData<(Q, R, This, Returns, Origin)>,
);

impl<Q, R, This, Returns, Origin> Twin<Q, R, This, Returns, Origin> {
    /// Notes the borrow.
    pub fn borrows<'a>(self, _: Slot<This::Borrow>) -> Self
    where
        This: Takes<'a>,
    {
        self
    }

    /// Notes the callee, and stands in for the call's value. As a method, it hides the type that is expected of that
    /// value, which may differ from `R` by a coercion.
    pub fn called(self, _: Slot<Q>) -> R {
        never_run()
    }

    /// Takes what the original returns, which serves to infer the original's generic arguments.
    pub fn agrees<Original>(self, _: Original) -> Self
    where
        Returns: Agree<Original, R>,
    {
        self
    }

    /// Does what [`agrees`](Self::agrees) does for a method, and notes what its call's [checks](super::hiding) need.
    pub fn agrees_on<On: ?Sized, Original>(&self, _: Slot<Call<On, This, Origin>>, _: Original) -> Excuses<On, Origin>
    where
        Returns: Agree<Original, R>,
    {
        never_run()
    }

    /// Gives two calls of the twin the same generic arguments.
    pub fn repeats(self, _: Self) -> Self {
        self
    }
}

/// The places where the original of a twin can be defined. The origin decides how a call is [checked](super::hiding).
pub mod origin {
    /// The standard library, or a free function.
    pub enum Standard {}
    /// An impl of a user's trait.
    pub enum UserTrait {}
    /// An inherent impl, or an impl of one of sycl-rs's traits.
    pub enum Other {}
}

/// A kind of `self`.
pub trait Takes<'a> {
    type Type;
    type Borrow: Borrow;
    /// `U`, which rustc cannot tell before it knows `Self`.
    type OnceKnown<U>;
}

macro_rules! receivers {
    ($($kind:ident<$($bound:ident)?>: $ty:ty, $borrow:ty;)*) => {$(
        pub struct $kind<T: $(?$bound)?>(PhantomData<T>);

        impl<'a, T: 'a $(+ ?$bound)?> Takes<'a> for $kind<T> {
            type Type = $ty;
            type Borrow = $borrow;
            type OnceKnown<U> = U;
        }
    )*};
}
receivers! {
    ByValue<>: T, Shared;
    ByRef<Sized>: &'a T, Shared;
    ByMut<Sized>: &'a mut T, Mutable;
}

/// Whether a function takes `&mut self`.
pub trait Borrow: Sized {
    /// The stronger of two.
    type Or<B: Borrow>: Borrow;

    const IF_MUTABLE: Option<Self>;
}

/// The function does not take `&mut self`.
pub enum Shared {}

/// The function takes `&mut self`.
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

    /// The closure that quotes a device function. No other callee has one.
    fn body() -> impl Fn() -> Quotation {
        || never_run()
    }

    /// [`callee`](Self::callee), with a function of the caller's own that runs [`body`](Self::body).
    ///
    /// rustc takes it for runaway recursion if one generic function leads to another instance of itself 128 times. Any
    /// that led from each function's quotation to those of its callees would limit a chain of calls to that length.
    fn callee_through(_: fn() -> Quotation) -> Callee {
        Self::callee()
    }
}

// These two types are private, so only the unsafe functions below can put a closure into one.
struct Body<F>(F);
struct Primitive<F>(F);

impl<F: Fn() -> Quotation + Copy> Quote for Body<F> {
    fn callee() -> Callee {
        Self::callee_through(|| Self::body()())
    }

    fn body() -> impl Fn() -> Quotation {
        // SAFETY: promised to `twin`.
        unsafe { conjure::<F>() }
    }

    fn callee_through(quote: fn() -> Quotation) -> Callee {
        Callee::Function(Quoted { id: typeid::of::<F>(), quote })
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
pub unsafe fn twin<F: Fn() -> Quotation + Copy, R, This, Returns, Origin>(
    _: Slot<R>,
    _: F,
) -> Twin<impl Quote + use<F, R, This, Returns, Origin>, R, This, Returns, Origin> {
    Twin(PhantomData::<(Body<F>, R, This, Returns, Origin)>)
}

/// # Safety
/// The closure captures nothing.
pub unsafe fn primitive<F: Fn() -> Intrinsic + Copy, R>(_: F) -> Twin<impl Quote + use<F, R>, R> {
    Twin(PhantomData::<(Primitive<F>, R, _, _, _)>)
}

pub(crate) fn callee_of<A, Q: Quote, R, This>(_twin: impl FnOnce(A) -> Twin<Q, R, This>) -> Callee {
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

/// The twin of a function `F`. A missing twin has no type, so rustc then asks nothing of `F`, which may be a constant.
pub trait TwinOf<F, A, Q, Kind> {}

impl<T, F: Signature<A>, A, Q, This, Returns, Origin> TwinOf<F, A, Q, (This, Returns, Origin)> for T where
    T: Signature<A, Output = Twin<Q, F::Output, This, Returns, Origin>>
{
}

/// A function that is used as a value, beside its twin. If its name means nothing, a call of these methods adds no
/// error to the host's, as a call of a function would.
pub trait FunctionValue<F, T>: Sized {
    /// Notes the callee.
    fn __function<A, Q, Kind>(self, _: Slot<Q>) -> F
    where
        T: TwinOf<F, A, Q, Kind>,
    {
        never_run()
    }

    /// Does the same for a method of a number, whose twin has another receiver and no generic arguments.
    fn __standard_function<A, Q, R, This>(self, _: Slot<Q>) -> F
    where
        T: Signature<A, Output = Twin<Q, R, This>>,
    {
        never_run()
    }
}

impl<F, T> FunctionValue<F, T> for (F, T) {}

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

/// How the return types of a function and its twin are related.
pub trait Agree<Original, Twin> {}

/// A function and its twin return the same type.
pub enum Named {}

/// A function and its twin each return their own `impl Trait`.
pub enum Opaque {}

impl<T> Agree<T, T> for Named {}
impl<Original, Twin> Agree<Original, Twin> for Opaque {}

/// The companion type of a `#[device]` function.
#[diagnostic::on_unimplemented(
    message = "this function cannot be called from device code",
    label = "not a #[device] function",
    note = "if the function is yours, put #[device] on its definition; if it is a constant, write its name in capitals",
    note = "another crate's function cannot be marked; the language reference lists the standard ones that work",
    note = "a closure of the host cannot be called: write it inside the kernel, or make it a #[device] function"
)]
pub trait DeviceFn<Function> {}

/// Stands in for a companion type that is missing.
pub enum Unmarked {}

impl<Function> Slot<Function> {
    pub fn marked<Companion: DeviceFn<Function>>(self) {}
}

/// Leaves the twin of an unmarked function without a type, so that rustc reports only the error of [`DeviceFn`].
pub trait NoTwin<T> {
    #[expect(non_upper_case_globals, reason = "it stands in for a function")]
    const twin: T = unreachable!();
}

impl<T> NoTwin<T> for Unmarked {}
