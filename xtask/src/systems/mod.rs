//! The stages for other systems than Linux on x86-64, which build for them here.

pub(crate) mod aarch64;
pub(crate) mod macos;
pub(crate) mod windows;

use std::process::Command;

use crate::process::Run;
use crate::{Result, root, target, tools};

/// A target of the Rust compiler.
struct Target(&'static str);

impl Target {
    /// A `cargo` command in the workspace, of the toolchain that has the target. `args` is split at spaces.
    fn cargo(&self, args: &str) -> Result<Command> {
        let programs = tools::cross_toolchain()?.join("bin");
        let mut command = Command::new(programs.join("cargo"));
        command.current_dir(root()).args(args.split_whitespace()).args(["--target", self.0]);
        command.env("RUSTC", programs.join("rustc")).env("CARGO_TARGET_DIR", target().join("cross"));
        command.env("CARGO_PROFILE_DEV_DEBUG", "false");
        Ok(command)
    }

    /// The name of the variable with which Cargo takes a setting for the target.
    fn setting(&self, key: &str) -> String {
        format!("CARGO_TARGET_{}_{key}", self.0.to_uppercase().replace('-', "_"))
    }

    /// The compiler, for one file.
    fn rustc(&self) -> Result<Command> {
        let mut command = Command::new(tools::cross_toolchain()?.join("bin/rustc"));
        command.current_dir(root()).args(["--edition=2024", "--target", self.0]);
        Ok(command)
    }
}

/// What binutils' `objdump` says of a file.
fn objdump(option: &str, file: &std::path::Path) -> Result<String> {
    Command::new("objdump").arg(option).arg(file).read()
}
