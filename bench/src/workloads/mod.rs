//! The yardstick's workloads in safe Rust, with the same algorithms and inputs, at any size that their tiles divide.
//!
//! `contract` is on because the C++ compilers fuse too.

pub(crate) mod bitonic;
pub(crate) mod black_scholes;
pub(crate) mod chain;
pub(crate) mod collatz;
pub(crate) mod distance;
pub(crate) mod dot;
pub(crate) mod hh_gates;
pub(crate) mod jacobi;
pub(crate) mod launch;
pub(crate) mod n_body;
pub(crate) mod philox;
pub(crate) mod reduce_by_key;
pub(crate) mod scan;
pub(crate) mod scatter;
pub(crate) mod sgemm;
pub(crate) mod solvers;
pub(crate) mod spmv;
pub(crate) mod stencil;
pub(crate) mod transfer;
pub(crate) mod triad;

use sycl_rs::prelude::*;

use crate::Result;

/// Runs a workload once more. It need not wait.
pub(crate) type Launch<'a> = Box<dyn FnMut() -> sycl_rs::Result<()> + 'a>;

/// Makes the inputs for a size, runs the workload once, and checks its result.
pub(crate) type Prepare = fn(&Queue, usize) -> Result<Launch<'_>>;

/// The same for plain Rust with rayon.
pub(crate) type PrepareRayon = fn(usize) -> Result<Launch<'static>>;

/// Launches once and checks the output, so that nothing wrong is ever timed.
fn checked<'a, Output: 'a, R>(
    mut output: Output,
    launch: impl Fn(&mut Output) -> sycl_rs::Result<R> + 'a,
    check: impl FnOnce(&Output) -> Result<()>,
) -> Result<Launch<'a>> {
    launch(&mut output)?;
    check(&output)?;
    Ok(Box::new(move || launch(&mut output).map(drop)))
}

/// The same for a loop on the host.
fn checked_loop<Output: 'static>(
    output: Output,
    run: impl Fn(&mut Output) + 'static,
    check: impl FnOnce(&Output) -> Result<()>,
) -> Result<Launch<'static>> {
    let launch = move |output: &mut Output| {
        run(output);
        Ok(())
    };
    checked(output, launch, check)
}

/// At most `groups` work-groups of 1024, which stride over `n` elements.
fn striding(n: usize, groups: usize) -> NdRange {
    NdRange::new(groups.min(n.div_ceil(1024)) * 1024, 1024)
}
