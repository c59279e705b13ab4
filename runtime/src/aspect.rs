//! What only some devices can do, and the error for a kernel that asks more of its device.

use sycl_rs_codegen::Need;
use sycl_rs_codegen::ir::Location;

use crate::{Device, Error, ErrorKind, Result};

macro_rules! aspects {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Something that only some devices are, or can do. Each is the driver's answer to a query, unless that driver
        /// is known to get the feature wrong.
        #[doc(alias = "aspect")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Aspect {
            $($(#[$doc])* $name,)*
        }

        impl Aspect {
            /// Every aspect.
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

aspects! {
    /// It is the host's processor.
    Cpu,
    /// It is a GPU.
    Gpu,
    /// It is an accelerator of another kind.
    Accelerator,
    /// It imitates a device, and is not meant to be fast.
    Emulated,
    /// It has instructions for 16-bit floats.
    Fp16,
    /// It has `f64`. A kernel that uses one in any way needs this.
    Fp64,
    /// Its `f64` is done in software, and is slow.
    Fp64Emulated,
    /// It has atomics on 64-bit types. A kernel that uses one needs this.
    Atomic64,
    /// Adding to an atomic `f32` in a buffer is one instruction. Without this it is a compare-exchange loop.
    NativeAtomicAddF32,
    /// The same for `f64`.
    NativeAtomicAddF64,
    /// It has sub-groups. A kernel that uses their collectives needs this.
    SubGroups,
    /// Its driver can time commands.
    QueueProfiling,
    /// Its driver has device memory that is addressed by pointers.
    UsmDeviceAllocations,
    /// It can access host memory that its driver has allocated.
    UsmHostAllocations,
    /// It and the host can update such memory atomically at the same time.
    UsmAtomicHostAllocations,
    /// Its driver has memory that moves between it and the host.
    UsmSharedAllocations,
    /// It and the host can update such memory atomically at the same time.
    UsmAtomicSharedAllocations,
    /// It can access any memory of the process.
    UsmSystemAllocations,
    /// It is a GPU that is part of the host's processor, and has no memory of its own.
    IntegratedGpu,
}

/// The aspects whose query has said yes.
pub(crate) fn present(answers: impl IntoIterator<Item = (Aspect, bool)>) -> Vec<Aspect> {
    answers.into_iter().filter_map(|(aspect, yes)| yes.then_some(aspect)).collect()
}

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
