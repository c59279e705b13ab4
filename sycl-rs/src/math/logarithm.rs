//! Logarithms. Each takes whole octaves out of its argument, and has a polynomial for the octave around one.

use std::f64::consts::FRAC_1_SQRT_2;

use sycl_rs_macros::library;

use super::format::{Float, is_positive_finite, normalise, power_of_two};
use super::wide::Wide;
use crate::intrinsics::likely;

/// `(m, n)`, where x = m 2ⁿ and √½ ≤ m < √2.
#[library]
pub(super) fn near_one<T: Float>(x: T) -> (T, i32) {
    normalise(x, T::from_f64(FRAC_1_SQRT_2))
}

/// `usual` if `x` is positive and finite, and otherwise its logarithm to any base above one.
#[library]
fn or_special<T: Float>(usual: T, x: T) -> T {
    if likely(is_positive_finite(x)) {
        usual
    } else if x == T::ZERO {
        T::LEAST
    } else if x < T::ZERO {
        T::UNDEFINED
    } else {
        x
    }
}

/// ln((1 + f) 2ⁿ)
#[library]
fn natural<T: Float>(f: T, n: i32) -> T {
    let n = T::from_i32(n);
    n.mul_add(T::LN_2.high, f + (f * T::ln_tail(f)).mul_add(f, n * T::LN_2.low))
}

/// ln(1 + f) times `factor`, plus something `tiny`.
#[library]
fn scaled<T: Float>(f: T, factor: Wide<T>, tiny: T) -> T {
    f.mul_add(factor.high, f.mul_add((f * T::ln_tail(f)).mul_add(factor.high, factor.low), tiny))
}

#[library]
pub fn ln<T: Float>(x: T) -> T {
    let (m, n) = near_one(x);
    or_special(natural(m - T::ONE, n), x)
}

/// ln x, with no care for an `x` that is not positive, finite and normal.
#[library]
pub(crate) fn ln_of_normal<T: Float>(x: T) -> T {
    let n = x.high_word().wrapping_sub(T::from_f64(FRAC_1_SQRT_2).high_word()) >> T::HIGH_FRACTION_BITS;
    natural(x.add_to_exponent(-n) - T::ONE, n)
}

#[library]
pub fn ln_1p<T: Float>(x: T) -> T {
    let sum = Wide::sum(T::ONE, x);
    let (m, n) = near_one(sum.high);
    // The low part puts back what the sum rounded away. That is negligible wherever 2⁻ⁿ would not be normal.
    let f = sum.low.mul_add(power_of_two(-n.min(T::BIAS - 1)), m - T::ONE);
    or_special(natural(f, n).copysign(x), sum.high)
}

#[library]
pub fn log2<T: Float>(x: T) -> T {
    let (m, n) = near_one(x);
    or_special(T::from_i32(n) + scaled(m - T::ONE, T::LOG2_E, T::ZERO), x)
}

#[library]
pub fn log10<T: Float>(x: T) -> T {
    let (m, n) = near_one(x);
    let n = T::from_i32(n);
    or_special(n.mul_add(T::LOG10_2.high, scaled(m - T::ONE, T::LOG10_E, n * T::LOG10_2.low)), x)
}

#[library]
pub fn log<T: Float>(x: T, base: T) -> T {
    let quotient = wide_ln(x) / wide_ln(base);
    if quotient.high.is_finite() && quotient.high != T::ZERO { quotient.rounded() } else { quotient.high }
}

/// ln x, with as many more bits as an exponent has. It is 2 atanh s, for s = (m - 1) / (m + 1).
#[library]
pub(super) fn wide_ln<T: Float>(x: T) -> Wide<T> {
    let (m, n) = near_one(x);
    let s = Wide::new(m - T::ONE) / Wide::ordered_sum(T::ONE, m);
    let square = s * s;
    let series =
        Wide::ordered_sum(T::TWO_THIRDS.high, square.high.mul_add(T::atanh_tail(square.high), T::TWO_THIRDS.low));
    let twice = Wide { high: s.high + s.high, low: s.low + s.low };
    let Wide { high, low } = T::LN_2.times(T::from_i32(n)).plus(twice.plus(s * square * series));
    Wide { high: or_special(high, x), low }
}
