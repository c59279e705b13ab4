//! The program's own code, as commands.

use std::sync::{Arc, Barrier, mpsc};
use std::{panic, thread};

use sycl_rs::ErrorKind;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{Gate, each_device, slow_copy};

use crate::refused;

#[test]
fn a_task_is_ordered_by_its_buffers() {
    each_device(|queue| {
        let (other, mut x, mut y) = (Queue::on(queue.device())?, Buffer::zeroed(2), Buffer::from([None; 3]));
        queue.single_task(slow_copy(50_000, &Buffer::from([5]), &mut x))?;
        other.submit(|h| h.host_task_with((&x, &mut y.slice_mut(1..)), |(x, y)| y[0] = Some(x[0] + x[1])))?;
        queue.fill(&mut x, 0)?;
        queue.single_task(lambda!(|| y[2] = y[1].map(|sum| sum + 1)))?;
        assert_eq!((x.to_vec()?, y.to_vec()?), (vec![0, 0], vec![None, Some(50_005), Some(50_006)]));
        Ok(())
    });
}

#[test]
fn tasks_run_in_turn_and_off_the_thread_that_waits() {
    each_device(|queue| {
        let (sender, receiver) = mpsc::channel();
        for turn in 0..3 {
            let (sender, kernel) = (sender.clone(), queue.fill(&mut Buffer::zeroed(1), 1)?);
            queue.host_task(move || sender.send((turn, kernel.is_finished(), thread::current().id())).unwrap())?;
        }
        queue.wait()?;
        let seen = receiver.try_iter().map(|(turn, is_after, on)| (turn, is_after, on == thread::current().id()));
        assert_eq!(Vec::from_iter(seen), [0, 1, 2].map(|turn| (turn, true, false)));
        Ok(())
    });
}

#[test]
fn a_panic_in_a_task_is_an_error_and_the_queue_goes_on() {
    each_device(|queue| {
        let (mut x, mut y) = (Buffer::from([1]), Buffer::zeroed(1));
        let event = queue.host_task_with(&mut x, |x| panic!("{} is too few", x.len()))?;
        queue.fill(&mut y, 7)?;
        assert_eq!(y.to_vec()?, [7]);
        refused(event.wait(), ErrorKind::HostTask, &["1 is too few"]);
        refused(x.to_vec(), ErrorKind::HostTask, &["1 is too few"]);
        assert_eq!(x.salvage()?, [1]);
        Ok(())
    });
}

#[test]
fn a_task_can_submit_to_its_queue_but_not_wait_for_it() {
    each_device(|queue| {
        let (queue, (sender, receiver)) = (Arc::new(Queue::on(queue.device())?), mpsc::channel());
        let own = queue.clone();
        let task = queue.host_task(move || {
            let mut x = Buffer::zeroed(1);
            own.fill(&mut x, 7).unwrap();
            sender.send(x).unwrap();
            own.wait().unwrap();
        })?;
        refused(task.wait(), ErrorKind::HostTask, &["cannot wait for itself"]);
        assert_eq!(receiver.recv().unwrap().to_vec()?, [7]);
        Ok(())
    });
}

#[test]
fn a_task_cannot_wait_for_another_queue_that_waits_for_it() {
    each_device(|queue| {
        let (other, mut x, (sender, receiver)) =
            (Arc::new(Queue::on(queue.device())?), Buffer::zeroed(1), mpsc::channel());
        let (gate, shared) = (Gate::close(queue)?, other.clone());
        let earlier = other.fill(&mut Buffer::zeroed(1), 1)?;
        let task = queue.host_task_with(&mut x, move |x| {
            earlier.wait().unwrap();
            refused(shared.reduce(0..5, Plus), ErrorKind::Deadlock, &["another queue"]);
            refused(shared.wait(), ErrorKind::Deadlock, &[]);
            refused(Event::wait(&receiver.recv().unwrap()), ErrorKind::Deadlock, &[]);
            // SAFETY: it adds no work.
            refused(unsafe { shared.native((), |_, ()| {}) }, ErrorKind::Deadlock, &[]);
            x[0] = 1_u32;
        })?;
        sender.send(other.single_task(lambda!(|| x[0] += 1))?).unwrap();
        drop(gate);
        task.wait()?;
        assert_eq!(x.to_vec()?, [2]);
        other.wait()
    });
}

#[test]
fn of_two_tasks_that_wait_for_each_other_one_is_refused() {
    each_device(|queue| {
        let queues = Arc::new([Queue::on(queue.device())?, Queue::on(queue.device())?]);
        let (start, (sender, receiver)) = (Arc::new(Barrier::new(2)), mpsc::channel());
        for own in 0..2 {
            let (shared, start, sender) = (queues.clone(), start.clone(), sender.clone());
            queues[own].host_task(move || {
                start.wait();
                sender.send(shared[1 - own].wait().map_err(|error| error.kind())).unwrap();
            })?;
        }
        assert_eq!(
            [(); 2].map(|()| receiver.recv().unwrap()).iter().filter(|it| **it == Err(ErrorKind::Deadlock)).count(),
            1
        );
        queues.iter().try_for_each(Queue::wait)
    });
}

#[test]
fn a_task_may_wait_until_the_program_has_submitted_thousands_of_commands() {
    each_device(|queue| {
        let (other, mut x) = (Queue::on(queue.device())?, Buffer::<u32>::zeroed(1));
        for behind in [queue, &other] {
            let gate = Gate::close(queue)?;
            behind.depends_on(&gate.event)?;
            (0..2500).try_for_each(|_| behind.single_task(lambda!(|| x[0] += 1)).map(drop))?;
        }
        assert_eq!(x.to_vec()?, [5000]);
        Ok(())
    });
}

#[test]
fn no_panic_ends_the_thread_of_a_queue() {
    struct Bomb;

    impl Drop for Bomb {
        fn drop(&mut self) {
            panic::panic_any(Bomb)
        }
    }

    each_device(|queue| {
        let (mut x, bomb) = (Buffer::<u32>::zeroed(1), Bomb);
        let failed = queue.host_task_with(&mut x, |_| panic::panic_any(Bomb))?;
        let skipped = queue.host_task_with(&x, move |_| drop(bomb))?;
        queue.host_task(|| {})?.wait()?;
        for outcome in [failed.wait(), skipped.wait(), queue.wait()] {
            refused(outcome, ErrorKind::HostTask, &["no text"]);
        }
        Ok(())
    });
}

#[test]
fn a_task_can_be_the_last_owner_of_its_queue() {
    each_device(|queue| {
        let (queue, mut x) = (Arc::new(Queue::on(queue.device())?), Buffer::zeroed(1));
        let (gate, own) = (Gate::close(&queue)?, queue.clone());
        queue.host_task(move || drop(own))?;
        queue.fill(&mut x, 7)?;
        drop((queue, gate));
        assert_eq!(x.to_vec()?, [7]);
        Ok(())
    });
}

#[test]
fn a_task_keeps_a_dropped_buffer() {
    each_device(|queue| {
        let (gate, mut y) = (Gate::close(queue)?, Buffer::zeroed(1));
        queue.host_task_with((&Buffer::from(vec![3_u64; 1000]), &mut y), |(x, y)| y[0] = x.iter().sum::<u64>())?;
        // It would take the place of the input.
        let _other = std::hint::black_box(vec![0_u64; 1000]);
        drop(gate);
        assert_eq!(y.to_vec()?, [3000]);
        Ok(())
    });
}
