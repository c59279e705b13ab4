//! Runs the examples, each of which checks its own result.

use crate::device::Device;
use crate::process::{Job, Run, cargo, side_by_side};
use crate::{EXAMPLES, Result, target};

/// Runs the examples on a device. `cargo test` must have built them.
pub(crate) fn run(device: &Device) -> Result {
    let job = |example| Job::quiet(device.command(target().join("debug/examples").join(example)));
    side_by_side(EXAMPLES.map(job).into())
}

/// Runs `heat` with each number of ranks on its device.
pub(crate) fn over_mpi(runs: &[(u32, &Device)]) -> Result {
    cargo("build --workspace --example heat --features sycl-rs-examples/mpi").run()?;
    let checksum = |&(ranks, device): &(u32, &Device)| {
        // The ranks are on one machine, and need no network.
        let mut mpirun = device.with("UCX_TLS", "self,sm").command("mpirun.mpich");
        mpirun.args(["-hosts", "127.0.0.1", "-n", &ranks.to_string()]).arg(target().join("debug/examples/heat")).read()
    };
    let checksums = runs.iter().map(checksum).collect::<Result<Vec<_>>>()?;
    if checksums.iter().any(|checksum| checksum.is_empty() || *checksum != checksums[0]) {
        return Err(format!("`heat` depends on its ranks or their device: {checksums:?}").into());
    }
    Ok(())
}
