//! Random numbers: the published answers, the same bits everywhere, and the shapes of the distributions.

use std::fmt::Debug;

use sycl_rs::ErrorKind;
use sycl_rs::math::erfc;
use sycl_rs::prelude::*;
use sycl_rs::random::{Distribution, Exponential, Normal, Philox, Uniform};
use sycl_rs_conformance::each_device;

use crate::refused;

/// The counters, keys and results for Philox 4x32-10 in Random123's `kat_vectors`.
const KNOWN_ANSWERS: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    ([0; 4], [0; 2], [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]),
    ([u32::MAX; 4], [u32::MAX; 2], [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]),
    (
        [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
        [0xa409_3822, 0x299f_31d0],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ),
];

#[test]
fn philox_gives_the_published_answers() {
    let expected = KNOWN_ANSWERS.map(|(_, _, answer)| answer);
    assert_eq!(KNOWN_ANSWERS.map(|(counter, key, _)| Philox::block(counter, key)), expected);
    let mut rng = Philox::new(0x299f_31d0_a409_3822, 0x0370_7344_1319_8a2e);
    rng.skip(4 * 0x1_243f_6a88 + 1);
    let [_, rest @ ..] = Philox::block([0x243f_6a88, 1, 0x1319_8a2e, 0x0370_7344], KNOWN_ANSWERS[2].1);
    assert_eq!([(); 3].map(|()| rng.uniform::<u32>()), rest);

    each_device(|queue| {
        let (cases, mut answers) = (Buffer::from(KNOWN_ANSWERS), Buffer::zeroed(3));
        let block = function!(|(counter, key, _): ([u32; 4], [u32; 2], [u32; 4])| Philox::block(counter, key));
        queue.transform(&cases, &mut answers, block)?;
        assert_eq!(answers.to_vec()?, expected);
        Ok(())
    });
}

#[device]
fn mixed_draws(rng: &mut Philox) -> (bool, u64, i8, f32, f32, f64, f32, i64) {
    let (flag, word, byte, float) = (rng.uniform(), rng.uniform(), rng.range(-100..=100), rng.range(-1.5..2.5));
    (flag, word, byte, float, rng.normal(), rng.normal(), rng.exponential(), rng.range(i64::MIN..1 << 62))
}

#[test]
fn a_kernel_draws_what_the_host_does_and_can_keep_its_generator() {
    each_device(|queue| {
        let mut on_host = Vec::from_iter((0..2000).map(|stream| Philox::new(9, stream)));
        let (mut generators, mut draws) = (Buffer::from(&on_host), Buffer::zeroed(2000));
        for _ in 0..2 {
            let kernel = lambda!(|item: Item| draws[item.id()] = mixed_draws(&mut generators[item.id()]));
            queue.parallel_for(2000, kernel)?;
            assert!(draws.to_vec()? == Vec::from_iter(on_host.iter_mut().map(mixed_draws)));
        }
        Ok(())
    });
}

fn check_fill<T, D>(queue: &Queue, rng: &mut Philox, distribution: D) -> sycl_rs::Result<()>
where
    T: DeviceType + Copy + PartialEq + Debug,
    D: Distribution<T> + Clone,
{
    // The lengths leave the generator at each place in a block.
    for len in [0, 1, 2, 302, 3] {
        let (mut on_host, mut draws) = (rng.clone(), Buffer::zeroed(len));
        queue.fill_random(&mut draws, rng, distribution.clone())?;
        assert_eq!(draws.to_vec()?, Vec::from_iter((0..len).map(|_| on_host.sample(distribution.clone()))));
        assert_eq!(rng.uniform::<u32>(), on_host.uniform::<u32>(), "the word after {len} draws");
    }
    Ok(())
}

#[test]
fn a_fill_is_a_run_of_draws() {
    each_device(|queue| {
        let rng = &mut Philox::new(u64::MAX, 3);
        check_fill::<u8, _>(queue, rng, Uniform)?;
        check_fill(queue, rng, Normal { mean: 1.0_f32, std_dev: 2.0 })?;
        check_fill(queue, rng, 0..=u64::MAX)?;
        check_fill(queue, rng, Exponential { rate: 0.5_f64 })
    });
}

#[test]
fn invalid_parameters_are_refused() {
    each_device(|queue| {
        let (mut x, rng, kind) = (Buffer::<f32>::zeroed(1), &mut Philox::new(0, 0), ErrorKind::InvalidLaunch);
        refused(queue.fill_random(&mut x, rng, 1.0..1.0), kind, &["not empty"]);
        refused(queue.fill_random(&mut x, rng, f32::MIN..f32::MAX), kind, &["infinite"]);
        refused(queue.fill_random(&mut x, rng, Normal { mean: 0.0, std_dev: -1.0 }), kind, &["not negative"]);
        refused(queue.fill_random(&mut x, rng, Exponential { rate: f32::NAN }), kind, &["positive rate"]);
        assert_eq!(rng.uniform::<u32>(), KNOWN_ANSWERS[0].2[0]);

        queue.single_task(lambda!(|| x[0] = Philox::new(0, 0).range(x[0]..0.0)))?;
        refused(x.to_vec(), ErrorKind::Panic, &["not empty"]);
        Ok(())
    });
}

/// The Kolmogorov–Smirnov test at a level of about 0.001.
#[track_caller]
fn assert_follows(mut draw: impl FnMut(&mut Philox) -> f64, cdf: impl Fn(f64) -> f64) {
    let (mut rng, count) = (Philox::new(1, 2), 10_000);
    let mut shares = Vec::from_iter((0..count).map(|_| cdf(draw(&mut rng)) * f64::from(count)));
    shares.sort_by(f64::total_cmp);
    let distance = (0..count).zip(shares).map(|(rank, share)| (share - f64::from(rank)).abs()).fold(0.0, f64::max);
    assert!(distance < 195.0, "the draws are {distance} ranks from their distribution");
}

fn normal_cdf(x: f64) -> f64 {
    erfc(-x * std::f64::consts::FRAC_1_SQRT_2) / 2.0
}

#[test]
fn draws_follow_their_distributions() {
    assert_follows(|rng| rng.uniform::<f32>().into(), |x| x);
    assert_follows(|rng| rng.range(-3.0..5.0), |x| (x + 3.0) / 8.0);
    assert_follows(|rng| rng.range(0..3_u64 << 62) as f64, |x| x / (3_u64 << 62) as f64);
    assert_follows(|rng| rng.normal::<f32>().into(), normal_cdf);
    assert_follows(|rng| rng.sample(Normal { mean: 5.0, std_dev: 3.0 }), |x| normal_cdf((x - 5.0) / 3.0));
    assert_follows(|rng| rng.sample(Exponential { rate: 4.0_f32 }).into(), |x| -(-4.0 * x).exp_m1());

    let (mut rng, mut counts) = (Philox::new(3, 4), [0_i32; 5]);
    (0..5000).for_each(|_| counts[(rng.range(-128_i8..=-124) as u8 - 128) as usize] += 1);
    assert!(counts.iter().all(|count| (count - 1000).abs() < 100), "{counts:?}");
    assert!((0..100).all(|_| rng.range(1.0..1.0_f32.next_up()) == 1.0));
}

/// No sample is large enough to show the tails, so this gives the quantile function its words.
#[test]
fn normal_draws_are_accurate_to_the_ends() {
    let words = |bits: u64| [bits as u32, (bits >> 32) as u32, 0, 0];
    for bits in (0..=64).flat_map(|shift| [u64::MAX, 0xb504_f333_f9de_6484].map(|n| n.unbounded_shr(shift) & !1)) {
        // An error of one part in the quantile is about 1 + z² parts in the probability.
        let is_near =
            |z: f64, beyond: f64, error: f64| (2.0 * normal_cdf(-z) / beyond - 1.0).abs() < error * (1.0 + z * z);
        let z = <Normal<f64>>::__value((0.0, 1.0), words(bits));
        assert!(is_near(z, (bits + 1) as f64 / 2_f64.powi(64), 2e-15), "{z} from {bits}");
        assert_eq!(<Normal<f64>>::__value((0.0, 1.0), words(bits + 1)), -z);
        if let Ok(bits) = u32::try_from(bits) {
            let z = <Normal<f32>>::__value((0.0, 1.0), words(bits.into()));
            assert!(is_near(z.into(), f64::from(bits + 1) / 2_f64.powi(32), 1e-6), "{z} from {bits}");
        }
    }
}
