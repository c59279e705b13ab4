//! `num_traits::Float`, with the methods of its supertraits that generic code needs.
//!
//! The macros add [`FloatTwin`] beside a bound that is written as `num_traits::Float`. The twins are in scope only
//! through that bound, so they clash with no other trait's.

use std::num::FpCategory;

use num_traits::{Float, ToPrimitive};
use sycl_rs_macros::standard;

use super::operators::{Op, tag};
use crate::{Number, Real};

/// The type in which a float's functions are computed.
pub trait Working {
    type Type: Real;
}

#[standard]
pub trait Widened: Working + Sized {
    fn widen(self) -> Self::Type;
    fn narrow(x: Self::Type) -> Self;
}

macro_rules! twins {
    ($($constant:ident)*; $($test:ident)*; $($function:ident($($operand:ident),*))*) => {
        #[standard]
        #[diagnostic::on_unimplemented(
            message = "`{Self}` is no `num_traits::Float` in device code",
            note = "there are `f32`, `f64`, `f16` and `bf16`",
            note = "if host code is generic over this type, put #[device(bounds)] on the function or impl that has the bound"
        )]
        pub trait FloatTwin:
            Float
            + Widened
            + Op<tag::Add, Self>
            + Op<tag::Sub, Self>
            + Op<tag::Mul, Self>
            + Op<tag::Div, Self>
            + Op<tag::Rem, Self>
            + Op<tag::Neg, ()>
            + Op<tag::Clone, ()>
            + Op<tag::PartialEq, Self>
            + Op<tag::PartialOrd, Self>
        {
            $(fn $constant() -> Self;)*

            $(fn $test(self) -> bool { self.widen().$test() })*

            $(fn $function(self $(, $operand: Self)*) -> Self {
                Self::narrow(self.widen().$function($($operand.widen()),*))
            })*

            fn from<N: ToPrimitive + Number>(n: N) -> Option<Self> { Some(Self::narrow(n.cast())) }
            fn zero() -> Self { Self::narrow(Number::ZERO) }
            fn one() -> Self { Self::narrow(Number::ONE) }
            fn neg_zero() -> Self { -Self::zero() }
            fn infinity() -> Self { Self::narrow(Number::GREATEST) }
            fn neg_infinity() -> Self { -Self::infinity() }
            fn is_zero(&self) -> bool { *self == Self::zero() }
            fn is_normal(self) -> bool { matches!(self.classify(), FpCategory::Normal) }
            fn is_subnormal(self) -> bool { matches!(self.classify(), FpCategory::Subnormal) }
            fn to_f32(&self) -> Option<f32> { Some(self.widen().cast()) }
            fn to_f64(&self) -> Option<f64> { Some(self.widen().cast()) }
            fn powi(self, n: i32) -> Self { Self::narrow(self.widen().powi(n)) }

            fn classify(self) -> FpCategory {
                match self.widen().classify() {
                    FpCategory::Normal if self.abs() < Self::min_positive_value() => FpCategory::Subnormal,
                    category => category,
                }
            }

            fn clamp(self, min: Self, max: Self) -> Self {
                if size_of::<Self>() == size_of::<Self::Type>() {
                    return Self::narrow(self.widen().clamp(min.widen(), max.widen()));
                }
                // The half types have the trait's default, which checks its bounds in another way.
                debug_assert!(min <= max, "min must be less than or equal to max");
                if self < min { min } else if self > max { max } else { self }
            }

            fn sin_cos(self) -> (Self, Self) {
                let (sin, cos) = self.widen().sin_cos();
                (Self::narrow(sin), Self::narrow(cos))
            }
        }
    };
}

twins! {
    nan min_value min_positive_value epsilon max_value;
    is_nan is_infinite is_finite is_sign_positive is_sign_negative;
    floor() ceil() round() trunc() fract() abs() signum() recip() sqrt() cbrt() to_degrees() to_radians()
    exp() exp2() exp_m1() ln() log2() log10() ln_1p() sin() cos() tan() asin() acos() atan()
    sinh() cosh() tanh() asinh() acosh() atanh()
    min(other) max(other) hypot(other) atan2(other) copysign(sign) log(base) powf(n) mul_add(a, b)
}

macro_rules! floats {
    ($($ty:ty: $working:ty, |$x:ident| $widen:expr, $narrow:expr;)*) => {$(
        impl Working for $ty {
            type Type = $working;
        }

        #[standard]
        impl Widened for $ty {
            fn widen(self) -> $working {
                let $x = self;
                $widen
            }

            fn narrow($x: $working) -> Self {
                $narrow
            }
        }

        #[standard]
        impl FloatTwin for $ty {
            fn nan() -> Self { Self::NAN }
            fn min_value() -> Self { Self::MIN }
            fn min_positive_value() -> Self { Self::MIN_POSITIVE }
            fn epsilon() -> Self { Self::EPSILON }
            fn max_value() -> Self { Self::MAX }
        }
    )*};
}

floats! {
    f32: f32, |x| x, x;
    f64: f64, |x| x, x;
}

#[cfg(feature = "half")]
floats! {
    half::f16: f32, |x| x.into(), Self::from_f32(x);
    half::bf16: f32, |x| x.into(), Self::from_f32(x);
}
