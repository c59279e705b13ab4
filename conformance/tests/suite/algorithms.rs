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
        let long = match queue.device() {
            device if device.has(Aspect::Gpu) => 30_000_001,
            device if device.has(Aspect::Cpu) => 1_100_001,
            _ => 9001,
        };
        check(queue, &[long], Plus, |r| r as u32)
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
fn a_run_keeps_its_first_key() {
    each_device(|queue| {
        let keys = Buffer::from([-0.0_f32, 0.0, 0.0, f32::NAN, f32::NAN, 0.0, -0.0]);
        let (keys, totals) = queue.reduce_by_key(&keys, 0..7, Plus)?;
        assert_eq!(format!("{:?}", (keys.to_vec()?, totals.to_vec()?)), "([-0.0, NaN, NaN, 0.0], [3, 3, 4, 11])");
        Ok(())
    });
}

#[test]
fn a_panic_in_an_operator_holds_up_no_other_tile() {
    #[device]
    #[derive(Clone, Copy)]
    struct Wary;

    #[device]
    impl Operator<i32> for Wary {
        fn identity(&self) -> i32 {
            0
        }

        fn combine(&self, left: i32, right: i32) -> i32 {
            assert!(left >= 0 && right >= 0, "it is negative");
            left + right
        }
    }

    each_device(|queue| {
        let (x, mut sums) =
            (Buffer::from_iter((0..20_000).map(|i| if i == 0 { -1 } else { 1 })), Buffer::zeroed(20_000));
        queue.inclusive_scan(&x, &mut sums, Wary)?;
        refused(sums.to_vec(), ErrorKind::Panic, &["it is negative"]);
        Ok(())
    });
}

#[test]
fn elements_can_be_large() {
    #[device]
    #[derive(Clone, Copy)]
    struct Each;

    #[device]
    impl<const N: usize> Operator<[u32; N]> for Each {
        fn identity(&self) -> [u32; N] {
            [0; N]
        }

        fn combine(&self, left: [u32; N], right: [u32; N]) -> [u32; N] {
            std::array::from_fn(|i| left[i].wrapping_add(right[i]))
        }
    }

    each_device(|queue| check(queue, &[9001], Each, |r| [r, r >> 8, r >> 16, r >> 24, r >> 32].map(|r| r as u32)));
}
