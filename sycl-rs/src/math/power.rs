//! Powers.

use sycl_rs_macros::library;

use super::exponential::wide_exp;
use super::format::{Float, is_positive_finite, negate_if, scale};
use super::logarithm::{near_one, wide_ln};
use super::wide::Wide;
use crate::intrinsics::unlikely;

#[library]
pub fn powf<T: Float>(x: T, y: T) -> T {
    let is_whole = y.trunc() == y;
    if unlikely(is_positive_finite(-x) && !is_whole) {
        return T::UNDEFINED;
    }
    // x⁰ and (±1)ʸ have the magnitude one even if the other operand is infinite or NaN.
    let magnitude =
        if unlikely(y == T::ZERO || x.abs() == T::ONE) { T::ONE } else { wide_exp(wide_ln(x.abs()).times(y)) };
    let is_odd = is_whole && (y * T::HALF).trunc() != y * T::HALF;
    negate_if(is_odd && x.is_sign_negative(), magnitude)
}

/// A constant `n` leaves one arm. Plain products are within 2 ULP only up to the fourth power.
#[library]
pub fn powi<T: Float>(x: T, n: i32) -> T {
    let (square, inverse) = (x * x, x.recip());
    let magnitude = match n {
        -2 => return inverse * inverse,
        -1 => return inverse,
        0 => return T::ONE,
        1 => return x,
        2 => return square,
        3 => return square * x,
        4 => return square * square,
        -64..=64 => by_squaring(x.abs(), n),
        // An `f32` cannot hold every `i32`.
        _ => wide_exp(wide_ln(x.abs()) * Wide::sum(T::from_i32(n & !0xff), T::from_i32(n & 0xff))),
    };
    negate_if(n & 1 == 1 && x.is_sign_negative(), magnitude)
}

/// The exponent is set aside, so that only the last step can overflow or underflow.
#[library]
fn by_squaring<T: Float>(x: T, n: i32) -> T {
    let (m, octaves) = near_one(x);
    let (mut power, mut bit) = (Wide::new(m), 31 - n.abs().leading_zeros());
    while bit > 0 {
        bit -= 1;
        power = power * power;
        if n.abs() >> bit & 1 == 1 {
            power = power.times(m);
        }
    }
    let (power, special) = if n < 0 { (Wide::new(T::ONE) / power, x.recip()) } else { (power, x) };
    let limit = 2 * (T::BIAS - 1);
    if is_positive_finite(x) { scale(power.rounded(), (octaves * n).max(-limit).min(limit)) } else { special }
}
