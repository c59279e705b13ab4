//! Each function with its bound and its references.

use std::f64::consts::PI;

use sycl_rs::math::{self, __library as library, rsqrt};

use crate::precise::Precise;

/// A function of one argument ignores its second.
pub(crate) struct Function {
    pub name: &'static str,
    pub is_binary: bool,
    /// In ULP.
    pub bound: f64,
    pub single: fn(f32, f32) -> f32,
    pub double: fn(f64, f64) -> f64,
    /// The system's. It is the reference for `f32`, and for special values.
    pub host: fn(f64, f64) -> f64,
    /// Is called only where the arguments and the result are finite, and not zero.
    pub precise: fn(f64, f64) -> Precise,
}

/// The standard library lacks most of these, and has the hyperbolic ones overflow too soon or lose bits.
pub(crate) mod system {
    // SAFETY: these are C's signatures, and the functions take any number.
    unsafe extern "C" {
        pub(super) safe fn erf(x: f64) -> f64;
        pub(super) safe fn erfc(x: f64) -> f64;
        pub(super) safe fn exp10(x: f64) -> f64;
        pub(super) safe fn tgamma(x: f64) -> f64;
        pub(crate) safe fn lgamma(x: f64) -> f64;
        pub(crate) safe fn frexp(x: f64, exponent: &mut i32) -> f64;
        pub(crate) safe fn ldexp(x: f64, n: i32) -> f64;
        pub(crate) safe fn modf(x: f64, whole: &mut f64) -> f64;
        pub(crate) safe fn remainder(x: f64, y: f64) -> f64;
        pub(crate) safe fn fdim(x: f64, y: f64) -> f64;
        pub(super) safe fn asinh(x: f64) -> f64;
        pub(super) safe fn acosh(x: f64) -> f64;
        pub(super) safe fn atanh(x: f64) -> f64;
    }
}

macro_rules! unary {
    ($name:ident, $bound:literal) => {
        unary!($name, $bound, f64::$name)
    };
    ($name:ident, $bound:literal, $host:expr) => {
        unary!($name, $bound, $host, |x| Precise::from(x).$name())
    };
    ($name:ident, $bound:literal, $host:expr, $precise:expr) => {
        unary!($name = library::$name, $bound, $host, $precise)
    };
    ($name:ident = $ours:expr, $bound:literal, $host:expr, $precise:expr) => {
        Function {
            name: stringify!($name),
            is_binary: false,
            bound: $bound,
            single: |x, _| $ours(x),
            double: |x, _| $ours(x),
            host: |x, _| $host(x),
            precise: |x, _| $precise(x),
        }
    };
}

macro_rules! binary {
    ($name:ident, $bound:literal, $precise:expr) => {
        Function {
            name: stringify!($name),
            is_binary: true,
            bound: $bound,
            single: library::$name,
            double: library::$name,
            host: f64::$name,
            precise: $precise,
        }
    };
}

pub(crate) const FUNCTIONS: [Function; 38] = [
    unary!(exp, 2.0),
    unary!(exp2, 2.0, f64::exp2, |x| Precise::from(2.0).pow(x)),
    unary!(exp_m1, 2.0),
    unary!(ln, 2.0),
    unary!(log2, 2.0, f64::log2, |x| log(x, 2.0)),
    unary!(log10, 2.0, f64::log10, |x| log(x, 10.0)),
    unary!(ln_1p, 2.0),
    binary!(log, 2.0, log),
    binary!(powf, 4.0, power),
    Function {
        name: "powi",
        is_binary: true,
        bound: 2.0,
        single: |x, y| library::powi(x, y as i32),
        double: |x, y| library::powi(x, y as i32),
        host: |x, y| x.powf((y as i32).into()),
        precise: |x, y| power(x, (y as i32).into()),
    },
    unary!(cbrt, 2.0, f64::cbrt, |x: f64| Precise::from(x).pow(Precise::from(1.0) / 3.0) * x.signum()),
    unary!(rsqrt = rsqrt, 2.0, |x: f64| x.sqrt().recip(), |x| Precise::from(1.0) / Precise::from(x).sqrt()),
    binary!(hypot, 2.0, |x, y| (Precise::from(x) * x + Precise::from(y) * y).sqrt()),
    unary!(sin, 2.0),
    unary!(cos, 2.0),
    unary!(tan, 4.0),
    unary!(asin, 2.0),
    unary!(acos, 2.0),
    unary!(atan, 2.0),
    binary!(atan2, 2.0, angle),
    unary!(sinh, 4.0),
    unary!(cosh, 4.0),
    // The reference cannot hold the exponential of every number, and from a hundred on it makes no difference.
    unary!(tanh, 4.0, f64::tanh, |x: f64| Precise::from(x.clamp(-100.0, 100.0)).tanh()),
    unary!(asinh, 4.0, system::asinh),
    unary!(acosh, 4.0, system::acosh),
    unary!(atanh, 4.0, system::atanh),
    unary!(erf, 4.0, system::erf, Precise::erf),
    unary!(erfc, 4.0, system::erfc, Precise::erfc),
    unary!(exp10, 2.0, system::exp10, |x| Precise::from(10.0).pow(x)),
    unary!(sinpi = math::sinpi, 2.0, sinpi, Precise::sinpi),
    unary!(cospi = math::cospi, 2.0, cospi, precise_cospi),
    unary!(tanpi = math::tanpi, 4.0, |x| sinpi(x) / cospi(x), |x| Precise::sinpi(x) / precise_cospi(x)),
    unary!(asinpi = math::asinpi, 4.0, |x: f64| x.asin() / PI, |x| Precise::from(x).asin() / Precise::pi()),
    unary!(acospi = math::acospi, 4.0, |x: f64| x.acos() / PI, |x| Precise::from(x).acos() / Precise::pi()),
    unary!(atanpi = math::atanpi, 4.0, |x: f64| x.atan() / PI, |x| Precise::from(x).atan() / Precise::pi()),
    Function {
        name: "atan2pi",
        is_binary: true,
        bound: 4.0,
        single: math::atan2pi,
        double: math::atan2pi,
        host: |y, x| y.atan2(x) / PI,
        precise: |y, x| angle(y, x) / Precise::pi(),
    },
    unary!(tgamma, 4.0, system::tgamma, |x: f64| Precise::ln_gamma(x).exp()
        * if x < 0.0 { sinpi(x).signum() } else { 1.0 }),
    // Negative arguments have a test of their own.
    Function {
        name: "lgamma",
        is_binary: false,
        bound: 4.0,
        single: |x, _| library::lgamma(x.abs()),
        double: |x, _| library::lgamma(x.abs()),
        host: |x, _| system::lgamma(x.abs()),
        precise: |x, _| Precise::ln_gamma(x.abs()),
    },
];

fn angle(y: f64, x: f64) -> Precise {
    (Precise::from(y) / x).atan() + Precise::pi() * if x < 0.0 { y.signum() } else { 0.0 }
}

/// Older C libraries lack `sinpi` and `cospi`. Each is the sine of the exact distance to its nearest zero.
fn sinpi(x: f64) -> f64 {
    let (turn, whole) = (x % 2.0, (x % 2.0).round());
    if turn == whole { 0_f64.copysign(x) } else { (PI * (turn - whole)).sin() * (PI * whole).cos() }
}

fn cospi(x: f64) -> f64 {
    (PI * (0.5 - system::remainder(x, 2.0).abs())).sin()
}

fn precise_cospi(x: f64) -> Precise {
    (Precise::pi() * (x % 2.0)).cos()
}

fn log(x: f64, base: f64) -> Precise {
    Precise::from(x).ln() / Precise::from(base).ln()
}

fn power(x: f64, y: f64) -> Precise {
    Precise::from(x).pow(y) * x.signum().powf(y)
}
