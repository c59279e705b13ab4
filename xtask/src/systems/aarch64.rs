//! Linux on AArch64, under QEMU.

use super::Target;
use crate::device::Device;
use crate::process::side_by_side;
use crate::programs::Programs;
use crate::stage::Depth;
use crate::{Result, target, tools};

const TARGET: Target = Target("aarch64-unknown-linux-gnu");
/// The suite runs in this many jobs, since one would be taken to have hung.
const PARTS: usize = 8;

pub(crate) fn run(depth: Depth) -> Result {
    if depth == Depth::Sampled {
        eprintln!("This stage runs only with `--full`.");
        return Ok(());
    }
    let (qemu, libraries) = (tools::qemu()?, tools::aarch64_llvm()?);
    // The toolchain has no standard library for this target, but it has the source.
    let mut cargo = TARGET.cargo("test --no-run -Zbuild-std --package sycl-rs-conformance --test suite")?;
    cargo.env("RUSTC_BOOTSTRAP", "1").env("CARGO_TARGET_DIR", target().join("cross/aarch64"));
    cargo.env(TARGET.setting("LINKER"), tools::aarch64_linker()?);
    let suite = Programs::built_by(cargo)?.test("suite")?;

    let job = |backend, part| {
        let device = Device::new(backend).noting("under QEMU").through(vec![qemu.clone().into()]);
        let device = device.with("QEMU_CPU", "neoverse-n1").with("QEMU_LD_PREFIX", &libraries);
        device.with("SYCL_RS_TEST_EMULATOR", &qemu).tests(&suite, "", Depth::Sampled.share(part, PARTS))
    };
    side_by_side((0..PARTS).flat_map(|part| [job("cpu", part), job("check", part)]).collect::<Result<_>>()?)
}
