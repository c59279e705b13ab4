//! Runs other programs.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use crate::{Result, os, root};

/// The time after which a job is taken to have hung, and is killed.
const MOST_SECONDS: u32 = 20 * 60;

pub(crate) fn announce(step: &str) {
    eprintln!("\n== {step}");
}

pub(crate) fn cargo_program() -> OsString {
    std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into())
}

/// A `cargo` command in the workspace. `args` is split at spaces.
pub(crate) fn cargo(args: &str) -> Command {
    let mut command = Command::new(cargo_program());
    command.current_dir(root()).args(args.split_whitespace());
    command
}

/// A command that runs `program` through a launcher, or directly if `launcher` is empty.
pub(crate) fn launched(launcher: &[OsString], program: &OsStr) -> Command {
    let mut words = launcher.iter().map(OsString::as_os_str).chain([program]);
    let mut command = Command::new(words.next().expect("the program is there"));
    command.args(words);
    command
}

pub(crate) trait Run {
    /// Runs the program, and fails unless it succeeds.
    fn run(&mut self) -> Result;

    /// Like [`Self::run`], but returns the program's standard output.
    fn read(&mut self) -> Result<String>;

    /// Runs the program without showing its output, and tells whether it succeeds.
    fn works(&mut self) -> bool;
}

impl Run for Command {
    fn run(&mut self) -> Result {
        self.stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.map_err(|error| format!("cannot run {}: {error}", self.get_program().display()))?;
        if !output.status.success() {
            return Err(format!("{self:?} failed with {}", output.status).into());
        }
        Ok(String::from_utf8(output.stdout)?)
    }

    fn works(&mut self) -> bool {
        self.output().is_ok_and(|output| output.status.success())
    }
}

pub(crate) struct Times {
    pub wall: Duration,
    pub cpu: Duration,
}

impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:6.1} s wall {:6.1} s CPU", self.wall.as_secs_f64(), self.cpu.as_secs_f64())
    }
}

/// A program to run in parallel with others. The output is shown only if the program fails.
pub(crate) struct Job {
    command: Command,
    /// The name under which the job's times are printed. A job without a title prints none.
    title: Option<String>,
    /// The refusals of kernels that do not fail the job, each as a part of its message.
    refusals: &'static [&'static str],
}

impl Job {
    pub(crate) fn quiet(command: Command) -> Self {
        Self { command, title: None, refusals: &[] }
    }

    pub(crate) fn titled(title: &str, command: Command) -> Self {
        Self { title: Some(title.into()), ..Self::quiet(command) }
    }

    pub(crate) fn allowing(self, refusals: &'static [&'static str]) -> Self {
        Self { refusals, ..self }
    }

    fn run(self) -> Result {
        let name = self.title.clone().unwrap_or_else(|| format!("{:?}", self.command));
        let (status, text, times) = measure(self.command).map_err(|error| format!("cannot run {name}: {error}"))?;
        let refusals = Vec::from_iter(text.lines().filter(|line| line.contains("REFUSED")));
        let note = if refusals.is_empty() { String::new() } else { format!(", with {} refusals", refusals.len()) };
        if let Some(title) = self.title {
            eprintln!("{times}  {title}{note}");
        }
        let is_expected = |line: &str| self.refusals.iter().any(|words| line.contains(words));
        match refusals.into_iter().find(|line| !is_expected(line)) {
            _ if !status.success() => Err(format!("{name} failed with {status}:\n{text}").into()),
            Some(refusal) => Err(format!("{name} should have run every kernel: {refusal}").into()),
            None => Ok(()),
        }
    }
}

/// Runs a program, and returns how it has ended, all that it has printed, and its times.
fn measure(mut command: Command) -> io::Result<(ExitStatus, String, Times)> {
    let ((mut reader, writer), start) = (io::pipe()?, Instant::now());
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    // The pipe ends only when the command's copies of it are closed too.
    let (mut output, running) = (Vec::new(), thread::spawn(|| os::run_for_at_most(command, MOST_SECONDS)));
    reader.read_to_end(&mut output)?;
    let (status, cpu) = running.join().expect("it does not panic")?;
    Ok((status, String::from_utf8_lossy(&output).into(), Times { wall: start.elapsed(), cpu }))
}

/// Runs jobs in order, one on each core. The error lists every job that has failed.
pub(crate) fn side_by_side(jobs: Vec<Job>) -> Result {
    let jobs = Mutex::new(jobs.into_iter());
    let next = || jobs.lock().expect("no job panics").next();
    thread::scope(|scope| {
        let work = || Vec::from_iter(std::iter::from_fn(next).filter_map(|job| Some(job.run().err()?.to_string())));
        let workers = Vec::from_iter((0..thread::available_parallelism()?.get()).map(|_| scope.spawn(work)));
        let failures = Vec::from_iter(workers.into_iter().flat_map(|worker| worker.join().expect("no job panics")));
        if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
    })
}
