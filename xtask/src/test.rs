//! `cargo xtask test`

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{Job, Run, announce, cargo, side_by_side};
use crate::tools::Tools;
use crate::{Result, api, downstream, examples, target, vendors};

/// Builds a test program, and returns its path. Only the crates with kernels are rebuilt when the setting changes.
pub(crate) fn build(test: &str, overflow_checks: bool) -> Result<PathBuf> {
    let mut command = cargo("test --workspace --all-features --no-run --message-format=json-render-diagnostics");
    // With the checks, all are asked for, as `cargo test` does. Cargo would build some dependencies anew for one alone.
    if !overflow_checks {
        command.args(["--test", test]);
        for package in ["conformance", "random-programs"] {
            command.arg("--config").arg(format!("profile.dev.package.sycl-rs-{package}.overflow-checks=false"));
        }
    }
    let messages = command.read()?;
    let message = messages.lines().rfind(|message| message.contains(&format!(r#""name":"{test}""#)));
    let path = message.and_then(|message| message.split_once(r#""executable":""#)?.1.split_once('"'));
    Ok(path.ok_or_else(|| format!("cargo built no test `{test}`"))?.0.into())
}

pub(crate) fn run() -> Result {
    let tools = Tools::find_or_fetch()?;
    let dump = target().join("dump");
    if dump.exists() {
        fs::remove_dir_all(&dump)?;
    }

    announce("every crate's tests, with Intel's OpenCL and Level Zero at hand");
    cargo("build --workspace --all-features").run()?;
    let stage = Stage { tools: &tools, dump: &dump };
    // The other devices' turns come below, where they can run side by side.
    let skipped = "--skip seed_ --skip random_kernels_agree --skip as_in_arbor";
    stage.set(&mut cargo(&format!("test --workspace --all-features --no-fail-fast -- {skipped}")), "check").run()?;

    announce("the conformance suite on each device");
    let (checked, wrapping, memory) = (build("suite", true)?, build("suite", false)?, build("memory", true)?);
    let (random, kernels, neurons) = (build("programs", true)?, build("kernels", true)?, build("neurons", true)?);
    let job = |title: &str, program: &Path, device, args: &str| {
        let mut command = Command::new(program);
        stage.set(&mut command, device).arg("--quiet").args(args.split_whitespace());
        Job::titled(title, command)
    };
    // The vendors' compilers would take many minutes over the random programs, and have no use for a CPU's code.
    let undumped = |mut job: Job| {
        job.command.env_remove("SYCL_RS_DUMP");
        job
    };
    let random_job = |device, filter| undumped(job(&format!("random programs, on {device}"), &random, device, filter));
    let kernels_job = |device| undumped(job(&format!("random kernels, on {device}"), &kernels, device, ""));
    let with = |variable, value, mut job: Job| {
        job.command.env(variable, value);
        job
    };
    let posing = |pose, job| with("TEST_DRIVER_POSE", pose, job);
    let cpu_without = |features, args| {
        with("SYCL_RS_CPU_WITHOUT", features, undumped(job(&format!("cpu, without {features}"), &checked, "cpu", args)))
    };
    let skipping =
        |modules: &[&str]| Vec::from_iter(modules.iter().map(|module| format!("--skip {module}::"))).join(" ");
    // These take most of the time, and test library code, which overflow checks do not reach.
    let library =
        skipping(&["algorithms", "collectives", "joint", "launches", "masks", "math", "reducers", "shuffles"]);
    // These are built on what `shuffles` and `absent` test, and are slow to compile for narrow vectors.
    let derived = skipping(&["algorithms", "collectives", "joint"]);
    // The runtime behind the test driver gets this one right only when we know it for a CPU.
    let joins = "lanes_meet_again_after_loops";
    let mut jobs = vec![
        job("OpenCL", &checked, "opencl", ""),
        job("Level Zero", &checked, "level-zero", &format!("--skip {joins}")),
        posing("cpu", job("Level Zero, as a CPU", &checked, "level-zero", joins)),
        posing("arc-emulating", job("Level Zero, with no float atomics", &checked, "level-zero", "atomics::")),
        undumped(job("cpu", &checked, "cpu", "")),
        cpu_without("avx", &derived),
        job("OpenCL, without overflow checks", &wrapping, "opencl", &library),
        undumped(job("cpu, without overflow checks", &wrapping, "cpu", &library)),
        job("check, without overflow checks", &wrapping, "check", &library),
        random_job("check", ""),
        random_job("cpu", ""),
        random_job("opencl", ""),
        // Its compiler is OpenCL's, so a sample will do.
        posing("cpu", random_job("level-zero", "7")),
        with("SYCL_RS_SEEDS", "100..130", posing("cpu", kernels_job("level-zero"))),
        with("SYCL_RS_SEEDS", "100..300", with("SYCL_RS_CPU_WITHOUT", "avx512f", kernels_job("cpu"))),
    ];
    jobs.extend(["check", "cpu", "opencl"].map(kernels_job));
    jobs.extend(
        ["cpu", "opencl", "level-zero"].map(|device| job(&format!("memory, on {device}"), &memory, device, "")),
    );
    jobs.extend(["cpu", "opencl"].map(|device| undumped(job(&format!("neurons, on {device}"), &neurons, device, ""))));
    // On any other processor that is the job `cpu`.
    if fs::read_to_string("/proc/cpuinfo")?.contains("avx512f") {
        jobs.insert(2, cpu_without("avx512f", &derived));
    }
    if Command::new("nvidia-smi").works() {
        jobs.push(job("CUDA", &checked, "cuda", ""));
        jobs.extend([random_job("cuda", ""), kernels_job("cuda")]);
        jobs.push(job("neurons, on cuda", &neurons, "cuda", ""));
        jobs.push(job("CUDA, without overflow checks", &wrapping, "cuda", ""));
    }
    if side_by_side(jobs)?.iter().any(|output| output.contains("REFUSED")) {
        return Err("a device that should run the whole suite has refused a kernel".into());
    }

    announce("the examples");
    examples::run(|command, device| _ = stage.set(command, device))?;
    announce("the public API");
    api::compare()?;
    announce("all those kernels, through the vendors' compilers");
    vendors::assemble_ptx(&tools.ptxas, &dump)?;
    vendors::compile_spirv(&dump)?;
    announce("a crate that depends on this one by git URL");
    downstream::run()?;
    announce("all passed");
    Ok(())
}

struct Stage<'a> {
    tools: &'a Tools,
    dump: &'a Path,
}

impl Stage<'_> {
    /// Makes Intel's CPU runtime the only OpenCL driver, and our test driver the only one of Level Zero.
    fn set<'c>(&self, command: &'c mut Command, device: &str) -> &'c mut Command {
        let validation = ["ZE_ENABLE_VALIDATION_LAYER", "ZE_ENABLE_PARAMETER_VALIDATION"];
        command
            .env("SYCL_RS_DEVICE", device)
            .env("SYCL_RS_DUMP", self.dump)
            .env("OCL_ICD_VENDORS", &self.tools.intel_cpu)
            .env("LD_LIBRARY_PATH", &self.tools.level_zero)
            .env("ZE_ENABLE_ALT_DRIVERS", target().join("debug/liblevel_zero_test_driver.so"))
            .envs(validation.map(|variable| (variable, "1")))
    }
}
