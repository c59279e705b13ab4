//! `u128` and `i128`.

use std::cmp::Ordering;

use sycl_rs::prelude::*;
use sycl_rs_conformance::{Random, same_as_host};

use crate::pairs;

macro_rules! integers {
    ($($name:ident: $ty:ident;)*) => {$(
        mod $name {
            use super::*;

            fn numbers() -> Vec<$ty> {
                let edges = [0, 1, 7, !0, 1 << 63, u64::MAX.into(), 1 << 64, $ty::MIN, $ty::MAX, !0 << 64];
                let random =
                    Random(1).zip(Random(2)).map(|(low, high)| ((high as $ty) << 64 | low as $ty) >> (low % 100));
                edges.into_iter().chain(random.take(5)).collect()
            }

            #[test]
            fn methods() {
                type Results = ([$ty; 13], [Option<$ty>; 3], u128, [u32; 3], ([bool; 4], Ordering));

                #[device]
                fn all((x, y): ($ty, $ty)) -> Results {
                    let bits = y as u32;
                    let (wrapped, saturated) = (x.wrapping_add(y), x.saturating_add(y));
                    let shifted = (x.wrapping_shl(bits), $ty::wrapping_shr(x, bits));
                    (
                        [
                            wrapped, x.wrapping_sub(y), x.wrapping_mul(y), x.wrapping_neg(), saturated,
                            x.saturating_sub(y),
                            shifted.0, shifted.1, x.rotate_left(bits), x.rotate_right(7), x & y | !x ^ !1,
                            x.min(y), x.clamp(3, 1 << 70),
                        ],
                        [x.checked_add(y), x.checked_sub(y), x.checked_mul(y)],
                        x.abs_diff(y),
                        [x.count_ones(), x.leading_zeros(), x.trailing_zeros()],
                        ([x == y, x != y, x < y, x >= y], x.cmp(&y)),
                    )
                }
                same_as_host!(all, pairs(&numbers(), &numbers()));
            }

            #[test]
            fn operators_panic_as_on_the_host() {
                #[device]
                #[allow(clippy::assign_op_pattern, reason = "both forms are tested")]
                fn apply((operator, (mut x, y)): (u8, ($ty, $ty))) -> $ty {
                    match operator {
                        0 => x += y,
                        1 => x = x - y,
                        2 => x = [x, y].iter().product(),
                        3 => x /= y,
                        4 => x = x % y,
                        5 => x <<= y as i8,
                        _ => x = x >> (y as u8),
                    }
                    x
                }
                let operands = pairs(&numbers(), &numbers());
                same_as_host!(apply, pairs(&[0, 1, 2, 3, 4, 5, 6], &operands), InMacro);
            }

            #[test]
            fn casts() {
                #[device]
                fn from_wide(x: $ty) -> (i8, u64, u128, i128, f32, f64, Option<u64>, Option<i32>) {
                    let (long, short) = (u64::try_from(x).ok(), x.try_into().ok());
                    (x as i8, x as u64, x as u128, x as i128, x as f32, x as f64, long, short)
                }
                // These are halfway between two floats, or just beyond that.
                let ties =
                    [24, 53].into_iter().flat_map(|bits| [0, 1].map(|more| (1 << 120) + (1 << (120 - bits)) + more));
                same_as_host!(from_wide, numbers().into_iter().chain(ties));

                #[device]
                fn to_wide(x: f64) -> [$ty; 6] {
                    [x as $ty, x as f32 as $ty, x as i8 as $ty, x as u64 as $ty, (x as u32).into(), $ty::from(x > 0.0)]
                }
                let powers = [63, 64, 127, 128].map(|n| 2_f64.powi(n)).into_iter().flat_map(|x| [x, x.next_down()]);
                let floats = powers.chain([0.0, 0.9, 1.5, 1e25, f64::INFINITY, f64::NAN]);
                same_as_host!(to_wide, floats.flat_map(|x| [x, -x]));
            }
        }
    )*};
}

integers! {
    of_u128: u128;
    of_i128: i128;
}

#[test]
fn literals_patterns_and_fields() {
    const MULTIPLIER: u128 = 0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645;

    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Generator {
        rounds: u8,
        state: u128,
    }

    #[device]
    fn advance(mut generator: Generator) -> (Generator, u64) {
        for _ in 0..generator.rounds {
            generator.state = generator.state.wrapping_mul(MULTIPLIER) | 0x8000_0000_0000_0000_0000_0000_0000_0001;
        }
        (generator, ((u128::from(generator.state as u64) * 1000) >> 64) as u64)
    }
    same_as_host!(advance, [0, 3].map(|rounds| Generator { rounds, state: 5 }));

    #[device]
    #[derive(Clone, Copy)]
    enum Sign {
        Minus = -1,
        Plus = 1,
    }

    #[device]
    fn signed(x: i128) -> [i128; 4] {
        let class = match x {
            0 => -{ 1 << 80 },
            i128::MAX => Sign::Plus as i128,
            -0x1_0000_0000_0000_0000..0 => Sign::Minus as i128,
            _ => -{ 3 },
        };
        [class, x.signum(), x.unsigned_abs() as i128, x.abs()]
    }
    same_as_host!(signed, [0, 5, -5, -1 << 64, (-1 << 64) - 1, i128::MAX, i128::MIN]);
}
