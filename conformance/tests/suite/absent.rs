//! Collectives that some items miss, and loops that wait for an item that has panicked. None of these may hang.

use sycl_rs::ErrorKind::Panic;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{each_device, each_width, unsanitized};

use crate::refused;

#[test]
fn items_past_the_end_return_before_a_sum_and_a_barrier() {
    #[kernel]
    fn total(item: NdItem, x: &[u32], sums: &[Atomic<u32>]) {
        let Some(&mine) = x.get(item.global_id()) else { return };
        let part = item.sub_group().reduce(mine, Plus);
        item.barrier();
        if item.sub_group().is_leader() {
            sums[0].fetch_add(part);
        }
        let whole = item.group().reduce(mine, Plus);
        if item.group().is_leader() {
            sums[1].fetch_add(whole);
        }
    }

    each_width(|queue, _| {
        for n in [1, 33, 131, 256] {
            let mut sums = Buffer::zeroed(2);
            queue.parallel_for(NdRange::new(384, 128), total(&(1..=n).collect::<Buffer<_>>(), &mut sums))?;
            assert_eq!(sums.to_vec()?, [n * (n + 1) / 2; 2]);
        }
        Ok(())
    });
}

#[test]
fn a_checked_store_by_the_leader_before_a_barrier() {
    #[kernel]
    fn announce(item: NdItem, at: usize, shared: &mut [u32], out: &mut [u32]) {
        if item.group().is_leader() {
            shared[at] = 42;
        }
        item.barrier();
        out[item.global_id()] = shared[0];
    }

    each_width(|queue, _| {
        let (range, mut out) = (NdRange::new(160, 80), Buffer::zeroed(160));
        queue.parallel_for(range, announce(1, &mut Local::new(1), &mut out))?;
        refused(queue.wait(), Panic, &["the len is 1 but the index is 1"]);
        queue.parallel_for(range, announce(0, &mut Local::new(1), &mut out))?;
        assert_eq!(out.to_vec()?, [42; 160]);
        Ok(())
    });
}

#[test]
fn each_branch_has_its_own_collective() {
    #[kernel]
    fn split(item: NdItem, out: &mut [[u32; 3]]) {
        let (i, sg) = (item.local_id() as u32, item.sub_group());
        let (near, far) = if i / 3 * 3 == i {
            (sg.reduce(1, Plus), item.group().reduce(i, Max))
        } else {
            (sg.reduce(100, Plus), item.group().reduce(i, Min))
        };
        out[i as usize] = [near, far, item.group().reduce(1, Plus)];
    }

    each_width(|queue, width| {
        let mut out = Buffer::zeroed(70);
        queue.parallel_for(NdRange::new(70, 70), split(&mut out))?;
        for (i, found) in out.to_vec()?.into_iter().enumerate() {
            let alike = (0..70).filter(|j| j / width == i / width && (j % 3 == 0) == (i % 3 == 0)).count() as u32;
            assert_eq!(found, if i % 3 == 0 { [alike, 69, 70] } else { [100 * alike, 1, 70] });
        }
        Ok(())
    });
}

#[test]
fn items_leave_a_loop_one_by_one() {
    #[kernel]
    fn rounds(item: NdItem, out: &mut [[u32; 3]]) {
        let (i, mut seen) = (item.local_id() as u32, [0; 3]);
        for round in 0..i % 7 {
            seen[0] += item.sub_group().ballot(true).count();
            if (i + round) & 3 == 0 {
                continue;
            }
            seen[1] += item.group().reduce(1, Plus);
        }
        seen[2] = item.group().reduce(1, Plus);
        out[i as usize] = seen;
    }

    each_width(|queue, width| {
        let mut out = Buffer::zeroed(50);
        queue.parallel_for(NdRange::new(50, 50), rounds(&mut out))?;
        for (i, found) in out.to_vec()?.into_iter().enumerate() {
            let running = |round| (0..50).filter(move |j| round < j % 7);
            let stays = |j: usize, round: usize| (j + round) & 3 != 0;
            let lanes = (0..i % 7).map(|round| running(round).filter(|j| j / width == i / width).count());
            let items = (0..i % 7)
                .filter(|&round| stays(i, round))
                .map(|round| running(round).filter(|&j| stays(j, round)).count());
            assert_eq!(found, [lanes.sum::<usize>() as u32, items.sum::<usize>() as u32, 50]);
        }
        Ok(())
    });
}

#[test]
fn a_loop_of_barriers_ends_when_everyone_has_panicked() {
    #[kernel]
    fn endless(item: NdItem, x: &mut [u32]) {
        for round in 0..usize::MAX {
            x[round * item.local_range() + item.local_id()] += item.sub_group().reduce(1, Max);
            item.barrier();
        }
    }

    each_width(|queue, _| {
        let mut x = Buffer::zeroed(100);
        queue.parallel_for(NdRange::new(40, 40), endless(&mut x))?;
        refused(queue.wait(), Panic, &["the len is 100"]);
        assert_eq!(x.salvage()?, [1; 100]);
        Ok(())
    });
}

#[test]
fn a_loop_that_waits_on_an_atomic_sees_the_panic() {
    #[kernel]
    fn hand_over(item: NdItem, sender: usize, divisor: u32, flag: &[Atomic<u32>], out: &mut [u32]) {
        let i = item.global_id();
        if i == sender {
            flag[0].store(10 / divisor);
        }
        item.barrier();
        while flag[0].load() == 0 {}
        out[i] = flag[0].load();
    }

    each_device(|queue| {
        // The sender is in the first group, and then in the last. A CPU runtime starts that one only after the first.
        let queue = &unsanitized(queue)?;
        let overlaps_groups = matches!(queue.device().backend(), Backend::Cuda | Backend::Check);
        for sender in [5, 100].into_iter().take(1 + usize::from(overlaps_groups)) {
            let (range, mut out) = (NdRange::new(128, 64), Buffer::zeroed(128));
            queue.parallel_for(range, hand_over(sender, 0, &mut Buffer::zeroed(1), &mut out))?;
            refused(queue.wait(), Panic, &["divide by zero", &format!("work-item {sender}")]);
            queue.parallel_for(range, hand_over(sender, 2, &mut Buffer::zeroed(1), &mut out))?;
            assert_eq!(out.to_vec()?, [5; 128]);
        }
        Ok(())
    });
}

#[test]
fn a_loop_that_waits_on_a_vote_sees_the_panic() {
    #[kernel]
    fn search(item: NdItem, x: &[u32]) {
        let mut round = 0;
        while !item.group().any(item.local_id() == 1 && x[round] == 7) {
            round = (round + 1) % 10;
        }
    }

    each_device(|queue| {
        queue.parallel_for(NdRange::new(48, 48), search(&Buffer::from([1, 2, 7])))?.wait()?;
        queue.parallel_for(NdRange::new(48, 48), search(&Buffer::from([1, 2, 3])))?;
        refused(queue.wait(), Panic, &["work-item 1", "the index is 3"]);
        Ok(())
    });
}

#[test]
fn an_exclusive_scan_does_not_work_out_a_total_that_no_item_gets() {
    #[device]
    struct Checked;

    #[device]
    impl Operator<u8> for Checked {
        fn identity(&self) -> u8 {
            0
        }

        fn combine(&self, a: u8, b: u8) -> u8 {
            a.checked_add(b).unwrap()
        }
    }

    #[kernel]
    fn count(item: NdItem, present: usize, each: u8, out: &mut [u8]) {
        if item.local_id() < present {
            out[item.local_id()] = item.group().exclusive_scan(each, Checked);
        }
    }

    each_device(|queue| {
        for (present, each) in [(256, 1), (128, 2)] {
            let mut out = Buffer::zeroed(present);
            queue.parallel_for(NdRange::new(256, 256), count(present, each, &mut out))?;
            assert_eq!(out.to_vec()?, Vec::from_iter((0..=255).step_by(each.into())));
        }
        Ok(())
    });
}
