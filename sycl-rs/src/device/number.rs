//! Bounds for code that is generic over numbers.

use std::fmt::{Debug, Display};
use std::iter::{Product, Sum};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign};
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not, Shl, Shr};

use sycl_rs_macros::library;

use crate::AtomicNumber;
use crate::host::data::Scalar;

/// An integer or a float. Generic device code can do arithmetic with it, and use it with the built-in operators.
#[library]
pub trait Number:
    Scalar
    + Sync
    + Debug
    + Display
    + Clone
    + Default
    + PartialEq
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
    + Sum
    + Product
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The value that no other is below: `MIN`, or minus infinity.
    const LEAST: Self;
    /// The value that no other is above: `MAX`, or infinity.
    const GREATEST: Self;
}

/// An integer of up to 64 bits.
#[library]
pub trait Integer:
    Number
    + Ord
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
{
}

macro_rules! numbers {
    ($($ty:ident)*: $zero:literal, $one:literal, $least:ident, $greatest:ident) => {$(
        #[library]
        impl Number for $ty {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            const LEAST: Self = Self::$least;
            const GREATEST: Self = Self::$greatest;
        }
    )*};
}

macro_rules! integers {
    ($($ty:ident)*) => {
        numbers!($($ty)*: 0, 1, MIN, MAX);
        $(#[library]
        impl Integer for $ty {})*
    };
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
numbers!(f32 f64: 0.0, 1.0, NEG_INFINITY, INFINITY);

macro_rules! real {
    ($(fn $name:ident(self $(, $operand:ident)*) -> $result:ty;)*) => {
        /// `f32` or `f64`.
        ///
        /// ```
        /// use sycl_rs::prelude::*;
        ///
        /// #[device]
        /// fn speed<T: Real>(energy: T, mass: T) -> T {
        ///     (T::from_f64(2.0) * energy / mass).sqrt()
        /// }
        ///
        /// assert_eq!(speed(9.0_f32, 2.0), 3.0);
        /// ```
        #[library]
        pub trait Real: AtomicNumber + Neg<Output = Self> {
            /// `x as Self`. For a literal it costs nothing.
            fn from_f64(x: f64) -> Self;

            $(#[doc = concat!("As [`f64::", stringify!($name), "`].")]
            fn $name(self $(, $operand: Self)*) -> $result;)*
        }

        real!(@impl f32 $($name($($operand)*) $result;)*);
        real!(@impl f64 $($name($($operand)*) $result;)*);
    };
    (@impl $ty:ident $($name:ident($($operand:ident)*) $result:ty;)*) => {
        #[library]
        impl Real for $ty {
            fn from_f64(x: f64) -> Self {
                x as Self
            }

            $(fn $name(self $(, $operand: Self)*) -> $result {
                self.$name($($operand),*)
            })*
        }
    };
}

real! {
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    fn trunc(self) -> Self;
    fn round(self) -> Self;
    fn round_ties_even(self) -> Self;
    fn mul_add(self, a, b) -> Self;
    fn copysign(self, sign) -> Self;
    fn min(self, other) -> Self;
    fn max(self, other) -> Self;
    fn clamp(self, min, max) -> Self;
    fn is_nan(self) -> bool;
    fn is_finite(self) -> bool;
    fn is_infinite(self) -> bool;
}
