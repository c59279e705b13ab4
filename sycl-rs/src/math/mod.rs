//! The math functions that the standard library lacks.
//!
//! They work in device code and on the host, and give the same bits in both. The standard ones, such as `exp` and
//! `sin`, are methods as usual. [`approx`] has faster and rougher ones.
//!
//! ```
//! use sycl_rs::math::erfc;
//! use sycl_rs::prelude::*;
//!
//! #[device]
//! fn normal_cdf(x: f32) -> f32 {
//!     0.5 * erfc(-x * std::f32::consts::FRAC_1_SQRT_2)
//! }
//!
//! assert_eq!(normal_cdf(0.0), 0.5);
//! ```

// The private modules are the device's whole math library. Each function is written once for both types, from
// operations that IEEE 754 defines exactly. They call each other as functions: on the host, `x.exp()` is the system's.

mod angle;
pub mod approx;
mod coefficients;
mod error_function;
mod exponent;
mod exponential;
pub(crate) mod fmod;
pub(crate) mod format;
mod gamma;
mod hyperbolic;
mod inverse_trigonometric;
pub(crate) mod logarithm;
mod power;
mod root;
mod trigonometric;
mod wide;

use std::f64::consts::PI;

use sycl_rs_macros::library;

use crate::{Integer, Number, Real};
use format::negate_if;

/// The functions that devices run. On the host, only tests and the functions of this module call them.
#[doc(hidden)]
pub mod __library {
    pub use super::error_function::{erf, erfc};
    pub use super::exponent::{frexp, ldexp};
    pub use super::exponential::{exp, exp_m1, exp2, exp10};
    pub use super::gamma::{lgamma, tgamma};
    pub use super::hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
    pub use super::inverse_trigonometric::{acos, asin, atan, atan2};
    pub use super::logarithm::{ln, ln_1p, log, log2, log10};
    pub use super::power::{powf, powi};
    pub use super::root::{cbrt, hypot};
    pub use super::trigonometric::{cos, sin, sin_cos, sincospi, tan};
}

/// The error function, within 4 ULP.
#[library]
#[doc(alias = "erff")]
pub fn erf<T: Real>(x: T) -> T {
    x.__erf()
}

/// `1 - erf(x)`, within 4 ULP even where it is tiny.
#[library]
#[doc(alias = "erfcf")]
pub fn erfc<T: Real>(x: T) -> T {
    x.__erfc()
}

/// `1 / x.sqrt()`, within 2 ULP.
#[library]
#[doc(alias = "rsqrtf")]
pub fn rsqrt<T: Real>(x: T) -> T {
    x.sqrt().recip()
}

/// 10ˣ, within 2 ULP.
#[library]
#[doc(alias = "exp10f")]
pub fn exp10<T: Real>(x: T) -> T {
    x.__exp10()
}

/// The gamma function, within 4 ULP.
#[library]
#[doc(alias = "tgammaf", alias = "gamma")]
pub fn tgamma<T: Real>(x: T) -> T {
    x.__tgamma()
}

/// ln |Γ(x)|, within 4 ULP. For a negative `x` and a result between -1 and 1, those are the ULP of 1.
#[library]
#[doc(alias = "lgammaf", alias = "ln_gamma")]
pub fn lgamma<T: Real>(x: T) -> T {
    x.__lgamma()
}

/// [`sinpi`] and [`cospi`], for the cost of one.
#[library]
#[doc(alias = "sincospif")]
pub fn sincospi<T: Real>(x: T) -> (T, T) {
    x.__sincospi()
}

/// sin πx, within 2 ULP. It is zero at every whole number.
#[library]
#[doc(alias = "sinpif")]
pub fn sinpi<T: Real>(x: T) -> T {
    sincospi(x).0
}

/// cos πx, within 2 ULP. It is zero halfway between whole numbers.
#[library]
#[doc(alias = "cospif")]
pub fn cospi<T: Real>(x: T) -> T {
    sincospi(x).1
}

/// tan πx, within 4 ULP.
#[library]
pub fn tanpi<T: Real>(x: T) -> T {
    let (sin, cos) = sincospi(x);
    sin / cos
}

/// `x.asin()` in half turns, within 4 ULP.
#[library]
pub fn asinpi<T: Real>(x: T) -> T {
    x.__asin() / T::from_f64(PI)
}

/// `x.acos()` in half turns, within 4 ULP.
#[library]
pub fn acospi<T: Real>(x: T) -> T {
    x.__acos() / T::from_f64(PI)
}

/// `x.atan()` in half turns, within 4 ULP.
#[library]
pub fn atanpi<T: Real>(x: T) -> T {
    x.__atan() / T::from_f64(PI)
}

/// `y.atan2(x)` in half turns, within 4 ULP.
#[library]
pub fn atan2pi<T: Real>(y: T, x: T) -> T {
    y.__atan2(x) / T::from_f64(PI)
}

/// `(m, n)`, where x = m 2ⁿ and ½ ≤ |m| < 1. A zero, an infinity or a NaN gives `(x, 0)`.
#[library]
#[doc(alias = "frexpf")]
pub fn frexp<T: Real>(x: T) -> (T, i32) {
    x.__frexp()
}

/// x 2ⁿ, correctly rounded.
#[library]
#[doc(alias = "ldexpf", alias = "scalbn")]
pub fn ldexp<T: Real>(x: T, n: i32) -> T {
    x.__ldexp(n)
}

/// The fraction and the whole part of `x`, each with its sign. The fraction of an infinity is zero.
#[library]
#[doc(alias = "modff")]
pub fn modf<T: Real>(x: T) -> (T, T) {
    let whole = x.trunc();
    (if x == whole { T::ZERO } else { x - whole }.copysign(x), whole)
}

/// IEEE 754's remainder: exactly `x - n * y`, for the whole `n` nearest to `x / y`, with ties to even.
#[library]
#[doc(alias = "remainderf")]
pub fn remainder<T: Real>(x: T, y: T) -> T {
    // Taking out an even multiple first leaves a quotient of 0, 1 or 2. A sum that overflows still compares rightly.
    let divisor = y.abs();
    let mut rest = x.abs() % (divisor + divisor);
    if rest + rest > divisor {
        rest -= divisor;
        if rest + rest >= divisor {
            rest -= divisor;
        }
    }
    negate_if(x.is_sign_negative(), rest)
}

/// `x - y` if that is positive, and otherwise zero. A NaN gives a NaN.
#[library]
#[doc(alias = "fdimf")]
pub fn fdim<T: Real>(x: T, y: T) -> T {
    if x <= y { T::ZERO } else { x - y }
}

/// `x + (y - x) * a`, which goes from `x` to `y` as `a` goes from 0 to 1.
#[library]
#[doc(alias = "lerp")]
pub fn mix<T: Real>(x: T, y: T, a: T) -> T {
    x + (y - x) * a
}

/// 0 up to `start`, 1 from `end` on, and the cubic Hermite curve between them. `start` has to be below `end`.
#[library]
pub fn smoothstep<T: Real>(start: T, end: T, x: T) -> T {
    let t = ((x - start) / (end - start)).clamp(T::ZERO, T::ONE);
    t * t * (T::from_f64(3.0) - (t + t))
}

/// The high half of the product of two integers, which is twice as wide as they are.
#[library]
#[doc(alias = "__umulhi", alias = "__mulhi", alias = "__umul64hi")]
pub fn mul_hi<T: Integer>(x: T, y: T) -> T {
    let (a, b, bits) = (x.cast::<u64>(), y.cast::<u64>(), 8 * size_of::<T>());
    if bits < 64 {
        return (a.wrapping_mul(b) >> bits).cast();
    }
    // A negative factor has been read as 2⁶⁴ more than it is.
    let excess = if x < T::ZERO { b } else { 0 }.wrapping_add(if y < T::ZERO { a } else { 0 });
    a.carrying_mul(b, 0).1.wrapping_sub(excess).cast()
}
