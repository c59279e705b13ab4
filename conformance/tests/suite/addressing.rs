//! The ways in which neighbouring items' addresses can lie, each of which a vector unit serves differently.

use sycl_rs::prelude::*;
use sycl_rs_conformance::{each_device, each_width};

const ITEMS: usize = 203;

/// No two of the items get one index.
#[device]
fn index(pattern: u32, i: usize, start: usize) -> usize {
    match pattern {
        0 => i,
        1 => i * 2 + 1,
        2 => i * 3,
        3 => i * 4 + 3,
        4 => i * 5,
        5 => ITEMS - 1 - i,
        6 => (i + start) % ITEMS,
        7 => (i as u8).wrapping_add(start as u8) as usize,
        8 => ((i as i8).wrapping_add(start as i8) as isize + 128) as usize,
        9 => (i as u32).wrapping_sub(start as u32).wrapping_add(256) as usize * 2,
        10 => i / 8 * 11 + i % 8,
        _ => i ^ 5,
    }
}

#[kernel]
fn copy_some<T: Number, const PATTERN: u32>(item: Item, from: &[T], to: &mut [T], start: usize, skipped: usize) {
    if item.id() % 7 != skipped {
        let at = index(PATTERN, item.id(), start);
        to[at] = from[at];
    }
}

fn copies<T: Number + From<u8>, const PATTERN: u32>() {
    each_device(|queue| {
        // The first skips no item.
        for (start, skipped) in [(0, 7), (101, 0), (250, 3)] {
            let indices = (0..ITEMS).filter(|i| i % 7 != skipped).map(|i| index(PATTERN, i, start));
            let len = indices.clone().max().unwrap() + 1;
            let (from, mut expected) = (Vec::from_iter((0..len).map(|at| T::from(at as u8 | 1))), vec![T::ZERO; len]);
            indices.for_each(|at| expected[at] = from[at]);
            let mut to = Buffer::zeroed(len);
            queue.parallel_for(ITEMS, copy_some::<T, PATTERN>(&Buffer::from(from), &mut to, start, skipped))?;
            assert_eq!(to.to_vec()?, expected, "pattern {PATTERN} from {start}");
        }
        Ok(())
    });
}

#[test]
fn each_item_touches_its_own_element_and_no_other() {
    macro_rules! all {
        ($($pattern:literal: $($ty:ty)*;)*) => { $($(copies::<$ty, $pattern>();)*)* };
    }
    all!(0: u8 f64; 1: u8 f32; 2: u16 f64; 3: u32; 4: u64; 5: f32; 6: f32; 7: u16; 8: u32; 9: f64; 10: u32; 11: u8;);
}

#[test]
fn what_an_item_holds_survives_barriers() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Mixed {
        Narrow(u8, u16),
        Wide(u64),
    }

    #[device]
    fn rounds(id: usize, count: usize, meet: impl Fn()) -> ([u32; 5], [Mixed; 3], [u32; 2], usize) {
        let (mut same_sizes, mut mixed) = ([id as u32; 5], [Mixed::Wide(id as u64); 3]);
        let (mut left, mut right, mut strided) = ([1; 2], [2; 2], 3 * id);
        let chosen = if id.is_multiple_of(3) { &mut left } else { &mut right };
        for round in 0..count {
            meet();
            same_sizes[round % 5] += same_sizes[(id + round) % 5];
            for inner in 0..round {
                if inner % 2 == 1 {
                    meet();
                }
                chosen[inner % 2] += same_sizes[inner % 5];
                strided += 100;
            }
            mixed[(id + round) % 3] = match mixed[round % 3] {
                Mixed::Narrow(a, b) => Mixed::Wide(u64::from(a) << 40 | u64::from(b)),
                Mixed::Wide(n) => Mixed::Narrow(n as u8, strided as u16),
            };
        }
        meet();
        (same_sizes, mixed, [left[0] + left[1], right[0] + right[1]], strided)
    }

    each_width(|queue, width| {
        // The vote keeps the sub-groups at their width.
        let (size, mut out) = (2 * width + 3, Buffer::zeroed(2 * (2 * width + 3)));
        for count in [0, 6] {
            let kernel = lambda!(|item: NdItem| {
                let id = item.global_id() + usize::from(item.sub_group().any(item.local_id() > size));
                out[item.global_id()] = rounds(id, count, || item.barrier());
            });
            queue.parallel_for(NdRange::new(2 * size, size), kernel)?;
            assert_eq!(out.to_vec()?, Vec::from_iter((0..2 * size).map(|id| rounds(id, count, || ()))));
        }
        Ok(())
    });
}

/// A bit for each way to compare a number with a bound.
#[device]
fn comparisons(id: usize, bound: usize) -> u8 {
    let (narrow, limit) = (id as u32, bound as u32);
    let outcomes = [id < bound, id <= bound, id > bound, id >= bound, narrow < limit, narrow > limit, id + 1 < bound];
    outcomes.into_iter().fold(0, |bits, holds| bits << 1 | u8::from(holds))
}

#[test]
fn ids_compare_rightly_with_a_bound_at_any_lane() {
    #[kernel]
    fn compare(item: NdItem, outcomes: &mut [u8], bounds: &[usize]) {
        // The vote keeps the sub-group's size.
        let bits = comparisons(item.local_id(), bounds[item.group_id()]);
        outcomes[item.global_id()] = if item.sub_group().any(true) { bits } else { 0 };
    }

    let bounds = Vec::from_iter((0..=130).chain([1 << 31, 1 << 32, 1 << 63, usize::MAX - 1, usize::MAX]));
    each_width(|queue, _| {
        let mut outcomes = Buffer::zeroed(128 * bounds.len());
        queue.parallel_for(NdRange::new(outcomes.len(), 128), compare(&mut outcomes, &Buffer::from(&bounds)))?;
        let expected = bounds.iter().flat_map(|&bound| (0..128).map(move |id| comparisons(id, bound)));
        assert!(outcomes.to_vec()?.into_iter().eq(expected));
        Ok(())
    });
}
