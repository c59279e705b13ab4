//! Takes a number's exponent out, and puts one in.

use sycl_rs_macros::library;

use super::format::{Float, is_positive_finite, normalise, scale};

#[library]
pub fn frexp<T: Float>(x: T) -> (T, i32) {
    let (significand, exponent) = normalise(x.abs(), T::HALF);
    if is_positive_finite(x.abs()) { (significand.copysign(x), exponent) } else { (x, 0) }
}

/// Scaling the significand alone rounds a subnormal result only once.
#[library]
pub fn ldexp<T: Float>(x: T, n: i32) -> T {
    let ((significand, exponent), limit) = (frexp(x), 2 * (T::BIAS - 1));
    scale(significand, exponent.saturating_add(n).max(-limit).min(limit))
}
