//! Builds the test programs.

use std::path::PathBuf;
use std::process::Command;

use crate::Result;
use crate::process::{Run, cargo};
use crate::stage::Depth;

/// Cargo's messages about a build.
pub(crate) struct Programs(String);

impl Programs {
    /// Builds every program that `cargo test` runs, and the examples.
    pub(crate) fn all() -> Result<Self> {
        Self::build("test --no-run")
    }

    /// Builds the suite without overflow checks, or for a sample the part of it that they matter most to. Only the crate
    /// with the kernels is rebuilt.
    pub(crate) fn wrapping(depth: Depth) -> Result<PathBuf> {
        let name = if depth == Depth::Full { "suite" } else { "wrapping" };
        let unchecked = "--config profile.dev.package.sycl-rs-conformance.overflow-checks=false";
        Self::build(&format!("test --no-run --test {name} {unchecked}"))?.test(name)
    }

    /// Builds our drivers, and the tests that need drivers. The macros' crate is excluded, because naming it
    /// as a target would make Cargo rebuild it and its dependents.
    pub(crate) fn for_drivers() -> Result<Self> {
        Self::build(
            "build --exclude sycl-rs-macros --lib --bin sycl-info --test drivers --test cache \
             --features sycl-rs-conformance/drivers",
        )
    }

    /// Runs Cargo on the whole workspace, so that the dependencies keep their features and are built only once.
    fn build(args: &str) -> Result<Self> {
        Self::built_by(cargo(&format!("{args} --workspace")))
    }

    pub(crate) fn built_by(mut cargo: Command) -> Result<Self> {
        cargo.arg("--message-format=json-render-diagnostics").read().map(Self)
    }

    pub(crate) fn test(&self, name: &str) -> Result<PathBuf> {
        let marks = [&format!(r#""name":"{name}""#), r#""test":true},"features""#];
        let message = self.0.lines().rfind(|message| marks.iter().all(|mark| message.contains(mark)));
        let path = message.and_then(|message| message.split_once(r#""executable":""#)?.1.split_once('"'));
        Ok(path.ok_or_else(|| format!("cargo built no test `{name}`"))?.0.replace(r"\\", r"\").into())
    }
}
