//! Builds and runs a crate as a user would: outside the checkout, by git URL, with no lock file.

use std::ffi::OsString;
use std::path::{MAIN_SEPARATOR, Path};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::process::{Run, cargo};
use crate::stage::Depth;
use crate::{Result, os, root, target};

/// The crate is of an older edition than this workspace, and has a pattern that only that edition allows.
const EDITION_2021: &str = "#[device] pub fn old(x: &Option<u8>) -> u8 { if let Some(ref n) = x { *n } else { 0 } }";

/// The dependencies that a program must be free to choose for itself, even with our feature `cudarc`, since two choices
/// would clash.
const CUDARC: &str = r#"[dependencies.cudarc]
version = "0.19"
default-features = false
features = ["std", "driver", "dynamic-loading", "cuda-11080"]"#;

pub(crate) fn run(depth: Depth) -> Result {
    build_and_run(TempDir::with_prefix("sycl-rs-downstream-")?.path(), depth)
}

fn build_and_run(folder: &Path, depth: Depth) -> Result {
    let (repository, project) = (folder.join("sycl-rs.git"), folder.join("project"));
    snapshot(&repository)?;
    fs::create_dir_all(project.join("src"))?;
    // The workspace's own build has the usual name, and the features on.
    let tour = fs::read_to_string(root().join("examples/tour.rs"))?.replace("sycl_rs::", "gpu::");
    fs::write(project.join("src/main.rs"), tour + EDITION_2021)?;
    let path = repository.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    let source = format!("package = \"sycl-rs\", git = \"file:///{}\"", path.trim_start_matches('/'));
    let dependency = format!("gpu = {{ {source}, default-features = false, features = [\"cudarc\"] }}");
    fs::write(
        project.join("Cargo.toml"),
        format!("[package]\nname = \"user\"\nedition = \"2021\"\n[dependencies]\n{dependency}\n{CUDARC}\n"),
    )?;

    // The workspace's own build covers the usual machine, which has none of that version.
    let path = path_with_llvm_config(&folder.join("bin"))?;
    let user = || {
        let mut command = cargo("run --quiet --release");
        if depth == Depth::Sampled {
            // Only the crate itself is optimised, which halves the time.
            command.args(["--config", r#"profile.release.package."*".opt-level=0"#]);
        }
        command.current_dir(&project).env("PATH", &path).env("CARGO_TARGET_DIR", target().join("downstream"));
        command
    };
    // A dump makes the `check` device go through LLVM for PTX.
    let dump = folder.join("dump");
    user().env("SYCL_RS_DEVICE", "check").env("SYCL_RS_DUMP", &dump).run()?;
    user().env("SYCL_RS_DEVICE", "cpu").run()?;
    if !fs::read_dir(&dump)?.flatten().any(|file| file.path().extension().is_some_and(|kind| kind == "ptx")) {
        return Err("the program made no PTX".into());
    }
    if depth == Depth::Full && cfg!(target_os = "linux") { link_statically(&user) } else { Ok(()) }
}

/// A program with a static C library can open no other. It has to say so, and still run on `check`.
fn link_statically(user: &dyn Fn() -> Command) -> Result {
    let on = |device| {
        let mut command = user();
        // With a named target, the macros are still built as a shared library.
        command.arg("--target=host-tuple").env("RUSTFLAGS", "-Ctarget-feature=+crt-static");
        command.env("SYCL_RS_DEVICE", device);
        command
    };
    on("check").run()?;
    let said = String::from_utf8(on("cpu").output()?.stderr)?;
    if said.contains("linked statically") { Ok(()) } else { Err(format!("the static program says: {said}").into()) }
}

/// Commits the working tree to a new repository, so that changes are tested before they are committed.
fn snapshot(repository: &Path) -> Result {
    Command::new("git").args(["init", "--quiet", "--bare", "--initial-branch=main"]).arg(repository).run()?;
    let git = |args: &str| {
        let mut command = Command::new("git");
        command.current_dir(root()).env("GIT_DIR", repository).env("GIT_WORK_TREE", root());
        command
            .args(["-c", "user.name=xtask", "-c", "user.email=", "-c", "commit.gpgsign=false"])
            .args(args.split(' '))
            .run()
    };
    git("add -- *.rs *.ptx *.ll *.toml codegen/src/*.txt")
        .and_then(|()| git("commit --quiet --no-verify --message=snapshot"))
}

/// A `PATH` with an `llvm-config` of the version that llvm-sys wants.
/// That program names no headers or libraries, so any use of it fails.
fn path_with_llvm_config(programs: &Path) -> Result<OsString> {
    fs::create_dir(programs)?;
    os::write_script(&programs.join("llvm-config"), "22.1.0", "/nonexistent")?;
    let others = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths([programs.into()].into_iter().chain(env::split_paths(&others)))?)
}
