//! A command's failure follows its data.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;
use std::thread;

use sycl_rs::ErrorKind::{HostTask, Panic};
use sycl_rs::prelude::*;
use sycl_rs::{Result, Span};
use sycl_rs_conformance::{Gate, each_device};

use crate::refused;

/// Sets the elements to 1, and reads none. It then fails with its `code`, unless that is 0.
#[kernel]
fn produce(item: Item, #[variable] code: u32, x: &mut [u32]) {
    x[item.id()] = 1;
    assert!(code == 0, "code {code}");
}

#[kernel]
fn double(item: Item, from: &[u32], to: &mut [u32]) {
    to[item.id()] = 2 * from[item.id()];
}

#[kernel]
fn increment(item: Item, x: &mut [u32]) {
    x[item.id()] += 1;
}

fn run(queue: &Queue, code: u32, x: &mut Span<u32>) -> Result<Event> {
    queue.parallel_for(x.len(), produce(&Variable::new(code), x))
}

fn buffers<const N: usize>() -> [Buffer<u32>; N] {
    [(); N].map(|()| Buffer::zeroed(4))
}

#[track_caller]
fn is_spoiled_by(code: u32, x: &Span<u32>) {
    assert_eq!(refused(x.to_vec(), Panic, &[]).panic().unwrap().message, format!("code {code}"));
}

#[test]
fn every_read_of_every_output_fails_every_time() {
    each_device(|queue| {
        let ([mut x, mut y], mut flags) = (buffers(), Buffer::from([false]));
        queue.single_task(lambda!(|| (y[0], flags[0], x[4]) = (7, true, 1)))?;
        for _ in 0..2 {
            refused(x.to_vec(), Panic, &["the index is 4"]);
            refused(y.slice(3..).read(), Panic, &["the index is 4"]);
            refused(y.write(), Panic, &["the index is 4"]);
            refused(thread::scope(|scope| scope.spawn(|| flags.to_vec()).join().unwrap()), Panic, &["the index is 4"]);
        }
        assert_eq!((y.salvage()?, flags.salvage()?), (vec![7, 0, 0, 0], vec![true]));
        refused(y.into_vec(), Panic, &["the index is 4"]);

        let mut empty = Buffer::<u32>::default();
        queue.parallel_for(1, increment(&mut empty))?;
        refused(queue.reduce(&empty, Plus), Panic, &["the len is 0"]);
        refused(empty.to_vec(), Panic, &["the len is 0"]);
        Ok(())
    });
}

#[test]
fn what_is_computed_from_spoiled_data_is_spoiled_on_any_queue_and_device() {
    each_device(|queue| {
        for device in [queue.device().clone()].into_iter().chain(Device::all()) {
            let (other, [mut x, mut y, mut z, mut apart]) = (Queue::on(&device)?, buffers());
            run(queue, 5, &mut x)?;
            other.parallel_for(4, double(&x, &mut y))?;
            drop(x);
            queue.copy(&y, &mut z)?;
            run(queue, 0, &mut apart)?;
            let last = other.parallel_for(4, increment(&mut z))?;
            [&z, &y, &queue.duplicate(&z)?].into_iter().for_each(|spoiled| is_spoiled_by(5, spoiled));
            refused(queue.reduce(&z, Plus), Panic, &["code 5"]);
            refused(queue.reduce_by_key(&apart, &z, Plus), Panic, &["code 5"]);
            assert_eq!((z.salvage()?, apart.to_vec()?), (vec![3; 4], vec![1; 4]));
            last.wait().and(other.wait())?;
        }
        Ok(())
    });
}

#[test]
fn queues_that_take_turns_pass_a_failure_along() {
    each_device(|queue| {
        let (other, [mut x]) = (Queue::on(queue.device())?, buffers());
        run(queue, 5, &mut x)?;
        for queue in [&other, queue].into_iter().cycle().take(3000) {
            queue.parallel_for(4, increment(&mut x))?;
        }
        is_spoiled_by(5, &x);
        assert_eq!(x.salvage()?, [3001; 4]);
        Ok(())
    });
}

#[test]
fn a_host_task_does_not_get_spoiled_data() {
    each_device(|queue| {
        let ([mut x, mut y], (sender, saved)) = (buffers(), mpsc::channel());
        run(queue, 5, &mut x)?;
        for _ in 0..2 {
            let sender = sender.clone();
            let task = queue.host_task_with((&x, &mut y), move |(x, _)| sender.send(x[0]).unwrap())?;
            refused(task.wait(), Panic, &["code 5", "a host task", "has not run"]);
            refused(queue.wait(), Panic, &["code 5"]);
            is_spoiled_by(5, &y);
        }
        assert!(saved.try_recv().is_err());

        queue.fill(&mut x, 1)?;
        queue.host_task_with(&mut x, |_| panic!("on the host"))?;
        queue.parallel_for(4, double(&x, &mut y))?;
        refused(y.to_vec(), HostTask, &["on the host"]);
        Ok(())
    });
}

#[test]
fn overwriting_mends_just_those_elements() {
    each_device(|queue| {
        let (mut x, good) = (Buffer::zeroed(8), Buffer::from([3]));
        run(queue, 5, &mut x.slice_mut(1..7))?;
        queue.fill(&mut x.slice_mut(1..2), 2)?;
        queue.copy(&good, &mut x.slice_mut(2..3))?;
        queue.transform(&good, &mut x.slice_mut(3..4), function!(|x: u32| 12 / x))?;
        x.slice_mut(5..7).copy_from_slice(&[5, 6])?;
        assert_eq!((x.slice(..4).to_vec()?, x.slice(5..).to_vec()?), (vec![0, 2, 3, 4], vec![5, 6, 0]));
        [x.slice(..), x.slice(4..5)].iter().for_each(|spoiled| is_spoiled_by(5, spoiled));
        let left = x.salvage()?;
        x.copy_from_slice(&left)?;
        assert_eq!(x.to_vec()?, [0, 2, 3, 4, 1, 5, 6, 0]);
        Ok(())
    });
}

#[test]
fn a_kernel_mends_what_it_does_not_read_once_the_error_has_been_returned() {
    each_device(|queue| {
        let [mut x, mut y, mut z] = buffers();
        // Until the error is known, a kernel that writes the buffer proves nothing. Its other outputs are good.
        let failed = run(queue, 5, &mut x)?;
        queue.single_task(lambda!(|| (x[0], z[0]) = (1, 1)))?;
        let gate = Gate::close(queue)?;
        queue.parallel_for(4, double(&x, &mut y))?;
        refused(failed.wait(), Panic, &["code 5"]);

        queue.parallel_for(4, increment(&mut x))?;
        let (still_spoiled, terms) = (queue.duplicate(&x)?, Buffer::from([1, 2, 3]));
        run(queue, 0, &mut x)?;
        let accumulate = lambda!(|item: Item| {
            y[item.id()] = 0;
            terms.iter().for_each(|term| y[item.id()] += term * x[item.id()]);
        });
        queue.parallel_for(4, accumulate)?;
        drop(gate);
        assert_eq!((x.to_vec()?, y.to_vec()?, z.to_vec()?), (vec![1; 4], vec![6; 4], vec![1, 0, 0, 0]));
        is_spoiled_by(5, &still_spoiled);

        run(queue, 6, &mut x).and(run(queue, 0, &mut x))?;
        is_spoiled_by(6, &x);
        run(queue, 7, &mut x)?;
        is_spoiled_by(7, &x);
        Ok(())
    });
}

/// With one range the kernels are fused, and with several a driver may take them as a batch.
#[test]
fn each_kernel_of_a_graph_spoils_only_its_own_data() {
    each_device(|queue| {
        for [first, second, third] in [[4, 4, 4], [4, 3, 2], [4, 3, 3]] {
            let ([mut a, mut b, mut c, mut from_a, mut from_b], mut codes) = (buffers(), [0; 3].map(Variable::new));
            let graph = queue.record(|queue| {
                queue.parallel_for(first, produce(&codes[0], &mut a))?;
                queue.parallel_for(second, produce(&codes[1], &mut b))?;
                queue.parallel_for(second, double(&b, &mut from_b))?;
                queue.parallel_for(third, produce(&codes[2], &mut c))?;
                queue.parallel_for(third, double(&a, &mut from_a))
            })?;
            for failing in [[1, 0, 3], [0, 0, 0], [0, 2, 0], [4, 5, 6], [0, 0, 0]] {
                codes.iter_mut().zip(failing).for_each(|(variable, code)| variable.set(code));
                queue.replay(&graph)?;
                for (buffer, source, value) in [(&from_b, 1, 2), (&c, 2, 1), (&from_a, 0, 2), (&b, 1, 1), (&a, 0, 1)] {
                    match failing[source] {
                        0 => assert_eq!(buffer.to_vec()?[0], value),
                        code => is_spoiled_by(code, buffer),
                    }
                }
            }
        }
        Ok(())
    });
}

#[test]
fn replays_keep_their_own_panics_as_the_fault_slots_are_used_again() {
    each_device(|queue| {
        let ([mut a, mut b, mut c], mut code, fine) = (buffers(), Variable::new(0), Variable::new(0));
        let graph = queue.record(|queue| {
            queue.parallel_for(4, produce(&fine, &mut a))?;
            [&mut b, &mut c]
                .into_iter()
                .try_for_each(|x| (0..3).try_for_each(|_| queue.parallel_for(4, produce(&code, x)).map(drop)))
        })?;
        let codes = (0..700).map(|replay| if replay % 3 == 0 { 0 } else { replay });
        let replay = |value| {
            code.set(value);
            queue.replay(&graph)
        };
        for (code, event) in codes.clone().zip(codes.map(replay).collect::<Result<Vec<_>>>()?) {
            let message = event.wait().err().map(|error| error.panic().unwrap().message.clone());
            assert_eq!(message, (code != 0).then(|| format!("code {code}")));
        }
        assert_eq!(a.to_vec()?, [1; 4]);
        refused(queue.wait(), Panic, &["code 1 (2795 later commands failed too)"]);
        Ok(())
    });
}

#[test]
fn a_failed_command_shows_nothing_of_a_dropped_buffer() {
    each_device(|queue| {
        let soil_the_pool = || {
            let mut others = buffers::<8>();
            others.iter_mut().try_for_each(|other| queue.fill(other, 777)?.wait())
        };
        let [mut x, mut total] = buffers();
        soil_the_pool()?;
        queue.transform(0..4, &mut x, function!(|i: usize| 6 / i as u32))?;
        refused(queue.wait(), Panic, &["divide by zero"]);
        assert_eq!(x.salvage()?, [0, 6, 3, 2]);

        soil_the_pool()?;
        queue.transform_reduce_into(0..4, &mut total.slice_mut(..1), Max, function!(|i: usize| 6 / (i / 4) as u32))?;
        refused(queue.wait(), Panic, &["divide by zero"]);
        soil_the_pool()?;
        {
            let mut part = total.slice_mut(1..2);
            let most = part.reducer(Max).reproducible();
            queue.parallel_for(4, lambda!(|item: Item| most[0].combine(6 / (item.id() / 4) as u32)))?;
        }
        refused(queue.wait(), Panic, &["divide by zero"]);
        assert_eq!(total.salvage()?, [0; 4]);
        Ok(())
    });
}

#[test]
fn dropping_a_queue_panics_with_a_failure_that_no_call_has_returned() {
    type Program<'a> = &'a dyn Fn(&Queue, &mut [Buffer<u32>; 2]) -> Result<()>;

    each_device(|outer| {
        let dropped_after = |program: Program| {
            let queue = Queue::on(outer.device()).unwrap();
            let _ = program(&queue, &mut buffers());
            panic::catch_unwind(AssertUnwindSafe(|| drop(queue))).err().map(|text| *text.downcast::<String>().unwrap())
        };
        let forgotten = dropped_after(&|queue, [x, _]| run(queue, 5, x).map(drop));
        assert!(forgotten.is_some_and(|text| text.contains("no call has returned") && text.contains("code 5")));
        let second = dropped_after(&|queue, [x, y]| run(queue, 5, x).and(run(queue, 6, y)).and(x.read()).map(drop));
        assert!(second.is_some_and(|text| text.contains("code 6") && !text.contains("too")));
        let salvaged = dropped_after(&|queue, [x, _]| run(queue, 5, x).and(x.salvage()).map(drop));
        assert!(salvaged.is_some());

        assert_eq!(dropped_after(&|queue, [x, _]| run(queue, 5, x)?.wait()), None);
        assert_eq!(dropped_after(&|queue, [x, y]| run(queue, 5, x).and(run(queue, 6, y)).and(queue.wait())), None);
        // The read returns the first of these failures, from which the others may follow.
        let steps = |queue: &Queue, [x, _]: &mut [Buffer<u32>; 2]| {
            (1..100).try_for_each(|code| run(queue, code, x).map(drop)).and(x.read()).map(drop)
        };
        assert_eq!(dropped_after(&steps), None);
        Ok(())
    });
}
