//! Refuses a kernel or a call that needs more than its device has.

use sycl_rs_codegen::Need;
use sycl_rs_codegen::ir::Location;

use super::Device;
use crate::base::{Aspect, Error, ErrorKind, Result};

impl Device {
    /// Fails if an aspect is missing. `subject` says what wants it.
    pub(crate) fn require(&self, aspect: Aspect, subject: impl FnOnce() -> String) -> Result<()> {
        if self.has(aspect) {
            return Ok(());
        }
        let advice = self.advice(aspect).map_or_else(String::new, |advice| format!(". {advice}"));
        Err(Error::lacking(aspect, format!("{}, but {self} lacks Aspect::{aspect:?}{advice}", subject())))
    }

    /// Fails if the device cannot do what a kernel needs at some place.
    pub(crate) fn meet(&self, kernel: &str, need: Need, at: Location) -> Result<()> {
        let subject = |what: &str| format!("kernel `{kernel}` uses {what} at {at}");
        let (what, remedy) = match need {
            Need::Fp64 => return self.require(Aspect::Fp64, || subject("`f64`")),
            Need::Atomic64 => return self.require(Aspect::Atomic64, || subject("a 64-bit atomic")),
            Need::SubGroups => return self.require(Aspect::SubGroups, || subject("a sub-group collective")),
            _ if !self.description().unmet.contains(&need) => return Ok(()),
            Need::Ptx => ("inline PTX", "runs none; guard it with `if this_device::is(Backend::Cuda)`"),
            Need::MixedAddresses => (
                "a reference that can lead to several kinds of memory",
                "has no generic pointers; keep variables, constants, local memory and buffers apart",
            ),
        };
        Err(Error::new(ErrorKind::Unsupported, format!("{}, but {self} {remedy}", subject(what))))
    }
}
