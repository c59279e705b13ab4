//! Exponentials. Each takes whole octaves out of its argument, and has a polynomial for the half octave that is left.

use std::f64::consts::LOG2_E;

use sycl_rs_macros::library;

use super::format::{Float, Whole, power_of_two};
use super::wide::Wide;
use crate::intrinsics::likely;

/// A number as `octaves * ln 2 + head + rest`, where `head` is exact and `rest` tiny.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Reduced<T> {
    pub octaves: Whole<T>,
    head: T,
    rest: T,
}

#[library]
impl<T: Float> Reduced<T> {
    pub(super) fn new(x: T) -> Self {
        let octaves = Whole::nearest(x, T::from_f64(LOG2_E));
        Self { octaves, head: octaves.float.mul_add(-T::LN_2.high, x), rest: octaves.float * -T::LN_2.low }
    }

    pub(super) fn wide(x: Wide<T>) -> Self {
        let Self { octaves, head, .. } = Self::new(x.high);
        Self { octaves, head, rest: octaves.float.mul_add(-T::LN_2.low, x.low) }
    }

    /// `head + rest` in one step, for a number that was not wide.
    pub(super) fn fraction(self) -> T {
        self.octaves.float.mul_add(-T::LN_2.low, self.head)
    }

    /// The difference between `exp(head + rest)` and `1 + head`.
    fn tail(self, fraction: T) -> T {
        (fraction * fraction).mul_add(T::exp_tail(fraction), self.rest)
    }

    /// `exp(head + rest)`, with little more error than one rounding.
    pub(super) fn significand(self) -> T {
        let Wide { high, low } = Wide::ordered_sum(T::ONE, self.head);
        high + (low + self.tail(self.head + self.rest))
    }
}

/// Whether a number between ½ and 2 stays normal when it is raised by so many octaves.
#[library]
fn stays_normal<T: Float>(octaves: Whole<T>) -> bool {
    likely(octaves.float.abs() < T::from_i32(T::BIAS - 1))
}

/// Raises a number between ½ and 2 by any number of octaves. It is not looked at if those are infinite or NaN.
#[library]
fn raise<T: Float>(significand: T, octaves: Whole<T>) -> T {
    let raised = significand.add_to_exponent(octaves.int);
    if stays_normal(octaves) {
        raised
    } else if octaves.float.abs() < T::from_i32(2 * (T::BIAS - 1)) {
        // The exponent has wrapped, and taking half of it back undoes that.
        let half = octaves.int >> 1;
        raised.add_to_exponent(-half) * power_of_two(half)
    } else if octaves.float < T::ZERO {
        T::ZERO
    } else {
        octaves.float + T::GREATEST
    }
}

#[library]
pub fn exp<T: Float>(x: T) -> T {
    let reduced = Reduced::new(x);
    let r = reduced.fraction();
    raise(T::exp_tail(r).mul_add(r, T::ONE).mul_add(r, T::ONE), reduced.octaves)
}

#[library]
pub fn exp2<T: Float>(x: T) -> T {
    let octaves = Whole::nearest(x, T::ONE);
    let r = x - octaves.float;
    raise(T::exp2_tail(r).mul_add(r, T::ONE), octaves)
}

#[library]
pub(super) fn wide_exp<T: Float>(x: Wide<T>) -> T {
    let reduced = Reduced::wide(x);
    raise(reduced.significand(), reduced.octaves)
}

#[library]
pub fn exp10<T: Float>(x: T) -> T {
    wide_exp(T::LN_10.times(x))
}

#[library]
pub fn exp_m1<T: Float>(x: T) -> T {
    let reduced = Reduced::new(x);
    let tail = reduced.tail(reduced.fraction());
    if !stays_normal(reduced.octaves) {
        return raise(T::ONE + (reduced.head + tail), reduced.octaves) - T::ONE;
    }
    // The terms that can cancel are added first, and their sum is then exact.
    let power: T = power_of_two(reduced.octaves.int);
    tail.mul_add(power, reduced.head.mul_add(power, power - T::ONE)).copysign(x)
}
