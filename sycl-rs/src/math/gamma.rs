//! The gamma function and its logarithm. Both come from one logarithm of twice the precision.

use sycl_rs_macros::library;

use super::exponential::wide_exp;
use super::format::Float;
use super::logarithm::wide_ln;
use super::trigonometric::sinpi;
use super::wide::Wide;

#[library]
fn ln_of_wide<T: Float>(x: Wide<T>) -> Wide<T> {
    let Wide { high, low } = wide_ln(x.high);
    Wide { high, low: low + x.low / x.high }
}

/// ln Γ(x), for an `x` without a sign.
#[library]
fn ln_gamma<T: Float>(x: T) -> Wide<T> {
    if x >= T::STIRLING_FROM {
        let inverse = x.recip();
        let tail = Wide::new(inverse * T::stirling_tail(inverse * inverse));
        return (wide_ln(x) + Wide::new(-T::ONE)) * Wide::sum(x, -T::HALF) + T::STIRLING_OFFSET + tail;
    }
    // Γ(x) is Γ(1 + t) divided by x, or times the factors from 1 + t to x - 1. The subtractions are exact.
    let (mut t, mut factors) = if x < T::ONE { (x, Wide::new(x)) } else { (x - T::ONE, Wide::new(T::ONE)) };
    while t >= T::ONE {
        factors = factors.times(t);
        t -= T::ONE;
    }
    let shift = ln_of_wide(factors);
    // The zeros at 1 and 2 are factored out, so that the result stays accurate beside them.
    let ratio = Wide::ordered_sum(T::HALF, T::ln_gamma_tail(t - T::HALF));
    Wide::product(t, t - T::ONE) * ratio + if x < T::ONE { -shift } else { shift }
}

/// ln |Γ(x)|, and a number with the sign of Γ(x). That number is NaN for -∞ and at the poles below zero.
#[library]
fn signed_ln_gamma<T: Float>(x: T) -> (Wide<T>, T) {
    let positive = ln_gamma(x.abs());
    // Nearer to zero than this, Γ(x) rounds to 1 / x on both sides.
    if x >= -T::EPSILON * T::EPSILON || x.is_nan() {
        return (positive, x);
    }
    if x.trunc() == x {
        return (Wide::new(T::GREATEST), T::UNDEFINED);
    }
    // Euler's reflection formula: Γ(x) Γ(-x) = -π / (x sin πx).
    let sine = sinpi(x);
    (T::LN_PI + -(positive + ln_of_wide(Wide::product(sine.abs(), -x))), sine)
}

#[library]
pub fn tgamma<T: Float>(x: T) -> T {
    let (logarithm, sign) = signed_ln_gamma(x);
    if sign.is_nan() { sign } else { wide_exp(logarithm).copysign(sign) }
}

#[library]
pub fn lgamma<T: Float>(x: T) -> T {
    let (logarithm, _) = signed_ln_gamma(x);
    if logarithm.high.is_finite() { logarithm.rounded() } else { logarithm.high }
}
