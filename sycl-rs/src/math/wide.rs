//! Numbers of twice the precision, for the few steps where one rounding would be too much.

use std::ops::{Add, Div, Mul, Neg};

use sycl_rs_macros::library;

use super::format::Float;

/// The sum of two floats, of which `low` is as small as a few roundings of `high`.
///
/// Each operation leaves in `high` about what plain arithmetic would give. If that is not finite, `low` means nothing.
#[library]
#[derive(Clone, Copy)]
pub struct Wide<T> {
    pub high: T,
    pub low: T,
}

#[library]
impl<T: Float> Wide<T> {
    pub(super) fn new(x: T) -> Self {
        Self { high: x, low: T::ZERO }
    }

    /// Exactly `a + b`.
    pub(super) fn sum(a: T, b: T) -> Self {
        let high = a + b;
        let from_b = high - a;
        Self { high, low: (a - (high - from_b)) + (b - from_b) }
    }

    /// Exactly `larger + smaller` in half the steps, if `larger` is zero or its exponent is no less than that of
    /// `smaller`.
    pub(super) fn ordered_sum(larger: T, smaller: T) -> Self {
        let high = larger + smaller;
        Self { high, low: (larger - high) + smaller }
    }

    /// Exactly `a * b`.
    pub(super) fn product(a: T, b: T) -> Self {
        let high = a * b;
        Self { high, low: a.mul_add(b, -high) }
    }

    /// Adds a number that meets the condition of [`ordered_sum`](Self::ordered_sum).
    pub(super) fn plus(self, smaller: Self) -> Self {
        let Self { high, low } = Self::ordered_sum(self.high, smaller.high);
        Self { high, low: low + (self.low + smaller.low) }
    }

    pub(super) fn times(self, factor: T) -> Self {
        let Self { high, low } = Self::product(self.high, factor);
        Self { high, low: self.low.mul_add(factor, low) }
    }

    pub(super) fn rounded(self) -> T {
        self.high + self.low
    }
}

/// If the sum cancels, `low` stays as small as a few roundings of the operands, and may outgrow `high`.
#[library]
impl<T: Float> Add for Wide<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let Self { high, low } = Self::sum(self.high, other.high);
        Self { high, low: low + (self.low + other.low) }
    }
}

#[library]
impl<T: Float> Neg for Wide<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

#[library]
impl<T: Float> Mul for Wide<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let Self { high, low } = self.times(other.high);
        Self { high, low: self.high.mul_add(other.low, low) }
    }
}

#[library]
impl<T: Float> Div for Wide<T> {
    type Output = Self;

    fn div(self, divisor: Self) -> Self {
        let inverse = divisor.high.recip();
        let high = self.high * inverse;
        let remainder = high.mul_add(-divisor.high, self.high) + high.mul_add(-divisor.low, self.low);
        Self { high, low: remainder * inverse }
    }
}
