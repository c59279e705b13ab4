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
    /// The device is the host's processor.
    Cpu,
    /// The device is a GPU.
    Gpu,
    /// The device is an accelerator of another kind.
    Accelerator,
    /// The device imitates another, and is not meant to be fast.
    Emulated,
    /// The device has instructions for 16-bit floats.
    Fp16,
    /// The device has `f64`. A kernel that uses an `f64` in any way needs this aspect.
    Fp64,
    /// The device computes with `f64` in software, which is slow.
    Fp64Emulated,
    /// The device has atomics on 64-bit types. A kernel that uses one needs this aspect.
    Atomic64,
    /// Adding to an atomic `f32` in a buffer is one instruction. Without this it is a compare-exchange loop.
    NativeAtomicAddF32,
    /// Adding to an atomic `f64` in a buffer is one instruction. Without this it is a compare-exchange loop.
    NativeAtomicAddF64,
    /// The device has sub-groups. A kernel that uses their collectives needs this aspect.
    SubGroups,
    /// The driver can time commands.
    QueueProfiling,
    /// The driver has device memory that is addressed by pointers.
    UsmDeviceAllocations,
    /// The device can access host memory that its driver has allocated.
    UsmHostAllocations,
    /// The device and the host can update the driver's host memory atomically at the same time.
    UsmAtomicHostAllocations,
    /// The driver has shared memory, which moves between the device and the host.
    UsmSharedAllocations,
    /// The device and the host can update shared memory atomically at the same time.
    UsmAtomicSharedAllocations,
    /// The device can access any memory of the process.
    UsmSystemAllocations,
    /// The device is a GPU that is part of the host's processor, and has no memory of its own.
    IntegratedGpu,
    /// A matrix unit multiplies joint matrices of `f16`. Without this they are multiplied by ordinary arithmetic.
    MatrixF16,
    /// A matrix unit multiplies joint matrices of `bf16`.
    MatrixBf16,
    /// A matrix unit multiplies joint matrices of `Tf32`.
    MatrixTf32,
    /// A matrix unit multiplies joint matrices of `i8`.
    MatrixI8,
    /// A matrix unit multiplies joint matrices of `f64`.
    MatrixF64,
    /// Inline PTX can use the `wgmma` and the bulk copies of NVIDIA's Hopper, as `Queue::matmul` does.
    WarpGroupMatrix,
    /// A copy from a buffer to local memory can go on while the items compute.
    AsyncCopy,
}

/// The aspects whose query has said yes.
pub(crate) fn present(answers: impl IntoIterator<Item = (Aspect, bool)>) -> Vec<Aspect> {
    answers.into_iter().filter_map(|(aspect, yes)| yes.then_some(aspect)).collect()
}
