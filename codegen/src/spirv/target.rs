//! The instructions that differ from one device to the next.

use crate::ir::{BinaryOp, Scalar};

/// What a device has. The rest is built from other instructions.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Its sub-group instructions.
    pub sub_groups: SubGroups,
    /// Its atomics on `f32`.
    pub f32_atomics: FloatAtomics,
    /// Its atomics on `f64`.
    pub f64_atomics: FloatAtomics,
    /// Whether its atomics work in the host's memory too.
    pub host_atomics: bool,
    /// Whether the module will be built with the option that rounds `f32` division and square root correctly.
    pub rounded_division: bool,
    /// Whether it is Intel's CPU runtime, whose vectoriser can miss that lanes meet again, and has other `errata`.
    pub misses_joins: bool,
    /// Whether a shuffle of over 16 lanes is faster through memory. Intel's CPU runtime moves those one at a time.
    pub shuffles_in_memory: bool,
}

/// The two sets of sub-group instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubGroups {
    /// The shuffle and ballot of SPIR-V 1.3.
    Khronos,
    /// `SPV_INTEL_subgroups`, which every Level Zero driver has. It lacks a ballot.
    Intel,
}

/// The float atomics that are instructions, as bits on which OpenCL and Level Zero agree.
#[derive(Clone, Copy, Debug, Default)]
pub struct FloatAtomics(pub u32);

impl FloatAtomics {
    const ADD: u32 = 1 << 1;
    const MIN_MAX: u32 = 1 << 2;
    /// How much further up the same bits are for local memory.
    const LOCAL: u32 = 16;

    /// Whether an addition to a buffer is one instruction.
    pub fn adds(self) -> bool {
        self.0 & Self::ADD != 0
    }
}

impl Target {
    /// What all of Intel's GPUs take.
    pub const INTEL_GPU: Self = Self {
        sub_groups: SubGroups::Intel,
        f32_atomics: FloatAtomics(0),
        f64_atomics: FloatAtomics(0),
        host_atomics: false,
        rounded_division: false,
        misses_joins: false,
        shuffles_in_memory: false,
    };

    /// The most local memory that a kernel takes for [its shuffles](Self::shuffles_in_memory), beyond what it declares.
    pub const SHUFFLE_BYTES: usize = 8 << 10;

    pub(super) fn has_float_atomic(&self, ty: Scalar, op: BinaryOp, in_local_memory: bool) -> bool {
        let FloatAtomics(bits) = if ty == Scalar::F32 { self.f32_atomics } else { self.f64_atomics };
        let bit = if op == BinaryOp::Add { FloatAtomics::ADD } else { FloatAtomics::MIN_MAX };
        bits & bit << if in_local_memory { FloatAtomics::LOCAL } else { 0 } != 0
    }
}
