//! Runs the stages of a test command, and times them.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::thread;
use std::time::Instant;

use crate::Result;
use crate::os::cpu_time_of_children;
use crate::process::{Times, announce};

/// Two neighbouring stages that run at the same time. Each leaves cores idle, and they build in different folders.
const SIDE_BY_SIDE: [&str; 2] = ["crates", "downstream"];

pub(crate) struct Stage {
    pub name: &'static str,
    pub about: &'static str,
    pub run: fn(Depth) -> Result,
}

/// Whether to run all or a sample of the work that repeats another job's kernels, or gives a slow compiler many
/// similar ones.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    Sampled,
    Full,
}

/// A sample of tests or files: about one in `step`. Samples that differ only in `first` have nothing in common.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    first: usize,
    step: usize,
}

impl Share {
    pub(crate) const ALL: Self = Self { first: 0, step: 1 };

    pub(crate) fn of<T>(self, all: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        all.into_iter().skip(self.first).step_by(self.step)
    }

    /// Whether the sample has a test. Only the name decides, so that a new test moves no other into another sample.
    pub(crate) fn has(self, test: &str) -> bool {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(test) % self.step as u64 == self.first as u64
    }
}

impl Depth {
    /// Share `number` of `shares` equal ones. Jobs that use the same compiler should take different shares.
    pub(crate) fn share(self, number: usize, shares: usize) -> Share {
        if self == Self::Full { Share::ALL } else { Share { first: number % shares, step: shares } }
    }

    /// The seeds of random kernels, as `SYCL_RS_SEEDS` takes them. A sample has only the first few.
    pub(crate) fn seeds(self, all: Range<u64>, sample: u64) -> String {
        format!("{:?}", if self == Self::Full { all } else { all.start..all.start + sample })
    }
}

/// Runs the stages that `args` name, or else all. A stage that fails does not stop the later ones.
pub(crate) fn run(stages: &[Stage], args: &[&str]) -> Result {
    let depth = if args.contains(&"--full") { Depth::Full } else { Depth::Sampled };
    let names = Vec::from_iter(args.iter().copied().filter(|&arg| arg != "--full"));
    if let Some(unknown) = names.iter().find(|&&name| stages.iter().all(|stage| stage.name != name)) {
        let list = String::from_iter(stages.iter().map(|stage| format!("\n  {:12}{}", stage.name, stage.about)));
        return Err(format!("`{unknown}` is neither `--full` nor one of the stages:{list}").into());
    }
    let (mut summary, mut failed) = (String::new(), Vec::new());
    let chosen = Vec::from_iter(stages.iter().filter(|it| names.is_empty() || names.contains(&it.name)));
    let total = timed(|| {
        for turn in chosen.chunk_by(|first, second| [first.name, second.name] == SIDE_BY_SIDE) {
            let earlier = failed.len();
            let times = timed(|| failed.extend(failures(turn, depth)));
            let names = Vec::from_iter(turn.iter().map(|stage| stage.name)).join(" and ");
            summary += &format!("\n{times}  {names}{}", if failed.len() > earlier { ", which FAILED" } else { "" });
        }
    });
    announce(&format!("times{summary}\n{total}  in all"));
    if failed.is_empty() { Ok(()) } else { Err(format!("these stages failed: {}", failed.join(" ")).into()) }
}

/// Runs stages at the same time, and names those that fail.
fn failures(stages: &[&Stage], depth: Depth) -> Vec<&'static str> {
    let run = |stage: &Stage| {
        announce(&format!("{}: {}", stage.name, stage.about));
        (stage.run)(depth).inspect_err(|error| eprintln!("{error}")).err().map(|_| stage.name)
    };
    thread::scope(|scope| {
        let running = Vec::from_iter(stages.iter().map(|stage| scope.spawn(move || run(stage))));
        running.into_iter().filter_map(|stage| stage.join().expect("no stage panics")).collect()
    })
}

fn timed(work: impl FnOnce()) -> Times {
    let (start, cpu) = (Instant::now(), cpu_time_of_children());
    work();
    Times { wall: start.elapsed(), cpu: cpu_time_of_children() - cpu }
}
