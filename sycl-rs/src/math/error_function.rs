//! The error function and its complement.

use sycl_rs_macros::library;

use super::exponential::{Reduced, exp2};
use super::format::{Float, at_most, scale};
use super::wide::Wide;

#[library]
pub fn erf<T: Float>(x: T) -> T {
    if x.abs() < T::ONE {
        x.mul_add(T::erf_tail(x * x), x)
    } else {
        (T::ONE - exp2(T::log2_erfc(at_most(x.abs(), T::ERF_IS_ONE) - T::ONE))).copysign(x)
    }
}

/// Shepherd and Laframboise's method: (1 + 2x) exp(x²) erfc x stays near one, and is smooth in (x - 3) / (x + 3).
#[library]
pub fn erfc<T: Float>(x: T) -> T {
    let a = at_most(x.abs(), T::ERFC_IS_ZERO);
    // One division serves both quotients.
    // In this form its roundings do no harm near zero, where the polynomial is steepest.
    let (shifted, divisor) = (a + T::from_i32(3), a.mul_add(T::TWO, T::ONE));
    let both = (shifted * divisor).recip();
    let ratio = (a * divisor).mul_add(both + both, -T::ONE);
    let reduced = Reduced::wide(Wide::product(-a, a));
    let gaussian = reduced.significand();
    let (numerator, inverse) = (gaussian.mul_add(T::erfc_tail(ratio), gaussian), both * shifted);
    let rough = numerator * inverse;
    let remainder = rough.mul_add(-(a + a), numerator) - rough;
    let tail = scale(remainder.mul_add(inverse, rough), reduced.octaves.int);
    if x < T::ZERO { T::TWO - tail } else { tail }
}
