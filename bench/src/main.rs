//! Times sycl-rs beside CUDA C++ on a GPU, or beside DPC++ and rayon on a CPU, and prints tables.
//! `docs/performance.md` has the method and the options.
//!
//!     cargo run --release --package sycl-rs-bench -- [OPTION...] [GROUP or ROW...]

mod algorithms;
mod chart;
mod cpu;
mod dpcpp;
mod first_launch;
mod gpu;
mod harness;
mod idle;
mod matrices;
mod options;
mod os;
mod peer;
mod rows;
mod scaling;
mod suite;
mod timing;
mod workloads;
mod yardstick;

use std::process::ExitCode;

use clap::Parser;
use sycl_rs::{Aspect, Backend, Queue};

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::options::Options;

type Error = Box<dyn std::error::Error>;
type Result<T, E = Error> = std::result::Result<T, E>;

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
    let (options, queue) = (Options::parse(), Queue::new()?);
    if options.versions {
        let tuner = Targets::new().with_target("sycl_rs_runtime::tuning", LevelFilter::DEBUG);
        tracing_subscriber::fmt()
            .with_max_level(LevelFilter::DEBUG)
            .without_time()
            .with_target(false)
            .finish()
            .with(tuner)
            .init();
    }
    if options.first_launch {
        return first_launch::run(&queue);
    }
    let is_gpu = queue.device().backend() == Backend::Cuda;
    if !options.untimed && !is_gpu && !queue.device().has(Aspect::Cpu) {
        return Err(format!("the benchmark needs an NVIDIA GPU or a CPU, and the device is {}", queue.device()).into());
    }

    let table = if is_gpu && !options.scaling { rows::GPU } else { rows::CPU };
    let yardstick = [options::YARDSTICK].into_iter().chain(table.iter().map(|row| row.workload));
    options.check_names(suite::names().chain(yardstick).chain(algorithms::names()).chain(matrices::names()))?;
    let rows = Vec::from_iter(table.iter().filter(|row| options.wants(options::YARDSTICK, row.workload)));
    if options.scaling {
        return scaling::run(&queue, &rows);
    }
    suite::run(&queue, &options)?;
    algorithms::run(&queue, &options)?;
    matrices::run(&queue, &options)?;
    match rows[..] {
        [] => Ok(()),
        _ if options.untimed => rows.iter().try_for_each(|row| {
            (row.prepare)(&queue, row.size).map(drop).map_err(|error| format!("{}: {error}", row.title()).into())
        }),
        _ if is_gpu => gpu::run(&queue, &rows, options.warm_up_time(), options.chart.as_deref()),
        _ => cpu::run(&queue, &rows, options.warm_up_time()),
    }
}
