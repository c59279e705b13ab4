//! The instructions that differ from one device to the next.

use crate::ir::{BinaryOp, Scalar};

/// The optional instructions of a device. The compiler builds the missing ones from other instructions.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The device's set of sub-group instructions.
    pub sub_groups: SubGroups,
    /// The native atomics on `f32`.
    pub f32_atomics: FloatAtomics,
    /// The native atomics on `f64`.
    pub f64_atomics: FloatAtomics,
    /// Whether atomics also work in host memory.
    pub host_atomics: bool,
    /// Whether the module will be built with the option that rounds `f32` division and square root correctly.
    pub rounded_division: bool,
    /// Whether the driver is Intel's CPU runtime, whose vectoriser needs the workarounds in `errata.rs`.
    pub has_intel_cpu_errata: bool,
    /// Whether a kernel must give the right results even if that runtime does not vectorise it, which makes it slower.
    pub may_not_vectorise: bool,
    /// Whether [wide shuffles](crate::TargetInfo::widest_native_shuffle) go through local memory. Intel's CPU runtime would move
    /// their lanes one at a time.
    pub shuffles_in_memory: bool,
    /// Whether the driver runs items in the lanes of a CPU's vectors, and takes hints on how to: the likely side of a
    /// branch, through `SPV_KHR_expect_assume`, and the number of lanes, as a sub-group size.
    pub takes_vector_hints: bool,
}

/// The two sets of sub-group instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubGroups {
    /// The shuffle and ballot of SPIR-V 1.3.
    Khronos,
    /// `SPV_INTEL_subgroups`, which every Level Zero driver has. That extension has no ballot.
    Intel,
}

/// The float atomics that a device has natively, as the bit mask that OpenCL and Level Zero both report.
#[derive(Clone, Copy, Debug, Default)]
pub struct FloatAtomics(pub u32);

impl FloatAtomics {
    const ADD: u32 = 1 << 1;
    const MIN_MAX: u32 = 1 << 2;
    /// The shift from a bit for global memory to the same bit for local memory.
    const LOCAL: u32 = 16;

    /// Whether an addition to a buffer is one instruction.
    pub fn adds(self) -> bool {
        self.0 & Self::ADD != 0
    }
}

impl Target {
    /// The instructions that every Intel GPU has.
    pub const INTEL_GPU: Self = Self {
        sub_groups: SubGroups::Intel,
        f32_atomics: FloatAtomics(0),
        f64_atomics: FloatAtomics(0),
        host_atomics: false,
        rounded_division: false,
        has_intel_cpu_errata: false,
        may_not_vectorise: false,
        shuffles_in_memory: false,
        takes_vector_hints: false,
    };

    /// The most local memory that a kernel takes for [its shuffles](Self::shuffles_in_memory), beyond what it declares.
    pub const SHUFFLE_BYTES: usize = 9 << 10;

    pub(super) fn has_float_atomic(&self, ty: Scalar, op: BinaryOp, in_local_memory: bool) -> bool {
        let FloatAtomics(bits) = if ty == Scalar::F32 { self.f32_atomics } else { self.f64_atomics };
        let bit = if op == BinaryOp::Add { FloatAtomics::ADD } else { FloatAtomics::MIN_MAX };
        bits & bit << if in_local_memory { FloatAtomics::LOCAL } else { 0 } != 0
    }
}
