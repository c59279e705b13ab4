//! `println!` in a kernel.

use sycl_rs_codegen::fault::Outlet;
use sycl_rs_codegen::ir::{Kernel, Source};
use sycl_rs_codegen::log::{Log, SIZE};

use crate::base::Result;
use crate::memory::Region;

/// An empty log, if the kernel prints.
pub(super) fn new(kernel: &Kernel) -> Option<Region> {
    kernel.params.iter().any(|param| param.source == Source::Log).then(|| Region::zeroed(SIZE, 1))
}

/// Prints the log of a launch that has finished.
pub(super) fn print(kernel: &Kernel, log: &Region) -> Result<()> {
    let bytes = log.contents()?;
    let log = Log::new(kernel, &bytes);
    for (outlet, text) in log.entries() {
        if outlet == Outlet::Stdout { print!("{text}") } else { eprint!("{text}") }
    }
    if log.is_cut_short {
        eprintln!("sycl-rs: `{}` printed more than one launch can hold, and the rest is lost", kernel.name);
    }
    Ok(())
}
