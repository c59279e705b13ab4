//! Launches that would take hours are given up after a panic, and those that succeed run each item once.

use std::time::{Duration, Instant};

use sycl_rs::ErrorKind::Panic;
use sycl_rs::prelude::*;
use sycl_rs::{Event, Result};
use sycl_rs_conformance::{each_device, unsanitized};

use crate::refused;

/// As many items as each device takes along one axis.
fn many(queue: &Queue) -> usize {
    if queue.device().has(Aspect::Emulated) { 1 << 32 } else { 1 << 38 }
}

#[track_caller]
fn fails_soon(queue: &Queue, launch: Result<Event>, words: &[&str]) {
    let (start, event) = (Instant::now(), launch.unwrap());
    refused(event.wait(), Panic, words);
    refused(queue.wait(), Panic, words);
    println!("given up after {:?}", start.elapsed());
    assert!(start.elapsed() < Duration::from_secs(100));
}

#[test]
fn a_mistaken_range() {
    each_device(|queue| {
        let mut x = Buffer::<u32>::zeroed(2);
        fails_soon(queue, queue.parallel_for(many(queue), lambda!(|item: Item| x[item.id()] += 1)), &["the len is 2"]);

        let (mut x, side) =
            (Buffer::<u32>::zeroed(2), if queue.device().has(Aspect::Emulated) { 1 << 16 } else { 1 << 24 });
        let launch =
            queue.parallel_for([side, side], lambda!(|item: Item<2>| x[item.id()[0] * side + item.id()[1]] += 1));
        fails_soon(queue, launch, &["the len is 2"]);
        Ok(())
    });
}

#[test]
fn one_item_panics_in_a_kernel_with_a_reducer() {
    #[kernel]
    fn count(item: Item, total: &[Reducer<u64, Plus>]) {
        assert!(item.id() != 5);
        total[0].combine((item.id() as u64).isqrt());
    }

    each_device(|queue| {
        // A CPU's work-groups are small in such a kernel.
        let items = many(queue).min(if queue.device().has(Aspect::Cpu) { 1 << 34 } else { usize::MAX });
        fails_soon(queue, queue.parallel_for(items, count(&mut Buffer::zeroed(1))), &["work-item 5"]);
        Ok(())
    });
}

#[test]
fn groups_that_wait_for_earlier_ones_end_too() {
    #[kernel]
    fn chain(item: NdItem, started: &[Atomic<u32>], finished: &[Atomic<u32>]) {
        let ticket = item.group().broadcast(if item.group().is_leader() { started[0].fetch_add(1) } else { 0 }, 0);
        if item.group().is_leader() {
            while finished[0].load() != ticket {}
            assert!(ticket != 100);
            finished[0].store(ticket + 1);
        }
        item.barrier();
    }

    each_device(|queue| {
        let (queue, range) = (&unsanitized(queue)?, NdRange::new(many(queue), 256));
        fails_soon(queue, queue.parallel_for(range, chain(&mut Buffer::zeroed(1), &mut Buffer::zeroed(1))), &["100"]);
        Ok(())
    });
}

#[test]
fn a_graph_of_a_mistaken_range() {
    each_device(|queue| {
        let (mut x, mut y, range) = (Buffer::<u32>::zeroed(2), Buffer::<u32>::zeroed(2), many(queue));
        let graph = queue.record(|queue| {
            queue.parallel_for(range, lambda!(|item: Item| x[item.id()] += 1))?;
            queue.parallel_for(range, lambda!(|item: Item| y[item.id()] += 1))
        })?;
        refused(queue.replay(&graph)?.wait(), Panic, &["the len is 2"]);
        refused(queue.wait(), Panic, &["the len is 2"]);
        Ok(())
    });
}

#[test]
fn the_slices_of_a_launch_cover_its_range() {
    /// Marks every item whose number is a multiple of a prime, and names a last one in a panic.
    #[kernel]
    fn mark(item: Item<2>, columns: usize, last: usize, hits: &[Atomic<u32>]) {
        let number = item.id()[0] * columns + item.id()[1];
        if number.is_multiple_of(100_003) {
            hits[number / 100_003].fetch_add(1);
        }
        assert!(number != last || hits[0].load() == u32::MAX);
    }

    each_device(|queue| {
        let items: usize = match queue.device() {
            device if device.has(Aspect::Emulated) => 1 << 18,
            device if device.has(Aspect::Cpu) => 3 << 26,
            _ => 3 << 30,
        };
        for rows in [1, 1 << 10] {
            let (columns, len) = (items / rows + 1, (items + rows).div_ceil(100_003));
            let mut hits = Buffer::zeroed(len);
            queue.parallel_for([rows, columns], mark(columns, usize::MAX, &mut hits))?;
            assert_eq!(hits.to_vec()?, vec![1; len]);
            queue.parallel_for([rows, columns], mark(columns, rows * columns - 1, &mut hits))?;
            refused(queue.wait(), Panic, &[&format!("work-item [{}, {}]", rows - 1, columns - 1)]);
        }
        Ok(())
    });
}
