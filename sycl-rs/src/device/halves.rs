//! `f16` and `bf16` as [`Real`] numbers.
//!
//! A function has the result of the `half` crate's own method if there is one. Any other is computed in `f32` and
//! rounded, as in that crate's `num_traits::Float`.

use std::num::FpCategory;

use half::{bf16, f16};
use sycl_rs_codegen::ir;
use sycl_rs_macros::library;

use crate::host::data::{Leaf, Scalar};
use crate::intrinsics::convert;
use crate::standard::float::successor;
use crate::{AtomicNumber, Number, Real};

/// The `f32` from which `half` in effect makes an `f16`, on a processor with F16C.
#[library]
fn towards_half(x: f64) -> f32 {
    x as f32
}

/// The `f32` from which `half` in effect makes a `bf16`. That crate ignores the low half of an `f64`, and rounds only
/// once, so an inexact `f32` is made odd.
#[library]
fn towards_bfloat(x: f64) -> f32 {
    let high = f64::from_bits(x.to_bits() >> 32 << 32);
    let near = high as f32;
    let odd = f32::from_bits((near.to_bits() - ((near as f64).abs() > high.abs()) as u32) | 1);
    match () {
        () if x.is_nan() => x as f32,
        () if near as f64 == high => near,
        () => odd,
    }
}

macro_rules! real {
    ($ty:ident, $towards:ident: $($rounded:ident($($operand:ident),*))*;
        $($own:ident($($argument:ident),*) -> $result:ty,)*) => {
        #[library]
        impl Real for $ty {
            const EPSILON: Self = $ty::EPSILON;
            const MIN_POSITIVE: Self = $ty::MIN_POSITIVE;

            $(fn $rounded(self $(, $operand: Self)*) -> Self {
                Self::from_f32(self.to_f32().$rounded($($operand.to_f32()),*))
            })*

            $(fn $own(self $(, $argument: Self)*) -> $result { self.$own($($argument),*) })*

            fn from_f64(x: f64) -> Self { Self::from_f32($towards(x)) }
            fn is_subnormal(self) -> bool { matches!(self.classify(), FpCategory::Subnormal) }
            fn next_up(self) -> Self { successor(self) }
            fn next_down(self) -> Self { -successor(-self) }
            fn powi(self, n: i32) -> Self { Self::from_f32(self.to_f32().powi(n)) }
            fn __ldexp(self, n: i32) -> Self { Self::from_f32(self.to_f32().__ldexp(n)) }
            fn sin_cos(self) -> (Self, Self) { both_rounded(self.to_f32().sin_cos()) }
            fn __sincospi(self) -> (Self, Self) { both_rounded(self.to_f32().__sincospi()) }

            fn __frexp(self) -> (Self, i32) {
                let (fraction, exponent) = self.to_f32().__frexp();
                (Self::from_f32(fraction), exponent)
            }
        }
    };
}

#[library]
fn both_rounded<T: Number>((first, second): (f32, f32)) -> (T, T) {
    (first.cast(), second.cast())
}

macro_rules! halves {
    ($($ty:ident: $towards:ident;)*) => {$(
        impl Leaf for $ty {
            const SCALAR: ir::Scalar = ir::Scalar::U16;

            fn __leaf(value: Self) -> u64 {
                value.to_bits().into()
            }
        }

        impl AtomicNumber for $ty {
            type Bits = u16;
        }

        #[library]
        impl Number for $ty {
            const ZERO: Self = $ty::ZERO;
            const ONE: Self = $ty::ONE;
            const LEAST: Self = $ty::NEG_INFINITY;
            const GREATEST: Self = $ty::INFINITY;
            const __DIGITS: u32 = $ty::MANTISSA_DIGITS;

            type __Scalar = f32;

            fn __scalar(self) -> f32 {
                self.to_f32()
            }

            fn __from_scalar<S: Scalar>(x: S) -> Self {
                let is_double = const { matches!(S::SCALAR, ir::Scalar::F64) };
                Self::from_f32(if is_double { $towards(convert(x)) } else { convert(x) })
            }
        }

        real! { $ty, $towards:
            abs() recip() sqrt() cbrt() to_degrees() to_radians()
            floor() ceil() trunc() round() round_ties_even() fract()
            exp() exp2() exp_m1() ln() log2() log10() ln_1p() log(base) powf(n)
            sin() cos() tan() asin() acos() atan() sinh() cosh() tanh() asinh() acosh() atanh()
            midpoint(other) hypot(other) atan2(other) div_euclid(divisor) rem_euclid(divisor) mul_add(a, b)
            __erf() __erfc() __exp10() __tgamma() __lgamma() __asin() __acos() __atan() __atan2(x);

            signum() -> Self, copysign(sign) -> Self, min(other) -> Self, max(other) -> Self, clamp(min, max) -> Self,
            is_nan() -> bool, is_finite() -> bool, is_infinite() -> bool, is_normal() -> bool,
            is_sign_positive() -> bool, is_sign_negative() -> bool, classify() -> FpCategory,
        }
    )*};
}

halves! {
    f16: towards_half;
    bf16: towards_bfloat;
}
