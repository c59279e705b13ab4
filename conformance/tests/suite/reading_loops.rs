//! On a GPU, a loop that only reads runs several rounds at a time. It has to end, or panic, in the same round as ever.

use std::panic::catch_unwind;

use sycl_rs::ErrorKind::Panic;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{Random, each_device};

use crate::refused;

const STOP: u32 = 1000;

#[device]
#[derive(Clone, Copy)]
struct Entry {
    weight: u32,
    key: u32,
}

/// It depends on the order of its rounds.
#[device]
fn gather(entries: &[Entry], table: &[u32], x: &[u32], first: usize, end: usize) -> u32 {
    let mut hash = 0_u32;
    #[expect(clippy::needless_range_loop, reason = "the index is to be checked in each round")]
    for k in first..end {
        let Entry { weight, key } = entries[k];
        if key == STOP {
            break;
        }
        let value = x[table[key as usize] as usize];
        hash = hash.wrapping_mul(31) ^ if weight > 3 { value / weight } else { value };
    }
    hash
}

#[kernel]
fn gather_each(item: Item, entries: &[Entry], table: &[u32], x: &[u32], end: usize, hashes: &mut [u32]) {
    hashes[item.id()] = gather(entries, table, x, item.id(), end);
}

fn entries(len: u32) -> Vec<Entry> {
    (0..len).map(|k| Entry { weight: k % 7, key: k * 5 % 8 }).collect()
}

/// The last entry of the table leads past the end of `x`.
const TABLE: [u32; 9] = [3, 1, 0, 2, 2, 0, 1, 3, 77];
const X: [u32; 4] = [1_000_003, 20, 333, 4_000_000];

#[test]
fn any_number_of_rounds_gives_the_hosts_result() {
    each_device(|queue| {
        let (entries, mut hashes) = (entries(37), Buffer::zeroed(40));
        let (table, x) = (Buffer::from(TABLE), Buffer::from(X));
        queue.parallel_for(40, gather_each(&Buffer::from(&entries), &table, &x, 37, &mut hashes))?;
        assert_eq!(hashes.to_vec()?, Vec::from_iter((0..40).map(|first| gather(&entries, &TABLE, &X, first, 37))));
        Ok(())
    });
}

#[test]
fn the_first_round_that_leaves_decides() {
    each_device(|queue| {
        let (table, x, mut hash) = (Buffer::from(TABLE), Buffer::from(X), Buffer::zeroed(1));
        for (early, late) in [(STOP, 500), (500, STOP), (8, 500), (500, 8), (8, STOP), (STOP, 8), (0, 0)] {
            for at in 0..9 {
                // The loop would also run past the end of the entries.
                let mut entries = entries(10);
                (entries[at].key, entries[at + 1].key) = (early, late);
                queue.parallel_for(1, gather_each(&Buffer::from(&entries), &table, &x, usize::MAX, &mut hash))?;
                match catch_unwind(|| gather(&entries, &TABLE, &X, 0, usize::MAX)) {
                    Ok(expected) => assert_eq!(hash.to_vec()?, [expected]),
                    Err(message) => _ = refused(queue.wait(), Panic, &[message.downcast_ref::<String>().unwrap()]),
                }
            }
        }
        Ok(())
    });
}

/// What keeps these loads inside the buffer is a value that is loaded in the round before.
#[test]
fn a_sentinel_guards_unchecked_reads() {
    #[kernel]
    fn count(item: Item, keys: &[u32], x: &[u32], sums: &mut [u32]) {
        let (mut k, mut sum) = (item.id(), 0);
        loop {
            // SAFETY: the last key is `STOP`.
            let key = unsafe { *keys.get_unchecked(k) };
            if key == STOP {
                break;
            }
            (k, sum) = (k + 1, sum + x[key as usize]);
        }
        sums[item.id()] = sum;
    }

    each_device(|queue| {
        let (keys, mut sums) = (Buffer::from([1, 1, 1, 1, 1, 1, STOP]), Buffer::zeroed(7));
        queue.parallel_for(7, count(&keys, &Buffer::from(X), &mut sums))?;
        assert_eq!(sums.to_vec()?, [120, 100, 80, 60, 40, 20, 0]);
        Ok(())
    });
}

/// Intel's CPU runtime reorders such loops in the items that it does not run in a vector.
#[test]
fn float_sums_and_products_keep_their_order() {
    #[device]
    fn totals(x: &[f32]) -> [f32; 3] {
        [x.iter().sum(), x.iter().map(|x| 1.0 + x / 64.0).product(), x.iter().fold(0.0, |ramp, _| ramp - 0.1)]
    }

    let x = Vec::from_iter(Random(5).take(1000).map(|bits| f32::from(bits as i16) / 7e3));
    let (expected, x) = (totals(&x), Buffer::from(x));
    each_device(|queue| {
        for items in [1, 19, 32] {
            let mut out = Buffer::<[f32; 3]>::zeroed(items);
            queue.parallel_for(NdRange::new(items, items), lambda!(|item: NdItem| out[item.local_id()] = totals(x)))?;
            assert_eq!(out.to_vec()?, vec![expected; items], "in a work-group of {items}");
        }
        Ok(())
    });
}
