//! Programs that exit or fork at an awkward moment. Each runs in a process of its own, on that one's main thread, which
//! a test harness would not give it.

use std::sync::LazyLock;
use std::time::Duration;
use std::{env, mem, process, thread};

use libtest_mimic::{Arguments, Trial};
use sycl_rs::Result;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{Gate, os, slow_copy, this_program};

type Program = fn(u64) -> Result<()>;

/// Each test's name, its program, the numbers that this is run with, and all that it has to print.
const TESTS: &[(&str, Program, &[u64], &[&str])] = &[
    ("a_program_exits_cleanly_with_work_pending", leave_work_pending, &[1, 200], &[]),
    ("a_program_exits_cleanly_while_its_threads_compile", compile, &[0, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144], &[]),
    ("a_failure_on_a_queue_that_is_never_dropped_is_printed", fail_unnoticed, WAYS_OUT, UNNOTICED),
    ("a_queue_can_live_in_a_variable_of_the_main_thread", keep_in_thread, &[0, 1], &[]),
    #[cfg(unix)]
    ("a_child_of_fork_is_refused_what_its_parent_has_begun", fork, &[0], &[]),
];
const WAYS_OUT: &[u64] = if os::EXIT_RUNS_HANDLERS { &[0, 1, 2] } else { &[0] };
const UNNOTICED: &[&str] = &["sycl-rs: a command has failed, and no call has returned its error", "the index is 7"];

fn main() -> Result<()> {
    if let Ok(name) = env::var("PROGRAM") {
        let (_, program, ..) = TESTS.iter().find(|test| test.0 == name).unwrap();
        return program(env::var("NUMBER").unwrap().parse().unwrap());
    }
    let trials = TESTS.iter().map(|&(name, _, numbers, words)| {
        Trial::test(name, move || {
            for number in numbers {
                let mut child = this_program();
                let output = child.env("PROGRAM", name).env("NUMBER", number.to_string()).output()?;
                let said = String::from_utf8(output.stderr)?;
                assert!(output.status.success(), "with {number}, {}: {said}", output.status);
                assert_eq!(said.lines().count(), words.len().min(1), "with {number}: {said}");
                assert!(words.iter().all(|word| said.contains(word)), "with {number}: {said}");
            }
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit()
}

fn leave_work_pending(launches: u64) -> Result<()> {
    let (queue, x, mut y) = (Queue::new()?, Buffer::from([5]), Buffer::zeroed(2));
    queue.single_task(slow_copy(1, &x, &mut y))?;
    assert_eq!(y.to_vec()?, [5, 1]);
    for _ in 0..launches {
        queue.single_task(slow_copy(200_000, &x, &mut y))?;
        queue.copy(&y, &mut Buffer::zeroed(2))?;
    }
    if launches > 1 {
        mem::forget(Gate::close(&queue)?);
        queue.single_task(slow_copy(1, &x, &mut y))?;
    }
    mem::forget(queue);
    Ok(())
}

fn compile(milliseconds: u64) -> Result<()> {
    #[kernel]
    fn shift(item: Item, #[specialize] by: u32, x: &mut [f32]) {
        x[item.id()] = (x[item.id()] + by as f32).sin();
    }

    for _ in 0..4 {
        thread::spawn(|| {
            let (queue, mut x) = (Queue::new().unwrap(), Buffer::zeroed(64));
            (0..u32::MAX).for_each(|by| drop(queue.parallel_for(64, shift(by, &mut x)).unwrap()));
        });
    }
    thread::spawn(|| -> Result<()> {
        (1..usize::MAX).try_for_each(|len| Queue::new()?.parallel_for(1, shift(0, &mut Buffer::zeroed(len)))?.wait())
    });
    thread::sleep(Duration::from_millis(5 * milliseconds));
    if !os::EXIT_RUNS_HANDLERS && milliseconds % 2 == 1 { process::exit(0) } else { Ok(()) }
}

fn fail_unnoticed(way_out: u64) -> Result<()> {
    static QUEUE: LazyLock<Queue> = LazyLock::new(|| Queue::new().unwrap());
    let mut x = Buffer::<u32>::zeroed(1);
    assert!(QUEUE.single_task(lambda!(|| x[5] = 1))?.wait().is_err());
    QUEUE.single_task(lambda!(|| x[7] = 1))?;
    match way_out {
        0 => Ok(()),
        1 => process::exit(0),
        _ => thread::spawn(|| process::exit(0)).join().unwrap(),
    }
}

/// Windows drops the queue after it has killed the queue's thread.
fn keep_in_thread(way_out: u64) -> Result<()> {
    thread_local! {
        static QUEUE: Queue = Queue::new().unwrap();
    }
    QUEUE.with(|queue| queue.host_task(|| {})?.wait())?;
    if way_out == 0 { Ok(()) } else { process::exit(0) }
}

#[cfg(unix)]
fn fork(_: u64) -> Result<()> {
    use std::panic::{self, AssertUnwindSafe};

    use sycl_rs::ErrorKind;

    fn refused<T: std::fmt::Debug>(result: Result<T>) {
        let error = result.unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("before a `fork`"), "{error}");
    }

    let (queue, mut done, mut pending) = (Queue::new()?, Buffer::<u32>::zeroed(100_000), Buffer::zeroed(1));
    queue.fill(&mut done, 1)?.wait()?;
    let (gate, event) = (Gate::close(&queue)?, queue.fill(&mut pending, 2_u32)?);
    // SAFETY: the other threads are asleep, and the child does not return from this function.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            refused(queue.fill(&mut done, 3));
            refused(queue.host_task(|| {}));
            refused(queue.wait());
            refused(event.wait());
            refused(pending.to_vec());
            let device = queue.device().clone();
            drop(queue);
            if matches!(device.backend(), Backend::Cpu | Backend::Check) {
                let own = Queue::on(&device)?;
                refused(own.copy(&pending, &mut done.slice_mut(..1)));
                own.fill(&mut done, 4)?;
                assert_eq!(done.to_vec()?, [4; 100_000]);
            } else {
                refused(Queue::on(&device));
                refused(done.to_vec());
            }
            drop((done, pending));
            Ok::<_, sycl_rs::Error>(())
        }));
        process::exit(outcome.map_or(1, |result| result.map(|()| 0).unwrap()));
    }
    let mut status = -1;
    // SAFETY: the call writes only `status`.
    unsafe { libc::waitpid(child, &raw mut status, 0) };
    drop(gate);
    assert_eq!((status, pending.to_vec()?), (0, vec![2]));
    Ok(())
}
