//! Linux on AArch64, under QEMU.

use super::Target;
use crate::device::Device;
use crate::process::side_by_side;
use crate::programs::Programs;
use crate::stage::{Depth, Share};
use crate::{Result, target, tools};

const TARGET: Target = Target("aarch64-unknown-linux-gnu");

pub(crate) fn run(depth: Depth) -> Result {
    if depth == Depth::Sampled {
        eprintln!("This stage runs only with `--full`.");
        return Ok(());
    }
    // The toolchain has no standard library for this target, but it has the source.
    let mut cargo = TARGET.cargo("test --no-run -Zbuild-std --package sycl-rs-conformance --test suite")?;
    cargo.env("RUSTC_BOOTSTRAP", "1").env("CARGO_TARGET_DIR", target().join("cross/aarch64"));
    cargo.env(TARGET.setting("LINKER"), tools::aarch64_linker()?);
    let suite = Programs::built_by(cargo)?.test("suite")?;

    let (qemu, libraries) = (tools::qemu()?, tools::aarch64_llvm()?);
    let on = |backend| {
        let device = Device::new(backend).noting("under QEMU").through(vec![qemu.clone().into()]);
        let device = device.with("QEMU_CPU", "neoverse-n1").with("QEMU_LD_PREFIX", &libraries);
        device.with("SYCL_RS_TEST_EMULATOR", &qemu).tests(&suite, "", Share::ALL)
    };
    side_by_side(vec![on("cpu")?, on("check")?])
}
