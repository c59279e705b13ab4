//! Sine, cosine and tangent, which share two polynomials for the eighth of a turn around zero.

use sycl_rs_macros::library;

use super::angle::reduce;
use super::format::{Float, Whole, negate_if};
use super::wide::Wide;

/// The sine and cosine of an angle that is so many quarter turns further on, and then perhaps negated.
#[library]
fn turned<T: Float>((sin, cos): (T, T), quarters: i32, is_negated: bool) -> (T, T) {
    let (sin, cos) = if quarters & 1 == 0 { (sin, cos) } else { (cos, -sin) };
    let is_opposite = quarters & 2 != 0;
    (negate_if(is_opposite != is_negated, sin), negate_if(is_opposite, cos))
}

#[library]
pub fn sin_cos<T: Float>(x: T) -> (T, T) {
    let (r, quarters) = reduce(x.abs());
    let square = r * r;
    let (sin, cos) = ((r * square).mul_add(T::sin_tail(square), r), square.mul_add(T::cos_tail(square), T::ONE));
    turned((sin, cos), quarters, x.is_sign_negative())
}

#[library]
pub fn sin<T: Float>(x: T) -> T {
    sin_cos(x).0
}

#[library]
pub fn cos<T: Float>(x: T) -> T {
    sin_cos(x).1
}

#[library]
pub fn tan<T: Float>(x: T) -> T {
    let (sin, cos) = sin_cos(x);
    sin / cos
}

#[library]
pub fn sincospi<T: Float>(x: T) -> (T, T) {
    // Both reductions are exact, and the first makes a NaN of an infinity.
    let half_turns = (x.abs() * T::HALF).trunc().mul_add(-T::TWO, x.abs());
    let quarters = Whole::nearest(half_turns, T::TWO);
    let Wide { high: r, low } = T::PI.times(quarters.float.mul_add(-T::HALF, half_turns));
    let square = r * r;
    let sin = r + (r * square).mul_add(T::sin_tail(square), low);
    let cos = T::ONE + square.mul_add(T::cos_tail(square), -r * low);
    let (sin, cos) = turned((sin, cos), quarters.int, false);
    // Adding zero makes a zero positive. IEEE 754 gives the sine's zeros the sign of `x`, and the cosine's none.
    (negate_if(x.is_sign_negative(), sin + T::ZERO), cos + T::ZERO)
}

#[library]
pub(super) fn sinpi<T: Float>(x: T) -> T {
    sincospi(x).0
}
