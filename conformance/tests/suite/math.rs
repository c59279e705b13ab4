//! The float methods: the simple ones give the host's bits, and the others those of the library run on the host.
//!
//! The test `accuracy` measures that library.

use std::cmp::Ordering;
use std::num::FpCategory;

use sycl_rs::math::{self, __library as library, erf, erfc, rsqrt};
use sycl_rs::prelude::*;
use sycl_rs_conformance::floats::Format;
use sycl_rs_conformance::{Positions, Random, compare_with_host, same_as_host};

use crate::pairs;

/// Defines a function of all the methods, and one of what they should give.
macro_rules! functions {
    ($($unary:ident)*; $($binary:ident)*) => {
        #[device]
        fn unary<T: Real>(x: T) -> [T; 25] {
            [$(x.$unary(),)* x.sin_cos().0, x.sin_cos().1, erf(x), erfc(x), rsqrt(x)]
        }

        #[device]
        fn binary<T: Real>((x, y, n): (T, T, i32)) -> [T; 9] {
            [$(x.$binary(y),)* x.powi(n), x.powi(2), x.powi(-2), x.powi(7), x.powi(-100)]
        }

        macro_rules! expected {
            (unary) => {
                |x| [$(library::$unary(x),)* library::sin(x), library::cos(x), erf(x), erfc(x), rsqrt(x)]
            };
            (binary) => {
                |(x, y, n)| {
                    let power = |n| library::powi(x, n);
                    [$(library::$binary(x, y),)* power(n), power(2), power(-2), power(7), power(-100)]
                }
            };
        }
    };
}

functions! {
    exp exp2 exp_m1 ln log2 log10 ln_1p cbrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh;
    log powf hypot atan2
}

/// Like `same_as_host!`, but against the library, and with a kernel's options.
macro_rules! same_as_library {
    ($function:ident, $inputs:expr $(, $option:ident)?) => {
        compare_with_host(&$inputs, Positions::Same, expected!($function), |queue, inputs, outputs| {
            let kernel = lambda!($($option,)? |item: Item| outputs[item.id()] = $function(inputs[item.id()]));
            queue.parallel_for(inputs.len(), kernel)
        })
    };
}

macro_rules! floats {
    ($($name:ident: $ty:ident, $format:expr;)*) => {$(
        mod $name {
            use super::*;

            fn numbers() -> Vec<$ty> {
                $format.edges().into_iter().chain($format.numbers(2).take(1000)).map(|x| x as $ty).collect()
            }

            fn operands() -> Vec<($ty, $ty, i32)> {
                let all = pairs(&$format.edges(), &$format.edges()).into_iter().chain($format.pairs(2).take(1000));
                all.map(|(x, y)| (x as $ty, y as $ty, y as i32)).collect()
            }

            #[test]
            fn functions_give_the_bits_of_the_library() {
                same_as_library!(unary, numbers());
                same_as_library!(binary, operands());
            }

            #[test]
            fn the_functions_that_std_lacks_give_the_bits_of_the_host() {
                same_as_host!(beyond_std, operands());
            }

            #[test]
            fn options_do_not_reach_into_the_library() {
                same_as_library!(unary, numbers(), contract);
                same_as_library!(binary, operands(), contract);
                same_as_library!(unary, numbers(), fast_math);
                same_as_library!(binary, operands(), fast_math);
            }

            #[test]
            fn simple_methods_give_the_bits_of_the_host() {
                #[device]
                fn of_one(x: $ty) -> ([$ty; 7], [bool; 4], FpCategory) {
                    (
                        [x.fract(), x.signum(), x.recip(), x.to_degrees(), x.to_radians(), x.next_up(), x.next_down()],
                        [x.is_normal(), x.is_subnormal(), x.is_sign_positive(), x.is_sign_negative()],
                        x.classify(),
                    )
                }

                #[device]
                #[allow(deprecated)]
                fn of_two((x, y, _): ($ty, $ty, i32)) -> ([$ty; 4], [Ordering; 3]) {
                    (
                        [x.div_euclid(y), x.rem_euclid(y), x.midpoint(y), x.abs_sub(y)],
                        [x.total_cmp(&y), $ty::total_cmp(&y, &x), order(x, y)],
                    )
                }

                same_as_host!(of_one, numbers().into_iter().chain([-$ty::NAN]));
                same_as_host!(of_two, operands().into_iter().chain([(-$ty::NAN, $ty::NAN, 0), (-$ty::NAN, -1.0, 0)]));
                assert!(operands().iter().all(|(x, y, _)| order(*x, *y) == x.total_cmp(y)));
            }

            #[test]
            fn bytes() {
                type Bytes = [u8; size_of::<$ty>()];

                #[device]
                fn both_ways(x: $ty) -> ([Bytes; 3], [$ty; 3]) {
                    let bytes = x.to_le_bytes();
                    (
                        [bytes, x.to_be_bytes(), x.to_ne_bytes()],
                        [$ty::from_le_bytes(bytes), $ty::from_be_bytes(bytes), $ty::from_ne_bytes(bytes)],
                    )
                }
                same_as_host!(both_ways, numbers());
            }
        }
    )*};
}

#[device]
fn beyond_std<T: Real>((x, y, n): (T, T, i32)) -> ([T; 15], (T, T), (T, i32)) {
    use math::*;
    let of_one = [exp10(x), tgamma(x), lgamma(x), sinpi(x), cospi(x), tanpi(x), asinpi(x), acospi(x), atanpi(x)];
    let of_more =
        [atan2pi(x, y), ldexp(x, n), remainder(x, y), fdim(x, y), mix(x, T::ONE, y), smoothstep(T::ZERO, y, x)];
    (std::array::from_fn(|i| if i < 9 { of_one[i] } else { of_more[i - 9] }), modf(x), frexp(x))
}

#[test]
fn mul_hi_gives_the_high_half_of_a_product() {
    macro_rules! check {
        ($($ty:ident)*: $wide:ident) => {$({
            #[device]
            fn high((x, y): ($ty, $ty)) -> $ty {
                math::mul_hi(x, y)
            }
            let numbers =
                Vec::from_iter([0, 1, !0, $ty::MIN, $ty::MAX].into_iter().chain(Random(1).take(6).map(|n| n as $ty)));
            let operands = pairs(&numbers, &numbers);
            assert!(operands.iter().all(|&(x, y)| high((x, y)) == ((x as $wide * y as $wide) >> $ty::BITS) as $ty));
            same_as_host!(high, operands);
        })*};
    }
    check!(i8 i32 i64: i128);
    check!(u16 u32 usize: u128);
}

#[device]
fn order<T: Real>(x: T, y: T) -> Ordering {
    x.total_cmp(&y)
}

floats! {
    of_f32: f32, Format::SINGLE;
    of_f64: f64, Format::DOUBLE;
}
