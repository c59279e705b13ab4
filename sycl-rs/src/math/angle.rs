//! Takes whole quarter turns out of an angle of any size.

use std::f64::consts::FRAC_2_PI;

use sycl_rs_macros::library;

use super::coefficients::{EIGHTH_TURN, TWO_OVER_PI};
use super::format::{Float, Whole, negate_if, power_of_two, unpack};
use crate::intrinsics::{convert, unlikely};

/// `(r, n)`, where x = r + n π/2 and |r| ≤ π/4, for an `x` without a sign. Only the last two bits of `n` are right.
#[library]
pub(super) fn reduce<T: Float>(x: T) -> (T, i32) {
    if unlikely(x >= T::HUGE_ANGLE) {
        return if x < T::GREATEST { reduce_huge(x) } else { (T::UNDEFINED, 0) };
    }
    // Cody and Waite's method. The first step is exact.
    let (n, (high, middle, low)) = (Whole::nearest(x, T::from_f64(FRAC_2_PI)), T::QUARTER_TURN);
    (n.float.mul_add(-low, n.float.mul_add(-middle, n.float.mul_add(-high, x))), n.int)
}

/// Payne and Hanek's method: multiplies by 2/π in fixed point, and skips the bits that would only add whole turns.
#[library]
fn reduce_huge<T: Float>(x: T) -> (T, i32) {
    let (significand, exponent) = unpack(x);
    let first = exponent as i32 - T::BIAS - T::FRACTION_BITS as i32 - 2;
    let (a, b, c) = (two_over_pi(first), two_over_pi(first + 64), two_over_pi(first + 128));

    // The fraction of a turn, in 128 bits.
    let carried = high_product(significand, c);
    let low = significand.wrapping_mul(b).wrapping_add(carried);
    let high = significand.wrapping_mul(a).wrapping_add(high_product(significand, b) + u64::from(low < carried));

    // The signed fraction of a quarter turn. No float is so near a multiple of π/2 that its high word is empty.
    let (quarters, high, low) = ((high >> 62) as i32, join(high, low, 2), low << 2);
    let is_negative = high >> 63 == 1;
    let (high, low) = if is_negative { (!high, !low) } else { (high, low) };
    let zeros = high.leading_zeros();
    let radians = convert::<u64, T>(high_product(join(high, low, zeros), EIGHTH_TURN));
    (negate_if(is_negative, radians * power_of_two(-63 - zeros as i32)), quarters + i32::from(is_negative))
}

/// The 64 bits of 2/π that follow the `first` after the point. Those before the point are zeros.
#[library]
fn two_over_pi(first: i32) -> u64 {
    // Every sine has a copy of this code, which an `Option` would give three times the branches.
    let word = |index: usize| if index < TWO_OVER_PI.len() { TWO_OVER_PI[index] } else { 0 };
    join(word((first >> 6) as usize), word(((first >> 6) + 1) as usize), first as u32 & 63)
}

/// The high word of a pair that is shifted left by less than 64 bits.
#[library]
fn join(high: u64, low: u64, shift: u32) -> u64 {
    high << shift | low >> 1 >> (63 - shift)
}

/// The high word of a 128-bit product.
#[library]
fn high_product(a: u64, b: u64) -> u64 {
    a.carrying_mul(b, 0).1
}
