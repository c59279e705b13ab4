//! Powers, roots, logarithms and roundings of all integers.

use sycl_rs_macros::standard;

use super::{Int, Integers};
use crate::intrinsics::convert;

#[standard(Integers)]
impl<T: Int> T {
    #[inherit_overflow_checks]
    fn pow(self, exponent: u32) -> T {
        let (power, overflows) = self.overflowing_pow(exponent);
        if overflows {
            // This product overflows, and so panics if the caller has overflow checks.
            _ = T::GREATEST * T::GREATEST;
        }
        power
    }

    fn isqrt(self) -> T {
        assert!(self >= T::ZERO, "argument of integer square root cannot be negative");
        // The root has half the bits, and each is tried from the top. Its square fits if the sign bit is counted in.
        let (n, mut root): (u64, u64) = (convert(self), 0);
        for bit in (0..(T::BITS - self.leading_zeros()).div_ceil(2)).rev() {
            let attempt = root | 1 << bit;
            if attempt * attempt <= n {
                root = attempt;
            }
        }
        convert(root)
    }

    fn checked_ilog2(self) -> Option<u32> {
        (self > T::ZERO).then_some(T::BITS - 1 - self.leading_zeros())
    }

    fn checked_ilog10(self) -> Option<u32> {
        self.checked_ilog(convert(10))
    }

    fn checked_ilog(self, base: T) -> Option<u32> {
        if self <= T::ZERO || base <= T::ONE {
            return None;
        }
        let (limit, mut power, mut logarithm) = (self / base, T::ONE, 0);
        while power <= limit {
            power *= base;
            logarithm += 1;
        }
        Some(logarithm)
    }

    fn ilog2(self) -> u32 {
        self.checked_ilog2().expect("argument of integer logarithm must be positive")
    }

    fn ilog10(self) -> u32 {
        self.ilog(convert(10))
    }

    fn ilog(self, base: T) -> u32 {
        assert!(base > T::ONE, "base of integer logarithm must be at least 2");
        self.checked_ilog(base).expect("argument of integer logarithm must be positive")
    }

    fn div_euclid(self, divisor: T) -> T {
        let quotient = self / divisor;
        match (self % divisor < T::ZERO, divisor < T::ZERO) {
            (false, _) => quotient,
            (true, false) => quotient - T::ONE,
            (true, true) => quotient + T::ONE,
        }
    }

    fn rem_euclid(self, divisor: T) -> T {
        let rest = self % divisor;
        match (rest < T::ZERO, divisor < T::ZERO) {
            (false, _) => rest,
            (true, false) => rest + divisor,
            (true, true) => rest - divisor,
        }
    }

    fn midpoint(self, other: T) -> T {
        let (differing, floor) = (self ^ other, (self & other) + ((self ^ other) >> 1));
        // The midpoint is rounded towards zero.
        if floor < T::ZERO { floor + (differing & T::ONE) } else { floor }
    }
}
