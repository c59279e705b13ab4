//! Measures the math library on the host. The suite shows that devices give the same bits.
//!
//! `docs/math.md` has the method, and the command for a long run.

mod functions;
mod precise;

use sycl_rs::math::{self, __library as library};
use sycl_rs_conformance::floats::Format;

use functions::{FUNCTIONS, Function, system};
use precise::Precise;

/// The reference for `f32` is about this much quicker than that for `f64`.
const SINGLES_PER_DOUBLE: usize = 200;

/// How far `found` is from the host's `f64` result, in ULP. A zero, an infinity or a NaN is right or infinitely wrong.
fn error_from_host(format: Format, found: f64, host: f64) -> f64 {
    let rounded = format.round(host);
    if !rounded.is_finite() || !found.is_finite() || host == 0.0 || found.signum() != host.signum() {
        let is_right = found.to_bits() == rounded.to_bits() || found.is_nan() && host.is_nan();
        return if is_right { 0.0 } else { f64::INFINITY };
    }
    let exponent = (host.abs().to_bits() >> 52) as i32 - 1022;
    (found - host).abs() / f64::from(format.last_place(exponent)).exp2()
}

fn single_error(function: &Function, x: f64, y: f64) -> f64 {
    error_from_host(Format::SINGLE, (function.single)(x as f32, y as f32).into(), (function.host)(x, y))
}

fn double_error(function: &Function, x: f64, y: f64) -> f64 {
    let (found, host) = ((function.double)(x, y), (function.host)(x, y));
    let from_host = error_from_host(Format::DOUBLE, found, host);
    if from_host.is_infinite() || [x, y, host].iter().any(|&number| !number.is_finite() || number == 0.0) {
        return from_host;
    }
    let exact = (function.precise)(x, y);
    let last_place = Format::DOUBLE.last_place(exact.exponent());
    (Precise::from(found) - exact).scaled(-last_place).magnitude()
}

/// The greatest error and its arguments, over the edges and some random samples.
fn worst(function: &Function, format: Format, samples: usize, error: fn(&Function, f64, f64) -> f64) -> [f64; 3] {
    let edges = format.edges();
    let arguments: Box<dyn Iterator<Item = (f64, f64)>> = if function.is_binary {
        Box::new(edges.iter().flat_map(|&x| edges.iter().map(move |&y| (x, y))).chain(format.pairs(1).take(samples)))
    } else {
        Box::new(edges.iter().copied().chain(format.numbers(1).take(samples)).map(|x| (x, 1.0)))
    };
    arguments.map(|(x, y)| [error(function, x, y), x, y]).max_by(|a, b| a[0].total_cmp(&b[0])).expect("there are edges")
}

#[test]
fn every_function_is_within_its_bound() {
    let samples = std::env::var("SYCL_RS_SAMPLES").map_or(500, |text| text.parse().expect("it is a number"));
    let mut failures = Vec::new();
    println!("| function | bound | worst `f32` | worst `f64` |\n|---|--:|--:|--:|");
    for function @ Function { name, bound, .. } in &FUNCTIONS {
        let single = worst(function, Format::SINGLE, samples * SINGLES_PER_DOUBLE, single_error);
        let double = worst(function, Format::DOUBLE, samples, double_error);
        println!("| `{name}` | {bound} | {:.2} | {:.2} |", single[0], double[0]);
        for (ty, [error, x, y]) in [("f32", single), ("f64", double)] {
            if error > *bound {
                failures.push(format!("{name} of the {ty} ({x:e}, {y:e}) is off by {error:.2} ULP"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn lgamma_of_a_negative_number_is_within_its_bound() {
    let single = |x: f64| f64::from(math::lgamma(x as f32));
    for (format, lgamma) in [(Format::SINGLE, single as fn(f64) -> f64), (Format::DOUBLE, math::lgamma)] {
        for x in format.edges().into_iter().chain(format.numbers(3).take(500)).map(|x| -x.abs()) {
            let (found, host) = (lgamma(x), system::lgamma(x));
            if !host.is_finite() {
                assert_eq!(error_from_host(format, found, host), 0.0, "for {x:e}");
                continue;
            }
            let exact = Precise::ln_gamma(x);
            let last_place = format.last_place(exact.exponent().max(1));
            let error = (Precise::from(found) - exact).scaled(-last_place).magnitude();
            assert!(error <= 4.0, "lgamma of {x:e} is off by {error:.2} ULP");
        }
    }
}

/// Compares with C's functions on `f64`, whose results round rightly to an `f32`. Text tells zeros apart, and no NaNs.
macro_rules! same_as_c {
    ($($name:ident: $ty:ident, $format:expr;)*) => {$(
        #[test]
        fn $name() {
            let edges = $format.edges();
            let pairs = edges.iter().flat_map(|&x| edges.iter().map(move |&y| (x, y)));
            for (x, y) in pairs.chain($format.pairs(4).take(20_000)) {
                let (a, b, n, mut exponent, mut whole) = (x as $ty, y as $ty, y as i32, 0, 0.0);
                let ours = [math::frexp(a).0, math::modf(a).0, math::modf(a).1, math::ldexp(a, n),
                    math::remainder(a, b), math::fdim(a, b)];
                let (significand, fraction) = (system::frexp(x, &mut exponent), system::modf(x, &mut whole));
                let theirs =
                    [significand, fraction, whole, system::ldexp(x, n), system::remainder(x, y), system::fdim(x, y)];
                let theirs = theirs.map(|result| result as $ty);
                assert_eq!(format!("{ours:?} {}", math::frexp(a).1), format!("{theirs:?} {exponent}"),
                    "for {x:e}, {y:e}");
            }
        }
    )*};
}

same_as_c! {
    exact_functions_of_an_f32_agree_with_c: f32, Format::SINGLE;
    exact_functions_of_an_f64_agree_with_c: f64, Format::DOUBLE;
}

macro_rules! exact_results {
    ($($name:ident: $ty:ident, $tens:literal;)*) => {$(
        #[test]
        fn $name() {
            for n in $ty::MIN_EXP - $ty::MANTISSA_DIGITS as i32..$ty::MAX_EXP {
                let power = (n as $ty).exp2();
                assert_eq!([library::exp2(n as $ty), library::powf(2.0, n as $ty), library::powi(2.0, n)], [power; 3]);
                assert_eq!([library::log2(power), library::log(power, 2.0)], [n as $ty; 2]);
            }
            for n in 0..=$tens {
                let power = 10_u128.pow(n) as $ty;
                assert_eq!([library::powf(10.0, n as $ty), library::powi(10.0, n as i32)], [power; 2]);
                assert_eq!(math::exp10(n as $ty), power);
                assert_eq!(math::tgamma(n as $ty + 1.0), (1..=n.into()).product::<u128>() as $ty);
                assert_eq!([library::log10(power), library::log(power, 10.0)], [n as $ty; 2]);
            }
            for x in (1..=255_u8).map($ty::from) {
                assert_eq!([library::cbrt(x * x * x), library::powf(x * x, 0.5), library::powf(x, 1.0)], [x; 3]);
                assert_eq!([library::powf(-x, 2.0), library::powf(-x, 3.0)], [x * x, -x * x * x]);
                assert_eq!(library::hypot(3.0 * x, 4.0 * x), 5.0 * x);
            }
            let (zero, one): ($ty, $ty) = (0.0, 1.0);
            let angles = [math::asinpi(one), math::acospi(-one), math::atan2pi(-one, zero)];
            assert_eq!(angles, [0.5, 1.0, -0.5]);
            assert_eq!([math::mix(one, 5.0, 0.25), math::mix(one, 5.0, 1.0)], [2.0, 5.0]);
            assert_eq!([zero, 2.0, 3.0, 9.0].map(|x| math::smoothstep(one, 5.0, x)), [0.0, 0.15625, 0.5, 1.0]);
            assert_eq!([library::exp(zero), library::cos(zero), library::cosh(zero), library::erfc(zero)], [1.0; 4]);
        }
    )*};
}

exact_results! {
    results_that_an_f32_can_hold_are_exact: f32, 10;
    results_that_an_f64_can_hold_are_exact: f64, 22;
}
