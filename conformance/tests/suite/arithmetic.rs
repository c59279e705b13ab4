//! Operators, casts and methods of every number type. Overflow panics in the test profile and wraps in release.

use sycl_rs::prelude::*;
use sycl_rs_conformance::{Random, each_device, same_as_host};

use crate::pairs;

type Casts = ((i8, i16, i32, i64, isize), (u8, u16, u32, u64, usize), (f32, f64));

macro_rules! casts {
    ($ty:ty) => {
        #[device]
        #[allow(clippy::unnecessary_cast)]
        fn casts(x: $ty) -> Casts {
            let signed = (x as i8, x as i16, x as i32, x as i64, x as isize);
            (signed, (x as u8, x as u16, x as u32, x as u64, x as usize), (x as f32, x as f64))
        }
    };
}

macro_rules! integers {
    ($($name:ident: $ty:ty, $($signed:ident)?;)*) => {$(
        mod $name {
            use super::*;

            fn values() -> Vec<$ty> {
                let edges = [0, 1, 2, 5, 33, 200, -1, 768, -768, <$ty>::MAX as i64, <$ty>::MIN as i64, 1 << 24 | 1, 40_000];
                edges.into_iter().map(|n| n as $ty).chain(Random(1).take(3).map(|n| n as $ty)).collect()
            }

            #[device]
            fn operators((choice, (a, b)): (u8, ($ty, $ty))) -> $ty {
                let mut updated = a;
                match choice {
                    0 => return a + b,
                    1 => return a - b,
                    2 => return a * b,
                    3 => return a / b,
                    4 => return a % b,
                    5 => return a << b,
                    6 => return a >> b,
                    7 => return a << b as u8 >> (b & 3) as i64,
                    8 => updated += b,
                    9 => updated %= b,
                    10 => updated >>= b,
                    _ => return a.clamp(b, 100),
                }
                updated
            }

            type Total = ([$ty; 6], [$ty; 4], [bool; 6], [Option<$ty>; 3], [u32; 3]);

            #[device]
            fn total((a, b): ($ty, $ty)) -> Total {
                (
                    [a & b, a | b, a ^ b, !a, a.min(b), a.max(b)],
                    [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_neg()],
                    [a == b, a != b, a < b, a <= b, a > b, a >= b],
                    [a.checked_add(b), a.checked_sub(b), a.checked_mul(b)],
                    [a.count_ones(), a.leading_zeros(), a.trailing_zeros()],
                )
            }

            casts!($ty);

            #[test]
            fn operators_that_can_panic() {
                same_as_host!(operators, pairs(&Vec::from_iter(0..12), &pairs(&values(), &values())), InMacro);
            }

            #[test]
            fn operators_that_cannot() {
                same_as_host!(total, pairs(&values(), &values()));
                same_as_host!(casts, values());
            }

            $(#[test]
            fn $signed() {
                #[device]
                fn signs((negate, a): (bool, $ty)) -> $ty {
                    if negate { -a } else { a.wrapping_add(1).max(-100).abs() }
                }
                #[device]
                fn widened(a: $ty) -> (i64, i64, bool) {
                    let magnitude = if a < 0 { a.wrapping_neg() } else { a };
                    (a.wrapping_neg() as i64, magnitude as i64, magnitude < 0)
                }
                same_as_host!(widened, values());
                same_as_host!(signs, pairs(&[false, true], &values()), InMacro);
            })?
        }
    )*};
}

integers! {
    of_i8: i8, negation;
    of_i16: i16, negation;
    of_i32: i32, negation;
    of_i64: i64, negation;
    of_isize: isize, negation;
    of_u8: u8, ;
    of_u16: u16, ;
    of_u32: u32, ;
    of_u64: u64, ;
    of_usize: usize, ;
}

macro_rules! floats {
    ($($name:ident: $ty:ident;)*) => {$(
        mod $name {
            use super::*;

            fn values() -> Vec<$ty> {
                let plain = [0.0, 0.5, 1.0, 2.0, 2.5, 2.75, 3.0, 7.5, 300.0, 3e9, 1e18, 1e20, 1e-10, 1e-30];
                let (nearly_half, subnormal) = ((0.5 as $ty).next_down(), $ty::from_bits(7));
                let edges = [$ty::MAX, $ty::MIN_POSITIVE, $ty::INFINITY, $ty::NAN, nearly_half, subnormal];
                let random = Random(2).take(20).map(|bits| $ty::from_bits(bits as _)).filter(|x| !x.is_nan());
                plain.into_iter().chain(edges).flat_map(|x| [x, -x]).chain(random).collect()
            }

            #[device]
            #[allow(clippy::eq_op)]
            fn unary(x: $ty) -> ([$ty; 5], [$ty; 5], [bool; 4]) {
                let again = $ty::from_bits(x.to_bits());
                (
                    [-x, x.abs(), x.sqrt(), x / x, again],
                    [x.floor(), x.ceil(), x.trunc(), x.round(), x.round_ties_even()],
                    [x != x, x.is_nan(), x.is_finite(), x.is_infinite()],
                )
            }

            #[device]
            fn binary((a, b): ($ty, $ty)) -> ([$ty; 10], [bool; 6]) {
                let mut rest = a;
                rest %= b;
                // Which zero `min` and `max` give is left open, and adding zero hides it.
                let (least, greatest) = (a.min(b) + 0.0, $ty::max(a, b) + 0.0);
                (
                    [a + b, a - b, a * b, a / b, a % b, rest, a.mul_add(b, -a), least, greatest, a.copysign(b)],
                    [a == b, a != b, a < b, a <= b, a > b, a >= b],
                )
            }

            #[device]
            fn clamped((a, b): ($ty, $ty)) -> $ty {
                a.clamp(b, 2.5)
            }

            casts!($ty);

            #[test]
            fn operators_and_methods() {
                same_as_host!(unary, values().into_iter().chain((1..=1024).map(|n| n as $ty)));
                same_as_host!(binary, pairs(&values(), &values()));
                same_as_host!(clamped, pairs(&values(), &[-1.0, 3.0, $ty::NAN]));
                same_as_host!(casts, values());
            }
        }
    )*};
}

floats! {
    of_f32: f32;
    of_f64: f64;
}

#[test]
fn unsigned_division() {
    #[device]
    fn divide((a, b): (u32, u32)) -> (bool, Option<u32>) {
        (a.is_multiple_of(b), if a == 0 { None } else { Some(a.div_ceil(b)) })
    }
    same_as_host!(divide, pairs(&[0, 6, 7, u32::MAX], &[0, 1, 3, u32::MAX]));
}

#[test]
fn bools() {
    #[device]
    #[allow(clippy::bool_comparison)]
    fn logic((a, b): (bool, bool)) -> ([bool; 8], i8, f32) {
        ([a & b, a | b, a ^ b, !a, a && b, a || b, a == b, a < b], a as i8, f32::from(b))
    }
    same_as_host!(logic, pairs(&[false, true], &[false, true]));
}

#[test]
fn literals_take_the_types_that_rustc_infers() {
    #[device]
    fn pass<T>(x: T) -> T {
        x
    }

    #[device]
    #[allow(clippy::approx_constant, clippy::unnecessary_cast, clippy::type_complexity)]
    fn literals(n: u32) -> ((f64, f64, f32, f64), (u64, u64, u64, i8, u8), i32) {
        let pi = 3.141592653589793;
        let wide: u64 = 1 << n;
        let floats = (pi, pass(3.141592653589793), 0.1 as f32, 2.75 as i32 as f64);
        (floats, (wide, 3_000_000_000 as u64, !0 as u64, -128, b'a'), 0x7fff_ffff - -0b1 * -1)
    }
    same_as_host!(literals, [0, 40]);
}

#[test]
fn multiplication_and_addition_are_not_fused() {
    each_device(|queue| {
        let (x, mut y) = (Buffer::from([1.0 + 2_f32.powi(-12), -1.0 - 2_f32.powi(-11)]), Buffer::<f32>::zeroed(2));
        queue.single_task(lambda!(|| (y[0], y[1]) = (x[0] * x[0] + x[1], x[0].mul_add(x[0], x[1]))))?;
        assert_eq!(y.to_vec()?, [0.0, 2_f32.powi(-24)]);

        // With the options, either answer is right.
        queue.single_task(lambda!(contract, || y[0] = x[0] * x[0] + x[1]))?;
        queue.single_task(lambda!(fast_math, || y[1] = x[0] * x[0] + x[1]))?;
        assert!(y.to_vec()?.iter().all(|y| [0.0, 2_f32.powi(-24)].contains(y)));
        Ok(())
    });
}

#[test]
fn subnormals_survive_on_the_device_and_on_the_host() {
    each_device(|queue| {
        let mut x = Buffer::from([1e-10_f32, 1e-30]);
        queue.single_task(lambda!(|| x[0] *= x[1]))?;
        let product = x.to_vec()?[0];
        assert!(product.is_subnormal());
        assert_eq!(product, std::hint::black_box(1e-10_f32) * std::hint::black_box(1e-30));
        Ok(())
    });
}

#[test]
fn generic_numbers_convert_as_with_as() {
    #[device]
    fn conversions<T: Real>(x: T) -> (u8, i64, f64, [T; 2]) {
        (x.cast(), x.cast(), x.cast(), [x.cast::<i16>().cast::<T>() * T::EPSILON, T::MIN_POSITIVE])
    }

    #[device]
    fn narrow(x: f32) -> (u8, i64, f64, [f32; 2]) {
        conversions(x)
    }
    assert_eq!(narrow(-1e6), (0, -1_000_000, -1e6, [-32768.0 * f32::EPSILON, f32::MIN_POSITIVE]));
    same_as_host!(narrow, [-1e6, 2.9, 300.0, f32::INFINITY]);
}

#[test]
fn a_wide_integer_is_rounded_once_on_its_way_to_f32() {
    #[device]
    fn convert(x: u64) -> [f32; 3] {
        [x as f32, x as i64 as f32, x.wrapping_neg() as i64 as f32]
    }

    // These are halfway between two `f32`s, or so near to that as an `f64` cannot tell.
    let ties =
        [30, 52, 53, 54, 62, 63].into_iter().flat_map(|top| [1, 3].map(|odd| (1_u64 << top) + (odd << (top - 24))));
    same_as_host!(convert, ties.flat_map(|tie| [tie - 1, tie, tie + 1]));
}
