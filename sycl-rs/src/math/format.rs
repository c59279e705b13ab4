//! The differences between `f32` and `f64`, and operations on their exponents.
//!
//! Exponents are handled in 32-bit words even for `f64`, since GPUs have no wider integer registers.

use sycl_rs_macros::library;

use crate::{Backend, this_device};

use super::coefficients::{Constants, Polynomials};
use crate::host::data::Scalar;
use crate::intrinsics::{bitcast, convert, unlikely};
use crate::{Number, Real};

/// [`Real`], with what the library needs to know of its representation.
#[library]
pub trait Float: Real + Scalar + Constants + Polynomials {
    /// The type that `to_le_bytes` gives.
    type Bytes;

    const FRACTION_BITS: u32;
    /// The number of fraction bits in the high word.
    const HIGH_FRACTION_BITS: u32;
    /// The exponent of the largest finite number.
    const BIAS: i32;
    const SIGN_BIT: Self::Bits;

    const HALF: Self;
    const TWO: Self;
    /// The largest value below one half.
    const NEARLY_HALF: Self;
    const LEAST_NORMAL: Self;
    const GREATEST_FINITE: Self;
    const UNDEFINED: Self;
    const DEGREES_PER_RADIAN: Self;
    const RADIANS_PER_DEGREE: Self;

    fn from_i32(n: i32) -> Self;

    /// The 32 bits that start with the sign.
    fn high_word(self) -> i32;

    /// The last 32 bits.
    fn low_word(self) -> i32;

    /// Multiplies by 2ⁿ, if both the number and the result are normal. Otherwise the high word wraps.
    fn add_to_exponent(self, n: i32) -> Self;
}

macro_rules! floats {
    ($($ty:ident: $bits:ident;)*) => {$(
        #[library]
        impl Float for $ty {
            type Bytes = [u8; size_of::<$ty>()];

            const FRACTION_BITS: u32 = $ty::MANTISSA_DIGITS - 1;
            const HIGH_FRACTION_BITS: u32 = Self::FRACTION_BITS - ($bits::BITS - 32);
            const BIAS: i32 = $ty::MAX_EXP - 1;
            const SIGN_BIT: $bits = 1 << ($bits::BITS - 1);

            const HALF: Self = 0.5;
            const TWO: Self = 2.0;
            const NEARLY_HALF: Self = Self::HALF.next_down();
            const LEAST_NORMAL: Self = Self::MIN_POSITIVE;
            const GREATEST_FINITE: Self = Self::MAX;
            const UNDEFINED: Self = Self::NAN;
            const DEGREES_PER_RADIAN: Self = Self::ONE.to_degrees();
            const RADIANS_PER_DEGREE: Self = Self::ONE.to_radians();

            fn from_i32(n: i32) -> Self {
                n as Self
            }

            fn high_word(self) -> i32 {
                (self.to_bits() >> ($bits::BITS - 32)) as i32
            }

            fn low_word(self) -> i32 {
                self.to_bits() as i32
            }

            fn add_to_exponent(self, n: i32) -> Self {
                // A GPU has a register for each word. A vector unit would have to take them apart.
                if this_device::is(Backend::Cpu) {
                    return $ty::from_bits(self.to_bits().wrapping_add((n as $bits) << Self::FRACTION_BITS));
                }
                let high = self.high_word().wrapping_add(n << Self::HIGH_FRACTION_BITS) as $bits;
                $ty::from_bits(high << ($bits::BITS - 32) | self.to_bits() & const { $bits::MAX >> 16 >> 16 })
            }
        }
    )*};
}

floats! {
    f32: u32;
    f64: u64;
}

/// Declares `Constants`, from a value for each type.
macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident: $ty:ty = $single:expr, $double:expr;)*) => {
        pub trait Constants: Sized {
            $($(#[$doc])* const $name: $ty;)*
        }

        impl Constants for f32 {
            $(const $name: $ty = $single;)*
        }

        impl Constants for f64 {
            $(const $name: $ty = $double;)*
        }
    };
}

/// Declares `Polynomials`, from coefficients that start at the highest power. Horner's rule is written out, so that no
/// target needs a loop or a table.
macro_rules! polynomials {
    ($($(#[$doc:meta])* $name:ident = $single:tt, $double:tt;)*) => {
        #[sycl_rs_macros::library]
        pub trait Polynomials: Sized {
            $($(#[$doc])* fn $name(x: Self) -> Self;)*
        }

        polynomials!(@impl f32 $($name $single)*);
        polynomials!(@impl f64 $($name $double)*);
    };
    (@impl $ty:ident $($name:ident [$first:expr $(, $next:expr)*])*) => {
        #[sycl_rs_macros::library]
        impl Polynomials for $ty {
            $(fn $name(x: Self) -> Self {
                let mut sum: Self = $first;
                $(sum = sum.mul_add(x, $next);)*
                sum
            })*
        }
    };
}
pub(super) use {constants, polynomials};

/// A whole number in both forms, which were had without a conversion.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Whole<T> {
    pub float: T,
    /// The number as an integer. Beyond 2²² it is meaningless, except for its low bits in an `f64`.
    pub int: i32,
}

#[library]
impl<T: Float> Whole<T> {
    /// The nearest to `x * factor`.
    pub(super) fn nearest(x: T, factor: T) -> Self {
        // Near this number the last place is worth one, so an addition rounds, and leaves the result in the last bits.
        let shift = T::from_f64(1.5).add_to_exponent(T::FRACTION_BITS as i32);
        let shifted = x.mul_add(factor, shift);
        Self { float: shifted - shift, int: shifted.low_word().wrapping_sub(shift.low_word()) }
    }
}

/// 2ⁿ, which must be normal.
#[library]
pub(super) fn power_of_two<T: Float>(n: i32) -> T {
    T::ONE.add_to_exponent(n)
}

/// `x` times 2ⁿ, for up to twice the exponents of normal numbers. For an `x` of moderate size it rounds only once.
#[library]
pub(super) fn scale<T: Float>(x: T, n: i32) -> T {
    x * power_of_two(n >> 1) * power_of_two(n - (n >> 1))
}

/// Splits a positive finite `x` into `(m, n)`, where x = m 2ⁿ and `m` is in the octave that starts at about `least`.
#[library]
pub(super) fn normalise<T: Float>(x: T, least: T) -> (T, i32) {
    let lift = T::FRACTION_BITS as i32;
    let (x, lifted) = if unlikely(x < T::LEAST_NORMAL) { (x * power_of_two(lift), lift) } else { (x, 0) };
    let n = x.high_word().wrapping_sub(least.high_word()) >> T::HIGH_FRACTION_BITS;
    (x.add_to_exponent(-n), n - lifted)
}

/// The integer significand and the biased exponent of a finite number without a sign.
#[library]
pub(super) fn unpack<T: Float>(x: T) -> (u64, u32) {
    let bits: u64 = convert(bitcast::<T, T::Bits>(x));
    let exponent = ((bits >> T::FRACTION_BITS) as u32).max(1);
    (bits - (u64::from(exponent - 1) << T::FRACTION_BITS), exponent)
}

/// LLVM would merge comparisons with zero and with infinity into a test of the class, which takes a dozen instructions.
#[library]
pub(super) fn is_positive_finite<T: Float>(x: T) -> bool {
    x > T::ZERO && x <= T::GREATEST_FINITE
}

/// The lesser of the two. Unlike `min`, it keeps a NaN in `x`.
#[library]
pub(super) fn at_most<T: Float>(x: T, limit: T) -> T {
    if x > limit { limit } else { x }
}

#[library]
pub(crate) fn negate_if<T: Real>(condition: bool, x: T) -> T {
    if condition { -x } else { x }
}
