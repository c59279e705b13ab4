//! `f32` and `f64`.

use sycl_rs_macros::{library, standard};

use super::receiver::family;
use crate::AtomicNumber;
use crate::intrinsics::{self, bitcast, convert};

family!(Floats: [] f32 => f32, [] f64 => f64);

/// [`Real`](crate::Real) without its methods, which are written in terms of those below.
pub trait Float: AtomicNumber {
    const SIGN_BIT: Self::Bits;
    /// The largest value below one half.
    const NEARLY_HALF: Self;
    const UNDEFINED: Self;
}

impl Float for f32 {
    const SIGN_BIT: u32 = 1 << 31;
    const NEARLY_HALF: Self = 0.5_f32.next_down();
    const UNDEFINED: Self = Self::NAN;
}

impl Float for f64 {
    const SIGN_BIT: u64 = 1 << 63;
    const NEARLY_HALF: Self = 0.5_f64.next_down();
    const UNDEFINED: Self = Self::NAN;
}

#[standard(Floats)]
impl<T: Float> T {
    fn abs(self) -> T {
        intrinsics::abs(self)
    }

    fn sqrt(self) -> T {
        intrinsics::sqrt(self)
    }

    fn floor(self) -> T {
        intrinsics::floor(self)
    }

    fn ceil(self) -> T {
        intrinsics::ceil(self)
    }

    fn trunc(self) -> T {
        intrinsics::trunc(self)
    }

    fn round(self) -> T {
        // A whole half would carry the value just below one half up to one.
        intrinsics::trunc(self + with_sign(T::NEARLY_HALF, self))
    }

    fn round_ties_even(self) -> T {
        intrinsics::round_ties_even(self)
    }

    fn mul_add(self, a: T, b: T) -> T {
        intrinsics::mul_add(self, a, b)
    }

    fn copysign(self, sign: T) -> T {
        with_sign(self, sign)
    }

    fn min(self, other: T) -> T {
        intrinsics::min(self, other)
    }

    fn max(self, other: T) -> T {
        intrinsics::max(self, other)
    }

    fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max, or either was NaN. min = {min:?}, max = {max:?}");
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }

    fn is_nan(self) -> bool {
        self != self
    }

    fn is_finite(self) -> bool {
        intrinsics::abs(self) < T::GREATEST
    }

    fn is_infinite(self) -> bool {
        intrinsics::abs(self) == T::GREATEST
    }

    fn to_bits(self) -> T::Bits {
        bitcast(self)
    }

    fn from_bits(bits: T::Bits) -> T {
        bitcast(bits)
    }
}

#[library]
fn with_sign<T: Float>(magnitude: T, sign: T) -> T {
    bitcast(bitcast::<T, T::Bits>(magnitude) & !T::SIGN_BIT | bitcast::<T, T::Bits>(sign) & T::SIGN_BIT)
}

#[library]
#[allow(dead_code, reason = "only its twin is used")]
pub(super) fn remainder_f32(x: f32, y: f32) -> f32 {
    remainder(x, y, f32::MANTISSA_DIGITS - 1)
}

#[library]
#[allow(dead_code, reason = "only its twin is used")]
pub(super) fn remainder_f64(x: f64, y: f64) -> f64 {
    remainder(x, y, f64::MANTISSA_DIGITS - 1)
}

/// Rust's `%`, which is exact. LLVM's for GPUs divides and rounds, and so goes wrong for large quotients.
#[library]
fn remainder<T: Float>(x: T, y: T, fraction_bits: u32) -> T {
    let (dividend, divisor) = (intrinsics::abs(x), intrinsics::abs(y));
    if !(dividend < T::GREATEST && divisor > T::ZERO) {
        return T::UNDEFINED;
    }
    if dividend < divisor {
        return x;
    }
    // Long division of the significands, by as many bits at a time as fit.
    let ((mut rest, high), (modulus, low)) = (split(dividend, fraction_bits), split(divisor, fraction_bits));
    let mut gap = high - low;
    rest %= modulus;
    while gap > 0 {
        let step = gap.min(63 - fraction_bits);
        rest = (rest << step) % modulus;
        gap -= step;
    }
    // The last place of the divisor, which may be subnormal. What is left is a small multiple of it.
    let unit = if low > fraction_bits { u64::from(low - fraction_bits) << fraction_bits } else { 1 << (low - 1) };
    with_sign(convert::<u64, T>(rest) * bitcast::<T::Bits, T>(convert(unit)), x)
}

/// The significand and the biased exponent of a finite number without a sign.
#[library]
fn split<T: Float>(x: T, fraction_bits: u32) -> (u64, u32) {
    let bits: u64 = convert(bitcast::<T, T::Bits>(x));
    let exponent = ((bits >> fraction_bits) as u32).max(1);
    (bits - (u64::from(exponent - 1) << fraction_bits), exponent)
}
