//! The versions that a kernel gets when it repeats, and the search among them. The settings are the process's, so each
//! test runs this program again.

mod kernels;
mod products;

use std::env;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{child_says, scratch, this_program};
use tracing::Level;
use tracing_subscriber::fmt::format::FmtSpan;

/// No generation of plans has more.
const PLANS: usize = 12;
/// Each plan of the first generation, and a sample of the changes to those.
const FORCED: [usize; 15] = [0, 1, 2, 3, 4, 5, 6, 7, 100, 201, 302, 400, 501, 700, 900];

#[test]
fn every_plan_gives_the_results_of_the_host() {
    FORCED.into_par_iter().for_each(|plan| {
        let mut child = this_program();
        // The sanitizer gets only a kernel's first version.
        child.arg("kernels::").env("SYCL_RS_TUNE", format!("plan={plan}")).env("SYCL_RS_CHECK", "sanitize=false");
        let output = child.output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success() && !said.contains(" 0 passed"), "with plan {plan}: {said}");
    });
}

/// Whether `tracing` has shown the line `UNTIL`.
static IS_SHOWN: AtomicBool = AtomicBool::new(false);

struct Watcher;

impl std::io::Write for Watcher {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        let line = String::from_utf8_lossy(line);
        IS_SHOWN.fetch_or(env::var("UNTIL").is_ok_and(|words| line.contains(&words)), Ordering::Relaxed);
        print!("{line}");
        Ok(line.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Turns `tracing` on, and gives a queue on a device that is tuned.
fn watched_queue(level: Level) -> sycl_rs::Result<Queue> {
    tracing_subscriber::fmt().with_max_level(level).with_span_events(FmtSpan::CLOSE).with_writer(|| Watcher).init();
    let mut queue = Queue::new()?;
    if queue.device().has(Aspect::Emulated) {
        let cpu = Device::all().into_iter().find(|device| device.backend() == Backend::Cpu);
        queue = Queue::on(&cpu.expect("there is a `cpu`"))?;
    }
    Ok(queue)
}

/// It launches until `tracing` has shown the line `UNTIL`, and a few times more. Without that it launches 100 times.
#[test]
fn program() -> sycl_rs::Result<()> {
    #[kernel]
    fn smooth(item: Item, step: u32, width: usize, x: &[u32], y: &mut [u32]) {
        y[item.id()] = x[item.id()..][..width].iter().fold(step, |hash, x| hash.rotate_left(1) ^ x);
    }

    let Ok(way) = env::var("WAY") else { return Ok(()) };
    let queue = watched_queue(Level::INFO)?;
    let (len, start) = (if queue.device().has(Aspect::Gpu) { 1 << 23 } else { 1 << 17 }, Instant::now());
    let (x, mut y, mut step) = (Buffer::from_iter(0..len as u32 + 200), Buffer::zeroed(len), Variable::new(0));
    let graph = queue.record(|queue| {
        queue.parallel_for(len, smooth(1, 9, &x, &mut y))?;
        queue.single_task(lambda!(|| y[0] = step))
    })?;
    let mut left = if env::var_os("UNTIL").is_some() { 30 } else { 100 };
    for launch in 0.. {
        let (seed, width) = match &*way {
            "same" | "graph" => (1, 9),
            "counting" => (launch, 9),
            _ => (1, 9 + launch as usize),
        };
        step.set(launch);
        match &*way {
            "graph" => queue.replay(&graph)?,
            "resizing" => queue.parallel_for(len - launch as usize, smooth(seed, width, &x, &mut y))?,
            _ => queue.parallel_for(len, smooth(seed, width, &x, &mut y))?,
        };
        let expected = (700..700 + width as u32).fold(seed, |hash, x| hash.rotate_left(1) ^ x);
        assert_eq!(y.slice(700..701).to_vec()?, [expected]);
        left -= usize::from(env::var_os("UNTIL").is_none() || IS_SHOWN.load(Ordering::Relaxed));
        if left == 0 {
            break;
        }
        assert!(start.elapsed() < Duration::from_secs(300), "the search does not end");
    }
    Ok(())
}

const CHOSEN: &str = "`smooth` takes";

fn versions(said: &str) -> usize {
    said.lines()
        .filter(|line| line.contains(" tune{") && line.contains("}: sycl_rs_runtime::compile::variants: close"))
        .count()
}

#[test]
fn a_kernel_that_repeats_is_tuned_once_and_the_cache_remembers_the_winner() {
    let cache = scratch(env!("CARGO_TARGET_TMPDIR"), "tuning");
    let run = |until| {
        child_says("program", &[("WAY", "same"), ("UNTIL", until), ("SYCL_RS_CACHE", cache.to_str().unwrap())], &[])
    };
    let first = run(CHOSEN);
    assert!((2..=3 * PLANS).contains(&versions(&first)) && first.matches(CHOSEN).count() == 1, "{first}");
    let second = run(if first.contains("with its first version") { "code=\"plan\"" } else { " tune{" });
    assert!(versions(&second) <= 1 && !second.contains(CHOSEN) && !second.contains("cached=false"), "{second}");
}

#[test]
fn a_graph_is_tuned_too() {
    child_says("program", &[("WAY", "graph"), ("UNTIL", CHOSEN)], &[CHOSEN]);
}

#[test]
fn numbers_that_keep_changing_cause_no_more_compilations() {
    let counting = child_says("program", &[("WAY", "counting"), ("UNTIL", CHOSEN)], &[]);
    assert!(counting.matches(CHOSEN).count() <= 2, "{counting}");
    assert_eq!(versions(&child_says("program", &[("WAY", "resizing")], &[])), 0);
    assert_eq!(versions(&child_says("program", &[("WAY", "same"), ("SYCL_RS_TUNE", " Off")], &[])), 0);
}
