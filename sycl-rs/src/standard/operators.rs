//! The twins of standard traits, and those of Rust's built-in operators.

use sycl_rs_codegen::quote::{Callee, Fact};

use super::compare::compare_scalars;
use super::forward::Via;
use super::receiver::In;
use super::slice::Slices;
use crate::math::fmod::fmod;
use crate::quotation::facts::{Deferred, Late, deferred};
use crate::quotation::slot::{Slot, slot};
use crate::quotation::twin::{Quote, Twin};

/// The twin of the standard trait `Tag<Rhs>`. A trait with no operand has `()` for one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `{Tag}` in device code",
    label = "needed here",
    note = "for a type of yours, put #[device] on the impl, or above the #[derive]",
    note = "for another crate's type, see which types and features the language reference lists",
    note = "a type parameter needs the trait itself as a bound: `Clone` beside `Copy`, and \
        `num_traits::Float` by its path",
    note = "if host code is generic over this type, put #[device(bounds)] on the function or impl that has the bound"
)]
pub trait Op<Tag, Rhs: ?Sized> {
    fn callee() -> Callee;
}

/// A type for each standard trait, of the same name.
pub mod tag {
    macro_rules! tags {
        ($($name:ident)*) => {$( pub struct $name; )*};
    }

    tags!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not PartialEq PartialOrd Index IndexMut);
    tags!(AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign);
    tags!(Clone Default From Into TryFrom TryInto IntoIterator);
    tags!(Iterator DoubleEndedIterator Ord Sum Product);
}

pub fn operator<I, Tag, L: ?Sized, R: ?Sized>(late: I, _: Tag, _: Slot<L>, _: Slot<R>) -> Deferred<I, Via<Tag, L, R>> {
    deferred(late, slot())
}

impl<I, Tag, L: In<Slices> + ?Sized, R: ?Sized> Deferred<I, Via<Tag, L, R>> {
    /// A slice has no unmarked impls to wait for. Its bounds differ in their lifetimes, so each would wait by itself.
    pub fn index_callee(self) -> Fact
    where
        L: Op<Tag, R>,
    {
        Fact::Callee(L::callee())
    }
}

/// Reads the callee of an index into any type that is not a slice.
pub trait OtherIndex<I, Q>: Sized {
    fn index_callee(self) -> Fact
    where
        I: Late<Q>,
    {
        Fact::Callee(I::callee())
    }
}

impl<I, Q> OtherIndex<I, Q> for Deferred<I, Q> {}

/// Implements [`Op`] with a given callee.
macro_rules! op {
    ([$($generics:tt)*] $left:ty: $tag:ident<$right:ty> = $callee:expr $(, where $($bounds:tt)*)?) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::__private::Op<$crate::__private::tag::$tag, $right> for $left
        $(where $($bounds)*)?
        {
            fn callee() -> $crate::__private::Callee {
                $callee
            }
        }
    };
}
pub(super) use op;

/// A scalar, or a reference to one: an operand of the built-in arithmetic.
pub trait Primitive {
    fn remainder() -> Callee {
        Callee::Builtin
    }
}

impl<T: Primitive> Primitive for &T {
    fn remainder() -> Callee {
        T::remainder()
    }
}

fn emulated<T, Q: Quote, R>(_twin: impl FnOnce(T, T) -> Twin<Q, R>) -> Callee {
    match Q::callee() {
        Callee::Function(function) => Callee::Emulated(function),
        other => other,
    }
}

impl Primitive for f32 {
    fn remainder() -> Callee {
        emulated(fmod::twin::<f32>)
    }
}

impl Primitive for f64 {
    fn remainder() -> Callee {
        emulated(fmod::twin::<f64>)
    }
}

/// A scalar itself.
pub trait Direct {}

macro_rules! scalars {
    ($($exact:ty)*; $($float:ty)*) => {
        $(impl Primitive for $exact {})*
        scalars!($($exact)* $($float)*);
    };
    ($($ty:ty)*) => {$(
        impl Direct for $ty {}
        op!([] $ty: PartialEq<$ty> = Callee::Builtin);
        op!([] $ty: PartialOrd<$ty> = emulated(compare_scalars::twin::<$ty>));
    )*};
}
scalars!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize; f32 f64);
scalars!(i128 u128);

// The copy of a body has the real operator too, so these need not say which pairs of types exist.
macro_rules! arithmetic {
    ($($tag:ident)* = $callee:expr) => {$( op!([L: Primitive, R: Primitive] L: $tag<R> = $callee); )*};
}
arithmetic!(Add Sub Mul Div BitAnd BitOr BitXor Shl Shr = Callee::Builtin);
arithmetic!(AddAssign SubAssign MulAssign DivAssign BitAndAssign BitOrAssign BitXorAssign = Callee::Builtin);
arithmetic!(ShlAssign ShrAssign = Callee::Builtin);
arithmetic!(Rem RemAssign = L::remainder());
op!([T: Primitive] T: Neg<()> = Callee::Builtin);
op!([T: Primitive] T: Not<()> = Callee::Builtin);

// Lowering follows surplus references, so these have the callee of what they refer to.
macro_rules! through_references {
    ($($tag:ident: $left:ty, $right:ty;)*) => {$(
        op!([L: Op<tag::$tag, R> + ?Sized, R: ?Sized] $left: $tag<$right> = L::callee());
    )*};
}
through_references! {
    PartialEq: &L, &R;
    PartialEq: &L, &mut R;
    PartialEq: &mut L, &R;
    PartialEq: &mut L, &mut R;
    PartialOrd: &L, &R;
    PartialOrd: &mut L, &mut R;
    Index: &L, R;
    Index: &mut L, R;
    IndexMut: &L, R;
    IndexMut: &mut L, R;
}

/// Asks what is known of two types where the question is written. Where the bounds of an inherent method are not known
/// to hold, as for a generic parameter, the one in [`Fallback`] is called.
pub struct Probe<L: ?Sized, R>(pub Slot<L>, pub Slot<R>);

impl<L: Direct, R: Direct> Probe<L, R> {
    pub fn are_primitive(self) -> Fact {
        Fact::Flag(true)
    }
}

impl<L: Op<tag::IndexMut, R> + ?Sized, R> Probe<L, R> {
    pub fn index_mut_callee(self) -> Fact {
        Fact::Callee(L::callee())
    }
}

impl<L: Copy> Probe<L, ()> {
    pub fn copies(self) -> Fact {
        Fact::Flag(true)
    }
}

pub trait Fallback: Sized {
    fn are_primitive(self) -> Fact {
        Fact::Flag(false)
    }

    fn index_mut_callee(self) -> Fact {
        Fact::NoCallee
    }

    fn copies(self) -> Fact {
        Fact::Flag(false)
    }
}

impl<L: ?Sized, R> Fallback for Probe<L, R> {}
