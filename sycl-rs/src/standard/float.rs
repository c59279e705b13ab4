//! `f32` and `f64`. The methods that are written here give the host's bits, and the others are in [`math`].

use std::cmp::Ordering;
use std::num::FpCategory;

use sycl_rs_macros::{library, standard};

use super::receiver::family;
use crate::intrinsics::{self, bitcast, convert};
use crate::math;
use crate::math::format::Float;
use crate::{Number, Real};

family!(Floats: [] f32 => f32, [] f64 => f64);

#[standard]
#[derive(Clone, PartialEq)]
enum FpCategory {
    Nan,
    Infinite,
    Zero,
    Subnormal,
    Normal,
}

#[standard(Floats)]
impl<T: Float> T {
    fn abs(self) -> T {
        intrinsics::abs(self)
    }

    fn sqrt(self) -> T {
        intrinsics::sqrt(self)
    }

    fn floor(self) -> T {
        intrinsics::floor(self)
    }

    fn ceil(self) -> T {
        intrinsics::ceil(self)
    }

    fn trunc(self) -> T {
        intrinsics::trunc(self)
    }

    fn round(self) -> T {
        // A whole half would carry the value just below one half up to one.
        intrinsics::trunc(self + T::NEARLY_HALF.copysign(self))
    }

    fn round_ties_even(self) -> T {
        intrinsics::round_ties_even(self)
    }

    fn mul_add(self, a: T, b: T) -> T {
        intrinsics::mul_add(self, a, b)
    }

    fn copysign(self, sign: T) -> T {
        bitcast(bits(self) & !T::SIGN_BIT | bits(sign) & T::SIGN_BIT)
    }

    fn min(self, other: T) -> T {
        intrinsics::min(self, other)
    }

    fn max(self, other: T) -> T {
        intrinsics::max(self, other)
    }

    fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max, or either was NaN. min = {min:?}, max = {max:?}");
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }

    fn is_nan(self) -> bool {
        self != self
    }

    fn is_finite(self) -> bool {
        intrinsics::abs(self) < T::GREATEST
    }

    fn is_infinite(self) -> bool {
        intrinsics::abs(self) == T::GREATEST
    }

    fn to_bits(self) -> T::Bits {
        bitcast(self)
    }

    fn from_bits(bits: T::Bits) -> T {
        bitcast(bits)
    }

    fn fract(self) -> T {
        self - self.trunc()
    }

    fn signum(self) -> T {
        if self.is_nan() { T::UNDEFINED } else { T::ONE.copysign(self) }
    }

    fn recip(self) -> T {
        T::ONE / self
    }

    fn to_degrees(self) -> T {
        self * T::DEGREES_PER_RADIAN
    }

    fn to_radians(self) -> T {
        self * T::RADIANS_PER_DEGREE
    }

    fn div_euclid(self, divisor: T) -> T {
        let quotient = (self / divisor).trunc();
        if self % divisor < T::ZERO { quotient - T::ONE.copysign(divisor) } else { quotient }
    }

    fn rem_euclid(self, divisor: T) -> T {
        let remainder = self % divisor;
        if remainder < T::ZERO { remainder + divisor.abs() } else { remainder }
    }

    fn midpoint(self, other: T) -> T {
        let sum = self + other;
        if sum.is_finite() { sum * T::HALF } else { self * T::HALF + other * T::HALF }
    }

    fn abs_sub(self, other: T) -> T {
        if self <= other { T::ZERO } else { self - other }
    }

    fn next_up(self) -> T {
        successor(self)
    }

    fn next_down(self) -> T {
        -(-self).next_up()
    }

    fn total_cmp(&self, other: &T) -> Ordering {
        total_order(*self, *other)
    }

    fn classify(self) -> FpCategory {
        if self.is_normal() {
            FpCategory::Normal
        } else if self == T::ZERO {
            FpCategory::Zero
        } else if self.is_finite() {
            FpCategory::Subnormal
        } else if self.is_nan() {
            FpCategory::Nan
        } else {
            FpCategory::Infinite
        }
    }

    fn is_normal(self) -> bool {
        self.abs() >= T::LEAST_NORMAL && self.is_finite()
    }

    fn is_subnormal(self) -> bool {
        self.abs() < T::LEAST_NORMAL && self != T::ZERO
    }

    fn is_sign_positive(self) -> bool {
        self.high_word() >= 0
    }

    fn is_sign_negative(self) -> bool {
        self.high_word() < 0
    }

    fn to_le_bytes<const N: usize>(self) -> [u8; N]
    where
        T: Float<Bytes = [u8; N]>,
    {
        to_bytes(self, false)
    }

    fn to_be_bytes<const N: usize>(self) -> [u8; N]
    where
        T: Float<Bytes = [u8; N]>,
    {
        to_bytes(self, true)
    }

    fn to_ne_bytes<const N: usize>(self) -> [u8; N]
    where
        T: Float<Bytes = [u8; N]>,
    {
        to_bytes(self, cfg!(target_endian = "big"))
    }

    fn from_le_bytes<const N: usize>(bytes: [u8; N]) -> T
    where
        T: Float<Bytes = [u8; N]>,
    {
        from_bytes(bytes, false)
    }

    fn from_be_bytes<const N: usize>(bytes: [u8; N]) -> T
    where
        T: Float<Bytes = [u8; N]>,
    {
        from_bytes(bytes, true)
    }

    fn from_ne_bytes<const N: usize>(bytes: [u8; N]) -> T
    where
        T: Float<Bytes = [u8; N]>,
    {
        from_bytes(bytes, cfg!(target_endian = "big"))
    }
}

family!(Functions: [] f32 => f32, [] f64 => f64);

macro_rules! functions {
    ($($($name:ident)+: $operands:tt -> $result:ty;)*) => { functions!(@each $($($name $operands $result;)+)*); };
    (@each $($name:ident($($operand:ident: $ty:ty)?) $result:ty;)*) => {
        #[standard(Functions)]
        impl<T: Float> T {
            $(fn $name(self $(, $operand: $ty)?) -> $result {
                math::__library::$name(self $(, $operand)?)
            })*
        }
    };
}

functions! {
    exp exp2 exp_m1 ln log2 log10 ln_1p cbrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh: () -> T;
    log powf hypot atan2: (other: T) -> T;
    powi: (n: i32) -> T;
    sin_cos: () -> (T, T);
}

#[library]
fn bits<T: Real>(x: T) -> T::Bits {
    bitcast(x)
}

#[library]
#[allow(dead_code, reason = "without the feature `half`, only its twin is used")]
pub(crate) fn successor<T: Real>(x: T) -> T {
    let step = <T::Bits>::ONE;
    if x.is_nan() || x == T::GREATEST {
        x
    } else if x < T::ZERO {
        bitcast(bits(x) - step)
    } else {
        bitcast(bits(x.abs()) + step)
    }
}

#[library]
pub(crate) fn total_order<T: Real>(x: T, y: T) -> Ordering {
    // The bits of numbers with a sign are the greater, and grow the wrong way.
    let (left, right) = if x.is_sign_negative() || y.is_sign_negative() { (y, x) } else { (x, y) };
    if bits(left) < bits(right) {
        Ordering::Less
    } else if bits(left) == bits(right) {
        Ordering::Equal
    } else {
        Ordering::Greater
    }
}

#[library]
#[allow(dead_code, reason = "only its twin is used")]
fn to_bytes<T: Float, const N: usize>(x: T, is_big_endian: bool) -> [u8; N] {
    let mut bytes = [0; N];
    for (index, byte) in bytes.iter_mut().enumerate() {
        *byte = convert(bits(x) >> byte_shift::<N>(index, is_big_endian));
    }
    bytes
}

#[library]
#[allow(dead_code, reason = "only its twin is used")]
fn from_bytes<T: Float, const N: usize>(bytes: [u8; N], is_big_endian: bool) -> T {
    let mut all = <T::Bits>::ZERO;
    for (index, &byte) in bytes.iter().enumerate() {
        all |= convert::<u8, T::Bits>(byte) << byte_shift::<N>(index, is_big_endian);
    }
    bitcast(all)
}

#[library]
fn byte_shift<const N: usize>(index: usize, is_big_endian: bool) -> u32 {
    8 * (if is_big_endian { N - 1 - index } else { index }) as u32
}
