//! The methods of unsigned integers alone.

use sycl_rs_macros::standard;

use super::{Int, Unsigned, checked, overflowing_mixed, saturated};
use crate::Number;
use crate::intrinsics::convert;
use crate::standard::receiver::In;

/// One less than the least power of two that is not below `n`.
#[standard]
fn below_next_power<T: Int>(n: T) -> T {
    if n <= T::ONE { T::ZERO } else { T::GREATEST >> (n - T::ONE).leading_zeros() }
}

/// The distance from `n` up to the next multiple of `factor`.
#[standard]
fn shortfall<T: Int>(n: T, factor: T) -> T {
    let rest = n % factor;
    if rest == T::ZERO { rest } else { factor - rest }
}

/// The upper half of the full product.
#[standard]
fn high_product<T: Int>(x: T, y: T) -> T {
    let (x, y): (u64, u64) = (convert(x), convert(y));
    if T::BITS < 64 {
        return convert(x * y >> T::BITS);
    }
    const LOW: u64 = u32::MAX as u64;
    let first = (x >> 32) * (y & LOW) + ((x & LOW) * (y & LOW) >> 32);
    let second = (x & LOW) * (y >> 32) + (first & LOW);
    convert((x >> 32) * (y >> 32) + (first >> 32) + (second >> 32))
}

#[standard(Unsigned)]
impl<T: Int + In<Unsigned, Target = T>> T {
    fn abs_diff(self, other: T) -> T {
        // A GPU has no registers for narrow integers, and would mask the maximum, the minimum and their difference.
        if T::BITS < i32::BITS {
            return convert((convert::<T, i32>(self) - convert::<T, i32>(other)).abs());
        }
        self.max(other) - self.min(other)
    }

    fn cast_signed(self) -> T::Opposite {
        convert(self)
    }

    fn checked_signed_diff(self, other: T) -> Option<T::Opposite> {
        let difference: T::Opposite = convert(self - other);
        checked((difference, (difference < T::Opposite::ZERO) != (self < other)))
    }

    fn div_ceil(self, divisor: T) -> T {
        self / divisor + convert(self % divisor != T::ZERO)
    }

    fn is_multiple_of(self, divisor: T) -> bool {
        if divisor == T::ZERO { self == T::ZERO } else { self % divisor == T::ZERO }
    }

    #[inherit_overflow_checks]
    fn next_multiple_of(self, factor: T) -> T {
        self + shortfall(self, factor)
    }

    fn checked_next_multiple_of(self, factor: T) -> Option<T> {
        if factor == T::ZERO { None } else { self.checked_add(shortfall(self, factor)) }
    }

    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }

    #[inherit_overflow_checks]
    fn next_power_of_two(self) -> T {
        below_next_power(self) + T::ONE
    }

    fn checked_next_power_of_two(self) -> Option<T> {
        below_next_power(self).checked_add(T::ONE)
    }

    fn carrying_add(self, other: T, carry: bool) -> (T, bool) {
        let (partial, first) = self.overflowing_add(other);
        let (sum, second) = partial.overflowing_add(convert(carry));
        (sum, first | second)
    }

    fn borrowing_sub(self, other: T, borrow: bool) -> (T, bool) {
        let (partial, first) = self.overflowing_sub(other);
        let (difference, second) = partial.overflowing_sub(convert(borrow));
        (difference, first | second)
    }

    fn carrying_mul(self, other: T, carry: T) -> (T, T) {
        let (low, carries) = (self * other).overflowing_add(carry);
        (low, high_product(self, other) + convert(carries))
    }

    fn carrying_mul_add(self, other: T, carry: T, addend: T) -> (T, T) {
        let (low, high) = self.carrying_mul(other, carry);
        let (low, carries) = low.overflowing_add(addend);
        (low, high + convert(carries))
    }

    fn overflowing_add_signed(self, other: T::Opposite) -> (T, bool) {
        overflowing_mixed(self.overflowing_add(convert(other)), other)
    }

    fn overflowing_sub_signed(self, other: T::Opposite) -> (T, bool) {
        overflowing_mixed(self.overflowing_sub(convert(other)), other)
    }

    fn wrapping_add_signed(self, other: T::Opposite) -> T {
        self.overflowing_add_signed(other).0
    }

    fn checked_add_signed(self, other: T::Opposite) -> Option<T> {
        checked(self.overflowing_add_signed(other))
    }

    fn saturating_add_signed(self, other: T::Opposite) -> T {
        saturated(self.overflowing_add_signed(other), other > T::Opposite::ZERO)
    }

    fn strict_add_signed(self, other: T::Opposite) -> T {
        self.checked_add_signed(other).expect("attempt to add with overflow")
    }

    fn wrapping_sub_signed(self, other: T::Opposite) -> T {
        self.overflowing_sub_signed(other).0
    }

    fn checked_sub_signed(self, other: T::Opposite) -> Option<T> {
        checked(self.overflowing_sub_signed(other))
    }

    fn saturating_sub_signed(self, other: T::Opposite) -> T {
        saturated(self.overflowing_sub_signed(other), other < T::Opposite::ZERO)
    }

    fn strict_sub_signed(self, other: T::Opposite) -> T {
        self.checked_sub_signed(other).expect("attempt to subtract with overflow")
    }
}
