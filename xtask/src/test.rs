//! `cargo xtask test`: the tests that need nothing but Rust.

use std::process::Command;

use tempfile::TempDir;

use crate::device::Device;
use crate::process::{Run, cargo_program, side_by_side};
use crate::programs::Programs;
use crate::stage::{Depth, Share, Stage};
use crate::{Result, api, downstream, examples, layers};

pub(crate) const STAGES: &[Stage] = &[
    Stage { name: "layers", about: "that no module uses one above it", run: |_| layers::check() },
    Stage { name: "build", about: "the test programs and the examples", run: |_| Programs::all().map(drop) },
    Stage { name: "crates", about: "every crate's tests, on `check`", run: |_| crates(&Device::new("check"), "") },
    Stage { name: "downstream", about: "crates that depend on this one by git URL", run: downstream::run },
    Stage { name: "cpu", about: "the suite and random code on `cpu`, with narrower vectors too", run: cpu },
    Stage { name: "wrapping", about: "the tests of arithmetic without overflow checks", run: wrapping },
    Stage { name: "cuda", about: "the suite and random code on an NVIDIA GPU, if there is one", run: cuda },
    Stage { name: "examples", about: "the examples, on `check` and `cpu`", run: examples },
    Stage { name: "api", about: "the public API against its listing", run: |_| api::compare() },
];

/// Skips the tests that are slow to compile for narrow vectors. `shuffles` and `absent` cover their primitives.
const UNDERIVED: &str = "--skip algorithms:: --skip collectives:: --skip joint:: --skip selection:: --skip sorting::";

pub(crate) fn crates(device: &Device, filters: &str) -> Result {
    // The interpreter would take minutes over the neurons that are compared with Arbor's.
    let args = "test --workspace --no-fail-fast --quiet -- --skip as_in_arbor";
    device.command(cargo_program()).args(args.split(' ').chain(filters.split_whitespace())).run()
}

fn cpu(depth: Depth) -> Result {
    let (programs, cpu) = (Programs::all()?, Device::new("cpu"));
    let (suite, kernels) = (programs.test("suite")?, programs.test("kernels")?);
    let without = |feature| cpu.with("SYCL_RS_CPU_WITHOUT", feature).noting(&format!("without {feature}"));
    let planned = |plan: u32| cpu.with("SYCL_RS_TUNE", format!("plan={plan}")).noting(&format!("with plan {plan}"));
    let cache = TempDir::with_prefix("sycl-rs-cache-")?;
    let cached = cpu.with("SYCL_RS_CACHE", cache.path().join("kernels"));
    let narrow = if cfg!(target_arch = "x86_64") { without("avx512f") } else { cpu.clone() };
    let mut jobs = vec![
        cached.tests(&suite, "", Share::ALL)?,
        cpu.tests(&programs.test("programs")?, "", Share::ALL)?,
        cpu.kernels(&kernels, "0..100")?,
        narrow.kernels(&kernels, &depth.seeds(100..300, 50))?,
        cpu.tests(&programs.test("tuning")?, "", Share::ALL)?,
        planned(0).tests(&suite, "", depth.share(2, 16))?,
        planned(1).kernels(&kernels, &depth.seeds(300..500, 30))?,
        cpu.tests(&programs.test("memory")?, "", Share::ALL)?,
        cpu.tests(&programs.test("process")?, "", Share::ALL)?,
        cpu.tests(&programs.test("neurons")?, "", Share::ALL)?,
    ];
    if cfg!(target_arch = "x86_64") {
        jobs.insert(1, without("avx").tests(&suite, UNDERIVED, depth.share(0, 8))?);
    }
    // On any other processor that is the first job.
    if has_avx512() {
        jobs.insert(1, narrow.tests(&suite, UNDERIVED, depth.share(1, 8))?);
    }
    side_by_side(jobs)?;
    side_by_side(vec![cached.noting("from the kernel cache").tests(&suite, "", depth.share(3, 8))?])
}

fn has_avx512() -> bool {
    cfg_select! {
        target_arch = "x86_64" => is_x86_feature_detected!("avx512f"),
        _ => false,
    }
}

fn wrapping(depth: Depth) -> Result {
    let suite = Programs::wrapping(depth)?;
    let on = |backend| Device::new(backend).noting("without overflow checks").tests(&suite, "", Share::ALL);
    side_by_side(vec![on("cpu")?, on("check")?])
}

fn cuda(depth: Depth) -> Result {
    if !Command::new("nvidia-smi").works() {
        eprintln!("This machine has none.");
        return Ok(());
    }
    let (programs, cuda) = (Programs::all()?, Device::new("cuda"));
    let job = |name| cuda.tests(&programs.test(name)?, "", Share::ALL);
    let mut jobs = ["suite", "programs", "kernels", "tuning", "process", "neurons"]
        .into_iter()
        .map(job)
        .collect::<Result<Vec<_>>>()?;
    jobs.push(cuda.noting("without overflow checks").tests(&Programs::wrapping(depth)?, "", Share::ALL)?);
    side_by_side(jobs)
}

fn examples(_: Depth) -> Result {
    Programs::all()?;
    ["check", "cpu"].into_iter().try_for_each(|backend| examples::run(&Device::new(backend)))
}
