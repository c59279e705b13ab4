//! `cargo xtask test`

use std::fs;
use std::process::Command;

use crate::process::{Run, announce, cargo};
use crate::{EXAMPLES, Result, downstream, ptxas, target};

/// `cargo test` for the conformance suite. Only its own crate is rebuilt when the setting changes.
pub(crate) fn suite(overflow_checks: bool) -> Command {
    let mut command = cargo("test --workspace --test suite");
    if !overflow_checks {
        command.args(["--config", "profile.dev.package.sycl-rs-conformance.overflow-checks=false"]);
    }
    command
}

pub(crate) fn run() -> Result {
    let ptxas = ptxas::find_or_fetch()?;
    let dump = target().join("dump");
    if dump.exists() {
        fs::remove_dir_all(&dump)?;
    }

    announce("every crate's tests");
    cargo("test --workspace").env("SYCL_RS_DUMP", &dump).run()?;
    announce("the conformance suite without overflow checks");
    suite(false).env("SYCL_RS_DUMP", &dump).run()?;
    announce("the examples");
    for example in EXAMPLES {
        cargo("run --quiet --release --example").arg(example).env("SYCL_RS_DUMP", &dump).run()?;
    }
    announce("the PTX of all those kernels, through NVIDIA's assembler");
    ptxas::assemble_all(&ptxas, &dump)?;
    announce("a crate that depends on this one by git URL");
    downstream::run()?;
    announce("all passed");
    Ok(())
}
