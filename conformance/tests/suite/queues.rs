//! Order and ownership, across queues, devices and threads.

use std::{env, thread};

use sycl_rs::prelude::*;
use sycl_rs_conformance::{Gate, child_on_same_device, each_device, slow_copy};

#[kernel]
fn affine(item: Item, scale: u64, offset: u64, x: &mut [u64]) {
    x[item.id()] = x[item.id()].wrapping_mul(scale).wrapping_add(offset);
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
fn a_clone_is_the_same_queue() {
    each_device(|queue| {
        let (original, mut x) = (Queue::on(queue.device())?, Buffer::from([1]));
        let (gate, clone) = (Gate::close(&original)?, original.clone());
        let event = clone.parallel_for(1, affine(2, 1, &mut x))?;
        // This neither waits nor closes the queue.
        drop(original);
        assert!(!event.is_finished());
        drop(gate);
        clone.parallel_for(2, affine(2, 1, &mut Buffer::zeroed(1)))?;
        assert!(clone.clone().wait().is_err() && clone.wait().is_ok());
        assert_eq!(x.to_vec()?, [3]);

        let mut kept = None;
        let graph = clone.record(|queue| kept.insert(queue.clone()).parallel_for(1, affine(2, 1, &mut x)))?;
        let late = kept.unwrap().parallel_for(1, affine(0, 0, &mut x));
        crate::refused(late, sycl_rs::ErrorKind::Recording, &["after `record` has returned"]);
        clone.replay(&graph)?;
        assert_eq!(x.to_vec()?, [7]);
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

#[test]
fn submitting_waits_for_nothing() {
    each_device(|queue| {
        let (mut x, mut y, gate) = (Buffer::from(vec![1_u64; 100_000]), Buffer::zeroed(100_000), Gate::close(queue)?);
        let events =
            [queue.parallel_for(x.len(), affine(2, 1, &mut x))?, queue.copy(&x, &mut y)?, queue.fill(&mut x, 9)?];
        assert!(!events.iter().any(Event::is_finished));
        drop(gate);
        assert_eq!((x.to_vec()?, y.to_vec()?), (vec![9; 100_000], vec![3; 100_000]));
        assert!(events.iter().all(Event::is_finished));
        Ok(())
    });
}

#[test]
fn a_queue_waits_only_for_the_elements_that_it_needs() {
    each_device(|queue| {
        let (other, mut x, shared) = (Queue::on(queue.device())?, Buffer::from([1, 2, 3, 4]), Buffer::from([10]));
        queue.prefetch(&x).and(queue.prefetch(&shared))?.wait()?;
        let add = |queue: &Queue, part: &mut sycl_rs::Span<u64>| {
            queue.parallel_for(part.len(), lambda!(|item: Item| part[item.id()] += shared[0]))
        };
        let gate = Gate::close(queue)?;
        add(queue, &mut x.slice_mut(..2))?;
        add(&other, &mut x.slice_mut(2..))?.wait()?;
        assert_eq!(x.slice(2..).to_vec()?, [13, 14]);

        let dependent = add(&other, &mut x.slice_mut(1..3))?;
        assert!(!dependent.is_finished());
        drop(gate);
        assert_eq!(x.to_vec()?, [11, 22, 23, 14]);
        Ok(())
    });
}

/// No speed is assumed: the long kernel is made longer until the rest gets done while it runs.
#[test]
fn copies_and_kernels_overtake_a_kernel_of_another_queue() {
    // It needs a process of its own. Other tests make calls that wait for the whole GPU, and so hold up the rest.
    if env::var_os("ALONE").is_none() {
        let name = "queues::copies_and_kernels_overtake_a_kernel_of_another_queue";
        child_on_same_device(name, ("ALONE", "1"));
        return;
    }
    each_device(|queue| {
        let (other, seed, mut sink) = (Queue::on(queue.device())?, Buffer::from([5]), Buffer::zeroed(2));
        let (mut x, mut y) = (Buffer::zeroed(1000), Buffer::zeroed(1000));
        let mut overtakes = |rounds| {
            let long = queue.single_task(slow_copy(rounds, &seed, &mut sink))?;
            x.copy_from_slice(&[rounds; 1000])?;
            other.copy(&x, &mut y)?;
            other.parallel_for(1000, affine(2, 1, &mut y))?;
            assert_eq!(y.to_vec()?, [2 * rounds + 1; 1000]);
            let is_running = !long.is_finished();
            long.wait().map(|()| is_running)
        };
        // The first round compiles, which takes long whatever the queues do.
        overtakes(1)?;
        // Intel's CPU runtime may have one thread for all queues, so there it is only the results that are certain.
        if !matches!(queue.device().backend(), Backend::OpenCl | Backend::LevelZero) {
            assert!((14..30).any(|power| overtakes(1 << power).unwrap()));
        }
        Ok(())
    });
}

#[test]
fn more_commands_than_a_queue_holds_keep_their_order() {
    each_device(|queue| {
        let (mut x, mut expected) = (Buffer::from([1]), 1_u64);
        for round in 0..2500 {
            queue.parallel_for(1, affine(3, round, &mut x))?;
            expected = expected.wrapping_mul(3).wrapping_add(round);
        }
        assert_eq!(x.to_vec()?, [expected]);
        Ok(())
    });
}
