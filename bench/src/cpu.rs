//! The table for a CPU: sycl-rs beside DPC++, and beside plain Rust with rayon.

use std::path::Path;
use std::time::{Duration, Instant};

use sycl_rs::prelude::*;

use crate::dpcpp::{self, Peer};
use crate::rows::{Kind, Row};
use crate::timing::{geometric_mean, median, warm_up};
use crate::{Result, idle};

/// A CPU's times drift, so the sides take turns at each row.
const TURNS: usize = 9;
/// A row that has taken this long stops early, though not before `FEWEST_TURNS`.
const ROW_BUDGET: Duration = Duration::from_secs(10);
const FEWEST_TURNS: usize = 3;

/// Microseconds.
struct Times {
    dpcpp: f64,
    ours: f64,
    rayon: Option<f64>,
}

pub(crate) fn run(queue: &Queue, rows: &[&Row], warm_up_time: Duration) -> Result<()> {
    let program = dpcpp::build()?;
    println!("{}, {}\n", queue.device(), queue.device().driver_version());
    println!("| workload | DPC++ | sycl-rs | DPC++ (µs) | sycl-rs (µs) | ratio | rayon (µs) | speed-up over rayon |");
    println!("|---|---|---|--:|--:|--:|--:|--:|");
    let mut ratios = Vec::new();
    for row @ Row { workload, twin, ours: how, .. } in rows {
        let Times { dpcpp, ours, rayon } =
            time(queue, &program, row, warm_up_time).map_err(|error| format!("{workload}: {error}"))?;
        let (ratio, digits) = (ours / dpcpp, if dpcpp < 100.0 { 2 } else { 0 });
        let rayon = rayon.map_or("|".into(), |rayon| format!("{rayon:.0} | {:.2}", rayon / ours));
        println!("| {workload} | {twin} | {how} | {dpcpp:.digits$} | {ours:.digits$} | {ratio:.3} | {rayon} |");
        ratios.extend((row.kind != Kind::Driver).then_some(ratio));
    }
    if !ratios.is_empty() {
        println!("\nGeometric mean of the kernels, {} rows: {:.3}", ratios.len(), geometric_mean(&ratios));
    }
    Ok(())
}

fn time(queue: &Queue, program: &Path, row: &Row, warm_up_time: Duration) -> Result<Times> {
    // The peer gets ready while we do.
    let mut peer = Peer::start(program, row)?;
    let mut ours = (row.prepare)(queue, row.size)?;
    let mut rayon = row.rayon.map(|prepare| prepare(row.size)).transpose()?;
    check_driver(queue.device(), &peer.wait_until_ready()?)?;
    warm_up(Duration::ZERO, || peer.launch(), || Ok(()))?;
    warm_up(warm_up_time, &mut ours, || queue.wait())?;
    rayon.iter_mut().try_for_each(|rayon| warm_up(Duration::ZERO, rayon, || Ok(())))?;

    let processes = [std::process::id(), peer.id()];
    let (mut their_turns, mut our_turns, mut rayon_turns) = (Vec::new(), Vec::new(), Vec::new());
    let start = Instant::now();
    for _ in (0..TURNS).take_while(|&turn| turn < FEWEST_TURNS || start.elapsed() < ROW_BUDGET) {
        idle::wait_for(&processes)?;
        their_turns.push(peer.turn()?);
        idle::wait_for(&processes)?;
        our_turns.push(row.timing.time(&mut ours, || queue.wait())?);
        if let Some(rayon) = &mut rayon {
            idle::wait_for(&processes)?;
            rayon_turns.push(row.timing.time(rayon, || Ok(()))?);
        }
    }
    Ok(Times { dpcpp: median(their_turns), ours: median(our_turns), rayon: rayon.map(|_| median(rayon_turns)) })
}

/// Through OpenCL both sides should have the same driver, or the table would compare drivers.
fn check_driver(device: &Device, theirs: &str) -> Result<()> {
    let ours = device.driver_version().rsplit(' ').next().unwrap_or_default();
    if device.backend() == Backend::OpenCl && theirs != ours {
        return Err(format!("DPC++ ran on driver {theirs}, not on {ours}; set OCL_ICD_VENDORS").into());
    }
    Ok(())
}
