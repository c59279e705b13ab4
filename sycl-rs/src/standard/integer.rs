//! Integers.

use std::ops::Neg;

use sycl_rs_macros::standard;

use super::receiver::{In, family};
use crate::Integer;
use crate::intrinsics::{self, convert};

family!(Integers: [] i8 => i8, [] i16 => i16, [] i32 => i32, [] i64 => i64, [] isize => isize,
    [] u8 => u8, [] u16 => u16, [] u32 => u32, [] u64 => u64, [] usize => usize);

#[standard(Integers)]
impl<T: Integer> T {
    #[inherit_overflow_checks]
    fn abs(self) -> T
    where
        T: Neg<Output = T>,
    {
        if self < T::ZERO { -self } else { self }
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

    fn checked_add(self, other: T) -> Option<T> {
        if intrinsics::add_overflows(self, other) { None } else { Some(self + other) }
    }

    fn checked_sub(self, other: T) -> Option<T> {
        if intrinsics::sub_overflows(self, other) { None } else { Some(self - other) }
    }

    fn checked_mul(self, other: T) -> Option<T> {
        if intrinsics::mul_overflows(self, other) { None } else { Some(self * other) }
    }

    fn count_ones(self) -> u32 {
        convert(intrinsics::count_ones(self))
    }

    fn leading_zeros(self) -> u32 {
        convert(intrinsics::leading_zeros(self))
    }

    fn trailing_zeros(self) -> u32 {
        convert(intrinsics::trailing_zeros(self))
    }

    // Stable Rust has these two for unsigned integers only.
    fn is_multiple_of(self, divisor: T) -> bool {
        if divisor == T::ZERO { self == T::ZERO } else { self % divisor == T::ZERO }
    }

    fn div_ceil(self, divisor: T) -> T {
        self / divisor + convert(self % divisor != T::ZERO)
    }
}

/// The methods of `Ord`. They can be called on a literal whose type is still open, so `Target` must not wait for it.
pub enum Ordered {}

impl<T: Integer> In<Ordered> for T {
    type Target = T;
}

#[standard(Ordered)]
impl<T: Integer> T {
    fn min(self, other: T) -> T {
        intrinsics::min(self, other)
    }

    fn max(self, other: T) -> T {
        intrinsics::max(self, other)
    }

    fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max. min = {min:?}, max = {max:?}");
        intrinsics::min(intrinsics::max(self, min), max)
    }
}
