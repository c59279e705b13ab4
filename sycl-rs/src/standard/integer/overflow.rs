//! The `overflowing_`, `wrapping_`, `checked_`, `saturating_` and `strict_` methods that all integers have.

use sycl_rs_macros::standard;

use super::{Int, Integers, checked, saturated};
use crate::intrinsics::{add_overflows, mul_overflows, sub_overflows};

/// Whether the division is of the least integer by minus one.
#[standard]
fn quotient_overflows<T: Int>(dividend: T, divisor: T) -> bool {
    T::LEAST < T::ZERO && dividend == T::LEAST && divisor == !T::ZERO
}

/// A divisor that cannot overflow. The least integer divided by one is what it wraps to when divided by minus one.
#[standard]
fn harmless<T: Int>(dividend: T, divisor: T) -> T {
    if quotient_overflows(dividend, divisor) { T::ONE } else { divisor }
}

#[standard]
fn can_divide<T: Int>(dividend: T, divisor: T) -> bool {
    divisor != T::ZERO && !quotient_overflows(dividend, divisor)
}

#[standard(Integers as Overflow)]
impl<T: Int> T {
    fn overflowing_add(self, other: T) -> (T, bool) {
        (self + other, add_overflows(self, other))
    }

    fn overflowing_sub(self, other: T) -> (T, bool) {
        (self - other, sub_overflows(self, other))
    }

    fn overflowing_mul(self, other: T) -> (T, bool) {
        (self * other, mul_overflows(self, other))
    }

    fn overflowing_neg(self) -> (T, bool) {
        T::ZERO.overflowing_sub(self)
    }

    fn overflowing_div(self, divisor: T) -> (T, bool) {
        (self.wrapping_div(divisor), quotient_overflows(self, divisor))
    }

    fn overflowing_rem(self, divisor: T) -> (T, bool) {
        (self.wrapping_rem(divisor), quotient_overflows(self, divisor))
    }

    fn overflowing_div_euclid(self, divisor: T) -> (T, bool) {
        (self.wrapping_div_euclid(divisor), quotient_overflows(self, divisor))
    }

    fn overflowing_rem_euclid(self, divisor: T) -> (T, bool) {
        (self.wrapping_rem_euclid(divisor), quotient_overflows(self, divisor))
    }

    fn overflowing_shl(self, amount: u32) -> (T, bool) {
        (self << amount, amount >= T::BITS)
    }

    fn overflowing_shr(self, amount: u32) -> (T, bool) {
        (self >> amount, amount >= T::BITS)
    }

    fn overflowing_pow(self, mut exponent: u32) -> (T, bool) {
        let (mut power, mut square, mut overflows) = (T::ONE, self, false);
        loop {
            if exponent & 1 == 1 {
                overflows |= mul_overflows(power, square);
                power *= square;
            }
            exponent >>= 1;
            if exponent == 0 {
                return (power, overflows);
            }
            overflows |= mul_overflows(square, square);
            square *= square;
        }
    }

    fn wrapping_add(self, other: T) -> T {
        self + other
    }

    fn wrapping_sub(self, other: T) -> T {
        self - other
    }

    fn wrapping_mul(self, other: T) -> T {
        self * other
    }

    fn wrapping_neg(self) -> T {
        T::ZERO - self
    }

    fn wrapping_div(self, divisor: T) -> T {
        self / harmless(self, divisor)
    }

    fn wrapping_rem(self, divisor: T) -> T {
        self % harmless(self, divisor)
    }

    fn wrapping_div_euclid(self, divisor: T) -> T {
        self.div_euclid(harmless(self, divisor))
    }

    fn wrapping_rem_euclid(self, divisor: T) -> T {
        self.rem_euclid(harmless(self, divisor))
    }

    fn wrapping_shl(self, amount: u32) -> T {
        self << amount
    }

    fn wrapping_shr(self, amount: u32) -> T {
        self >> amount
    }

    fn wrapping_pow(self, exponent: u32) -> T {
        self.overflowing_pow(exponent).0
    }

    fn checked_add(self, other: T) -> Option<T> {
        checked(self.overflowing_add(other))
    }

    fn checked_sub(self, other: T) -> Option<T> {
        checked(self.overflowing_sub(other))
    }

    fn checked_mul(self, other: T) -> Option<T> {
        checked(self.overflowing_mul(other))
    }

    fn checked_neg(self) -> Option<T> {
        checked(self.overflowing_neg())
    }

    fn checked_shl(self, amount: u32) -> Option<T> {
        checked(self.overflowing_shl(amount))
    }

    fn checked_shr(self, amount: u32) -> Option<T> {
        checked(self.overflowing_shr(amount))
    }

    fn checked_pow(self, exponent: u32) -> Option<T> {
        checked(self.overflowing_pow(exponent))
    }

    fn checked_div(self, divisor: T) -> Option<T> {
        if can_divide(self, divisor) { Some(self / divisor) } else { None }
    }

    fn checked_rem(self, divisor: T) -> Option<T> {
        if can_divide(self, divisor) { Some(self % divisor) } else { None }
    }

    fn checked_div_euclid(self, divisor: T) -> Option<T> {
        if can_divide(self, divisor) { Some(self.div_euclid(divisor)) } else { None }
    }

    fn checked_rem_euclid(self, divisor: T) -> Option<T> {
        if can_divide(self, divisor) { Some(self.rem_euclid(divisor)) } else { None }
    }

    fn saturating_add(self, other: T) -> T {
        saturated(self.overflowing_add(other), other > T::ZERO)
    }

    fn saturating_sub(self, other: T) -> T {
        saturated(self.overflowing_sub(other), other < T::ZERO)
    }

    fn saturating_mul(self, other: T) -> T {
        saturated(self.overflowing_mul(other), (self < T::ZERO) == (other < T::ZERO))
    }

    fn saturating_div(self, divisor: T) -> T {
        saturated(self.overflowing_div(divisor), true)
    }

    fn saturating_pow(self, exponent: u32) -> T {
        saturated(self.overflowing_pow(exponent), self > T::ZERO || exponent & 1 == 0)
    }

    fn strict_add(self, other: T) -> T {
        self.checked_add(other).expect("attempt to add with overflow")
    }

    fn strict_sub(self, other: T) -> T {
        self.checked_sub(other).expect("attempt to subtract with overflow")
    }

    fn strict_mul(self, other: T) -> T {
        self.checked_mul(other).expect("attempt to multiply with overflow")
    }

    fn strict_neg(self) -> T {
        self.checked_neg().expect("attempt to negate with overflow")
    }

    fn strict_shl(self, amount: u32) -> T {
        self.checked_shl(amount).expect("attempt to shift left with overflow")
    }

    fn strict_shr(self, amount: u32) -> T {
        self.checked_shr(amount).expect("attempt to shift right with overflow")
    }

    fn strict_pow(self, exponent: u32) -> T {
        self.checked_pow(exponent).expect("attempt to multiply with overflow")
    }

    fn strict_div(self, divisor: T) -> T {
        self / divisor
    }

    fn strict_rem(self, divisor: T) -> T {
        self % divisor
    }

    fn strict_div_euclid(self, divisor: T) -> T {
        self.div_euclid(divisor)
    }

    fn strict_rem_euclid(self, divisor: T) -> T {
        self.rem_euclid(divisor)
    }
}
