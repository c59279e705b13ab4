//! Inverse sine, cosine and tangent. Each is some quarter turns, plus a multiple of a small angle.

use sycl_rs_macros::library;

use super::format::{Float, negate_if};
use super::wide::Wide;
use crate::intrinsics::unlikely;

/// An angle as `head + tail`: the first term of its series, and the rest.
#[library]
struct Angle<T> {
    head: T,
    tail: T,
}

#[library]
impl<T: Float> Angle<T> {
    /// `quarters * π/2 + factor * self`, where both are whole and at most two, so that their products are exact.
    fn turned(self, quarters: T, factor: T) -> T {
        let (high, low, _) = T::QUARTER_TURN;
        let sum = Wide::ordered_sum(quarters * high, factor * self.head);
        sum.high + factor.mul_add(self.tail, quarters.mul_add(low, sum.low))
    }

    /// asin x if |x| ≤ ½, and otherwise half of acos |x|.
    fn from_sine(x: T) -> Self {
        let half_versine = x.abs().mul_add(-T::HALF, T::HALF);
        let (head, square) = if x.abs() <= T::HALF { (x, x * x) } else { (half_versine.sqrt(), half_versine) };
        Self { head, tail: head * square * T::asin_tail(square) }
    }

    /// atan x, for |x| ≤ 1.
    fn from_tangent(x: T) -> Self {
        let square = x * x;
        Self { head: x, tail: x * (square * T::atan_tail(square)) }
    }
}

#[library]
pub fn asin<T: Float>(x: T) -> T {
    let (quarters, factor) = if x.abs() <= T::HALF { (T::ZERO, T::ONE) } else { (T::ONE, -T::TWO) };
    Angle::from_sine(x).turned(quarters, factor).copysign(x)
}

#[library]
pub fn acos<T: Float>(x: T) -> T {
    let (quarters, factor) = if x.abs() <= T::HALF {
        (T::ONE, -T::ONE)
    } else if x > T::ZERO {
        (T::ZERO, T::TWO)
    } else {
        (T::TWO, -T::TWO)
    };
    Angle::from_sine(x).turned(quarters, factor)
}

#[library]
pub fn atan<T: Float>(x: T) -> T {
    let (slope, quarters, factor) =
        if x.abs() > T::ONE { (x.abs().recip(), T::ONE, -T::ONE) } else { (x.abs(), T::ZERO, T::ONE) };
    Angle::from_tangent(slope).turned(quarters, factor).copysign(x)
}

#[library]
pub fn atan2<T: Float>(y: T, x: T) -> T {
    let (rise, run) = (y.abs(), x.abs());
    let is_steep = rise > run;
    let (less, more) = if is_steep { (run, rise) } else { (rise, run) };
    // Two zeros lie along the axis, and two infinities on the diagonal.
    let slope = if unlikely(less == more) { T::from_i32(i32::from(less != T::ZERO)) } else { less / more };
    let quarters = if is_steep {
        T::ONE
    } else if x.is_sign_negative() {
        T::TWO
    } else {
        T::ZERO
    };
    Angle::from_tangent(slope).turned(quarters, negate_if(is_steep != x.is_sign_negative(), T::ONE)).copysign(y)
}
