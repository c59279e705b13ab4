//! Bounds for code that is generic over numbers.

use std::cmp::Ordering;
use std::fmt::{Debug, Display};
use std::iter::{Product, Sum};
use std::num::FpCategory;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign};
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not, Shl, Shr};

use sycl_rs_macros::library;

use crate::host::data::{Leaf, Scalar};
use crate::intrinsics::convert;
use crate::standard::float::total_order;
use crate::{AtomicNumber, math};

/// An integer or a [float](Real). Generic device code can do arithmetic with it, and use it with the built-in
/// operators.
#[library]
pub trait Number:
    Leaf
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

    /// A float's `MANTISSA_DIGITS`, and zero for an integer.
    #[doc(hidden)]
    const __DIGITS: u32;

    /// The primitive in which the arithmetic is done: the type itself, or `f32` for an `f16` or a `bf16`.
    #[doc(hidden)]
    type __Scalar: Number + Scalar;

    #[doc(hidden)]
    fn __scalar(self) -> Self::__Scalar;

    #[doc(hidden)]
    fn __from_scalar<S: Scalar>(x: S) -> Self;

    /// `self as U`, for generic code.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// #[device]
    /// fn mean<T: Number>(values: &[T]) -> f64 {
    ///     values.iter().map(|value| value.cast::<f64>()).sum::<f64>() / values.len() as f64
    /// }
    ///
    /// assert_eq!(mean(&[200_u8, 101]), 150.5);
    /// ```
    #[doc(alias = "to_f64", alias = "from_usize", alias = "static_cast")]
    fn cast<U: Number>(self) -> U {
        U::__from_scalar(self.__scalar())
    }
}

pub(crate) const fn is_float<T: Number>() -> bool {
    T::__DIGITS > 0
}

/// Whether the number is an `f16` or a `bf16`.
pub(crate) const fn is_half<T: Number>() -> bool {
    is_float::<T>() && size_of::<T>() == 2
}

/// An integer of up to 64 bits.
#[library]
pub trait Integer:
    Number
    + Scalar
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
    ($($ty:ident)*: $zero:literal, $one:literal, $least:ident, $greatest:ident, $digits:expr) => {$(
        #[library]
        impl Number for $ty {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            const LEAST: Self = Self::$least;
            const GREATEST: Self = Self::$greatest;
            const __DIGITS: u32 = $digits;

            type __Scalar = Self;

            fn __scalar(self) -> Self {
                self
            }

            fn __from_scalar<S: Scalar>(x: S) -> Self {
                convert(x)
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ident)*) => {
        numbers!($($ty)*: 0, 1, MIN, MAX, 0);
        $(#[library]
        impl Integer for $ty {})*
    };
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
numbers!(f32 f64: 0.0, 1.0, NEG_INFINITY, INFINITY, Self::MANTISSA_DIGITS);

macro_rules! real {
    ($($($name:ident)+: $operands:tt -> $result:ty;)* [$($hidden:tt)*]) => {
        real!(@trait $($($name $operands $result;)+)* [$($hidden)*]);
        real!(@impl f32 $($($name $operands $result;)+)* [$($hidden)*]);
        real!(@impl f64 $($($name $operands $result;)+)* [$($hidden)*]);
    };
    (@trait $($name:ident($($operand:ident: $type:ty),*) $result:ty;)*
        [$($hidden:ident = $function:ident($($argument:ident: $takes:ty),*) -> $gives:ty;)*]) => {
        /// `f32`, `f64`, `f16` or `bf16`. The last two compute each function in `f32`, and round its result.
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
            /// The gap between one and the next number, like [`f64::EPSILON`].
            const EPSILON: Self;
            /// The least positive normal number, like [`f64::MIN_POSITIVE`].
            const MIN_POSITIVE: Self;

            /// `x as Self`. For a literal or a constant, such as `PI`, it costs nothing.
            fn from_f64(x: f64) -> Self;

            $(#[doc = concat!("Does what [`f64::", stringify!($name), "`] does.")]
            fn $name(self $(, $operand: $type)*) -> $result;)*

            /// Compares in IEEE 754's total order, like [`f64::total_cmp`].
            fn total_cmp(&self, other: &Self) -> Ordering {
                total_order(*self, *other)
            }

            $(#[doc(hidden)]
            fn $hidden(self $(, $argument: $takes)*) -> $gives;)*
        }
    };
    (@impl $ty:ident $($name:ident($($operand:ident: $type:ty),*) $result:ty;)*
        [$($hidden:ident = $function:ident($($argument:ident: $takes:ty),*) -> $gives:ty;)*]) => {
        #[library]
        impl Real for $ty {
            const EPSILON: Self = $ty::EPSILON;
            const MIN_POSITIVE: Self = $ty::MIN_POSITIVE;

            fn from_f64(x: f64) -> Self {
                x as Self
            }

            $(fn $name(self $(, $operand: $type)*) -> $result {
                self.$name($($operand),*)
            })*

            $(fn $hidden(self $(, $argument: $takes)*) -> $gives {
                math::__library::$function(self $(, $argument)*)
            })*
        }
    };
}

real! {
    abs signum recip sqrt cbrt to_degrees to_radians next_up next_down: () -> Self;
    floor ceil trunc round round_ties_even fract: () -> Self;
    exp exp2 exp_m1 ln log2 log10 ln_1p: () -> Self;
    sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh: () -> Self;
    sin_cos: () -> (Self, Self);
    min max midpoint hypot atan2: (other: Self) -> Self;
    div_euclid rem_euclid: (divisor: Self) -> Self;
    copysign: (sign: Self) -> Self;
    log: (base: Self) -> Self;
    powf: (n: Self) -> Self;
    powi: (n: i32) -> Self;
    mul_add: (a: Self, b: Self) -> Self;
    clamp: (min: Self, max: Self) -> Self;
    is_nan is_finite is_infinite is_normal is_subnormal is_sign_positive is_sign_negative: () -> bool;
    classify: () -> FpCategory;

    // The functions of `math` reach the library through these, on the host too.
    [
        __erf = erf() -> Self;
        __erfc = erfc() -> Self;
        __exp10 = exp10() -> Self;
        __tgamma = tgamma() -> Self;
        __lgamma = lgamma() -> Self;
        __sincospi = sincospi() -> (Self, Self);
        __asin = asin() -> Self;
        __acos = acos() -> Self;
        __atan = atan() -> Self;
        __atan2 = atan2(x: Self) -> Self;
        __frexp = frexp() -> (Self, i32);
        __ldexp = ldexp(n: i32) -> Self;
    ]
}
