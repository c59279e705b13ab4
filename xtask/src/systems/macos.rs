//! macOS, for which code can be compiled here but neither linked nor run.

use std::fs;

use super::Target;
use crate::process::Run;
use crate::stage::Depth;
use crate::{Result, root, target};

const TARGET: Target = Target("aarch64-apple-darwin");

pub(crate) fn run(depth: Depth) -> Result {
    // The other libraries have nothing that depends on the system.
    let scope = if depth == Depth::Full { "--workspace --all-targets" } else { "--package sycl-rs-runtime" };
    let messages = TARGET.cargo(&format!("check --message-format=json-render-diagnostics {scope}"))?.read()?;
    assemble_stubs(&messages)?;
    if depth == Depth::Full {
        TARGET.cargo("build --package sycl-rs")?.run()?;
    }
    Ok(())
}

/// `cargo check` assembles nothing, so the files that have assembly code become a crate of their own.
fn assemble_stubs(messages: &str) -> Result {
    let folders = messages.lines().filter_map(|line| line.split_once(r#""out_dir":""#)?.1.split('"').next());
    let generated = folders.into_iter().find(|folder| folder.contains("sycl-rs-codegen"));
    let (source, sources) = (target().join("cross/stubs.rs"), root().join("codegen/src"));
    let module = |name, file| format!("#[path = {:?}] mod {name};\n", sources.join(file));
    fs::write(&source, module("os", "os/assembly.rs") + &module("stubs", "llvm/stubs.rs"))?;
    let mut rustc = TARGET.rustc()?;
    rustc.env("OUT_DIR", generated.ok_or("the compiler's build script has not run")?);
    rustc.args(["--crate-type=lib", "--emit=obj", "--allow=dead_code", "-o"]);
    rustc.arg(source.with_extension("o")).arg(source).run()
}
