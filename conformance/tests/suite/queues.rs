//! Order and ownership, across queues, devices and threads.

use std::thread;

use sycl_rs::prelude::*;
use sycl_rs_conformance::each_device;

#[kernel]
fn affine(item: Item, scale: u64, offset: u64, x: &mut [u64]) {
    x[item.id()] = x[item.id()].wrapping_mul(scale).wrapping_add(offset);
}

/// Copies `x[0]` to `y[0]` after a delay that cannot be optimised away.
#[kernel]
fn slow_copy(rounds: u64, x: &[u64], y: &[Atomic<u64>]) {
    for _ in 0..rounds {
        y[1].store(y[1].load() + 1);
    }
    y[0].store(x[(y[1].load() >> 60) as usize]);
}

const SLOW: u64 = 50_000;

#[test]
fn empty_launches_keep_the_order() {
    each_device(|queue| {
        let (mut x, mut empty) = (Buffer::from([1]), Buffer::<u64>::zeroed(0));
        queue.submit(|h| h.parallel_for(1, affine(2, 1, &mut x)))?;
        queue.parallel_for(0, affine(0, 0, &mut x))?.wait()?;
        queue.submit(|_| {})?.wait()?;
        queue.submit(|h| {
            h.single_task(lambda!(|| {
                x[0] += empty.len() as u64;
                if !empty.is_empty() {
                    empty[0] = 1;
                }
            }));
        })?;
        queue.parallel_for(1, affine(10, 0, &mut x))?;
        assert_eq!((x.to_vec()?, empty.to_vec()?), (vec![30], vec![]));
        Ok(())
    });
}

#[test]
fn an_input_can_be_dropped_or_overwritten_while_it_is_read() {
    each_device(|queue| {
        let other = Queue::on(queue.device())?;
        let (mut first, mut second, mut x) = (Buffer::zeroed(2), Buffer::zeroed(2), Buffer::from([7]));
        other.single_task(slow_copy(SLOW, &Buffer::from([5]), &mut first))?;
        // These would take the place of the dropped input.
        (0..8).try_for_each(|_| queue.parallel_for(1, affine(1, 1, &mut Buffer::from([0]))).map(drop))?;

        other.single_task(slow_copy(SLOW, &x, &mut second))?;
        queue.parallel_for(1, affine(0, 9, &mut x))?;
        assert_eq!((x.to_vec()?, first.to_vec()?, second.to_vec()?), (vec![9], vec![5, SLOW], vec![7, SLOW]));
        Ok(())
    });
}

#[test]
fn a_buffer_follows_its_uses_across_queues_and_devices() {
    each_device(|queue| {
        let interpreter = Device::all().pop().expect("`check` is always there");
        let others = [Queue::on(queue.device())?, Queue::on(&interpreter)?];
        let (mut x, mut y, mut expected) = (Buffer::from([1]), Buffer::zeroed(2), 1);
        for (round, other) in others.iter().cycle().take(4).enumerate() {
            queue.single_task(slow_copy(SLOW / 10, &x, &mut y))?;
            other.single_task(lambda!(|| x[0] = x[0] * 3 + y[0] + round as u64))?;
            expected = expected * 4 + round as u64;
        }
        drop(others);
        assert_eq!(x.to_vec()?, [expected]);
        Ok(())
    });
}

#[test]
fn threads_share_a_queue_and_an_input() {
    #[kernel]
    fn offset(item: Item, by: u64, x: &[u64], y: &mut [u64]) {
        y[item.id()] += x[item.id()] + by;
    }

    each_device(|queue| {
        let x = &Buffer::from([1, 2, 3]);
        thread::scope(|scope| {
            for by in 0..8 {
                scope.spawn(move || {
                    let mut y = Buffer::zeroed(3);
                    (0..200).for_each(|_| drop(queue.parallel_for(3, offset(by, x, &mut y)).unwrap()));
                    assert_eq!(y.to_vec().unwrap(), [1, 2, 3].map(|x| 200 * (x + by)));
                });
            }
        });
        Ok(())
    });
}

#[test]
fn forgotten_queues_and_events_lose_no_work() {
    each_device(|queue| {
        let (other, mut y) = (Queue::on(queue.device())?, Buffer::zeroed(2));
        std::mem::forget(other.single_task(slow_copy(SLOW, &Buffer::from([5]), &mut y))?);
        std::mem::forget(other);
        assert_eq!(y.to_vec()?, [5, SLOW]);
        Ok(())
    });
}
