//! Runs other programs.

use std::process::{Command, Stdio};

use crate::{Result, root};

pub(crate) fn announce(step: &str) {
    eprintln!("\n== {step}");
}

/// A `cargo` command in the workspace. `args` is split at spaces.
pub(crate) fn cargo(args: &str) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(root()).args(args.split_whitespace());
    command
}

pub(crate) trait Run {
    /// Fails unless the program succeeds.
    fn run(&mut self) -> Result;

    /// The same, and returns its standard output.
    fn read(&mut self) -> Result<String>;

    /// Whether it succeeds. Its output is thrown away.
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
