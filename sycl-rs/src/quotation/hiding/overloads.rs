//! Finds the impl that the host would choose for a literal, beside a marked one.
//!
//! Where several impls could take a literal, it falls back to `i32` or `f64`. If only one of them is marked, the
//! mirrored bound of a generic function would give the literal that one's type instead.

use std::marker::PhantomData;
use std::ops::{self, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use std::{clone, cmp, convert, default, iter};

use crate::host::data::for_each_tuple;
use crate::standard::compare::OrdTwin;
use crate::standard::iterator::{DoubleEndedIteratorTwin, IteratorTwin, ProductTwin, SumTwin};
use crate::standard::operators::{Op, tag};

/// A type in which each number has the type that a literal falls back to.
pub trait Defaulted {
    type To;
}

macro_rules! defaulted {
    ($([$($generics:tt)*] $ty:ty => $to:ty;)*) => {$(
        impl<$($generics)*> Defaulted for $ty {
            type To = $to;
        }
    )*};
    ($to:ty: $($ty:ty)*) => { defaulted!($([] $ty => $to;)*); };
    (each $($outer:ident)*) => { defaulted!($([T: Defaulted] $outer<T> => $outer<T::To>;)*); };
}
defaulted!(i32: i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
defaulted!(f64: f32 f64);
defaulted!(bool: bool);
defaulted!(each Option Range RangeFrom RangeInclusive RangeTo RangeToInclusive);
defaulted! {
    ['a, T: Defaulted<To: 'a>] &'a T => &'a T::To;
    ['a, T: Defaulted<To: 'a>] &'a mut T => &'a mut T::To;
    ['a, T: Defaulted<To: 'a>] &'a [T] => &'a [T::To];
    [T: Defaulted, const N: usize] [T; N] => [T::To; N];
    [T: Defaulted, E: Defaulted] Result<T, E> => Result<T::To, E::To>;
}
#[cfg(feature = "num-complex")]
defaulted!([T: Defaulted] num_complex::Complex<T> => num_complex::Complex<T::To>;);

macro_rules! tuple {
    ($($name:ident $index:tt)*) => { defaulted!([$($name: Defaulted),*] ($($name,)*) => ($($name::To,)*);); };
}
for_each_tuple!(tuple);

/// The standard trait `Tag<R>`, on the host.
pub trait Real<Tag, R: ?Sized> {}

/// The standard trait `Tag<R>`, in device code.
#[diagnostic::on_unimplemented(
    message = "for a literal, the host would choose an impl of `{Tag}` for `{Self}` that has no #[device]",
    label = "device code would choose this one",
    note = "put #[device] on the impl that has `i32` or `f64` in place of this one's numbers"
)]
pub trait Marked<Tag, R: ?Sized> {}

macro_rules! traits {
    ($($tag:ident<$operand:ty> $([$($generics:tt)*])?: $real:path => $twin:path;)*) => {$(
        impl<L: $real, $($($generics)*)?> Real<tag::$tag, $operand> for L {}

        #[diagnostic::do_not_recommend]
        impl<L: $twin, $($($generics)*)?> Marked<tag::$tag, $operand> for L {}
    )*};
    (with operand: $($module:ident::$tag:ident)*) => {
        traits!($($tag<R> [R]: $module::$tag<R> => Op<tag::$tag, R>;)*);
    };
    (without: $($module:ident::$tag:ident)*) => { traits!($($tag<()>: $module::$tag => Op<tag::$tag, ()>;)*); };
}
traits!(with operand: ops::Add ops::Sub ops::Mul ops::Div ops::Rem ops::BitAnd ops::BitOr ops::BitXor);
traits!(with operand: ops::AddAssign ops::SubAssign ops::MulAssign ops::DivAssign ops::RemAssign ops::BitAndAssign);
traits!(with operand: ops::BitOrAssign ops::BitXorAssign ops::ShlAssign ops::ShrAssign ops::Index ops::IndexMut);
traits!(with operand: ops::Shl ops::Shr cmp::PartialEq cmp::PartialOrd convert::From convert::TryFrom);
traits!(without: ops::Neg ops::Not clone::Clone default::Default iter::IntoIterator);
traits! {
    Iterator<()>: Iterator => IteratorTwin;
    DoubleEndedIterator<()>: DoubleEndedIterator => DoubleEndedIteratorTwin;
    Ord<()>: Ord => OrdTwin;
    Sum<R> [R]: iter::Sum<R> => SumTwin<R>;
    Product<R> [R]: iter::Product<R> => ProductTwin<R>;
}

/// Asks about `impl Tag<R> for L`. Each method applies if the host has an impl with one side or both [`Defaulted`], and
/// then needs that to be marked.
pub struct Overload<Tag, L: ?Sized, R: ?Sized>(PhantomData<(Tag, *const L, R)>);

impl<Tag, L: ?Sized, R: ?Sized> Overload<Tag, L, R> {
    pub const ASK: Self = Self(PhantomData);
}

impl<Tag, L: Defaulted<To: Real<Tag, R>>, R: ?Sized> Overload<Tag, L, R> {
    pub fn left(&self)
    where
        L::To: Marked<Tag, R>,
    {
    }
}

impl<Tag, L: Real<Tag, R::To>, R: Defaulted> Overload<Tag, L, R> {
    pub fn right(&self)
    where
        L: Marked<Tag, R::To>,
    {
    }
}

impl<Tag, L: Defaulted<To: Real<Tag, R::To>>, R: Defaulted> Overload<Tag, L, R> {
    pub fn both(&self)
    where
        L::To: Marked<Tag, R::To>,
    {
    }
}

/// The methods that are called where those of [`Overload`] do not apply.
pub trait NoOverload {
    fn left(&self) {}
    fn right(&self) {}
    fn both(&self) {}
}

impl<Tag, L: ?Sized, R: ?Sized> NoOverload for Overload<Tag, L, R> {}
