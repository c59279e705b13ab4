//! The devices that tests run on, each as the environment that makes a program choose it.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use crate::process::{Job, Run, launched};
use crate::stage::Share;
use crate::{Result, root};

#[derive(Clone)]
pub(crate) struct Device {
    title: String,
    variables: Vec<(&'static str, OsString)>,
    /// The start of the command line, if a program is not run directly.
    launcher: Vec<OsString>,
    /// The refusals of kernels that the device may give, each as a part of its message.
    refusals: &'static [&'static str],
}

impl Device {
    pub(crate) fn new(backend: &str) -> Self {
        let device = Self { title: backend.into(), variables: Vec::new(), launcher: Vec::new(), refusals: &[] };
        device.with("SYCL_RS_DEVICE", backend)
    }

    pub(crate) fn with(&self, variable: &'static str, value: impl AsRef<OsStr>) -> Self {
        let mut device = self.clone();
        device.variables.push((variable, value.as_ref().into()));
        device
    }

    /// Adds a note to the device's name in the output.
    pub(crate) fn noting(self, note: &str) -> Self {
        Self { title: format!("{} {note}", self.title), ..self }
    }

    pub(crate) fn through(self, launcher: Vec<OsString>) -> Self {
        Self { launcher, ..self }
    }

    pub(crate) fn refusing(self, refusals: &'static [&'static str]) -> Self {
        Self { refusals, ..self }
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = launched(&self.launcher, program.as_ref());
        command.envs(self.variables.iter().cloned()).current_dir(root());
        command
    }

    /// A job that runs a share of the tests that match `filters`, which are written as for `cargo test`.
    pub(crate) fn tests(&self, program: &Path, filters: &str, share: Share) -> Result<Job> {
        let listing = self.command(program).arg("--list").args(filters.split_whitespace()).read()?;
        let all = Vec::from_iter(listing.lines().filter_map(|line| line.strip_suffix(": test")));
        let chosen = Vec::from_iter(all.iter().filter(|test| share.has(test)));
        if chosen.is_empty() {
            return Err(format!("{} has no test for `{filters}`", program.display()).into());
        }
        let file = program.file_name().unwrap_or_default().to_string_lossy();
        let name = file.rsplit_once('-').map_or(&*file, |(name, _hash)| name);
        let title = format!("{name} on {}, {} of {} tests", self.title, chosen.len(), all.len());
        let mut command = self.command(program);
        if chosen.len() == all.len() {
            command.arg("--quiet").args(filters.split_whitespace());
        } else {
            command.args(["--quiet", "--exact"]).args(chosen);
        }
        Ok(Job::titled(&title, command).allowing(self.refusals))
    }

    /// A job that runs the random kernels of some seeds.
    pub(crate) fn kernels(&self, program: &Path, seeds: &str) -> Result<Job> {
        let device = self.with("SYCL_RS_SEEDS", seeds).noting(&format!("with the seeds {seeds}"));
        device.tests(program, "random_kernels_agree", Share::ALL)
    }
}
