//! Kernels as people write them: idiomatic Rust beside plain CUDA C++ on a GPU, and beside rayon on a CPU.
//!
//! A row is one file, with its Rust, its CUDA and a function `run` that makes the inputs and describes a
//! [`Case`](bench::Case). Kernels with float arithmetic set `contract`, because nvcc fuses too.

/// Declares a group's modules, and its table `ROWS`. With `cuda`, each module has a source named `CUDA`.
macro_rules! rows {
    (cuda: $($name:ident),*) => { rows!(@table $($name Some($name::CUDA)),*); };
    ($($name:ident),*) => { rows!(@table $($name None),*); };
    (@table $($name:ident $cuda:expr),*) => {
        pub(super) const ROWS: &[super::Row] =
            &[$(super::Row { name: stringify!($name), cuda: $cuda, run: $name::run }),*];
    };
}

mod bench;
mod cuda;
mod element;
mod held_out;
mod kernels;
mod levers;
mod pairs;
mod vec3;

/// What a row needs.
mod prelude {
    pub(super) use rayon::prelude::*;
    pub(super) use sycl_rs::prelude::*;

    pub(super) use super::bench::{Bench, Case, Pair, Times, fill, fill_rows};
    pub(super) use super::cuda::grid;
    pub(super) use super::element::Element;
    pub(super) use super::vec3::Vec3;
    pub(super) use crate::Result;
    pub(super) use crate::harness::{bits, unit};
}

use rayon::prelude::*;
use sycl_rs::{Backend, Queue};

use self::bench::{Bench, Scale, Times};
use crate::Result;
use crate::options::{HELD_OUT, Options};
use crate::timing::geometric_mean;

const PAIRS: &str = "pairs";
const GROUPS: [(&str, &[Row]); 4] =
    [("levers", levers::ROWS), ("kernels", kernels::ROWS), (PAIRS, pairs::ROWS), (HELD_OUT, held_out::ROWS)];

struct Row {
    name: &'static str,
    cuda: Option<&'static str>,
    run: fn(&Bench) -> Result<Times>,
}

/// The groups and rows that can be chosen by name.
pub(crate) fn names<'a>() -> impl Iterator<Item = &'a str> {
    let groups = GROUPS.into_iter().filter(|(group, _)| *group != HELD_OUT);
    groups.flat_map(|(group, rows)| [group].into_iter().chain(rows.iter().map(|row| row.name)))
}

/// Prints a table for each group that has a wanted row. A row that fails does not stop the others.
pub(crate) fn run(queue: &Queue, options: &Options) -> Result<()> {
    let is_gpu = queue.device().backend() == Backend::Cuda;
    let wanted = |group, rows: &'static [Row]| Vec::from_iter(rows.iter().filter(|row| options.wants(group, row.name)));
    let groups = GROUPS.map(|(group, rows)| (group, wanted(group, rows)));
    if is_gpu {
        let sources = groups.par_iter().flat_map(|(_, rows)| rows).filter_map(|row| Some((row.name, row.cuda?)));
        sources.try_for_each(|(name, source)| cuda::compile(name, source).map(drop).map_err(|it| it.to_string()))?;
    }

    let mut failed = Vec::new();
    for (group, rows) in groups.iter().filter(|(_, rows)| !rows.is_empty()) {
        println!("{group}, on {}\n", queue.device());
        let (peer, ours) = match (*group, is_gpu) {
            (PAIRS, _) => ("C-like", "idiomatic"),
            (_, true) => ("plain CUDA", "sycl-rs"),
            (_, false) => ("rayon", "sycl-rs"),
        };
        let has_by_hand = is_gpu && *group != PAIRS;
        let (more, rules) = if has_by_hand { (" by hand (µs) | ratio to that |", "--:|--:|") } else { ("", "") };
        println!("| row | {peer} (µs) | {ours} (µs) | ratio |{more}\n|---|--:|--:|--:|{rules}");
        let mut ratios = Vec::new();
        for row @ Row { name, .. } in rows {
            match measure(queue, options, row, is_gpu) {
                Ok(times) => match times[..] {
                    [ours, peer, ref by_hand @ ..] => {
                        let more = by_hand.first().map(|best| format!(" {best:.1} | {:.3} |", ours / best));
                        let more = more.unwrap_or(if has_by_hand { " | |" } else { "" }.into());
                        println!("| {name} | {peer:.1} | {ours:.1} | {:.3} |{more}", ours / peer);
                        ratios.push((ours / peer, name));
                    }
                    _ => println!("| {name} | right |"),
                },
                Err(error) => {
                    println!("| {name} | failed: {error} |");
                    failed.push(*name);
                }
            }
        }
        if let Some((worst, name)) = ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
            let mean = geometric_mean(&Vec::from_iter(ratios.iter().map(|&(ratio, _)| ratio)));
            println!("\nGeometric mean of {group}, {} rows: {mean:.3}. The worst is {name}: {worst:.3}.", ratios.len());
        }
        println!();
    }
    if failed.is_empty() { Ok(()) } else { Err(format!("these rows have failed: {}", failed.join(", ")).into()) }
}

fn measure(queue: &Queue, options: &Options, row: &Row, is_gpu: bool) -> Result<Times> {
    let source = row.cuda.filter(|_| is_gpu);
    let cuda = source.map(|source| cuda::Module::load(queue, &cuda::compile(row.name, source)?)).transpose()?;
    (row.run)(&Bench { queue, options, cuda, scale: if is_gpu { Scale::Gpu } else { Scale::Cpu } })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_agrees_with_its_rust_peer_at_a_small_size() -> Result<()> {
        let (queue, options) = (&Queue::new()?, &Options::default());
        let bench = Bench { queue, options, cuda: None, scale: Scale::Test };
        for Row { name, run, .. } in GROUPS.into_iter().flat_map(|(_, rows)| rows) {
            run(&bench).map_err(|error| format!("{name}: {error}"))?;
        }
        Ok(())
    }
}
