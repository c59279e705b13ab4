//! The table of the ready-made algorithms: beside CUB, Thrust and cuRAND on a GPU, and beside rayon on a CPU.

mod rows;

use std::process::{Command, Stdio};
use std::time::Instant;

use sycl_rs::{Backend, Queue};

use crate::options::{ALGORITHMS, Options};
use crate::os::cpu_time;
use crate::timing::{Timing, geometric_mean};
use crate::{Result, peer};
use rows::{ROWS, Row, Sides};

const SOURCES: [(&str, &str); 2] = [
    ("algorithms.cu", include_str!("../../yardstick/algorithms.cu")),
    ("harness.cuh", include_str!("../../yardstick/harness.cuh")),
];
const COMPILER: &str = "nvcc algorithms.cu -O3 -std=c++17 -arch=native --extended-lambda -lcurand";

/// The logarithms of the small and the large length.
const GPU_SIZES: [u32; 2] = [16, 26];
const CPU_SIZES: [u32; 2] = [16, 24];

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    [ALGORITHMS].into_iter().chain(ROWS.iter().map(|row| row.name))
}

pub(crate) fn run(queue: &Queue, options: &Options) -> Result<()> {
    let rows = Vec::from_iter(ROWS.iter().filter(|row| options.wants(ALGORITHMS, row.name)));
    if rows.is_empty() {
        return Ok(());
    }
    if options.untimed {
        return rows.iter().try_for_each(|row| prepare(queue, row, CPU_SIZES[0]).map(drop));
    }
    let is_gpu = queue.device().backend() == Backend::Cuda;
    let (sizes @ [small, large], peer) = if is_gpu { (GPU_SIZES, "CUB") } else { (CPU_SIZES, "rayon") };
    let report = is_gpu.then(|| time_cuda(rows.iter().map(|row| row.name))).transpose()?;
    println!("{}\n", queue.device());
    println!(
        "| algorithm | type | {peer}, 2^{small} (µs) | sycl-rs | ratio | {peer}, 2^{large} (µs) | sycl-rs | ratio |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
    let mut ratios = [Vec::new(), Vec::new()];
    for row in rows {
        let mut line = format!("| `{}` | `{}` |", row.name, row.ty);
        for (size, ratios) in sizes.into_iter().zip(&mut ratios) {
            let mut sides = prepare(queue, row, size)?;
            let timing = match (is_gpu, size == large) {
                (true, false) => Timing::GPU_KERNEL,
                (true, true) => Timing { batches: 5, launches: 5, ..Timing::GPU_KERNEL },
                (false, false) => Timing { batches: 15, ..Timing::CPU_KERNEL },
                (false, true) => Timing { batches: 3, ..Timing::CPU_KERNEL },
            };
            let timing = if options.cpu_time { Timing { clock: cpu_time, ..timing } } else { timing };
            let ours = time_ours(queue, &mut sides, timing, options)?;
            let theirs = match &report {
                Some(report) => find(report, &title(row, size))?,
                None => time_rayon(&mut sides, timing)?,
            };
            let digits = usize::from(size == small);
            line += &format!(" {theirs:.digits$} | {ours:.digits$} | {:.2} |", ours / theirs);
            ratios.push(ours / theirs);
        }
        println!("{line}");
    }
    let [small, large] = ratios.map(|ratios| geometric_mean(&ratios));
    println!("\nGeometric means: {small:.2} at the small size, and {large:.2} at the large one\n");
    Ok(())
}

fn title(row: &Row, size: u32) -> String {
    format!("{} {} {size}", row.name, row.ty)
}

fn prepare<'a>(queue: &'a Queue, row: &Row, size: u32) -> Result<Sides<'a>> {
    (row.prepare)(queue, 1 << size).map_err(|error| format!("{}: {error}", title(row, size)).into())
}

/// A row that works in place starts by restoring its input, and the time of that alone is taken off.
fn time_ours(queue: &Queue, Sides { ours, .. }: &mut Sides, timing: Timing, options: &Options) -> Result<f64> {
    // The tuner needs some launches. A CPU's sort is too slow for a fixed number of them.
    let start = Instant::now();
    while start.elapsed() < options.warm_up_time() {
        ours(true).and_then(|()| queue.wait())?;
    }
    Ok(timing.time(|| ours(true), || queue.wait())? - timing.time(|| ours(false), || queue.wait())?)
}

fn time_rayon(Sides { rayon, .. }: &mut Sides, timing: Timing) -> Result<f64> {
    let mut time = |is_whole| timing.time(|| rayon(is_whole), || Ok(()));
    Ok(time(true)? - time(false)?)
}

fn time_cuda<'a>(names: impl Iterator<Item = &'a str>) -> Result<String> {
    let program = peer::build("algorithms", &SOURCES, COMPILER, "the CUDA toolkit")?;
    let output = Command::new(program).args(names).stderr(Stdio::inherit()).output()?;
    if output.status.success() { Ok(String::from_utf8(output.stdout)?) } else { Err("CUB's program has failed".into()) }
}

fn find(report: &str, title: &str) -> Result<f64> {
    let time = report.lines().find_map(|line| line.strip_prefix(title)?.strip_prefix(' ')?.parse().ok());
    time.ok_or_else(|| format!("CUB's program has no row `{title}`").into())
}
