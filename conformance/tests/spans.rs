//! What `tracing` is told. A queue's own thread reports to the global subscriber,
//! so these have a process to themselves.

use std::io::{self, Write};
use std::sync::{Barrier, Mutex, Once};
use std::thread;
use std::time::{Duration, Instant};

use sycl_rs::prelude::*;
use sycl_rs_conformance::{Gate, each_device, unsanitized};
use tracing_subscriber::fmt::format::FmtSpan;

static TURN: Mutex<()> = Mutex::new(());
static TEXT: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct Collector;

impl Write for Collector {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        TEXT.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A line for each span that some work begins.
fn spans_of(work: impl FnOnce() -> sycl_rs::Result<()>) -> sycl_rs::Result<String> {
    static START: Once = Once::new();
    START.call_once(|| {
        let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::DEBUG);
        subscriber.with_span_events(FmtSpan::NEW).with_writer(|| Collector).init();
    });
    TEXT.lock().unwrap().clear();
    work().map(|()| String::from_utf8(TEXT.lock().unwrap().clone()).unwrap())
}

#[kernel]
fn double(item: Item, x: &[u32], y: &mut [u32]) {
    y[item.id()] = 2 * x[item.id()];
}

#[test]
fn compiling_launching_and_copying_have_spans() {
    #[kernel]
    fn triple(item: Item, x: &mut [u32]) {
        x[item.id()] *= 3;
    }

    let _turn = TURN.lock();
    each_device(|queue| {
        let (mut x, mut y) = (Buffer::from([1; 25]), Buffer::zeroed(25));
        let mut work = || {
            queue.parallel_for(25, triple(&mut x))?;
            queue.copy(&x, &mut y)?.wait()
        };
        let (first, second) = (spans_of(&mut work)?, spans_of(&mut work)?);
        for span in ["lower{", "compile{", "launch{kernel=\"triple\"", "copy{bytes=100"] {
            assert!(first.contains(span), "`{span}` is not in: {first}");
        }
        assert_eq!(second.lines().count(), 2, "{second}");
        Ok(())
    });
}

#[test]
fn a_temporary_in_a_loop_costs_no_allocation() {
    let _turn = TURN.lock();
    each_device(|queue| {
        let mut x = Buffer::<u32>::zeroed(3000);
        let mut rounds = |rounds| {
            (0..rounds).try_for_each(|round| {
                let mut temporary = Buffer::zeroed(3000 - round % 7);
                queue.parallel_for(100, double(&x, &mut temporary))?;
                queue.parallel_for(100, double(&temporary, &mut x)).map(drop)
            })
        };
        // Devices that work in the host's memory share a pool.
        queue.device().trim_memory_pool();
        assert!(spans_of(|| rounds(1))?.contains("allocate{"));
        assert!(!spans_of(|| rounds(100))?.contains("allocate{"));

        queue.device().trim_memory_pool();
        assert!(spans_of(|| rounds(1))?.contains("allocate{"));
        Ok(())
    });
}

#[test]
fn a_kernel_is_compiled_for_each_specialised_value_and_keeps_those_that_return() {
    #[kernel]
    fn power(x: &mut [u64], base: u64, #[specialize] (exponent, negates): (u32, bool)) {
        let power = base.wrapping_pow(exponent);
        x[0] = if negates { power.wrapping_neg() } else { power };
    }

    let _turn = TURN.lock();
    each_device(|queue| {
        let mut x = Buffer::zeroed(1);
        let mut versions_made = |exponents: std::ops::Range<u32>, base: u64| {
            let launch = |exponent| {
                queue.single_task(power(&mut x, base, (exponent, true)))?;
                x.to_vec().map(|x| assert_eq!(x, [base.wrapping_pow(exponent).wrapping_neg()]))
            };
            spans_of(|| exponents.into_iter().try_for_each(launch)).map(|spans| spans.matches("lower{").count())
        };
        assert_eq!([versions_made(0..64, 3)?, versions_made(0..64, 5)?], [64, 0]);
        // One more than a device keeps at first.
        assert_eq!(versions_made(0..65, 3)?, 1);
        assert_eq!([versions_made(0..65, 5)?, versions_made(0..65, 7)?], [0, 0]);
        // Values that are used once push the others out.
        assert_eq!([versions_made(100..170, 3)?, versions_made(0..1, 3)?], [70, 1]);
        Ok(())
    });
}

#[test]
fn threads_that_want_one_kernel_share_its_compilation() {
    #[kernel]
    fn shared(item: Item, x: &mut [u32]) {
        x[item.id()] += 7;
    }

    let _turn = TURN.lock();
    each_device(|queue| {
        let start = Barrier::new(16);
        let launch = || {
            let (queue, mut x) = (Queue::on(queue.device())?, Buffer::zeroed(3));
            start.wait();
            queue.parallel_for(3, shared(&mut x))?;
            x.to_vec().map(|x| assert_eq!(x, [7; 3]))
        };
        let all = || thread::scope(|scope| [(); 16].map(|()| scope.spawn(launch)).map(|it| it.join().unwrap()));
        let spans = spans_of(|| all().into_iter().collect())?;
        let count =
            |name| spans.lines().filter(|line| line.contains(name) && line.contains("runtime::compile::")).count();
        assert_eq!([" lower{", " compile{"].map(count), [1, 1], "{spans}");
        Ok(())
    });
}

#[test]
fn a_loop_that_nobody_has_recorded_is_fused_in_the_background_except_on_check() {
    #[kernel]
    fn halve_and_count(item: Item, y: &[u32], x: &mut [u32]) {
        x[item.id()] = y[item.id()] / 2 + 1;
    }

    let _turn = TURN.lock();
    each_device(|queue| {
        let (mut x, mut y, mut rounds) = (Buffer::zeroed(9), Buffer::zeroed(9), 0);
        let is_fused = || String::from_utf8_lossy(&TEXT.lock().unwrap()).contains("is fused from 2 kernels");
        let (is_expected, start) = (!queue.device().has(Aspect::Emulated), Instant::now());
        spans_of(|| {
            loop {
                let is_last = !is_expected || is_fused() || start.elapsed() > Duration::from_secs(60);
                let gate = Gate::close(queue)?;
                for _ in 0..300 {
                    queue.parallel_for(9, double(&x, &mut y))?;
                    queue.parallel_for(9, halve_and_count(&y, &mut x))?;
                    rounds += 1;
                }
                drop(gate);
                queue.wait()?;
                if is_last {
                    return Ok(());
                }
            }
        })?;
        assert_eq!((is_fused(), x.to_vec()?), (is_expected, vec![rounds; 9]));
        Ok(())
    });
}

#[test]
fn a_graph_says_what_it_has_fused_and_why_not_more() {
    #[kernel]
    fn mirror(item: Item, x: &[u32], y: &mut [u32]) {
        y[item.id()] = x[x.len() - 1 - item.id()];
    }

    let _turn = TURN.lock();
    each_device(|queue| {
        let (queue, mut x, mut y) = (unsanitized(queue)?, Buffer::zeroed(9), Buffer::zeroed(9));
        let mut record = || {
            let graph = queue.record(|queue| {
                queue.parallel_for(9, double(&x, &mut y))?;
                queue.parallel_for(9, double(&y, &mut x))?;
                queue.parallel_for(9, mirror(&x, &mut y))?;
                queue.parallel_for(8, double(&y, &mut x))
            })?;
            queue.replay(&graph)?.wait()
        };
        let (first, second) = (spans_of(&mut record)?, spans_of(&mut record)?);
        for line in [
            "`double+double` is fused from 2 kernels",
            "`mirror` is not fused with `double`: an item may touch another's elements of its slice number 1",
            "`double` is not fused with `mirror`: their ranges differ",
            "replay{commands=3}",
        ] {
            assert!(first.contains(line), "{line} is not in: {first}");
        }
        assert!(first.contains("fuse{") && !second.contains("fuse{") && !second.contains("compile{"), "{second}");
        Ok(())
    });
}
