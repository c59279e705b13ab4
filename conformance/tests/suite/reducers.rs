//! Reducers, at lengths that put them in registers, in per-group copies and in global memory.

use sycl_rs::prelude::*;
use sycl_rs::{AtomicNumber, ErrorKind};
use sycl_rs_conformance::{Random, each_device, each_width};

use crate::operators::{ArgMax, Peak, folded};
use crate::refused;

const LENGTHS: [usize; 4] = [1, 5, 100, 20_000];

#[kernel]
fn scatter<T: AtomicNumber, O: Operator<T>>(item: Item, updates: &[(usize, T)], bins: &[Reducer<T, O>]) {
    let (bin, x) = updates[item.id()];
    bins[bin].combine(x);
}

/// The operator has to be exactly associative on the values.
fn check<T: AtomicNumber, O: Operator<T>>(lengths: &[usize], op: O, value: impl Fn(u64) -> T) {
    for &len in lengths {
        let updates = Vec::from_iter(Random(len as u64).take(3001).map(|r| ((r >> 40) as usize % len, value(r))));
        let start = Vec::from_iter(Random(1).take(len).map(&value));
        let mut expected = start.clone();
        updates.iter().for_each(|&(bin, x)| expected[bin] = op.combine(expected[bin], x));
        each_device(|queue| {
            let mut bins = Buffer::from(&start);
            queue.parallel_for(updates.len(), scatter::<T, O>(&Buffer::from(&updates), &mut bins))?;
            assert_eq!(bins.to_vec()?, expected, "{len} bins");
            Ok(())
        });
    }
}

#[test]
fn sums_join_what_the_buffer_holds() {
    check(&LENGTHS, Plus, |r| r as i64);
    check(&LENGTHS, Plus, |r| (r % 100) as f32 / 4.0);
    check(&LENGTHS[1..3], Plus, |r| (r % 100) as f64 - 50.5);
}

#[test]
fn other_operators() {
    check(&LENGTHS[1..], Times, |r| r as u32 | 1);
    check(&LENGTHS[1..], Min, |r| (r % 9999) as f32 - 5000.5);
    check(&LENGTHS[..3], Times, |r| [1.0_f32, -1.0, 1.0, 1.0][r as usize % 4]);
    check(&[100], Max, |r| r as i32);
    check(&[100], And, |r| !(1_u64 << (r % 64)));
    check(&[100], Or, |r| 1_u64 << (r % 64));
    check(&[100], Xor, |r| r as u32);
}

#[test]
fn several_reducers_in_a_closure_over_three_dimensions() {
    each_device(|queue| {
        let (mut count, mut columns, mut far) = (Buffer::<u64>::zeroed(1), Buffer::zeroed(41), Buffer::zeroed(3));
        let (counter, sums, farthest) = (count.reducer(Plus), columns.reducer(Plus), far.reducer(Max));
        queue.parallel_for(
            [7, 300, 41],
            lambda!(|item: Item<3>| {
                let id = item.id();
                if id[1] == 0 {
                    return;
                }
                counter[0].combine(1);
                sums[id[2]].combine(id[0] as u32);
                for axis in 0..farthest.len() {
                    farthest[axis].combine(id[axis] as u32);
                }
            }),
        )?;
        assert_eq!(count.to_vec()?, [7 * 299 * 41]);
        assert_eq!((columns.to_vec()?, far.to_vec()?), (vec![21 * 299; 41], vec![6, 299, 40]));
        Ok(())
    });
}

#[test]
fn groups_keep_their_ids_barriers_and_local_memory() {
    #[kernel]
    fn mirrored(item: NdItem, total: &[Reducer<u64, Plus>], bins: &[Reducer<u64, Plus>], out: &mut [usize]) {
        let (tile, i) = (item.local_array::<usize, 45>(), item.local_id());
        tile[i] = item.global_id();
        item.barrier();
        out[item.global_id()] = tile[44 - i];
        total[0].combine(item.group_id() as u64);
        bins[i].combine(item.group().reduce(1, Plus));
    }

    each_width(|queue, _| {
        let groups = 700;
        let (mut total, mut bins, mut out) = (Buffer::zeroed(1), Buffer::zeroed(45), Buffer::zeroed(45 * groups));
        queue.parallel_for(NdRange::new(45 * groups, 45), mirrored(&mut total, &mut bins, &mut out))?;
        assert_eq!((total.to_vec()?, bins.to_vec()?), (vec![45 * 699 * 700 / 2], vec![45 * 700; 45]));
        assert_eq!(out.to_vec()?, Vec::from_iter((0..45 * groups).map(|i| i - i % 45 + 44 - i % 45)));
        Ok(())
    });
}

#[test]
fn a_single_task_and_an_empty_range() {
    each_device(|queue| {
        let mut sum = Buffer::from([5]);
        queue.parallel_for(0, scatter::<i32, Plus>(&Buffer::zeroed(0), &mut sum))?;
        let total = sum.reducer(Plus);
        queue.single_task(lambda!(|| total[0].combine(2)))?;
        assert_eq!(sum.to_vec()?, [7]);
        Ok(())
    });
}

#[test]
fn an_index_out_of_bounds_names_its_item() {
    each_device(|queue| {
        for len in LENGTHS {
            let updates: Buffer<_> = (0..3001).map(|i| (if i == 2900 { len } else { 0 }, 1_i64)).collect();
            queue.parallel_for(3001, scatter::<i64, Plus>(&updates, &mut Buffer::zeroed(len)))?;
            let words = format!("the len is {len} but the index is {len}");
            refused(queue.wait(), ErrorKind::Panic, &[&words, "reducers.rs", "2900"]);
        }
        Ok(())
    });
}

#[test]
fn a_reproducible_reducer_has_one_element() {
    #[kernel]
    fn count(_item: Item, total: &[Reducer<u32, Plus, Reproducible>]) {
        total[0].combine(1);
    }

    each_device(|queue| {
        refused(queue.parallel_for(1, count(&mut Buffer::zeroed(2))), ErrorKind::InvalidLaunch, &["1 element, not 2"]);
        Ok(())
    });
}

#[test]
fn a_reproducible_reducer_takes_any_type() {
    let x = Vec::from_iter(Random(8).take(3000).map(Peak::from_bits));
    each_device(|queue| {
        let (input, mut best) = (Buffer::from(&x), Buffer::from([ArgMax.identity()]));
        let highest = best.reducer(ArgMax).reproducible();
        queue.parallel_for(x.len(), lambda!(|item: Item| highest[0].combine(input[item.id()])))?;
        assert_eq!(best.to_vec()?, [folded(&x, ArgMax.identity(), ArgMax)]);
        Ok(())
    });
}

#[test]
fn a_panic_stops_only_its_own_item() {
    #[kernel]
    fn count(item: Item, bins: &[Reducer<u32, Plus>], total: &[Reducer<u32, Plus, Reproducible>], done: &mut [bool]) {
        bins[0].combine(1);
        total[0].combine(1);
        assert!(!item.id().is_multiple_of(4096));
        done[item.id()] = true;
    }

    each_device(|queue| {
        let n = if queue.device().has(Aspect::Gpu) { 5_000_000 } else { 20_000 };
        for len in [1, 100] {
            let (mut bins, mut total, mut done) = (Buffer::zeroed(len), Buffer::zeroed(1), Buffer::zeroed(n));
            queue.parallel_for(n, count(&mut bins, &mut total, &mut done))?;
            refused(queue.wait(), ErrorKind::Panic, &["assertion failed"]);
            assert_eq!([bins.salvage()?[0], total.salvage()?[0]], [n as u32; 2]);
            assert!(done.salvage()?.iter().enumerate().all(|(i, &done)| done != i.is_multiple_of(4096)));
        }
        Ok(())
    });
}

#[test]
fn a_failure_stays_with_its_buffer_when_temporaries_are_reused() {
    each_device(|queue| {
        let mut sum = Buffer::<u32>::zeroed(1);
        let total = sum.reducer(Plus).reproducible();
        queue.parallel_for(2, lambda!(|item: Item| total[item.id()].combine(1)))?;
        assert_eq!(queue.reduce(&Buffer::from([1_u32, 2]), Plus)?, 3);
        refused(sum.to_vec(), ErrorKind::Panic, &["the index is 1"]);
        Ok(())
    });
}

#[test]
fn a_kernel_can_fill_local_memory_beside_its_reducers() {
    #[kernel]
    fn crowded(item: NdItem, tile: &mut [u8], bins: &[Reducer<u32, Plus>]) {
        let place = tile.len() - 1 - item.local_id();
        tile[place] = 2;
        bins[0].combine(tile[place].into());
    }

    each_device(|queue| {
        for len in [1, 10] {
            let (mut tile, mut bins) = (Local::new(queue.device().local_memory_size()), Buffer::zeroed(len));
            queue.parallel_for(NdRange::new(256, 128), crowded(&mut tile, &mut bins))?;
            assert_eq!(bins.to_vec()?[0], 512);
        }
        Ok(())
    });
}

#[kernel]
fn survey(item: Item, #[reset] least: &Reducer<u32, Min>, tickets: &Atomic<u32>) {
    least.combine(100 + tickets.fetch_add(1) + item.range() as u32);
}

#[kernel]
fn least_of_tile(item: NdItem, #[reset] least: &Reducer<u32, Min>, tile: &mut [u32]) {
    tile[item.local_id()] = 7;
    least.combine(tile[item.local_id()]);
}

#[test]
fn a_reducer_can_be_single_and_start_from_its_identity() {
    each_device(|queue| {
        let (mut least, mut tickets, mut products) = (Buffer::zeroed(1), Buffer::zeroed(1), Buffer::<u32>::zeroed(20));
        let graph = queue.record(|queue| {
            queue.parallel_for(5, survey(&mut least, &mut tickets))?;
            let products = products.reducer(Times).reset();
            queue.parallel_for(3, lambda!(|item: Item| products[item.id() / 2].combine(3)))
        })?;
        for expected in [105, 110] {
            queue.replay(&graph)?;
            assert_eq!((least.to_vec()?, products.slice(..3).to_vec()?), (vec![expected], vec![9, 3, 1]));
        }

        // A refused launch resets nothing, and an empty one leaves the identity.
        let twice = least.reducer(Min).reset();
        let (again, kind) = (&twice, ErrorKind::InvalidLaunch);
        refused(queue.parallel_for(1, lambda!(|_item: Item| [twice, again][0][0].combine(0))), kind, &["twice"]);
        let (reset, vast) = (least.reducer(Min).reset(), Buffer::<u32>::zeroed(1 << 60));
        refused(queue.parallel_for(1, lambda!(|_item: Item| reset[0].combine(vast[0]))), ErrorKind::OutOfMemory, &[]);
        let mut tile = Local::new(1 << 28);
        refused(queue.parallel_for(NdRange::new(1, 1), least_of_tile(&mut least, &mut tile)), kind, &["local memory"]);
        assert_eq!(least.to_vec()?, [110]);
        queue.parallel_for(0, survey(&mut least, &mut tickets))?;
        assert_eq!(least.to_vec()?, [u32::MAX]);

        queue.parallel_for(1, survey(&mut least, &mut Buffer::zeroed(2)))?;
        refused(least.to_vec(), ErrorKind::Panic, &["one element, and not of 2", "reducers.rs"]);
        queue.parallel_for(1, survey(&mut least, &mut Buffer::zeroed(1)))?;
        assert_eq!(least.to_vec()?, [101]);
        Ok(())
    });
}
