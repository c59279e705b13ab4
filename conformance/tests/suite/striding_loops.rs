//! On `cpu`, a work-group does the rounds of a loop that strides by the range together. No item may notice.

use sycl_rs::ErrorKind::Panic;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{each_device, widths_in_turn};

use crate::refused;

const STOP: u32 = 1000;
const ITEMS: usize = 140;
/// The length of a buffer that is large enough for that. The loops end long before it does.
const LARGE: usize = 1 << 18;

/// It depends on the order of its rounds.
#[device]
fn hash(x: &[u32], first: usize, end: usize, step: usize) -> u32 {
    let (mut hash, mut i) = (0_u32, first);
    while i < end {
        if x[i] == STOP {
            break;
        }
        hash = hash.wrapping_mul(31) ^ (720_720 / x[i]);
        i += step;
    }
    hash
}

#[device]
fn takes_part(id: usize) -> bool {
    id % 9 != 4
}

#[kernel]
fn hash_strides(item: NdItem, x: &[u32], end: usize, hashes: &mut [u32], counts: &mut [u32]) {
    let id = item.global_id();
    if takes_part(id) {
        hashes[id] = hash(x, id, end, item.group_range() * item.local_range());
    }
    counts[id] = item.group().reduce(1, Plus);
}

#[test]
fn items_that_are_absent_or_leave_early_have_the_hosts_results() {
    widths_in_turn(0, |queue, _| {
        let x = Vec::from_iter((0..LARGE as u32).map(|i| if i % 401 == 200 { STOP } else { i % 17 + 1 }));
        let buffer = Buffer::from(&x);
        for len in [0, 1, ITEMS - 1, ITEMS, 3 * ITEMS, 7 * ITEMS + 75] {
            let (mut hashes, mut counts) = (Buffer::zeroed(ITEMS), Buffer::zeroed(ITEMS));
            queue.parallel_for(NdRange::new(ITEMS, 70), hash_strides(&buffer, len, &mut hashes, &mut counts))?;
            let expected = (0..ITEMS).map(|id| if takes_part(id) { hash(&x, id, len, ITEMS) } else { 0 });
            assert_eq!((hashes.to_vec()?, counts.to_vec()?), (expected.collect(), vec![70; ITEMS]), "{len}");
        }
        Ok(())
    });
}

#[test]
fn a_panic_in_any_round_comes_back() {
    each_device(|queue| {
        let launch = |x: &[u32], end| {
            let (x, mut hashes, mut counts) = (Buffer::from(x), Buffer::zeroed(LARGE), Buffer::zeroed(ITEMS));
            queue.parallel_for(NdRange::new(ITEMS, 70), hash_strides(&x, end, &mut hashes, &mut counts))?;
            queue.wait()
        };
        let mut x = vec![1; 5 * ITEMS];
        refused(launch(&x, x.len() + 1), Panic, &["the index is 700"]);
        x[2 * ITEMS + 1] = 0;
        refused(launch(&x, x.len()), Panic, &["divide by zero"]);
        // No item is left to end the rounds.
        refused(launch(&[0; ITEMS], usize::MAX), Panic, &[]);
        Ok(())
    });
}

#[test]
fn a_plain_range_writes_each_element_once() {
    each_device(|queue| {
        for (items, len) in [(1, 5), (300, 299), (300, 2000), (512, 2048)] {
            let mut x = Buffer::from_iter(0..LARGE);
            queue.parallel_for(
                items,
                lambda!(|item: Item| {
                    for i in (item.id()..len).step_by(item.range()) {
                        x[i] += 1;
                    }
                }),
            )?;
            assert!(x.read()?.iter().enumerate().all(|(i, &x)| x == i + usize::from(i < len)), "{items}, {len}");
        }
        Ok(())
    });
}
