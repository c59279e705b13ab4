//! Commands that are recorded once and replayed.

use std::sync::Barrier;
use std::{mem, thread};

use sycl_rs::ErrorKind::{Busy, InvalidLaunch, Panic, Recording};
use sycl_rs::prelude::*;
use sycl_rs::{CheckOptions, Span};
use sycl_rs_conformance::{Gate, each_device, unsanitized};

use crate::refused;

#[kernel]
fn append(item: Item, #[variable] digit: u32, x: &mut [u32]) {
    x[item.id()] = 10 * x[item.id()] + digit;
}

fn appending(queue: &Queue, digit: &Variable<u32>, x: &mut Span<u32>) -> sycl_rs::Result<Graph> {
    queue.record(|queue| queue.parallel_for(x.len(), append(digit, x)))
}

#[test]
fn each_replay_has_the_variables_of_its_submission() {
    each_device(|queue| {
        let (mut digit, mut x) = (Variable::new(9), Buffer::from([1, 2]));
        let graph = appending(queue, &digit, &mut x)?;
        assert_eq!(x.to_vec()?, [1, 2]);

        let gate = Gate::close(queue)?;
        for value in [3, 4] {
            digit.set(value);
            queue.submit(|h| h.replay(&graph))?;
        }
        digit.set(5);
        queue.parallel_for(2, append(&digit, &mut x))?;
        drop((gate, graph));
        assert_eq!((x.to_vec()?, digit.get()), (vec![1345, 2345], 5));
        Ok(())
    });
}

#[test]
fn closures_and_functions_capture_variables_of_any_type() {
    each_device(|queue| {
        let (mut shift, mut pair) = (Variable::new(None), Variable::new((0_u8, 0.0_f32)));
        let (mut x, mut y, fixed) = (Buffer::<usize>::zeroed(2), Buffer::zeroed(2), 100);
        let graph = queue.record(|queue| {
            queue.parallel_for(2, lambda!(|item: Item| x[item.id()] = fixed + item.id() + shift.unwrap_or(50)))?;
            let f = function!(|x: usize| {
                let (count, scale) = pair;
                (x + fixed + usize::from(count)) as f32 * scale
            });
            queue.transform(&x, &mut y, f)
        })?;
        for (new_shift, new_pair, expected) in [(None, (1, 2.0), [502.0, 504.0]), (Some(7), (3, 0.5), [105.0, 105.5])] {
            shift.set(new_shift);
            pair.set(new_pair);
            queue.replay(&graph)?;
            assert_eq!(y.to_vec()?, expected);
        }
        Ok(())
    });
}

#[test]
fn a_variable_index_is_checked_anew_in_a_large_launch() {
    each_device(|queue| {
        let (n, mut shift) = (1 << 18, Variable::new(0_usize));
        let mut x = Buffer::<u8>::zeroed(n + 1);
        let graph = queue.record(|queue| {
            queue.single_task(lambda!(|| x[0] = 2))?;
            queue.parallel_for(n, lambda!(|item: Item| x[item.id() + shift] = 1))
        })?;
        queue.replay(&graph)?.wait()?;
        shift.set(2);
        queue.replay(&graph)?;
        refused(queue.wait(), Panic, &["the index is 262145"]);
        shift.set(1);
        queue.replay(&graph)?.wait()
    });
}

#[test]
fn the_host_and_other_queues_use_the_buffers_between_replays() {
    each_device(|queue| {
        let (other, digit, mut x) = (Queue::on(queue.device())?, Variable::new(1), Buffer::from([1, 2, 3]));
        let graph = appending(queue, &digit, &mut x.slice_mut(1..))?;
        queue.replay(&graph)?;
        x.write()?[1] = 7;
        other.replay(&graph)?;
        queue.parallel_for(3, append(&Variable::new(5), &mut x))?;
        other.replay(&graph)?;
        assert_eq!(x.into_vec()?, [15, 7151, 31151]);
        // It has kept the buffer.
        queue.replay(&graph)?.wait()
    });
}

#[test]
fn a_graph_holds_copies_algorithms_events_and_other_graphs() {
    each_device(|queue| {
        let (mut x, mut sums, mut total) = (Buffer::from([1, 2, 3]), Buffer::zeroed(3), Buffer::zeroed(1));
        let (inner, other) = (appending(queue, &Variable::new(0), &mut x)?, Queue::on(queue.device())?);
        let gate = Gate::close(&other)?;
        let graph = queue.record(|queue| {
            let first = queue.depends_on(&gate.event)?;
            queue.submit(|h| {
                h.depends_on(&first);
                h.replay(&inner);
            })?;
            queue.prefetch(&x)?;
            queue.copy(&x, &mut sums)?;
            queue.inclusive_scan_in_place(&mut sums, Plus)?;
            let total = total.reducer(Plus).reproducible();
            queue.parallel_for(3, lambda!(|item: Item| total[0].combine(sums[item.id()])))
        })?;
        let first = queue.replay(&graph)?;
        assert!(!first.is_finished());
        drop(gate);
        queue.replay(&graph)?;
        assert_eq!((sums.to_vec()?, total.to_vec()?), (vec![100, 300, 600], vec![1100]));
        queue.replay(&queue.record(|_| Ok(()))?)?.wait()
    });
}

#[test]
fn temporaries_start_afresh_and_other_buffers_do_not() {
    each_device(|queue| {
        let (digit, mut seen, mut kept) = (Variable::new(1), Buffer::zeroed(5), None);
        let (seen_by_graph, kept_by_graph, mut moved, mut lazy) = (&mut seen, &mut kept, Buffer::zeroed(1), None);
        let graph = queue.record(move |queue| {
            let (mut blank, mut filled) = (Buffer::zeroed(1), Buffer::from([5]));
            let (kept, lazy) = (kept_by_graph.insert(Buffer::from([7])), lazy.get_or_insert_with(|| Buffer::zeroed(1)));
            let buffers = [&mut blank, &mut filled, kept, &mut moved, lazy];
            for (buffer, mut part) in buffers.into_iter().zip(seen_by_graph.chunks_mut(1)) {
                queue.parallel_for(1, append(&digit, buffer))?;
                queue.copy(buffer, &mut part)?;
            }
            Ok(())
        })?;
        (0..3).try_for_each(|_| queue.replay(&graph).map(drop))?;
        assert_eq!((seen.to_vec()?, kept.unwrap().to_vec()?), (vec![1, 51, 71, 111, 111], vec![71]));
        Ok(())
    });
}

#[test]
fn what_a_replay_could_not_repeat_is_refused() {
    each_device(|outer| {
        let (mut read, mut written) = (Buffer::from([1_u32]), Buffer::zeroed(1));
        let graph = outer.record(|queue| {
            let recorded = queue.copy(&read, &mut written)?;
            assert!(!recorded.is_finished());
            refused(recorded.wait(), Recording, &["recorded command"]);
            refused(outer.depends_on(&recorded), Recording, &["recorded command"]);
            refused(queue.record(|_| Ok(())), Recording, &["another graph"]);
            refused(queue.wait(), Recording, &["a wait cannot be recorded"]);
            refused(queue.host_task(|| {}), Recording, &["a host task cannot be recorded"]);
            refused(written.to_vec(), Recording, &["being recorded"]);
            refused(read.copy_from_slice(&[2]), Recording, &["being recorded"]);
            refused(outer.fill(&mut Buffer::zeroed(1), 2), Recording, &["that `record` gives"]);
            let fill = || Queue::on(outer.device())?.fill(&mut read, 2);
            let elsewhere = thread::scope(|scope| scope.spawn(fill).join().unwrap());
            refused(elsewhere, Busy, &["another thread is recording"]);
            refused(queue.parallel_for(NdRange::new(3, 2), lambda!(|_item: NdItem| {})), InvalidLaunch, &["multiple"]);
            assert_eq!(read.to_vec()?, [1]);
            Ok(())
        })?;
        let mut digit = Variable::new(1);
        let changing = outer.record(|queue| queue.parallel_for(1, append(&digit, &mut written)).map(|_| digit.set(2)));
        refused(changing, Recording, &["a variable is set"]);
        refused(outer.record(|queue| queue.reduce(&read, Plus)), Recording, &["being recorded"]);
        refused(Queue::on(&Device::check(&CheckOptions::new())?)?.replay(&graph), InvalidLaunch, &["recorded for"]);
        outer.replay(&graph)?;
        assert_eq!(written.to_vec()?, [1]);
        Ok(())
    });
}

#[test]
fn a_replay_is_refused_once_what_the_recording_has_read_has_changed() {
    each_device(|queue| {
        let (mut x, mut digit, mut settings) = (Buffer::zeroed(1), Variable::new(1), Buffer::from([2, 0]));
        let appending =
            |queue: &Queue, digit, x: &mut Span<u32>| queue.parallel_for(1, append(&Variable::new(digit), x));
        let by_variable = queue.record(|queue| appending(queue, digit.get(), &mut x))?;
        let by_buffer = queue.record(|queue| appending(queue, settings.slice(..1).read()?[0], &mut x))?;
        let both = queue.record(|queue| queue.replay(&by_variable).and(queue.replay(&by_buffer)))?;
        queue.fill(&mut settings.slice_mut(1..), 9)?;
        queue.replay(&both)?;

        digit.set(5);
        for graph in [&by_variable, &both] {
            refused(queue.replay(graph), Recording, &["`Variable`", "has changed"]);
        }
        digit.set(1);
        queue.replay(&both)?;
        queue.fill(&mut settings, 3)?;
        for graph in [&by_buffer, &both] {
            refused(queue.replay(graph), Recording, &["a buffer that was read"]);
        }
        assert_eq!(x.to_vec()?, [1212]);
        Ok(())
    });
}

#[test]
fn a_thread_that_shares_the_queue_waits_for_the_recording_and_a_helper_is_refused() {
    each_device(|outer| {
        let (digit, mut x, mut y) = (Variable::new(1), Buffer::zeroed(1), Buffer::zeroed(1));
        let graph = thread::scope(|scope| {
            let (mut own, mut sharer) = (Some(&mut y), None);
            let graph = outer.record(|queue| {
                sharer = sharer.take().or(own.take().map(|y| scope.spawn(|| outer.fill(y, 7))));
                thread::scope(|scope| scope.spawn(|| queue.parallel_for(1, append(&digit, &mut x))).join().unwrap())
            });
            sharer.unwrap().join().unwrap().and(graph)
        })?;
        outer.replay(&graph)?;

        let helper = |_: &Queue| {
            let submit = || refused(outer.parallel_for(1, append(&digit, &mut x)), Recording, &["another thread"]);
            Ok(thread::scope(|scope| scope.spawn(submit).join().unwrap()))
        };
        refused(outer.record(helper), Recording, &["another thread", "that `record` gives"]);
        assert_eq!((x.to_vec()?, y.to_vec()?), (vec![1], vec![7]));
        Ok(())
    });
}

#[kernel]
fn next(item: Item, from: &[u32], to: &mut [u32]) {
    to[item.id()] = from[item.id()] + 1;
}

#[test]
fn a_replay_swaps_buffers_as_its_closure_does() {
    each_device(|queue| {
        let (mut a, mut b) = (Buffer::from([0, 50]), Buffer::from([7, 60]));
        let mut step =
            |queue: &Queue| queue.parallel_for(1, next(&a.slice(..1), &mut b)).map(|_| mem::swap(&mut a, &mut b));
        let (one, two) = (queue.record(&mut step)?, queue.record(|queue| step(queue).and_then(|()| step(queue)))?);
        let three = queue.record(|queue| queue.replay(&two).and(queue.replay(&one)))?;
        assert_eq!((a.to_vec()?, b.to_vec()?), (vec![0, 50], vec![7, 60]));
        queue.replay(&one)?;
        assert_eq!((a.to_vec()?, b.to_vec()?), (vec![1, 60], vec![0, 50]));
        [&two, &three, &one].into_iter().try_for_each(|graph| queue.replay(graph).map(drop))?;
        assert_eq!((a.to_vec()?, b.to_vec()?), (vec![7, 60], vec![6, 50]));

        // The swap writes all of both.
        let rest = a.slice(1..);
        let guard = rest.read()?;
        refused(queue.replay(&one), Busy, &["guard"]);
        assert_eq!(*guard, [60]);
        Ok(())
    });
}

#[test]
fn a_replay_rotates_rings_of_any_length_even_if_a_call_uses_only_two_buffers() {
    each_device(|queue| {
        for len in [3, 5] {
            let start = Vec::from_iter((0..len).map(|place| 100 * place));
            let (mut ring, mut model) = (Vec::from_iter(start.iter().map(|&it| Buffer::from([it]))), start);
            let [mut x, mut y] = [[1], [2]].map(Buffer::from);
            let graph = queue.record(|queue| {
                let [from, to] = ring.get_disjoint_mut([0, 1]).unwrap();
                queue.parallel_for(1, next(from, to)).map(|_| ring.rotate_left(1))?;
                queue.parallel_for(1, next(&x, &mut y)).map(|_| mem::swap(&mut x, &mut y))
            })?;
            for round in 0..7 {
                let found = ring.iter().map(|buffer| buffer.to_vec()).collect::<sycl_rs::Result<Vec<_>>>()?.concat();
                assert_eq!((&found, x.to_vec()?), (&model, vec![1 + round]));
                queue.replay(&graph)?;
                model[1] = model[0] + 1;
                model.rotate_left(1);
            }
        }
        Ok(())
    });
}

#[test]
fn a_panic_follows_its_data_through_a_swap() {
    each_device(|queue| {
        let queue = unsanitized(queue)?;
        let (mut divisor, [mut a, mut b, mut other]) = (Variable::new(1), [[8_u32], [0], [0]].map(Buffer::from));
        let graph = queue.record(|queue| {
            queue.parallel_for(1, lambda!(|item: Item| b[item.id()] = a[item.id()] / divisor))?;
            queue.parallel_for(1, lambda!(|item: Item| other[item.id()] += 1))?;
            queue.single_task(lambda!(|| other[0] += 1)).map(|_| mem::swap(&mut a, &mut b))
        })?;
        for replays in [1, 2] {
            divisor.set(1);
            (0..replays).try_for_each(|_| queue.replay(&graph).map(drop))?;
            divisor.set(0);
            queue.replay(&graph)?;
            refused(a.to_vec(), Panic, &["divide by zero"]);
            assert!(b.to_vec()? == [8] && other.to_vec().is_ok());
            a.copy_from_slice(&[8])?;
        }
        Ok(())
    });
}

#[test]
fn a_choice_of_buffers_that_is_no_swap_is_refused() {
    each_device(|queue| {
        let (mut a, mut b, mut longer) = (Buffer::from([0]), Buffer::zeroed(1), Buffer::zeroed(2));
        let (mut from, mut to) = (&mut a, &mut b);
        let by_reference = |queue: &Queue| queue.parallel_for(1, next(from, to)).map(|_| mem::swap(&mut from, &mut to));
        refused(queue.record(by_reference), Recording, &["command 1, `next`, other buffers", "record two steps"]);

        let (mut slots, mut turns) = ([Buffer::zeroed(1), Buffer::zeroed(1)], (0..2).cycle());
        let through_a_local = |queue: &Queue| {
            let slot = &mut slots[turns.next().unwrap()];
            let mut taken = mem::replace(slot, Buffer::zeroed(0));
            queue.parallel_for(1, next(&a, &mut taken)).map(|_| *slot = taken)
        };
        refused(queue.record(through_a_local), Recording, &["other buffers"]);

        let unequal = |queue: &Queue| {
            queue
                .parallel_for(1, next(&a.slice(..1), &mut longer.slice_mut(..1)))
                .map(|_| mem::swap(&mut a, &mut longer))
        };
        refused(queue.record(unequal), Recording, &["other buffers"]);

        let mut ring = Vec::from_iter((0..70).map(|_| Buffer::zeroed(1)));
        let endless = |queue: &Queue| queue.parallel_for(1, next(&a, &mut ring[0])).map(|_| ring.rotate_left(1));
        refused(queue.record(endless), Recording, &["after 64 calls"]);

        let replacing = |queue: &Queue| {
            let mut new = Buffer::zeroed(1);
            queue.parallel_for(1, next(&a, &mut new)).map(|_| a = new)
        };
        refused(queue.record(replacing), Recording, &["other buffers"]);
        Ok(())
    });
}

#[test]
fn what_changes_on_the_host_from_call_to_call_is_refused() {
    each_device(|queue| {
        let (mut x, mut digit, mut kept) = (Buffer::<u32>::zeroed(4), Variable::new(0), Vec::new());
        let refuse = |words, commands: &mut dyn FnMut(&Queue, u32) -> sycl_rs::Result<Event>| {
            let mut calls = 1..;
            refused(queue.record(|queue| commands(queue, calls.next().unwrap())), Recording, &[words]);
        };
        refuse("other values", &mut |queue, call| queue.single_task(lambda!(|| x[0] = call)));
        refuse("other buffers", &mut |queue, call| queue.fill(&mut x.slice_mut(call as usize..), 1));
        refuse("or range", &mut |queue, call| queue.parallel_for(call as usize, append(&digit, &mut x)));
        refuse("another kernel", &mut |queue, call| match call {
            1 => queue.single_task(lambda!(|| x[0] = 1)),
            _ => queue.single_task(lambda!(|| x[0] = 2)),
        });
        refuse("2 commands after 1", &mut |queue, call| {
            (0..call).try_fold(Event::default(), |_, _| queue.prefetch(&x))
        });
        refuse("other contents", &mut |queue, call| queue.copy(&Buffer::from([call; 4]), &mut x));
        refuse("the first has kept", &mut |queue, _| queue.copy(&x, kept.push_mut(Buffer::zeroed(4))));
        refuse("being recorded", &mut |queue, _| {
            x.copy_from_slice(&[1; 4])?;
            queue.parallel_for(4, append(&digit, &mut x))
        });
        let events = [queue.single_task(lambda!(|| ()))?, queue.single_task(lambda!(|| ()))?];
        refuse("another event", &mut |queue, call| queue.depends_on(&events[call as usize - 1]));
        queue.replay(&queue.record(|queue| queue.depends_on(&events[0]))?)?.wait()?;
        let twins = [0, 0].map(Variable::new);
        refuse("other values", &mut |queue, call| queue.parallel_for(4, append(&twins[call as usize - 1], &mut x)));
        refuse("a variable is set", &mut |queue, call| {
            digit.set(call);
            queue.parallel_for(4, append(&digit, &mut x))
        });
        Ok(())
    });
}

#[test]
fn a_graph_may_have_more_versions_of_a_kernel_than_a_device_keeps() {
    #[kernel]
    fn add(#[specialize] term: u32, sum: &mut [u32]) {
        sum[0] += term;
    }

    let (queue, mut sum) = (Queue::on(&Device::check(&CheckOptions::new()).unwrap()).unwrap(), Buffer::zeroed(1));
    let graph = queue.record(|queue| (1..=70).try_for_each(|term| queue.single_task(add(term, &mut sum)).map(drop)));
    queue.replay(&graph.unwrap()).unwrap();
    assert_eq!(sum.to_vec().unwrap(), [2485]);
}

#[test]
fn a_replay_against_a_guard_runs_nothing() {
    each_device(|queue| {
        let (digit, mut x, mut y) = (Variable::new(1), Buffer::from([1, 2]), Buffer::from([3, 4]));
        let graph = queue.record(|queue| {
            queue.parallel_for(1, append(&digit, &mut x.slice_mut(..1)))?;
            queue.copy(&y.slice(..1), &mut x.slice_mut(1..))
        })?;
        let guard = x.read()?;
        refused(queue.replay(&graph), Busy, &["guard"]);
        drop(guard);
        let guard = y.write()?;
        refused(queue.replay(&graph), Busy, &["guard"]);
        drop(guard);

        let (used, mut unused) = y.split_at_mut(1);
        let _guards = (used.read()?, unused.write()?);
        queue.replay(&graph)?;
        std::mem::forget(x.write()?);
        refused(queue.replay(&graph), Busy, &["guard"]);
        assert_eq!(x.to_vec()?, [11, 3]);
        Ok(())
    });
}

#[test]
fn a_race_with_another_thread_fails_cleanly_or_takes_its_turn() {
    each_device(|queue| {
        let (mut x, start) = (Buffer::<u32>::zeroed(64), Barrier::new(2));
        let graph = queue.record(|queue| queue.parallel_for(64, lambda!(|item: Item| x[item.id()] += 1)))?;
        let succeeded = |outcome: sycl_rs::Result<()>| outcome.inspect_err(|it| assert_eq!(it.kind(), Busy)).is_ok();
        let repeat = |work: &mut dyn FnMut() -> sycl_rs::Result<()>| {
            start.wait();
            (0..300).filter(|_| succeeded(work())).count() as u32
        };
        let rounds = thread::scope(|scope| {
            let replays = scope.spawn(|| repeat(&mut || queue.replay(&graph).map(drop)));
            repeat(&mut || x.write().map(|mut x| x.iter_mut().for_each(|x| *x += 1))) + replays.join().unwrap()
        });
        assert_eq!(x.to_vec()?, [rounds; 64]);
        Ok(())
    });
}

#[test]
fn a_replay_sees_one_value_of_a_variable_that_another_thread_sets() {
    each_device(|queue| {
        let (mut value, mut seen) = (Variable::new(0), Buffer::<u32>::zeroed(2));
        let graph = queue.record(|queue| {
            queue.single_task(lambda!(|| seen[0] = value))?;
            queue.single_task(lambda!(|| seen[1] |= seen[0] ^ value))
        })?;
        thread::scope(|scope| {
            let replays = scope.spawn(|| (0..300).try_for_each(|_| queue.replay(&graph).map(drop)));
            while !replays.is_finished() {
                value.set(value.get().wrapping_add(1));
            }
            replays.join().unwrap()
        })?;
        assert_eq!(seen.to_vec()?[1], 0);
        Ok(())
    });
}

#[test]
fn a_panic_comes_back_from_its_replay_alone() {
    each_device(|queue| {
        let (mut divisor, mut x, mut y) = (Variable::new(0), Buffer::from([6]), Buffer::zeroed(1));
        let graph = queue.record(|queue| {
            queue.single_task(lambda!(|| x[0] /= divisor))?;
            queue.copy(&x, &mut y)
        })?;
        let bad = queue.replay(&graph)?;
        divisor.set(2);
        queue.replay(&graph)?.wait()?;
        refused(bad.wait(), Panic, &["divide by zero", "graphs.rs"]);
        refused(queue.wait(), Panic, &["divide by zero"]);
        Ok(())
    });
}

#[kernel]
fn tick(number: u32, #[variable] failing: [u32; 2], count: &mut [u32]) {
    count[0] += 1;
    assert!(!failing.contains(&number), "tick {number} fails");
}

/// A driver may be given such launches in a few batches.
#[test]
fn of_many_launches_the_first_that_panics_is_reported_and_all_run() {
    each_device(|queue| {
        let (mut failing, mut count) = (Variable::new([u32::MAX; 2]), Buffer::zeroed(1));
        let graph = queue.record(|queue| {
            (0..1100).try_for_each(|number| queue.single_task(tick(number, &failing, &mut count)).map(drop))
        })?;
        let mut replay = |numbers| {
            failing.set(numbers);
            queue.replay(&graph)
        };
        let events = [[2000; 2], [700, 33], [2000; 2], [1099; 2], [0, 1050], [2000; 2]].map(&mut replay);
        drop(graph);
        for (event, first) in events.into_iter().zip([None, Some(33), None, Some(1099), Some(0), None]) {
            match first {
                Some(first) => _ = refused(event?.wait(), Panic, &[&format!("tick {first} fails"), "graphs.rs"]),
                None => event?.wait()?,
            }
        }
        refused(queue.wait(), Panic, &["tick 33 fails"]);
        assert_eq!(count.salvage()?, [6600]);
        Ok(())
    });
}

#[test]
fn a_replay_finds_its_buffers_where_they_are_now() {
    each_device(|queue| {
        let (mut x, mut y) = (Buffer::from([1_u32]), Buffer::from([0_u32]));
        let graph = queue.record(|queue| {
            queue.single_task(lambda!(|| x[0] *= 2))?;
            queue.single_task(lambda!(|| y[0] += x[0]))
        })?;
        let mut others = Vec::new();
        for round in 1..=3 {
            queue.replay(&graph)?;
            x.write()?[0] = round;
            // It may get the memory that `x` has had on the device.
            let other = others.push_mut(Buffer::from([0]));
            queue.single_task(lambda!(|| other[0] = 7_u32))?;
        }
        assert_eq!(y.to_vec()?, [2 + 2 + 4]);
        others.iter().try_for_each(|other| other.to_vec().map(|found| assert_eq!(found, [7])))
    });
}

#[test]
fn threads_replay_a_graph_that_only_reads_at_once() {
    each_device(|queue| {
        let x = Buffer::from([1_u32]);
        let graph = queue.record(|queue| {
            queue.single_task(lambda!(|| assert_eq!(x[0], 1)))?;
            queue.single_task(lambda!(|| assert_eq!(x[0], 2, "the second")))
        })?;
        let replay_often = || {
            let own = Queue::on(queue.device())?;
            (0..20).try_for_each(|_| own.replay(&graph).map(|event| _ = refused(event.wait(), Panic, &["the second"])))
        };
        thread::scope(|scope| [(); 4].map(|()| scope.spawn(replay_often)).map(|thread| thread.join().unwrap()))
            .into_iter()
            .collect()
    });
}
