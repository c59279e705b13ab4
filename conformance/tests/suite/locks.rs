//! Items that wait for others of their own work-group. None of these may hang, even where lanes run in step.

use sycl_rs::ErrorKind::Panic;
use sycl_rs::MemoryOrder::{Acquire, Release};
use sycl_rs::prelude::*;
use sycl_rs::this_device;
use sycl_rs_conformance::{each_device, widths_in_turn};

use crate::refused;

#[device]
fn lock(word: &Atomic<u32>) {
    while word.ordered(Acquire, MemoryScope::Device).compare_exchange(0, 1).is_err() {}
}

#[device]
fn unlock(word: &Atomic<u32>) {
    set(word, 0);
}

#[device]
fn set(word: &Atomic<u32>, value: u32) {
    word.ordered(Release, MemoryScope::Device).store(value);
}

#[device]
fn wait_for(word: &Atomic<u32>, value: u32) {
    while word.load() != value {}
    atomic_fence(Acquire, MemoryScope::Device);
}

/// Runs a kernel that takes some zeroed locks and totals, and returns the totals.
macro_rules! totals {
    ($queue:expr, $range:expr, $kernel:ident($($argument:expr),*), $len:expr) => {{
        let mut totals = Buffer::<u32>::zeroed($len);
        $queue.parallel_for($range, $kernel($($argument,)* &mut Buffer::zeroed(8), &mut totals))?;
        totals.to_vec()?
    }};
}

#[test]
fn the_textbook_spin_lock() {
    #[kernel]
    fn add(_item: Item, locks: &[Atomic<u32>], totals: &mut [u32]) {
        lock(&locks[0]);
        totals[0] += 1;
        unlock(&locks[0]);
    }

    each_device(|queue| {
        for items in [2, 1000] {
            assert_eq!(totals!(queue, items, add(), 1), [items as u32]);
        }
        Ok(())
    });
}

#[test]
fn other_kinds_of_lock() {
    #[kernel]
    fn add(item: NdItem, locks: &[Atomic<u32>], totals: &mut [u32]) {
        let own = item.global_id() as u32;
        while locks[0].ordered(Acquire, MemoryScope::Device).swap(1) != 0 {
            while locks[0].load() != 0 {}
        }
        totals[0] += own;
        unlock(&locks[0]);

        let ticket = locks[1].fetch_add(1);
        wait_for(&locks[2], ticket);
        totals[1] += own;
        set(&locks[2], ticket + 1);

        // Neither of these is a retry of an update, although they expect what they have seen.
        let mut expected = 0;
        while let Err(seen) = locks[4].ordered(Acquire, MemoryScope::Device).compare_exchange(expected, 1) {
            expected = if seen == 1 { 0 } else { seen };
        }
        totals[3] += own;
        unlock(&locks[4]);

        loop {
            let seen = locks[3].load();
            if seen & 1 == 0 && locks[3].ordered(Acquire, MemoryScope::Device).compare_exchange(seen, seen + 1).is_ok()
            {
                totals[2] += own;
                locks[3].ordered(Release, MemoryScope::Device).fetch_add(1);
                break;
            }
        }
    }

    widths_in_turn(2, |queue, _| {
        assert_eq!(totals!(queue, NdRange::new(140, 70), add(), 4), [139 * 70; 4]);
        Ok(())
    });
}

#[test]
fn nested_locks_in_a_loop_keep_each_items_variables() {
    #[device]
    fn transfers(own: usize) -> impl Iterator<Item = (usize, usize, u32)> {
        (0..own % 5).map(move |round| ((own + round) % 3, 3 + own * round % 4, (own + round) as u32))
    }

    #[kernel]
    fn transfer(item: Item, locks: &[Atomic<u32>], totals: &mut [u32]) {
        let mut sent = [0; 3];
        for (from, to, amount) in transfers(item.id()) {
            lock(&locks[from]);
            sent[from] += amount;
            lock(&locks[to]);
            totals[from] += 1;
            totals[to] += sent[from];
            unlock(&locks[to]);
            unlock(&locks[from]);
        }
        totals[7 + item.id()] = sent[0] + 2 * sent[1] + 3 * sent[2];
    }

    let mut expected = vec![0; 207];
    for own in 0..200 {
        let mut sent = [0; 3];
        for (from, to, amount) in transfers(own) {
            sent[from] += amount;
            expected[from] += 1;
            expected[to] += sent[from];
        }
        expected[7 + own] = sent[0] + 2 * sent[1] + 3 * sent[2];
    }
    each_device(|queue| {
        assert_eq!(totals!(queue, 200, transfer(), 207), expected);
        Ok(())
    });
}

#[test]
fn a_lock_in_local_memory_between_collectives() {
    #[kernel]
    fn add(item: NdItem, rounds: u32, _locks: &[Atomic<u32>], totals: &mut [u32]) {
        let shared = item.local_array::<u32, 2>();
        if item.group().is_leader() {
            *shared = [0, 0];
        }
        let mut seen = 0;
        for _ in 0..rounds {
            item.barrier();
            lock(Atomic::from_mut(&mut shared[0]));
            shared[1] += 1;
            unlock(Atomic::from_mut(&mut shared[0]));
            seen += item.group().reduce(1, Plus);
            seen += shared[1];
        }
        totals[item.global_id()] = seen;
    }

    widths_in_turn(1, |queue, _| {
        assert_eq!(totals!(queue, NdRange::new(100, 50), add(3), 100), [3 * 50 + 50 + 100 + 150; 100]);
        Ok(())
    });
}

#[test]
fn a_lock_that_a_sub_groups_leader_holds_for_all_its_lanes() {
    #[kernel]
    fn add(item: NdItem, locks: &[Atomic<u32>], totals: &mut [u32]) {
        let lanes = item.sub_group();
        if lanes.is_leader() {
            lock(&locks[0]);
        }
        lanes.barrier();
        totals[lanes.local_id() as usize] += lanes.reduce(1, Plus);
        lanes.barrier();
        if lanes.is_leader() {
            unlock(&locks[0]);
        }
    }

    widths_in_turn(3, |queue, width| {
        assert_eq!(totals!(queue, NdRange::new(256, 128), add(), width), vec![256; width]);
        Ok(())
    });
}

#[test]
fn a_lock_that_is_released_in_a_branch_with_a_collective() {
    #[kernel]
    fn take(item: NdItem, locks: &[Atomic<u32>], totals: &mut [u32]) {
        let i = item.local_id();
        lock(&locks[0]);
        totals[40] += 1;
        if i % 4 == 0 {
            unlock(&locks[0]);
            totals[i] = item.group().reduce(1, Plus);
        } else {
            unlock(&locks[0]);
        }
    }

    widths_in_turn(0, |queue, _| {
        let expected = (0..40).map(|i| if i % 4 == 0 { 10 } else { 0 }).chain([40]);
        assert_eq!(totals!(queue, NdRange::new(40, 40), take(), 41), Vec::from_iter(expected));
        Ok(())
    });
}

#[test]
fn a_lock_that_is_released_in_the_next_round_before_its_barrier() {
    #[kernel]
    fn add(item: NdItem, rounds: u32, locks: &[Atomic<u32>], totals: &mut [u32]) {
        for round in 0.. {
            if round > 0 {
                totals[0] += 1;
                unlock(&locks[0]);
            }
            if round == rounds {
                break;
            }
            item.barrier();
            totals[1 + item.local_id()] += item.group().reduce(round, Plus);
            lock(&locks[0]);
        }
    }

    widths_in_turn(2, |queue, _| {
        assert_eq!(totals!(queue, NdRange::new(40, 40), add(3), 41), [120; 41]);
        Ok(())
    });
}

#[test]
fn items_take_turns_from_the_last_to_the_first() {
    #[kernel]
    fn relay(item: NdItem, locks: &[Atomic<u32>], totals: &mut [u32]) {
        let (i, turn) = (item.local_id(), (item.local_range() - 1 - item.local_id()) as u32);
        wait_for(&locks[0], turn);
        totals[i] = totals[i + 1] + 2;
        set(&locks[0], turn + 1);
    }

    widths_in_turn(4, |queue, _| {
        assert_eq!(totals!(queue, NdRange::new(70, 70), relay(), 71), Vec::from_iter((0..=70).rev().map(|n| 2 * n)));
        Ok(())
    });
}

#[test]
fn a_flag_that_is_set_earlier_in_the_code_by_a_later_item() {
    #[kernel]
    fn announce(item: NdItem, locks: &[Atomic<u32>], totals: &mut [u32]) {
        if item.local_id() == 99 {
            totals[100] = 7;
            set(&locks[0], 1);
        }
        wait_for(&locks[0], 1);
        totals[item.local_id()] = totals[100];
    }

    each_device(|queue| {
        assert_eq!(totals!(queue, NdRange::new(100, 100), announce(), 101), [7; 101]);
        Ok(())
    });
}

#[test]
fn the_sides_of_a_branch_with_collectives_hand_values_back_and_forth() {
    #[kernel]
    fn exchange(item: NdItem, consumers: usize, locks: &[Atomic<u32>], totals: &mut [u32]) {
        let (i, lanes, mut sum) = (item.local_id(), item.sub_group(), 0);
        if i < consumers {
            for round in 1..=3 {
                wait_for(&locks[0], round);
                sum += totals[64] * lanes.ballot(true).count();
                locks[1].ordered(Release, MemoryScope::Device).fetch_add(1);
            }
        } else {
            for round in 1..=3 {
                let producers = item.group().reduce(1, Plus);
                if i == 63 {
                    totals[64] = round * producers;
                    set(&locks[0], round);
                    wait_for(&locks[1], round * consumers as u32);
                }
            }
        }
        totals[i] = sum;
    }

    widths_in_turn(5, |queue, width| {
        for consumers in [3, 32] {
            let producers = 64 - consumers as u32;
            let sums = (0..64).map(|i| if i < consumers { 6 * producers * consumers.min(width) as u32 } else { 0 });
            let expected = Vec::from_iter(sums.chain([3 * producers]));
            assert_eq!(totals!(queue, NdRange::new(64, 64), exchange(consumers), 65), expected);
        }
        Ok(())
    });
}

#[test]
fn a_condition_that_is_tested_under_a_lock() {
    #[kernel]
    fn relay(item: NdItem, locks: &[Atomic<u32>], totals: &mut [u32]) {
        // The lock is fair, or the item whose turn it is might never get it.
        let mut is_done = false;
        while !is_done {
            let ticket = locks[0].fetch_add(1);
            wait_for(&locks[1], ticket);
            is_done = totals[0] as usize == 19 - item.local_id();
            totals[0] += u32::from(is_done);
            set(&locks[1], ticket + 1);
        }
    }

    each_device(|queue| {
        assert_eq!(totals!(queue, NdRange::new(20, 20), relay(), 1), [20]);
        Ok(())
    });
}

#[test]
fn a_lock_in_a_kernel_with_a_reducer() {
    #[kernel]
    fn add(_item: Item, sum: &[Reducer<u32, Plus>], locks: &[Atomic<u32>], totals: &mut [u32]) {
        lock(&locks[0]);
        totals[0] += 1;
        sum[0].combine(totals[0]);
        unlock(&locks[0]);
    }

    each_device(|queue| {
        let mut sum = Buffer::zeroed(1);
        assert_eq!((totals!(queue, 3000, add(&mut sum), 1), sum.to_vec()?), (vec![3000], vec![3001 * 1500]));
        Ok(())
    });
}

#[test]
fn a_holder_that_panics() {
    #[kernel]
    fn add(item: Item, locks: &[Atomic<u32>], totals: &mut [u32]) {
        lock(&locks[0]);
        totals[usize::from(item.id() == 37)] += 1;
        unlock(&locks[0]);
    }

    each_device(|queue| {
        queue.parallel_for(500, add(&mut Buffer::zeroed(1), &mut Buffer::zeroed(1)))?;
        refused(queue.wait(), Panic, &["work-item 37", "the len is 1 but the index is 1"]);
        Ok(())
    });
}

#[test]
fn a_holder_that_panics_beside_a_reducer_and_inline_ptx() {
    sycl_rs::inline_ptx! {
        unsafe fn one() -> u32 = "mov.u32 %0, 1;";
    }

    #[kernel]
    fn add(item: Item, locks: &[Atomic<u32>], totals: &mut [u32], count: &Reducer<u32, Plus>) {
        lock(&locks[0]);
        totals[usize::from(item.id() == 37)] += 1;
        unlock(&locks[0]);
        // SAFETY: the instruction only sets its result.
        count.combine(if this_device::is(Backend::Cuda) { unsafe { one() } } else { 1 });
    }

    each_device(|queue| {
        queue.parallel_for(500, add(&mut Buffer::zeroed(1), &mut Buffer::zeroed(1), &mut Buffer::zeroed(1)))?;
        refused(queue.wait(), Panic, &["work-item 37", "the len is 1 but the index is 1"]);
        Ok(())
    });
}

#[test]
fn a_holder_that_panics_in_the_function_of_a_product() {
    each_device(|queue| {
        let (a, mut word, table) = (Grid::<i8, 2>::zeroed([8, 8]), Buffer::<u32>::zeroed(1), Buffer::<i32>::zeroed(5));
        let words = word.atomic();
        let f = function!(|(sum, _, [y, _]): (i32, i32, [usize; 2])| {
            lock(&words[0]);
            let addend = table[y];
            unlock(&words[0]);
            sum + addend
        });
        queue.matmul_with(&a, &a, &mut Grid::zeroed([8, 8]), f)?;
        refused(queue.wait(), Panic, &["the len is 5"]);
        Ok(())
    });
}
