//! Rust's `%`, which is exact. LLVM's for GPUs divides and rounds, and so goes wrong for large quotients.

use sycl_rs_macros::library;

use super::format::{Float, unpack};
use crate::intrinsics::{bitcast, convert, rem};

#[library]
#[allow(dead_code, reason = "only its twin is used")]
pub(crate) fn fmod<T: Float>(x: T, y: T) -> T {
    let (dividend, divisor) = (x.abs(), y.abs());
    if !(dividend < T::GREATEST && divisor > T::ZERO) {
        return T::UNDEFINED;
    }
    if dividend < divisor {
        return x;
    }
    // Long division of the significands, by as many bits at a time as fit. Unlike `%`, `rem` has no check for a zero.
    let ((mut rest, high), (modulus, low)) = (unpack(dividend), unpack(divisor));
    let mut gap = high - low;
    rest = rem(rest, modulus);
    while gap > 0 {
        let step = gap.min(63 - T::FRACTION_BITS);
        rest = rem(rest << step, modulus);
        gap -= step;
    }
    // The last place of the divisor, which may be subnormal. What is left is a small multiple of it.
    let unit =
        if low > T::FRACTION_BITS { u64::from(low - T::FRACTION_BITS) << T::FRACTION_BITS } else { 1 << (low - 1) };
    (convert::<u64, T>(rest) * bitcast::<T::Bits, T>(convert(unit))).copysign(x)
}
