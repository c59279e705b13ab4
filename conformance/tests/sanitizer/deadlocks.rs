//! Waits that would hang another device.

use sycl_rs::prelude::*;
use sycl_rs::{CheckOptions, Event, Hazard, Result};

use crate::{hazard, is_at, passes, queue, queue_with};

#[track_caller]
fn waits_for_ever(launch: Result<Event>, expected: (&str, usize)) {
    let found = hazard(launch, &["waits for ever"]);
    let Hazard::Deadlock { read, .. } = &found else { panic!("{found:?}") };
    is_at(read, expected);
}

#[test]
fn a_group_may_wait_for_an_earlier_one_but_not_for_a_later_one() {
    #[kernel]
    fn hand_over(item: NdItem, from: usize, to: usize, flag: &[Atomic<u32>]) {
        if item.global_id() == to {
            while flag[0].load() == 0 {}
        } else if item.global_id() == from {
            flag[0].store(1);
        }
    }

    let launch =
        |queue: &Queue, from, to| queue.parallel_for(NdRange::new(16, 8), hand_over(from, to, &mut Buffer::zeroed(1)));
    passes(launch(queue(), 2, 12));
    waits_for_ever(launch(queue(), 12, 2), ("while flag[0].load() == 0 {}", 2));
    passes(launch(queue_with(CheckOptions::new().sanitize(false)), 12, 2));
}

#[test]
fn a_lock_that_is_held_across_a_barrier() {
    #[kernel]
    fn hold(item: NdItem, lock: &[Atomic<u32>]) {
        while lock[0].swap(1) != 0 {}
        item.barrier();
        lock[0].store(0);
    }

    let launch = queue().parallel_for(NdRange::new(2, 2), hold(&mut Buffer::zeroed(1)));
    waits_for_ever(launch, ("while lock[0].swap(1) != 0 {}", 1));
}

#[test]
fn a_long_wait_is_none() {
    #[kernel]
    fn count_down(item: Item, left: &[Atomic<u32>]) {
        if item.id() == 0 { while left[0].load() != 0 {} } else { while left[0].fetch_sub(1) != 1 {} }
    }

    passes(queue().parallel_for(2, count_down(&mut Buffer::from([20_000]))));
}
