//! `cargo xtask`: what `cargo` alone does not do for this project.

mod amd;
mod api;
mod bindings;
mod compilers;
mod device;
mod downstream;
mod examples;
mod hip_header;
mod intel;
mod layers;
mod os;
mod pack;
mod packed;
mod process;
mod programs;
mod stage;
mod systems;
mod test;
mod tools;
mod vendors;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const USAGE: &str = "\
usage: cargo xtask test [--full] [STAGE...]    run the tests that need nothing but Rust
       cargo xtask vendors [--full] [STAGE...] fetch the vendors' drivers and compilers, and test with those
       cargo xtask api                         rewrite the listing of the public API
       cargo xtask pack [DIR]                  pack the tests and the benchmark for a GPU machine without Rust
       DIR/xtask packed STEP...                there, run any of `test`, `memcheck`, `racecheck`, `synccheck`, `bench`
       cargo xtask bindings [DIR]              generate the Level Zero bindings from the headers in DIR";

/// The examples that take no arguments, and need nothing but a device.
const EXAMPLES: [&str; 12] = [
    "tour",
    "saxpy",
    "sum",
    "sub_groups",
    "scatter_add",
    "matrix_product",
    "attention",
    "aspects",
    "panic",
    "race",
    "molecular_dynamics",
    "path_tracer",
];

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match &args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test", args @ ..] => stage::run(test::STAGES, args),
        ["vendors", args @ ..] => stage::run(vendors::STAGES, args),
        ["api"] => api::write(),
        ["pack"] => pack::run(&target().join("pack")),
        ["pack", folder] => pack::run(Path::new(folder)),
        ["packed", steps @ ..] if !steps.is_empty() => packed::run(steps),
        ["bindings"] => bindings::run(Path::new(bindings::HEADERS)),
        ["bindings", headers] => bindings::run(Path::new(headers)),
        _ => Err(USAGE.into()),
    };
    outcome.inspect_err(|error| eprintln!("xtask: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate is inside the workspace")
}

fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}
