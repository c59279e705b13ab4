//! Windows, as the MSVC target under Wine. Microsoft's SDK is replaced by import libraries for Wine's own DLLs and by
//! `startup.rs`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Target, objdump};
use crate::device::Device;
use crate::process::{Job, Run, side_by_side};
use crate::programs::Programs;
use crate::stage::{Depth, Share};
use crate::{EXAMPLES, Result, target, tools};

const TARGET: Target = Target("x86_64-pc-windows-msvc");

/// The import libraries that Rust's own ask for, each with the DLL that it stands for.
const IMPORTS: [(&str, &str); 9] = [
    ("advapi32", "advapi32"),
    ("dbghelp", "dbghelp"),
    ("kernel32", "kernel32"),
    ("legacy_stdio_definitions", "ucrtbase"),
    ("msvcrt", "ucrtbase"),
    ("ntdll", "ntdll"),
    ("secur32", "secur32"),
    ("userenv", "userenv"),
    ("ws2_32", "ws2_32"),
];

pub(crate) fn run(depth: Depth) -> Result {
    let sdk = sdk()?;
    let (cargo, wine) = (|args: &str| cargo(&sdk, args), Wine::start(&sdk)?);
    let (cpu, check) = (wine.device("cpu")?, wine.device("check")?);
    // Without AVX, halves, roundings and `mul_add` are calls.
    let old = cpu.with("SYCL_RS_CPU_WITHOUT", "avx").noting("without avx");
    if depth == Depth::Sampled {
        let unoptimised = "--config profile.dev.package.sycl-rs-codegen.opt-level=0";
        let args = format!("test --no-run --package sycl-rs-conformance --test sample --test process {unoptimised}");
        let programs = Programs::built_by(cargo(&args)?)?;
        let sample = programs.test("sample")?;
        return side_by_side(vec![
            cpu.tests(&sample, "--skip a_moved_array_is_not_copied", Share::ALL)?,
            old.tests(&sample, "of_f16::", Share::ALL)?,
            check.tests(&sample, "panics::", Share::ALL)?,
            // The other tests exit while threads are at work, and their course depends on when Wine kills those.
            cpu.tests(&programs.test("process")?, "--skip exits_cleanly", Share::ALL)?,
        ]);
    }
    let tests =
        "--test suite --test process --test memory --test cache --test cpu --test environment --test command_line";
    let programs = Programs::built_by(cargo(&format!("test --no-run --workspace {tests}"))?)?;
    let (suite, all) =
        (programs.test("suite")?, |device: &Device, name| device.tests(&programs.test(name)?, "", Share::ALL));
    let mut jobs = vec![all(&cpu, "suite")?, all(&check, "suite")?, old.tests(&suite, "halves:: math::", Share::ALL)?];
    jobs.extend([
        all(&cpu, "process")?,
        all(&cpu, "memory")?,
        all(&cpu, "cache")?,
        all(&cpu, "cpu")?,
        all(&cpu, "command_line")?,
    ]);
    jobs.push(all(&check.with("FAKE_CUDA_BUILT", fake_cuda(&sdk)?), "environment")?);
    side_by_side(jobs)?;
    cargo("build --workspace --examples")?.run()?;
    let examples = target().join("cross").join(TARGET.0).join("debug/examples");
    side_by_side(EXAMPLES.map(|name| Job::quiet(cpu.command(examples.join(name).with_extension("exe")))).into())?;
    cargo("check --workspace --all-targets")?.run()
}

fn linker() -> Result<PathBuf> {
    Ok(tools::cross_toolchain()?.join("lib/rustlib/x86_64-unknown-linux-gnu/bin/rust-lld"))
}

/// The compiler's options that link against the folder from [`sdk`].
fn link_options(sdk: &Path) -> Result<[String; 3]> {
    let (linker, sdk) = (linker()?, sdk.display());
    Ok([format!("-Clinker={}", linker.display()), format!("-L{sdk}"), format!("-Clink-arg={sdk}/startup.o")])
}

fn cargo(sdk: &Path, args: &str) -> Result<Command> {
    let mut command = TARGET.cargo(args)?;
    command.arg(format!("--config=target.{}.rustflags={:?}", TARGET.0, link_options(sdk)?));
    Ok(command)
}

/// Makes a folder with all that a program needs to be linked, and to start.
fn sdk() -> Result<PathBuf> {
    let (dlls, folder) = (tools::wine()?, target().join("cross/windows-sdk"));
    fs::create_dir_all(&folder)?;
    let link = |name: &str, definition: String, options: &[&str]| {
        fs::write(folder.join("exports.def"), definition)?;
        let mut linker = Command::new(linker()?);
        linker.current_dir(&folder).args(["-flavor", "link"]).args(options);
        linker.args(["/machine:x64", "/def:exports.def", &format!("/out:{name}")]).run()
    };
    for (library, dll) in IMPORTS {
        let headers = objdump("--private-headers", &dlls.join(dll).with_extension("dll"))?;
        let table = headers.lines().skip_while(|line| !line.contains("[Ordinal/Name Pointer]")).skip(1);
        let names = table.map_while(|line| line.split_whitespace().last());
        // ntdll has a small C library of its own, which Microsoft's import library leaves out.
        let names = names.filter(|name| dll != "ntdll" || name.starts_with(char::is_uppercase));
        let names = String::from_iter(names.map(|name| format!("\"{name}\"\n")));
        link(&format!("{library}.lib"), format!("LIBRARY {dll}.dll\nEXPORTS\n{names}"), &["/lib"])?;
    }
    // Wine 8 lacks the DLL from which Rust takes random numbers, and has the same function under an older name.
    let forward = "EXPORTS\nProcessPrng = advapi32.SystemFunction036\n";
    link("bcryptprimitives.dll", forward.into(), &["/dll", "/noentry", "advapi32.lib"])?;
    let mut rustc = TARGET.rustc()?;
    rustc.args(["--crate-type=lib", "--emit=obj", "xtask/src/systems/startup.rs", "-o"]);
    rustc.arg(folder.join("startup.o")).run().map(|()| folder)
}

/// Builds the stand-ins for NVIDIA's driver, which the tests of the environment cannot do without a Rust for Windows.
fn fake_cuda(sdk: &Path) -> Result<PathBuf> {
    let folder = target().join("cross/fake-cuda");
    for kind in ["complete", "incomplete", "dependent_launch"] {
        fs::create_dir_all(folder.join(kind))?;
        let mut rustc = TARGET.rustc()?;
        rustc.args(["conformance/tests/environment/fake_cuda.rs", "--crate-type=cdylib", "--cfg", kind]);
        rustc.args(link_options(sdk)?).arg("-o").arg(folder.join(kind).join("nvcuda.dll")).run()?;
    }
    Ok(folder)
}

/// The server of a Wine prefix of our own, which runs until this is dropped.
///
/// A program would otherwise start the server and its services itself, and they would keep its output open.
struct Wine {
    prefix: PathBuf,
    sdk: PathBuf,
}

impl Wine {
    fn start(sdk: &Path) -> Result<Self> {
        let wine = Self { prefix: target().join("cross/wine"), sdk: sdk.into() };
        fs::create_dir_all(&wine.prefix)?;
        // The first command fails if a run that was cut short has left its server, which serves as well.
        wine.control("wineserver", "--persistent=600")?;
        if !wine.control("wineboot", "--update")? {
            return Err("Wine does not start".into());
        }
        Ok(wine)
    }

    fn variables(&self) -> [(&'static str, &Path); 4] {
        // Wine would offer to install .NET and a browser, and start a debugger for a crash.
        let absent = "mscoree=;mshtml=;winedbg.exe=";
        [
            ("WINEPREFIX", &self.prefix),
            ("WINEPATH", &self.sdk),
            ("WINEDEBUG", "-all".as_ref()),
            ("WINEDLLOVERRIDES", absent.as_ref()),
        ]
    }

    fn control(&self, program: &str, option: &str) -> Result<bool> {
        let mut command = Command::new(program);
        command.arg(option).envs(self.variables()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(command.status()?.success())
    }

    fn device(&self, backend: &str) -> Result<Device> {
        let device = Device::new(backend).noting("under Wine").through(vec!["wine".into()]);
        // Wine would pass this machine's OpenCL drivers through.
        let device = device.with("SYCL_RS_LLVM", tools::windows_llvm()?).with("OCL_ICD_VENDORS", "/nonexistent");
        Ok(self.variables().into_iter().fold(device, |device, (name, value)| device.with(name, value)))
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        let _ = self.control("wineserver", "--kill");
    }
}
