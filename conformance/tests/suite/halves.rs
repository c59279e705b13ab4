//! `f16` and `bf16`, against the `half` crate.

use std::cmp::Ordering;
use std::num::FpCategory;

use half::{bf16, f16};
use sycl_rs::math;
use sycl_rs::prelude::*;
use sycl_rs::random::{Philox, Uniform};
use sycl_rs_conformance::{Random, each_device, same_as_host};

use crate::pairs;

#[device]
fn generic<T: Real>((x, y): (T, T)) -> ([T; 14], [bool; 2], Ordering, (f64, i8)) {
    let (third, seven) = (T::from_f64(1.0 / 3.0), 7_u64.cast::<T>());
    let values = [
        x * y + third,
        x.abs().sqrt(),
        x.mul_add(y, seven),
        x.recip().floor(),
        x.rem_euclid(y),
        x.midpoint(y),
        x.max(y),
        x.next_up(),
        y.next_down(),
        Min.combine(x, y),
        Times.combine(x, y),
        math::erf(x),
        math::ldexp(x, -3),
        math::frexp(x).0,
    ];
    (values, [x.is_subnormal(), x.is_nan()], x.total_cmp(&y), (x.cast(), y.cast()))
}

macro_rules! tests {
    ($($module:ident: $ty:ident),*) => {$(
        mod $module {
            use super::*;

            fn samples() -> Vec<$ty> {
                let edges = [$ty::ZERO, $ty::ONE, $ty::MAX, $ty::MIN_POSITIVE, $ty::MIN_POSITIVE_SUBNORMAL, $ty::INFINITY];
                let random = Random(3).take(16).map(|bits| $ty::from_bits(bits as u16));
                edges.into_iter().flat_map(|x| [x, -x]).chain([$ty::NAN]).chain(random).collect()
            }

            /// Each value, and what lies at and around the halfway points to the next.
            #[test]
            fn every_value_converts() {
                #[device]
                fn convert(bits: u16) -> (f32, [$ty; 3]) {
                    let (x, next) = ($ty::from_bits(bits).to_f32(), f32::from($ty::from_bits(bits.wrapping_add(1))));
                    let halfway = x + (next - x) / 2.0;
                    (x, [halfway.next_down(), halfway, halfway.next_up()].map($ty::from_f32))
                }
                same_as_host!(convert, 0..=u16::MAX);
            }

            /// The host is no guide here. On AArch64 its sums round at each step, and its products of `f16`s are all 0.
            #[test]
            fn sums_and_products_round_once() {
                let in_f32 = |(x, y): ($ty, $ty)| {
                    let terms = [x, y, $ty::PI].map($ty::to_f32);
                    [terms.iter().sum(), terms.iter().product()].map($ty::from_f32)
                };
                let inputs = pairs(&samples(), &samples());
                sycl_rs_conformance::compare_with_host(&inputs, sycl_rs_conformance::Positions::Same, in_f32, |queue, inputs, totals| {
                    queue.parallel_for(inputs.len(), lambda!(|item: Item| {
                        let terms = [inputs[item.id()].0, inputs[item.id()].1, $ty::PI];
                        totals[item.id()] = [terms.iter().sum(), terms.into_iter().product()];
                    }))
                });
            }

            #[test]
            fn large_and_small_numbers_round() {
                #[device]
                fn round(x: f32) -> $ty {
                    $ty::from_f32(x)
                }
                let edges = [65_519.996, 65_520.0, 1e9, f32::MAX, 2.9802322e-8, 2.980233e-8, 1e-45];
                same_as_host!(round, Random(4).take(2000).map(|bits| f32::from_bits(bits as u32)).chain(edges));
            }

            #[test]
            fn operators() {
                #[device]
                #[allow(clippy::op_ref)]
                fn apply((x, y): ($ty, $ty)) -> ([$ty; 9], [bool; 4], Option<Ordering>) {
                    let mut z = x;
                    z += y;
                    z *= &y;
                    z -= $ty::from(3_u8);
                    z /= $ty::from(-7_i8);
                    let results = [x + y, x - &y, &x * y, &x / &y, x % y, -x, z, $ty::default(), $ty::PI];
                    (results, [x == y, x != y, x < y, x >= y], x.partial_cmp(&y))
                }
                same_as_host!(apply, pairs(&samples(), &samples()));
            }

            #[test]
            fn generic_code_has_the_bits_of_the_host() {
                same_as_host!(generic, pairs(&samples(), &samples()[..13]));
            }

            #[test]
            fn methods() {
                #[device]
                fn apply((x, y): ($ty, $ty)) -> ([$ty; 6], [bool; 6], FpCategory, Ordering, [u8; 2]) {
                    let bytes = $ty::from_be_bytes(x.to_le_bytes());
                    let values = [x.min(y), x.max(y), x.signum(), x.copysign(y), bytes, x.clamp(-$ty::ONE, y)];
                    let signs = (x.is_sign_positive(), x.is_sign_negative());
                    let tests = [x.is_nan(), x.is_infinite(), x.is_finite(), x.is_normal(), signs.0, signs.1];
                    (values, tests, x.classify(), x.total_cmp(&y), x.to_bits().to_be_bytes())
                }
                same_as_host!(apply, pairs(&samples(), &samples()[..13]), InMacro);
            }
        }
    )*};
}
tests!(of_f16: f16, of_bf16: bf16);

#[test]
fn to_and_from_f64() {
    #[device]
    fn convert(x: f64) -> (bf16, f64, f16, f64) {
        // The host's own `f16` depends on its processor, unless the number is also an `f32`.
        let (brain, half) = (bf16::from_f64(x), f16::from_f64(f64::from(x as f32)));
        (brain, brain.to_f64(), half, half.into())
    }
    // Just past the halfway points, among normal and subnormal numbers, and just past the largest.
    let ties = [1.0 + 2.0_f64.powi(-8), 2.0_f64.powi(-134), 3.0 * 2.0_f64.powi(-134), f64::from(bf16::MAX) * 1.002];
    let near = ties
        .into_iter()
        .flat_map(|tie| [-1, 0, 1, 1 << 32, -1 << 32].map(|step| tie.to_bits().wrapping_add_signed(step)));
    let random = Random(5).take(1000).map(|bits| (f64::from(f32::from_bits(bits as u32)) * 1.0001).to_bits());
    same_as_host!(
        convert,
        near.chain(random).chain([0x7ff0_0000_0000_0001, 1]).map(f64::from_bits).chain([1e300, -0.0])
    );
}

fn real_is_as_in_half<T: Real + num_traits::Float>(values: impl Iterator<Item = T>) {
    macro_rules! compare {
        ($x:ident, $($name:ident($($operand:expr),*))*) => {$(
            let results = [Real::$name($x $(, $operand)*), num_traits::Float::$name($x $(, $operand)*)];
            assert!(results[0].total_cmp(&results[1]).is_eq() || results.into_iter().all(Real::is_nan), "{results:?}");
        )*};
    }
    let y = T::from_f64(2.7);
    for x in values {
        compare!(x, sqrt() recip() fract() round() exp() ln() tanh() to_degrees());
        compare!(x, powi(3) powf(y) hypot(y) mul_add(y, x));
    }
}

#[test]
fn real_has_the_functions_of_the_half_crate() {
    real_is_as_in_half((0..=u16::MAX).step_by(7).map(f16::from_bits));
    real_is_as_in_half((0..=u16::MAX).step_by(7).map(bf16::from_bits));
    assert_eq!([f16::ZERO, f16::MAX].map(Real::next_up), [f16::MIN_POSITIVE_SUBNORMAL, f16::INFINITY]);
    assert!(Real::is_subnormal(Real::next_down(f16::MIN_POSITIVE)));
    assert_eq!((300.5_f64.cast::<bf16>(), bf16::MAX.cast::<u8>()), (bf16::from_f64(300.5), 255));
}

#[test]
fn inherent_methods_need_no_trait_in_scope() {
    mod bare {
        #[sycl_rs::device]
        pub(super) fn least((x, y): (f64, half::f16)) -> (half::f16, bool) {
            (half::f16::min(half::f16::from_f64(x), y), y.is_nan())
        }
    }
    use bare::least;
    same_as_host!(least, [(0.5, f16::ONE), (3.0, f16::NAN)]);
}

/// The part starts and ends inside words whose other halves are written at the same time, without atomics.
#[test]
fn atomics_leave_their_neighbours_alone() {
    #[kernel]
    fn contend<T: Real>(item: NdItem, before: &mut [T], cells: &[Atomic<T>], after: &mut [T], last: &Atomic<T>) {
        let (i, local) = (item.local_id(), item.local_array::<T, 3>());
        if i < 3 {
            Atomic::from_mut(&mut local[i]).store(T::ZERO);
        }
        item.barrier();
        match item.global_id() {
            9 => before[0] = T::GREATEST,
            77 => after[0] = cells[3].swap(T::LEAST),
            _ => {}
        }
        Atomic::from_mut(&mut local[i % 3]).fetch_add(T::ONE);
        cells[0].fetch_sub(T::ONE);
        cells[1].fetch_max(item.global_id().cast());
        item.barrier();
        if i == 0 {
            cells[2].fetch_add(local[0] + local[1]);
            last.fetch_add(local[2]);
        }
    }

    fn check<T: Real>(queue: &Queue) -> sycl_rs::Result<()> {
        let mut all = Buffer::from([0, 0, 0, 0, 5, 0, 0].map(i32::cast::<T>));
        let (mut before, mut rest) = all.split_at_mut(1);
        let (mut cells, mut rest) = rest.split_at_mut(4);
        let (mut after, mut last) = rest.split_at_mut(1);
        queue.parallel_for(NdRange::new(240, 30), contend(&mut before, &mut cells, &mut after, &mut last))?;
        let expected = [f32::INFINITY, -240.0, 239.0, 160.0, f32::NEG_INFINITY, 5.0, 80.0];
        assert_eq!(all.to_vec()?, expected.map(f32::cast::<T>));
        Ok(())
    }
    each_device(|queue| check::<f16>(queue).and_then(|()| check::<bf16>(queue)));
}

#[test]
fn collectives_and_reducers_in_each_place() {
    each_device(|queue| {
        // These lengths put the reducers in registers, in local memory and in the buffer.
        let (mut least, mut few, mut many) = (Buffer::zeroed(1), Buffer::zeroed(15), Buffer::zeroed(161));
        let reducers = (least.reducer(Min).reset(), few.reducer(Plus), many.reducer(Max));
        let kernel = lambda!(|item: NdItem| {
            let (i, rank) = (item.global_id(), item.group().inclusive_scan(f16::ONE, Plus));
            reducers.0[0].combine((i + 3).cast::<bf16>());
            reducers.1[i % 15].combine(f16::from_f32(0.5));
            reducers.2[i % 160].combine(rank);
        });
        queue.parallel_for(NdRange::new(480, 32), kernel)?;
        assert_eq!((least.to_vec()?, few.to_vec()?), (vec![bf16::from(3_u8)], vec![f16::from(16_u8); 15]));
        let ranks = (0..160).map(|i| i % 32 + 1).chain([0]);
        assert_eq!(many.to_vec()?, Vec::from_iter(ranks.map(u8::cast::<f16>)));
        Ok(())
    });
}

#[test]
fn random_halves_stay_in_their_ranges() {
    #[device]
    fn draw(stream: u64) -> (bf16, f16, f16) {
        let mut rng = Philox::new(1, stream);
        (rng.sample(Uniform), rng.range(-f16::MAX..f16::MAX), rng.normal())
    }
    same_as_host!(draw, 0..50);
    let draws = Vec::from_iter((0..4000).map(draw));
    let steps = std::collections::BTreeSet::from_iter(draws.iter().map(|draw| (draw.0.to_f32() * 512.0) as u32));
    assert!(steps.into_iter().eq((0..512).step_by(2)), "a `bf16` has the multiples of 2⁻⁸");
    let mean = draws.iter().map(|draw| draw.1.to_f64().abs()).sum::<f64>() / 4000.0;
    assert!((31_000.0..34_500.0).contains(&mean), "{mean}");
}
