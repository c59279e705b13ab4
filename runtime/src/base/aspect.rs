//! The features that only some devices have.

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
