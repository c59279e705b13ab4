//! `cargo xtask vendors`: the tests that need the vendors' drivers and compilers.

use std::fs;
use std::path::PathBuf;

use crate::device::Device;
use crate::intel::{GPUS, on_cpu_runtime};
use crate::process::side_by_side;
use crate::programs::Programs;
use crate::stage::{Depth, Share, Stage};
use crate::test::crates;
use crate::{Result, amd, compilers, examples, systems, target, tools};

pub(crate) const STAGES: &[Stage] = &[
    Stage { name: "tools", about: "fetching what is missing", run: |_| tools::fetch_all() },
    Stage { name: "build", about: "the test programs, and our drivers for Level Zero and HIP", run: build },
    Stage { name: "drivers", about: "refusals, choice of device, leaks, troubled drivers, machine code", run: drivers },
    Stage { name: "opencl", about: "the suite and random code on Intel's CPU runtime", run: opencl },
    Stage { name: "level-zero", about: "the same through our driver, which poses as Intel's GPUs", run: level_zero },
    Stage { name: "capture", about: "Intel's real GPU drivers, which build and launch the suite", run: capture },
    Stage { name: "hip", about: "the suite and random code for AMD's GPUs, through our HIP runtime", run: amd::run },
    Stage { name: "llvm", about: "other versions of LLVM: results on `cpu`, and PTX", run: llvm },
    Stage { name: "compilers", about: "the suite's PTX and SPIR-V, through `ptxas` and `ocloc`", run: compilers },
    Stage { name: "mpi", about: "the heat equation, which has to give the same bits on any ranks", run: mpi },
    Stage { name: "windows", about: "the MSVC target, under Wine", run: systems::windows::run },
    Stage { name: "macos", about: "that the code for macOS compiles", run: systems::macos::run },
    Stage { name: "aarch64", about: "the suite for Linux on AArch64, under QEMU", run: systems::aarch64::run },
];

/// The suite's modules that test kernels. The other modules wait for results, or start processes.
const KERNELS: &str = "absent:: addressing:: algorithms:: arithmetic:: atomics:: closures:: collectives:: complex:: \
    control_flow:: data:: functions:: fusion:: halves:: hints:: integers:: iterators:: joint:: lambdas:: \
    local_memory:: masks:: math:: operators:: options:: panics:: patterns:: reading_loops:: reducers:: shuffles:: \
    slices:: striding_loops:: this_device:: usm::";

/// An empty folder for `SYCL_RS_DUMP`.
pub(crate) fn dump(name: &str) -> Result<PathBuf> {
    let folder = target().join("dump").join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    Ok(folder)
}

fn build(depth: Depth) -> Result {
    Programs::all().and_then(|_| Programs::wrapping(depth)).and_then(|_| Programs::for_drivers()).map(drop)
}

fn drivers(_: Depth) -> Result {
    tools::system()?;
    let (programs, check) = (Programs::for_drivers()?, on_cpu_runtime("check")?);
    let drivers = programs.test("drivers")?;
    let mut jobs = vec![
        check.tests(&drivers, "--skip gpu:: --skip hip::", Share::ALL)?,
        check.tests(&programs.test("cache")?, "", Share::ALL)?,
    ];
    for gpu in &GPUS {
        jobs.push(gpu.posed()?.tests(&drivers, "gpu::", Share::ALL)?);
    }
    side_by_side(jobs)
}

fn opencl(depth: Depth) -> Result {
    let (programs, opencl, dump) = (Programs::all()?, on_cpu_runtime("opencl")?, dump("opencl")?);
    let (dumping, wrapping) = (opencl.with("SYCL_RS_DUMP", &dump), Programs::wrapping(depth)?);
    let planned = |plan: u32| dumping.with("SYCL_RS_TUNE", format!("plan={plan}")).noting(&format!("with plan {plan}"));
    let (tuning, kernels) = (programs.test("tuning")?, programs.test("kernels")?);
    // That test takes this runtime three minutes, so a sample runs its kernels with one plan.
    let slow = if depth == Depth::Full { "" } else { "--skip every_plan" };
    side_by_side(vec![
        // The `level-zero` stage gives other shares to the same compiler.
        dumping.tests(&programs.test("suite")?, "", depth.share(0, 4))?,
        dumping.tests(&programs.test("programs")?, "", depth.share(0, 4))?,
        dumping.kernels(&kernels, &depth.seeds(0..100, 30))?,
        opencl.tests(&tuning, slow, depth.share(0, 2))?,
        planned(1).tests(&tuning, "kernels::", Share::ALL)?,
        planned(1).kernels(&kernels, &depth.seeds(300..350, 5))?,
        planned(2).kernels(&kernels, &depth.seeds(350..400, 5))?,
        dumping.noting("without overflow checks").tests(&wrapping, "", depth.share(0, 4))?,
        opencl.tests(&programs.test("memory")?, "", Share::ALL)?,
        opencl.tests(&programs.test("process")?, "", Share::ALL)?,
        opencl.tests(&programs.test("neurons")?, "", Share::ALL)?,
    ])?;
    examples::run(&opencl)?;
    compilers::validate_spirv(&dump)
}

/// Runs the tests through our Level Zero driver. The compiler behind it is the `opencl` stage's, but the modules have
/// a GPU's sub-group instructions, atomics and division.
fn level_zero(depth: Depth) -> Result {
    Programs::for_drivers()?;
    let (programs, dump) = (Programs::all()?, dump("level-zero")?);
    let suite = programs.test("suite")?;
    // The runtime behind the test driver gets these tests and random code right only with its errata, which a module
    // has only if the device reports that it is a CPU.
    let errata = [
        "lanes_meet_again_after_loops",
        "only_some_lanes_overwrite",
        "products_keep_their_order",
        "start_afresh",
        "keeps_the_byte_that_fills",
    ];
    let trees = "collectives::";
    // These tests would give that runtime the work of a GPU.
    let huge = "huge_launches::";
    let posing = |pose| on_cpu_runtime("level-zero").map(|it| it.with("TEST_DRIVER_POSE", pose).noting(pose));
    let mut jobs = Vec::new();
    // Iris Xe gets nearly the modules of Arc, and its work-groups are too small for many tests.
    for (number, gpu) in GPUS.iter().filter(|gpu| gpu.name != "tgllp").enumerate() {
        let device = gpu.posed()?.with("SYCL_RS_DUMP", &dump);
        jobs.push(device.tests(
            &suite,
            &format!("--skip {} --skip {trees} --skip {huge}", errata.join(" --skip ")),
            depth.share(4 * number + 1, 12),
        )?);
    }
    // Our driver takes over a minute for a million launches.
    let slow = if depth == Depth::Full { "" } else { "--skip a_million_launches" };
    let as_cpu = posing("pvc-cpu")?;
    jobs.extend([
        posing("dg2-emulating")?.with("SYCL_RS_DUMP", &dump).tests(&suite, "atomics::", Share::ALL)?,
        posing("pvc")?.tests(&programs.test("memory")?, slow, Share::ALL)?,
        posing("pvc")?.tests(&programs.test("process")?, "", Share::ALL)?,
        as_cpu.tests(&suite, &errata.join(" "), Share::ALL)?,
        as_cpu.tests(&suite, trees, depth.share(1, 4))?,
        as_cpu.tests(&suite, huge, depth.share(1, 4))?,
        as_cpu.tests(&programs.test("programs")?, "", depth.share(1, 16))?,
        as_cpu.kernels(&programs.test("kernels")?, &depth.seeds(100..130, 10))?,
    ]);
    side_by_side(jobs)?;
    compilers::validate_spirv(&dump)
}

fn capture(depth: Depth) -> Result {
    let (drivers, suite) = (Programs::for_drivers()?.test("drivers")?, Programs::all()?.test("suite")?);
    let (mut jobs, mut dumps) = (Vec::new(), Vec::new());
    for gpu in &GPUS {
        for (backend, filters) in [("level-zero", "gpu::"), ("opencl", "gpu:: --skip level_zero")] {
            let (device, name) = (gpu.captured(backend)?, format!("{backend}-{}", gpu.name));
            let dump = dump(&name)?;
            jobs.push(device.tests(&drivers, filters, Share::ALL)?);
            // With this, the C library zeroes the memory that stands for the GPU's, so that wrong results do not vary.
            let device = device.with("MALLOC_PERTURB_", "255");
            // That also overwrites freed memory, which the older compiler reads. Small blocks in this cache are spared.
            let device = device.with("GLIBC_TUNABLES", "glibc.malloc.tcache_count=65535");
            // With several threads, the older driver's capture mode has been seen to crash.
            let device = device.with("RUST_TEST_THREADS", "1");
            jobs.push(device.with("SYCL_RS_DUMP", &dump).tests(&suite, KERNELS, depth.share(dumps.len(), 5))?);
            dumps.push((name, dump));
        }
    }
    side_by_side(jobs)?;
    // A test gets as far as its first wrong result, so only a count shows that the tests have done something.
    for (name, dump) in dumps {
        let count = compilers::distinct(&dump, ".spv")?.len();
        eprintln!("{count} modules were built for {name}");
        if count < 30 {
            return Err("that is too few".into());
        }
    }
    Ok(())
}

/// Tests the other supported versions of LLVM. `cargo xtask test` covers the toolchain's own.
fn llvm(depth: Depth) -> Result {
    let programs = Programs::all()?;
    let (suite, mut jobs, mut dumps) = (programs.test("suite")?, Vec::new(), Vec::new());
    for (number, version) in tools::LLVM_VERSIONS.into_iter().enumerate() {
        let (library, dump) = (tools::llvm(version)?, dump(&format!("llvm-{version}"))?);
        let on = |backend| Device::new(backend).with("SYCL_RS_LLVM", &library).noting(&format!("with LLVM {version}"));
        jobs.extend([
            on("cpu").tests(&suite, "", depth.share(number, 5))?,
            on("cpu").tests(&programs.test("programs")?, "", depth.share(number, 4))?,
            on("cpu").kernels(&programs.test("kernels")?, &depth.seeds(0..100, 30))?,
            on("check").tests(&programs.test("instructions")?, "", Share::ALL)?,
            on("check").tests(&programs.test("sycl_rs_codegen")?, "amdgpu::", Share::ALL)?,
            on("check").with("SYCL_RS_DUMP", &dump).tests(&suite, "atomics:: local_memory:: shuffles::", Share::ALL)?,
        ]);
        dumps.push(dump);
    }
    side_by_side(jobs)?;
    dumps.iter().try_for_each(|dump| compilers::assemble_ptx(dump, depth))
}

/// Gives the vendors' compilers the PTX and the SPIR-V that `check` writes for each kernel when it dumps.
fn compilers(depth: Depth) -> Result {
    let (suite, wrapping, dump) = (Programs::all()?.test("suite")?, Programs::wrapping(depth)?, dump("check")?);
    let check = Device::new("check").with("SYCL_RS_DUMP", &dump);
    let mut jobs = vec![check.clone().noting("without overflow checks").tests(&wrapping, "", depth.share(1, 3))?];
    match depth {
        Depth::Sampled => jobs.insert(0, check.tests(&suite, "", depth.share(0, 3))?),
        // The vendors' compilers would take many minutes over random code.
        Depth::Full => {
            crates(&check, "--skip seed_ --skip random_kernels_agree").and_then(|()| examples::run(&check))?
        }
    }
    jobs.push(Device::new("check").tests(&Programs::all()?.test("environment")?, "matrices::", Share::ALL)?);
    side_by_side(jobs)?;
    compilers::assemble_matrices()?;
    compilers::assemble_ptx(&dump, depth)?;
    compilers::validate_spirv(&dump)?;
    compilers::compile_spirv(&dump, depth)
}

fn mpi(_: Depth) -> Result {
    tools::system()?;
    let (cpu, opencl) = (Device::new("cpu"), on_cpu_runtime("opencl")?);
    examples::over_mpi(&[(1, &cpu), (2, &cpu), (4, &cpu), (2, &opencl)])
}
