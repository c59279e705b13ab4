//! A large launch leaves out the checks that its numbers settle. No check that can fail may go with them.

use sycl_rs::ErrorKind::Panic;
use sycl_rs::prelude::*;
use sycl_rs_conformance::each_device;

use crate::refused;

/// Large enough for every device to look.
const SIDE: usize = 512;
const ITEMS: usize = SIDE * SIDE;

#[test]
fn the_last_index_decides() {
    #[kernel]
    fn shift(item: Item, by: i64, x: &[u8], y: &mut [u8]) {
        y[item.id()] = x[(item.id() as i64 + by) as usize];
    }

    each_device(|queue| {
        let (x, mut y) = (Buffer::from(vec![7; ITEMS + 1]), Buffer::zeroed(ITEMS));
        queue.parallel_for(ITEMS, shift(1, &x, &mut y))?.wait()?;
        for (items, by, culprit) in [(ITEMS, 2, ITEMS - 1), (ITEMS, -1, 0), (ITEMS + 1, 0, ITEMS)] {
            queue.parallel_for(items, shift(by, &x, &mut y))?;
            assert_eq!(refused(queue.wait(), Panic, &["out of bounds"]).panic().unwrap().item, [culprit]);
        }
        queue.parallel_for(ITEMS, shift(0, &Buffer::from(vec![1; ITEMS - 1]), &mut y))?;
        refused(queue.wait(), Panic, &[&format!("the index is {}", ITEMS - 1)]);
        queue.parallel_for(ITEMS, shift(0, &x, &mut y))?;
        assert_eq!(y.to_vec()?, vec![7; ITEMS]);
        Ok(())
    });
}

#[test]
fn a_branch_protects_only_what_it_tests() {
    #[kernel]
    fn smooth(item: Item<2>, last_row: usize, x: &[u32], y: &mut [u32]) {
        let ([row, column], i) = (item.id(), item.linear_id());
        let edge = row == 0 || column == 0 || row == last_row || column == SIDE - 1;
        y[i] = if edge { 0 } else { x[i - SIDE - 1] + x[i + SIDE + 1] };
    }

    each_device(|queue| {
        let (x, mut y) = (Buffer::from(vec![1; ITEMS]), Buffer::zeroed(ITEMS));
        queue.parallel_for([SIDE; 2], smooth(SIDE - 1, &x, &mut y))?;
        assert_eq!(y.to_vec()?.iter().sum::<u32>() as usize, 2 * (SIDE - 2) * (SIDE - 2));
        queue.parallel_for([SIDE; 2], smooth(SIDE - 2, &x, &mut y))?;
        assert_eq!(refused(queue.wait(), Panic, &["out of bounds"]).panic().unwrap().item[0], SIDE - 1);
        Ok(())
    });
}

#[test]
fn more_combinations_than_are_kept() {
    #[kernel]
    fn read(item: Item, at: [usize; 3], x: &[u8]) {
        if item.id() == 0 {
            assert_eq!(x[at[0]] + x[at[1]] + x[at[2]], 3);
        }
    }

    each_device(|queue| {
        let x = Buffer::from([1]);
        for wrong in (0..8).rev() {
            let at = [0, 1, 2].map(|bit| (wrong >> bit & 1) * (bit + 1));
            queue.parallel_for(ITEMS, read(at, &x))?;
            match at.into_iter().find(|&index| index > 0) {
                Some(first) => drop(refused(queue.wait(), Panic, &[&format!("the index is {first}")])),
                None => queue.wait()?,
            }
        }
        Ok(())
    });
}

#[test]
fn only_a_range_of_whole_groups_loses_its_guard() {
    #[kernel]
    fn mark(item: Item, y: &mut [u8]) {
        y[item.id()] += 1;
    }

    each_device(|queue| {
        for items in [ITEMS, ITEMS + 1, ITEMS - 1 + SIDE, ITEMS] {
            let mut y = Buffer::zeroed(2 * ITEMS);
            queue.parallel_for(items, mark(&mut y))?;
            assert!(y.to_vec()?.iter().enumerate().all(|(i, &marks)| marks == u8::from(i < items)), "{items} items");
        }
        Ok(())
    });
}

#[test]
fn a_tile_index_is_tried_for_each_item_and_round() {
    #[kernel]
    fn butterflies<const LEN: usize>(item: NdItem, extra: usize, out: &mut [u32]) {
        let (t, mut tile) = (item.local_id(), [0; LEN]);
        for step in (0..5).chain(5..5 + extra) {
            let gap = 1 << step;
            tile[2 * t - (t & (gap - 1)) + gap] += 1;
        }
        out[item.global_id()] = tile[2 * t + 1];
    }

    #[kernel]
    fn fixed<const LEN: usize>(item: NdItem, out: &mut [u32]) {
        let (t, mut tile) = (item.local_id(), [0; LEN]);
        for gap in (0..5).map(|step| 1 << step) {
            tile[(t & (gap - 1)) | (gap & ((t + 1) << 4))] += 1;
        }
        out[item.global_id()] = tile[0];
    }

    each_device(|queue| {
        let (range, mut out) =
            (NdRange::new(if queue.device().has(Aspect::Emulated) { 16 } else { ITEMS }, 16), Buffer::zeroed(ITEMS));
        queue.parallel_for(range, fixed::<31>(&mut out))?.wait()?;
        queue.parallel_for(range, fixed::<30>(&mut out))?;
        assert_eq!(refused(queue.wait(), Panic, &["the index is 30"]).panic().unwrap().item[0] % 16, 14);
        // Rounds that depend on an argument are not taken for known.
        queue.parallel_for(range, butterflies::<32>(1, &mut out))?;
        refused(queue.wait(), Panic, &["the len is 32"]);
        Ok(())
    });
}

#[test]
fn arithmetic_is_narrowed_only_where_it_fits() {
    #[device]
    fn mix(i: u64, offset: u64, by: u64) -> [u64; 5] {
        let (x, signed) = (i + offset, i as i64 - offset as i64);
        [x.wrapping_mul(by), x / by, x % by, x % 1000, (signed / by as i64) as u64]
    }

    each_device(|queue| {
        let (most, mut found) = (u64::from(u32::MAX), Buffer::zeroed(ITEMS));
        let last_that_fits = most + 1 - ITEMS as u64;
        for (offset, by) in [(0, 7), (last_that_fits, most), (last_that_fits + 1, most), (0, most + 2)] {
            queue.parallel_for(ITEMS, lambda!(|item: Item| found[item.id()] = mix(item.id() as u64, offset, by)))?;
            let expected = (0..ITEMS as u64).map(|i| mix(i, offset, by));
            assert!(found.to_vec()?.into_iter().eq(expected), "with {offset} and {by}");
        }
        Ok(())
    });
}

#[test]
fn a_counter_is_narrowed_only_as_far_as_it_fits() {
    /// The last sum is not passed on to another round, and may be large even where all that are are small.
    #[device]
    fn first_beyond(mut x: u64, step: u64, end: u64) -> u64 {
        loop {
            x += step;
            if x >= end {
                return x;
            }
        }
    }

    each_device(|queue| {
        let (most, mut found) = (u64::from(u32::MAX), Buffer::zeroed(ITEMS));
        for (step, end) in [(1 << 20, 1 << 21), (1 << 31, most), (1 << 31, most + 9)] {
            let kernel = lambda!(|item: Item| found[item.id()] = first_beyond(item.id() as u64, step, end));
            queue.parallel_for(ITEMS, kernel)?;
            assert!(found.to_vec()?.into_iter().eq((0..ITEMS as u64).map(|x| first_beyond(x, step, end))), "to {end}");
        }
        Ok(())
    });
}
