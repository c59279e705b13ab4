//! The algorithms that pick, move and group elements, against the host's iterators.

use half::{bf16, f16};
use num_complex::Complex;
use sycl_rs::ErrorKind;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{Random, each_device, unsanitized, widths_in_turn};

use crate::operators::{Compose, affine, folded, scanned};
use crate::refused;

/// Lengths around that of the device's tile, and one of several tiles.
fn lengths(queue: &Queue) -> [usize; 6] {
    let tile = match queue.device() {
        device if device.has(Aspect::Emulated) => 512,
        device if device.has(Aspect::Cpu) => 128 * device.sub_group_size() as usize,
        _ => 16_384,
    };
    [0, 1, tile - 1, tile, tile + 1, 3 * tile + 7]
}

#[test]
fn a_partition_keeps_the_order_at_every_width() {
    widths_in_turn(2, |queue, _| {
        let x = Vec::from_iter(Random(1).take(lengths(queue)[5]).map(|r| r as u32));
        let (input, mut output) = (Buffer::from(&x), Buffer::zeroed(x.len()));
        let count = queue.partition(&input, &mut output, function!(|x: u32| x.is_multiple_of(3)))?;
        let (first, second): (Vec<u32>, Vec<u32>) = x.iter().partition(|x| x.is_multiple_of(3));
        assert!((count, output.to_vec()?) == (first.len(), [first, second].concat()));
        Ok(())
    });
}

#[test]
fn selections_of_any_length() {
    each_device(|queue| {
        for len in lengths(queue) {
            let x = Vec::from_iter(Random(2).take(len).map(|r| [0.0, -0.0, 1.5, f32::NAN][r as usize % 4]));
            let (input, mut output) = (Buffer::from(&x), Buffer::from(vec![9.0_f32; len]));
            let check = |count: usize, output: &Buffer<f32>, mut expected: Vec<f32>| {
                assert_eq!(count, expected.len());
                expected.resize(len, 9.0);
                output.to_vec().map(|found| assert_eq!(format!("{found:?}"), format!("{expected:?}")))
            };
            for limit in [-1.0, 1.0_f32] {
                let count = queue.copy_if(&input, &mut output, function!(|x: f32| x < limit))?;
                check(count, &output, x.iter().copied().filter(|&x| x < limit).collect())?;
            }
            let (mut distinct, count) = (x.clone(), queue.unique(&input, &mut output)?);
            distinct.dedup();
            check(count, &output, distinct)?;
        }
        Ok(())
    });
}

#[test]
fn a_selection_can_be_recorded_and_can_fail() {
    each_device(|queue| {
        let (len, mut limit) = (lengths(queue)[5], Variable::new(0));
        let (mut output, mut count) = (Buffer::zeroed(len), Buffer::zeroed(1));
        // The other items would read what one that has panicked has left unwritten.
        let queue = unsanitized(queue)?;
        let graph = queue.record(|queue| {
            queue.copy_if_into(1..len + 1, &mut output, &mut count, function!(|i: usize| 1000 / (i ^ limit) >= 100))
        })?;
        for _ in 0..2 {
            queue.replay(&graph)?;
            assert_eq!((count.to_vec()?, output.slice(..10).to_vec()?), (vec![10], Vec::from_iter(1..=10)));
        }
        limit.set(1);
        queue.replay(&graph)?;
        refused(count.to_vec(), ErrorKind::Panic, &["divide by zero"]);
        refused(output.to_vec(), ErrorKind::Panic, &["divide by zero"]);
        Ok(())
    });
}

#[test]
fn gather_and_scatter_check_their_indices() {
    each_device(|queue| {
        let (x, order) = (Buffer::from_iter((0..301).map(|i| i * i)), Vec::from_iter((0..301).map(|i| i * 17 % 301)));
        let (mut indices, mut moved, mut back) =
            (Buffer::<i32>::from(&order), Buffer::zeroed(301), Buffer::zeroed(301));
        queue.gather(&x, &indices, &mut moved)?;
        queue.scatter(&moved, &indices, &mut back)?;
        assert_eq!((moved.to_vec()?, back.to_vec()?), (order.iter().map(|i| i * i).collect(), x.to_vec()?));

        indices.write()?[5] = -1;
        queue.gather(&x, &indices, &mut moved)?;
        refused(moved.to_vec(), ErrorKind::Panic, &["the len is 301 but the index is -1"]);
        indices.write()?[5] = 301;
        queue.scatter(&x, &indices, &mut back)?;
        refused(back.to_vec(), ErrorKind::Panic, &["the len is 301 but the index is 301"]);
        Ok(())
    });
}

#[test]
fn the_first_extreme_wins_and_nans_lose() {
    each_device(|queue| {
        for len in [0, 1, 9, 5000] {
            let x = Vec::from_iter(Random(3).take(len).map(|r| (r % 999) as f32).enumerate());
            let x =
                Vec::from_iter(x.into_iter().map(|(i, x)| if i % 4 == 0 || i < 300 && len > 9 { f32::NAN } else { x }));
            let (input, numbers) = (Buffer::from(&x), x.into_iter().enumerate().filter(|(_, x)| !x.is_nan()));
            assert_eq!(queue.argmin(&input)?, numbers.clone().min_by(|a, b| a.1.total_cmp(&b.1)));
            assert_eq!(queue.argmax(&input)?, numbers.min_by(|a, b| b.1.total_cmp(&a.1)));
        }
        Ok(())
    });
}

#[test]
fn runs_and_segments_start_afresh() {
    each_device(|queue| {
        for len in lengths(queue) {
            // The runs are short, but for one that is longer than a tile.
            let key = |(i, r): (usize, u64)| if (len / 8..len / 2).contains(&i) { 0 } else { (r % 2) as u8 };
            let (keys, x) = (
                Vec::from_iter(Random(4).take(len).enumerate().map(key)),
                Vec::from_iter(Random(5).take(len).map(affine)),
            );
            // Each run is a segment, and some empty segments lie between.
            let starts = (0..=len).filter(|&i| i == 0 || i == len || keys[i] != keys[i - 1]);
            let offsets = Vec::from_iter(starts.flat_map(|i| vec![i; 1 + usize::from(i % 3 == 0)]));
            let segments = || offsets.windows(2).map(|ends| &x[ends[0]..ends[1]]);

            let (keys, input, mut output) = (Buffer::from(&keys), Buffer::from(&x), Buffer::zeroed(len));
            let expected =
                |inclusive| Vec::from_iter(segments().flat_map(|run| scanned(run, (1, 0), Compose, inclusive)));
            queue.inclusive_scan_by_key(&keys, &input, &mut output, Compose)?;
            assert!(output.to_vec()? == expected(true), "the inclusive scan of {len}");
            queue.exclusive_scan_by_key(&keys, &input, &mut output, Compose)?;
            assert!(output.to_vec()? == expected(false), "the exclusive scan of {len}");

            let mut totals = Buffer::zeroed(offsets.len() - 1);
            queue.segmented_reduce(&input, &Buffer::from(&offsets), &mut totals, Compose)?;
            assert!(totals.to_vec()? == Vec::from_iter(segments().map(|run| folded(run, (1, 0), Compose))), "{len}");
        }
        let reduce = |offsets: &[usize]| {
            let mut totals = Buffer::zeroed(2);
            queue.segmented_reduce(&Buffer::from([(1, 1); 4]), &Buffer::from(offsets), &mut totals, Compose)?;
            totals.to_vec()
        };
        refused(reduce(&[0, 4]), ErrorKind::InvalidLaunch, &["2 segments", "there are 2"]);
        refused(reduce(&[1, 2, 4]), ErrorKind::Panic, &["first offset"]);
        refused(reduce(&[0, 2, 3]), ErrorKind::Panic, &["last offset", "has to be 4"]);
        refused(reduce(&[0, 9, 4]), ErrorKind::Panic, &["offset", "9"]);
        Ok(())
    });
}

#[test]
fn transforms_work_in_place_and_on_many_inputs() {
    each_device(|queue| {
        let (mut x, y) = (Buffer::from([1, 2, 3]), Buffer::from([true, false, true]));
        queue.transform_in_place(&mut x, function!(|x: usize| 10 * x))?;
        let add = function!(|(x, (i, y, j)): (usize, (usize, bool, usize))| x + if y { i } else { j });
        queue.transform_in_place_with(&mut x, (1..4, &y, 5..8), add)?;
        assert_eq!(x.to_vec()?, [11, 26, 33]);
        refused(queue.reduce((&x, &x, 0..4), Plus), ErrorKind::InvalidLaunch, &["4 and 3"]);
        Ok(())
    });
}

#[test]
fn operators_combine_fields_halves_and_complex_numbers() {
    each_device(|queue| {
        let fields = function!(|i: usize| {
            let (x, turn) = (if i == 0 { f32::NAN } else { i as f32 }, Complex::new(0.0_f32, 1.0));
            ([i as u32, 1], (f16::from_f32(x), bf16::from_f32(x)), (turn, turn), (f16::ONE, i < 99))
        });
        let op = (Plus, (Min, Max), (Plus, Times), (Plus, And));
        let turns = (Complex::new(0.0, 99.0), Complex::new(0.0, -1.0));
        let expected = ([4851, 99], (f16::ONE, bf16::from_f32(98.0)), turns, (f16::from_f32(99.0), true));
        assert_eq!(queue.transform_reduce(0..99, op, fields)?, expected);

        let mut totals = Buffer::from([((0, 0.0), 0)]);
        let total = totals.reducer((Plus, Max)).reproducible();
        queue.parallel_for(9, lambda!(|item: Item| total[0].combine(((1_u32, 0.5_f32), item.id() as u8))))?;
        assert_eq!(totals.to_vec()?, [((9, 4.5), 8)]);
        Ok(())
    });
}
