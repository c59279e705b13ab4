//! Times sycl-rs beside CUDA C++ on a GPU, or beside DPC++ and rayon on a CPU, and prints a table.
//! `docs/performance.md` has the method.
//!
//!     cargo run --release --package sycl-rs-bench -- [--scaling] [--chart=FILE.svg] [WORKLOAD...]
//!     cargo run --release --package sycl-rs-bench -- --first-launch
//!
//! `--scaling` times a CPU at two sizes, with no peer. `--chart` also draws a GPU's table.
//! `--first-launch` times the compiler and the kernel cache.

mod chart;
mod cpu;
mod dpcpp;
mod first_launch;
mod gpu;
mod harness;
mod idle;
mod peer;
mod rows;
mod scaling;
mod timing;
mod workloads;
mod yardstick;

use std::process::ExitCode;

use sycl_rs::{Aspect, Backend, Queue};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<()> {
    let mut wanted = Vec::from_iter(std::env::args().skip(1));
    let scaling = wanted.extract_if(.., |argument| argument == "--scaling").count() > 0;
    let chart = wanted.extract_if(.., |argument| argument.starts_with("--chart=")).last();
    let chart = chart.as_deref().and_then(|argument| argument.strip_prefix("--chart="));
    let queue = Queue::new()?;
    match queue.device() {
        _ if wanted == ["--first-launch"] => first_launch::run(&queue),
        _ if scaling => scaling::run(&queue, &rows::select(rows::CPU, &wanted)?),
        device if device.backend() == Backend::Cuda => gpu::run(&queue, &rows::select(rows::GPU, &wanted)?, chart),
        device if device.has(Aspect::Cpu) => cpu::run(&queue, &rows::select(rows::CPU, &wanted)?),
        device => Err(format!("the benchmark needs an NVIDIA GPU or a CPU, and the device is {device}").into()),
    }
}
