//! The ready-made algorithms, against the host's iterators.

use std::fmt::Debug;

use sycl_rs::ErrorKind;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{Random, each_device, widths_in_turn};

use crate::operators::{ArgMax, Compose, Peak, affine, folded, scanned};
use crate::refused;

/// The longest has several tiles on any device, and more than a sub-group has lanes on all but a GPU.
const LENGTHS: [usize; 4] = [0, 1, 777, 40_001];

#[test]
fn fill_and_transform() {
    each_device(|queue| {
        let (table, scale) = (Buffer::from([10, 20, 30]), 2);
        let (mut x, mut y) = (Buffer::zeroed(300), Buffer::zeroed(300));
        queue.fill(&mut x, (7_u8, true))?;
        let f = function!(|((x, _), i): ((u8, bool), usize)| scale * table[i % 3] + i32::from(x));
        queue.transform((&x, 1..301), &mut y, f)?;
        assert_eq!(y.to_vec()?, [47, 67, 27].repeat(100));
        Ok(())
    });
}

#[test]
fn a_result_can_stay_on_the_device() {
    each_device(|queue| {
        let (mut sum, square) = (Buffer::from([7]), || function!(|i: usize| i * i));
        queue.transform_reduce_into(0..1000, &mut sum, Plus, square())?;
        assert_eq!(sum.to_vec()?, [332_833_500]);
        refused(
            queue.transform_reduce_into(0..9, &mut Buffer::zeroed(2), Plus, square()),
            ErrorKind::InvalidLaunch,
            &["2 and 1"],
        );
        Ok(())
    });
}

#[test]
fn a_panic_in_a_function_names_its_line() {
    each_device(|queue| {
        let (f, line) = (function!(|i: usize| -> usize { 100 / (i ^ 900) }), line!());
        let place = format!("algorithms.rs:{line}");
        refused(queue.transform_reduce(0..1000, Plus, f), ErrorKind::Panic, &["divide by zero", &place]);
        assert_eq!(queue.reduce(0..1000, Plus)?, 499_500);
        Ok(())
    });
}

#[test]
fn lengths_have_to_match() {
    each_device(|queue| {
        let (two, mut three) = (Buffer::from([1, 2]), Buffer::from([1, 2, 3]));
        refused(queue.inclusive_scan(&two, &mut three, Plus), ErrorKind::InvalidLaunch, &["2 and 3"]);
        refused(queue.transform(&two, &mut three, function!(|x: i32| x)), ErrorKind::InvalidLaunch, &["2 and 3"]);
        refused(queue.reduce_by_key(&three, &two, Plus), ErrorKind::InvalidLaunch, &["2 and 3"]);
        assert_eq!(three.to_vec()?, [1, 2, 3]);
        Ok(())
    });
}

fn check<T, O>(queue: &Queue, lengths: &[usize], op: O, value: impl Fn(u64) -> T) -> sycl_rs::Result<()>
where
    T: DeviceType + Copy + Debug + PartialEq,
    O: Operator<T> + DeviceType + Copy,
{
    for &len in lengths {
        let x = Vec::from_iter(Random(len as u64).take(len).map(&value));
        let (mut input, mut output) = (Buffer::from(&x), Buffer::zeroed(len));
        assert_eq!(queue.reduce(&input, op)?, folded(&x, op.identity(), op), "the total of {len}");
        queue.inclusive_scan(&input, &mut output, op)?;
        queue.exclusive_scan_in_place(&mut input, op)?;
        assert!(output.to_vec()? == scanned(&x, op.identity(), op, true), "the inclusive scan of {len}");
        assert!(input.to_vec()? == scanned(&x, op.identity(), op, false), "the exclusive scan of {len}");
    }
    Ok(())
}

#[test]
fn reductions_and_scans_keep_the_order() {
    widths_in_turn(0, |queue, _| check(queue, &LENGTHS[3..], Compose, affine));
}

#[test]
fn reductions_and_scans_of_any_length_and_type() {
    each_device(|queue| {
        check(queue, &LENGTHS, Plus, |r| r as u8)?;
        check(queue, &LENGTHS[3..], Plus, |r| (r % 999) as f64 - 500.0)?;
        check(queue, &LENGTHS[3..], Xor, |r| r & 1 == 0)?;
        check(queue, &LENGTHS[2..], ArgMax, Peak::from_bits)?;
        check(queue, &[if queue.device().has(Aspect::Gpu) { 30_000_001 } else { 9001 }], Plus, |r| r as u32)
    });
}

#[test]
fn float_scans_have_the_same_bits_every_time() {
    each_device(|queue| {
        let len = if queue.device().has(Aspect::Gpu) { 10_000_000 } else { 10_000 };
        let x: Buffer<_> = Random(1).take(len).map(|r| (r % 1000) as f32 * 0.001).collect();
        let run = || {
            let (mut before, mut sums) = (Buffer::zeroed(len), Buffer::from(x.to_vec()?));
            queue.exclusive_scan(&x, &mut before, Plus)?;
            queue.inclusive_scan_in_place(&mut sums, Plus)?;
            Ok::<_, sycl_rs::Error>((before.to_vec()?, sums.to_vec()?, queue.reduce(&x, Plus)?))
        };
        let (first, second) = (run()?, run()?);
        assert!(first == second);
        assert!([first.0[len - 1], first.1[len - 1]].iter().all(|sum| (sum / first.2 - 1.0).abs() < 1e-3));
        Ok(())
    });
}

#[test]
fn runs_of_equal_keys() {
    each_device(|queue| {
        for len in LENGTHS {
            // Short runs, and one that is longer than a tile.
            let key = |(i, r): (usize, u64)| if (100..9000).contains(&i) { 0 } else { (r % 3) as i16 };
            let x = Vec::from_iter(Random(2).take(len).enumerate().map(|(i, r)| (key((i, r)), affine(r))));
            let (keys, values): (Vec<_>, Vec<_>) = x.iter().copied().unzip();
            let (keys, totals) = queue.reduce_by_key(&Buffer::from(keys), &Buffer::from(values), Compose)?;
            let total = |run: &[(i16, _)]| run.iter().fold(Compose.identity(), |sum, x| Compose.combine(sum, x.1));
            let expected = x.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, total(run))).unzip();
            assert!((keys.to_vec()?, totals.to_vec()?) == expected, "{len} elements");
        }
        Ok(())
    });
}

#[test]
fn histograms_count_what_is_in_range() {
    each_device(|queue| {
        let mut counts = Buffer::from([100_u32, 0, 0, 0]);
        let floats = [-1.0_f32, -1.001, 0.99999994, 1.0, f32::NAN, f32::INFINITY, -0.0, -0.25];
        queue.histogram(&Buffer::from(floats), &mut counts, -1.0..1.0)?;
        assert_eq!(counts.to_vec()?, [101, 1, 1, 1]);

        let mut counts = Buffer::<u32>::zeroed(2);
        queue.histogram(&Buffer::from([49.0_f32]), &mut counts, 0.0..98.0)?;
        queue.histogram(&Buffer::from([6e-41_f32]), &mut counts, 0.0..1e-40)?;
        assert_eq!(counts.to_vec()?, [0, 2]);

        let (bytes, mut counts) = (Buffer::from_iter((0..2560).map(|i| i as i8)), Buffer::<u64>::zeroed(25));
        queue.histogram(&bytes, &mut counts, -125..125)?;
        assert_eq!(counts.to_vec()?, [100; 25]);

        let (mut each, mut halves) = (Buffer::<u32>::zeroed(256), Buffer::<u32>::zeroed(2));
        queue.histogram(&bytes, &mut each, i8::MIN..=i8::MAX)?;
        queue.histogram(&bytes, &mut each.slice_mut(..1), 7..=7)?;
        assert_eq!(each.to_vec()?, [&[20][..], &[10; 255]].concat());
        queue.histogram(&Buffer::from(floats), &mut halves, -1.0..=1.0)?;
        assert_eq!(halves.to_vec()?, [2, 3]);

        refused(queue.histogram(&bytes, &mut counts, 3..), ErrorKind::InvalidLaunch, &["start..end"]);
        refused(queue.histogram(&Buffer::from([0]), &mut halves, 0..=u64::MAX), ErrorKind::InvalidLaunch, &["0..="]);
        refused(queue.histogram(&bytes, &mut counts, 3..3), ErrorKind::InvalidLaunch, &["3..3", "25 bins"]);
        refused(
            queue.histogram(&Buffer::from([0.0]), &mut counts, f32::MIN..f32::MAX),
            ErrorKind::InvalidLaunch,
            &["bins"],
        );
        Ok(())
    });
}
