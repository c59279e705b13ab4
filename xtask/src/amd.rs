//! The evidence for AMD's GPUs: ROCm's real libraries and headers, and our HIP runtime that runs kernels on the host.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::device::Device;
use crate::process::{Run, side_by_side};
use crate::programs::Programs;
use crate::stage::{Depth, Share};
use crate::vendors::dump;
use crate::{Result, compilers, hip_header, target, tools};

/// One processor of each family. The comgr that can be fetched is too old for gfx950.
const PROCESSORS: [&str; 5] = ["gfx942", "gfx1100", "gfx90a", "gfx1030", "gfx1201"];

/// Skips the tests that would give our runtime the work of a GPU.
const SMALL: &str = "--skip huge_launches:: --skip ids_go_past_32_bits";

pub(crate) fn run(depth: Depth) -> Result {
    hip_header::compare()?;
    let (drivers, programs) = (Programs::for_drivers()?.test("drivers")?, Programs::all()?);
    let (suite, kernels) = (programs.test("suite")?, programs.test("kernels")?);
    let real = Device::new("hip").with("ROCM_PATH", tools::rocm()?).noting("with ROCm's runtime");
    let (rocm, own) = (install()?, dump("hip")?);
    let mut jobs = vec![
        posed(&rocm, "gfx942", &own)?.tests(&drivers, "hip::posed::", Share::ALL)?,
        real.tests(&drivers, "hip::real::", Share::ALL)?,
    ];
    let mut dumps = Vec::new();
    for (number, processor) in PROCESSORS.iter().enumerate().take(if depth == Depth::Full { 5 } else { 2 }) {
        // Our runtime searches the dump for each kernel, so each job has one of its own.
        let mut device = |job: &str| {
            dumps.push(dump(&format!("hip-{processor}-{job}"))?);
            posed(&rocm, processor, &dumps[dumps.len() - 1])
        };
        let first_seed = 1000 + 100 * number as u64;
        jobs.extend([
            device("suite")?.tests(&suite, SMALL, depth.share(number, 6))?,
            device("kernels")?.kernels(&kernels, &depth.seeds(first_seed..first_seed + 60, 15))?,
        ]);
        if depth == Depth::Full && number < 2 {
            // The other tests of tuning time a GPU's amount of work.
            for (name, filter) in [("programs", ""), ("tuning", "every_plan_gives")] {
                jobs.push(device(name)?.tests(&programs.test(name)?, filter, Share::ALL)?);
            }
        }
    }
    side_by_side(jobs)?;
    let counts = dumps.iter().map(|dump| compilers::distinct(dump, ".hsaco").map(|objects| objects.len()));
    eprintln!("{} code objects were compiled, linked and loaded", counts.sum::<Result<usize>>()?);
    Ok(())
}

/// Returns a new folder for `ROCM_PATH` that has our runtime.
fn install() -> Result<PathBuf> {
    let folder = dump("hip-test-driver")?;
    fs::create_dir_all(folder.join("lib"))?;
    fs::copy(target().join("debug/libhip_test_driver.so"), folder.join("lib/libamdhip64.so.7"))?;
    Ok(folder)
}

/// Our runtime, with ROCm's real linker. It finds the IR of each code object in the dump.
fn posed(rocm: &Path, processor: &str, dump: &Path) -> Result<Device> {
    let device = Device::new("hip").noting(&format!("as {processor}")).with("TEST_DRIVER_POSE", processor);
    let libraries = std::env::join_paths([rocm.join("lib"), tools::rocm()?.join("lib")])?;
    let device = device.with("ROCM_PATH", rocm).with("LD_LIBRARY_PATH", libraries);
    // With a cache from an earlier run, the probes would be skipped.
    let device = device.with("SYCL_RS_CACHE", rocm.join("cache")).with("TEST_HIP_LLVM", toolchains_llvm()?);
    Ok(device.with("SYCL_RS_DUMP", dump).with("TEST_HIP_DUMP", dump))
}

fn toolchains_llvm() -> Result<PathBuf> {
    let libraries = Path::new(Command::new("rustc").args(["--print", "sysroot"]).read()?.trim()).join("lib");
    let mut files = fs::read_dir(&libraries)?.flatten();
    let llvm = files.find(|file| file.file_name().to_string_lossy().starts_with("libLLVM.so."));
    Ok(llvm.ok_or_else(|| format!("{} has no libLLVM", libraries.display()))?.path())
}
