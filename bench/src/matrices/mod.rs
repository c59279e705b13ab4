//! The table of matrix products: beside cuBLAS and WMMA on a GPU, and beside OpenBLAS and faer on a CPU.

mod blas;
mod joint;
mod rows;

use std::process::{Command, Stdio};

use sycl_rs::{Backend, Queue};

use crate::options::{MATRICES, Options};
use crate::os::cpu_time;
use crate::timing::{Timing, geometric_mean, median, warm_up};
use crate::{Result, peer};
use rows::{Launch, ROWS, Row};

const SOURCES: [(&str, &str); 2] = [
    ("matrices.cu", include_str!("../../yardstick/matrices.cu")),
    ("harness.cuh", include_str!("../../yardstick/harness.cuh")),
];
const COMPILER: &str = "nvcc matrices.cu -O3 -std=c++17 -arch=native --extended-lambda -lcublas";

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    [MATRICES].into_iter().chain(ROWS.iter().map(|row| row.name))
}

pub(crate) fn run(queue: &Queue, options: &Options) -> Result<()> {
    let is_gpu = queue.device().backend() == Backend::Cuda;
    let rows = ROWS.iter().filter(|row| options.wants(MATRICES, row.name) && is_gpu != (row.name == rows::ON_CPU));
    let rows = Vec::from_iter(rows);
    if rows.is_empty() {
        return Ok(());
    }
    if options.untimed {
        return rows.iter().try_for_each(|row| prepare(queue, row).map(drop));
    }
    let report = is_gpu.then(|| time_cuda(&rows)).transpose()?;
    println!("{}\n", queue.device());
    let peers = if is_gpu { &["peer"][..] } else { &blas::NAMES };
    println!(
        "| row | type | batches × m × n × k | transposes | {} (µs) | sycl-rs (µs) | ratio |",
        peers.join(" (µs) | ")
    );
    println!("|---|---|---|---|{}--:|--:|", "--:|".repeat(peers.len()));
    let mut ratios = Vec::new();
    for (number, &row @ &Row { name, ty, sizes: [batches, m, n, k], transposes, .. }) in rows.iter().enumerate() {
        let mut launch = prepare(queue, row)?;
        // The tuner takes about a second for each version of the kernel with joint matrices.
        // On a CPU it has more kernels to search, and shares the cores.
        let patience = if name == rows::JOINT || !is_gpu { 4 } else { 1 };
        warm_up(options.warm_up_time() * patience, &mut launch, || queue.wait())?;
        let (theirs, ours) = match &report {
            Some(times) => (vec![times[number]], Timing::GPU_KERNEL.time_rested(launch, || queue.wait())?),
            None => beside_blas(queue, row, launch, options)?,
        };
        let ratio = ours / theirs.iter().copied().fold(f64::INFINITY, f64::min);
        let theirs = Vec::from_iter(theirs.iter().map(|time| format!("{time:.1}"))).join(" | ");
        println!(
            "| {name} | `{ty}` | {batches} × {m} × {n} × {k} | {transposes} | {theirs} | {ours:.1} | {ratio:.2} |"
        );
        ratios.extend((name == rows::SHAPES).then_some(ratio));
    }
    if !ratios.is_empty() {
        println!("\nGeometric mean of the {} other shapes: {:.2}", ratios.len(), geometric_mean(&ratios));
    }
    println!();
    Ok(())
}

fn prepare<'a>(queue: &'a Queue, row: &Row) -> Result<Launch<'a>> {
    (row.prepare)(queue, row).map_err(|error| format!("{}: {error}", row.argument()).into())
}

/// The peers' times, and ours. The sides take turns, so that all meet the same load on the machine.
fn beside_blas(queue: &Queue, row: &Row, mut launch: Launch, options: &Options) -> Result<(Vec<f64>, f64)> {
    let timing = if options.cpu_time { Timing { clock: cpu_time, ..Timing::CPU_KERNEL } } else { Timing::CPU_KERNEL };
    let (mut peers, mut ours) = (blas::prepare(row)?.map(|peer| (peer, Vec::new())), Vec::new());
    for _ in 0..3 {
        for (peer, times) in &mut peers {
            times.push(timing.time(peer, || Ok(()))?);
        }
        ours.push(timing.time(&mut launch, || queue.wait())?);
    }
    Ok((peers.map(|(_, times)| median(times)).into(), median(ours)))
}

fn time_cuda(rows: &[&Row]) -> Result<Vec<f64>> {
    let program = peer::build("matrices", &SOURCES, COMPILER, "the CUDA toolkit")?;
    let output = Command::new(program).args(rows.iter().map(|row| row.argument())).stderr(Stdio::inherit()).output()?;
    let times = Vec::from_iter(String::from_utf8(output.stdout)?.lines().map_while(|line| line.parse().ok()));
    if times.len() == rows.len() { Ok(times) } else { Err("cuBLAS's program has failed".into()) }
}
