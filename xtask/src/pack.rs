//! `cargo xtask pack`: compresses the test programs and an LLVM into one folder, with this program to run them.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use crate::process::{Run, announce, cargo};
use crate::programs::Programs;
use crate::stage::Depth;
use crate::{EXAMPLES, Result, target};

pub(crate) const LLVM: &str = "libLLVM.so";
pub(crate) const PROGRAMS: &str = "programs.tar.xz";
pub(crate) const SUITES: [&str; 2] = ["suite-checked", "suite-wrapping"];
/// The test programs, beside the suite, that use a GPU.
pub(crate) const TESTS: [&str; 7] = ["programs", "kernels", "tuning", "process", "memory", "cache", "neurons"];
/// The example `neurons`, as distinct from its tests.
const SIMULATOR: &str = "simulator";
/// The example that needs the CUDA toolkit.
pub(crate) const CUBLAS: &str = "cublas";
pub(crate) const BENCH: &str = "sycl-rs-bench";
pub(crate) const INFO: &str = "sycl-info";

pub(crate) fn run(folder: &Path) -> Result {
    let programs = target().join("programs");
    [folder, &programs].iter().try_for_each(fs::create_dir_all)?;
    announce("building");
    let (tests, wrapping) = (Programs::all()?, Programs::wrapping(Depth::Full)?);
    for (name, built) in SUITES.into_iter().zip([tests.test("suite")?, wrapping]) {
        strip(&built, &programs.join(name))?;
    }
    TESTS.iter().try_for_each(|name| strip(&tests.test(name)?, &programs.join(name)))?;
    cargo("build --release --package sycl-rs-examples --examples --package sycl-rs-bench --package sycl-info --bins")
        .run()?;
    let release = target().join("release");
    [BENCH, INFO].iter().try_for_each(|name| strip(&release.join(name), &programs.join(name)))?;
    strip(&release.join("examples/neurons"), &programs.join(SIMULATOR))?;
    EXAMPLES
        .iter()
        .chain([&CUBLAS])
        .try_for_each(|name| strip(&release.join("examples").join(name), &programs.join(name)))?;

    // They have much code in common, which one stream with a large dictionary holds once.
    let mut tar = Command::new("tar");
    tar.args(["--create", "--use-compress-program=xz --x86 --lzma2=preset=6,dict=64MiB", "--file"])
        .arg(folder.join(PROGRAMS));
    tar.arg("--directory").arg(&programs).arg(".").run()?;
    add_llvm(folder)?;
    strip(&std::env::current_exe()?, &folder.join("xtask"))?;
    announce(&format!(
        "copy {} to the GPU machine, and there run `./xtask packed test memcheck racecheck synccheck bench`",
        folder.display()
    ));
    Ok(())
}

fn strip(program: &Path, to: &Path) -> Result {
    Command::new("strip").arg(program).arg("-o").arg(to).run()
}

/// Adds the toolchain's LLVM to the folder. Compressing takes minutes, so the compressed library is kept.
fn add_llvm(folder: &Path) -> Result {
    let libraries = Path::new(Command::new("rustc").args(["--print", "sysroot"]).read()?.trim()).join("lib");
    let mut names = fs::read_dir(&libraries)?.flatten().map(|entry| entry.file_name());
    let name = names.find(|name| name.to_string_lossy().starts_with("libLLVM.so."));
    let name = name.ok_or("this Rust toolchain has no libLLVM; use one from rustup")?;

    let kept = target().join("tools").join(&name).with_added_extension("xz");
    if !kept.exists() {
        announce("compressing LLVM");
        let partial = kept.with_extension("partial");
        fs::create_dir_all(target().join("tools"))?;
        let mut xz = Command::new("xz");
        if !xz.args(["-6", "--stdout"]).arg(libraries.join(name)).stdout(File::create(&partial)?).status()?.success() {
            return Err("xz could not compress LLVM".into());
        }
        fs::rename(partial, &kept)?;
    }
    Ok(fs::copy(kept, folder.join(LLVM).with_added_extension("xz")).map(drop)?)
}
