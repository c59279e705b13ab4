//! Histograms, against exact arithmetic.

use std::ops::Bound::{Excluded, Included};

use astro_float_num::{BigFloat, RoundingMode};
use half::{bf16, f16};
use sycl_rs::prelude::*;
use sycl_rs::{CheckOptions, ErrorKind, Result};
use sycl_rs_conformance::{Random, each_device};

use crate::refused;

/// Enough bits for the difference of any two `f64`, times a `u64`.
const BITS: usize = 2304;

/// Compares the counts of `values`, with and without the range's end. `bin_of` is given those that are in the range.
fn compare<T: Number>(
    queue: &Queue,
    values: &[T],
    ([start, end], bins): ([T; 2], usize),
    bin_of: impl Fn(T, bool) -> usize,
) -> Result<()> {
    for (bound, has_end) in [(Excluded(end), false), (Included(end), true)] {
        let (mut counts, mut expected) = (Buffer::<u32>::zeroed(bins), vec![0; bins]);
        queue.histogram(&Buffer::from(values), &mut counts, (Included(start), bound))?;
        let inside = values.iter().filter(|&&x| start <= x && (x < end || has_end && x == end));
        inside.for_each(|&x| expected[bin_of(x, has_end)] += 1);
        assert!(*counts.read()? == expected, "{bins} bins from {start:?} to {bound:?}");
    }
    Ok(())
}

/// The first and last edges, the middle one, and some at random.
fn some_edges(bins: usize) -> impl Iterator<Item = usize> {
    [0, 1, bins / 2, bins - 1, bins].into_iter().chain(Random(3).take(20).map(move |r| r as usize % bins))
}

fn integers<T: Integer + TryFrom<i128> + Into<i128>>(queue: &Queue, ranges: &[[T; 2]]) -> Result<()> {
    for (ends, bins) in crate::pairs(ranges, &[1, 3, 256, 1001]) {
        let [start, end] = ends.map(T::into);
        let edges = some_edges(bins).map(|edge| start + (end - start) * edge as i128 / bins as i128);
        let values = Vec::from_iter(edges.flat_map(|x| x - 2..x + 3).filter_map(|x| T::try_from(x).ok()));
        compare(queue, &values, (ends, bins), |x, has_end| {
            ((x.into() - start) * bins as i128 / (end - start + i128::from(has_end))) as usize
        })?;
    }
    Ok(())
}

#[test]
fn integers_of_any_range() {
    each_device(|queue| {
        integers(queue, &[[i8::MIN, i8::MAX], [-125, 125], [7, 8]])?;
        integers(queue, &[[0, u16::MAX]])?;
        integers(queue, &[[i32::MIN, i32::MAX], [-1, i32::MAX - 2]])?;
        integers(queue, &[[i64::MIN, i64::MAX], [-5, 1 << 40]])?;
        integers(queue, &[[0, u64::MAX], [58, u64::MAX - 1], [u64::MAX - 9, u64::MAX]])
    });
}

/// `near` gives the values around a number.
fn floats<T: Number + Into<f64>>(queue: &Queue, cases: &[([T; 2], usize)], near: impl Fn(f64) -> [T; 5]) -> Result<()> {
    for &(ends, bins) in cases {
        let [start, end] = ends.map(T::into);
        let edges = some_edges(bins).map(|edge| edge as f64 / bins as f64).map(|t| start * (1.0 - t) + end * t);
        let values = Vec::from_iter(edges.chain([0.0, -0.0, f64::NAN, f64::INFINITY]).flat_map(&near));
        let times_offset = |factor: usize, x: f64| {
            let offset = exactly(x).sub(&exactly(start), BITS, RoundingMode::None);
            offset.mul(&BigFloat::from_u64(factor as u64, BITS), BITS, RoundingMode::None)
        };
        compare(queue, &values, (ends, bins), |x, _| {
            let position = times_offset(bins, x.into());
            let has_reached = |&edge: &usize| edge < bins && times_offset(edge, end) <= position;
            (0..=bins.ilog2()).rev().fold(0, |bin, bit| Some(bin | 1 << bit).filter(has_reached).unwrap_or(bin))
        })?;
    }
    Ok(())
}

/// The library's own conversion halves a subnormal.
fn exactly(x: f64) -> BigFloat {
    let scale = if x.is_subnormal() { 2_f64.powi(100) } else { 1.0 };
    BigFloat::from_f64(x * scale, BITS).mul(&BigFloat::from_f64(scale.recip(), BITS), BITS, RoundingMode::None)
}

fn reals<T: Real + Into<f64>>(queue: &Queue, most: T) -> Result<()> {
    let (least, number) = (T::ZERO.next_up(), T::from_f64);
    let ordinary = [[0.0, 65_535.0], [0.0, 1.0], [-0.1, 0.7], [-3.0, 3.0], [1e-30, 1.0], [1e6, 1e6 + 0.5]];
    let mut ranges = ordinary.map(|ends| ends.map(number)).to_vec();
    ranges.extend([[-most, most], [least, most], [-most, -least], [-least, most], [most.next_down(), most]]);
    ranges.extend([[T::ZERO, least], [-least * number(7.0), least * number(1000.0)], [least, T::MIN_POSITIVE]]);
    let mut random = Random(5).map(|r| (r as i32).cast::<T>() * number(2.0).powi((r >> 32) as i32 % 90));
    ranges.extend((0..20).map(|_| [(); 2].map(|()| random.next().unwrap())).map(|[a, b]| [a.min(b), a.max(b)]));
    floats(queue, &[(ranges[0], 65_535)], around)?;
    floats(queue, &crate::pairs(&ranges, &[2, 256, 1001]), around)
}

fn around<T: Real>(x: f64) -> [T; 5] {
    let x = T::from_f64(x);
    [x.next_down().next_down(), x.next_down(), x, x.next_up(), x.next_up().next_up()]
}

#[test]
fn floats_beside_the_edges_of_any_range() {
    let without_f64 = Device::check(&CheckOptions::new().without(Aspect::Fp64)).unwrap();
    floats(&Queue::on(&without_f64).unwrap(), &[([-0.1_f32, 0.7], 255)], around).unwrap();
    each_device(|queue| reals(queue, f32::MAX));
    each_device(|queue| reals(queue, f64::MAX));
}

#[test]
fn more_bins_than_an_f32_can_tell_apart() {
    each_device(|queue| {
        let counts: &[usize] =
            if queue.device().has(Aspect::Emulated) { &[100_003] } else { &[1 << 24, (1 << 24) + 1] };
        floats(queue, &crate::pairs(&[[-0.1_f32, 0.7]], counts), around)
    });
}

#[test]
fn halves() {
    let bits_around = |bits: u16| [-2, -1, 0, 1, 2].map(|step| bits.wrapping_add_signed(step));
    each_device(|queue| {
        let cases = [([f16::MIN, f16::MAX], 1000), ([f16::ZERO, f16::ONE], 4097)];
        floats(queue, &cases, |x| bits_around(f16::from_f64(x).to_bits()).map(f16::from_bits))?;
        let cases = [([bf16::MIN, bf16::MAX], 1000), ([bf16::NEG_ONE, bf16::PI], 7)];
        floats(queue, &cases, |x| bits_around(bf16::from_f64(x).to_bits()).map(bf16::from_bits))
    });
}

#[test]
fn counts_are_added_until_they_would_overflow() {
    each_device(|queue| {
        let (x, mut counts) = (Buffer::from([0, 0, 1, 1, 1]), Buffer::from([i32::MIN, i32::MAX - 3]));
        queue.histogram(&x, &mut counts, 0..2)?;
        queue.histogram(&Buffer::zeroed(0), &mut counts, 0..2)?;
        assert_eq!(counts.to_vec()?, [i32::MIN + 2, i32::MAX]);
        queue.histogram(&x, &mut counts, 0..2)?;
        refused(counts.to_vec(), ErrorKind::Panic, &["bin 1", "overflows", "3 are added"]);

        let mut counts = Buffer::from([u64::from(u32::MAX), u64::MAX - 3]);
        queue.histogram(&x, &mut counts, 0..2)?;
        assert_eq!(counts.to_vec()?, [(1 << 32) + 1, u64::MAX]);
        queue.histogram(&x, &mut counts, 1..=1)?;
        queue.histogram(&x, &mut counts.slice_mut(1..), 1..=1)?;
        refused(counts.to_vec(), ErrorKind::Panic, &["bin 0", "overflows"]);
        Ok(())
    });
}

#[test]
fn a_range_has_to_have_bins() {
    each_device(|queue| {
        let (bytes, floats, mut counts) = (Buffer::from([0_i8]), Buffer::from([0.0_f32]), Buffer::<u32>::zeroed(25));
        let kind = ErrorKind::InvalidLaunch;
        refused(queue.histogram(&bytes, &mut counts, 3..), kind, &["start..end"]);
        refused(queue.histogram(&bytes, &mut counts, 3..3), kind, &["3..3", "25 bins"]);
        refused(queue.histogram(&bytes, &mut counts.slice_mut(..0), 3..4), kind, &["0 bins"]);
        refused(queue.histogram(&floats, &mut counts, 0.0..f32::INFINITY), kind, &["0..inf"]);
        refused(queue.histogram(&floats, &mut counts, f32::NAN..=1.0), kind, &["NaN..=1"]);
        Ok(())
    });
}
