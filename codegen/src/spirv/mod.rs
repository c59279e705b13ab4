//! SPIR-V in its Kernel flavour, for OpenCL and Level Zero.
//!
//! A work-group is launched as one row of items, because Intel's CPU runtime never lets a sub-group span two rows. The
//! last axis of the range is the first of the launch. A module declares the capabilities that its one kernel uses, and
//! the oldest version of SPIR-V that has them.

mod arithmetic;
mod binary;
mod division;
mod entry;
mod errata;
mod expand;
mod group;
mod half;
mod memory;
mod target;
mod translate;
mod writer;

pub use target::{FloatAtomics, SubGroups, Target};

use crate::ir::Kernel;

/// A kernel in SPIR-V. Its name there is [`Kernel::symbol`].
pub struct Module {
    /// The binary.
    pub bytes: Vec<u8>,
    /// The last arguments. First come those for the kernel's parameters,
    /// and then a `u64` offset into each buffer among them.
    pub bases: Vec<Base>,
    /// The sub-group size that it requires, if it has sub-group collectives.
    pub width: Option<u32>,
    /// The numbers of the parameters that must not lead to the host's memory, where the target has no atomics.
    pub staged: Vec<usize>,
}

/// Memory that a launch shares out. OpenCL cannot pass an address inside an allocation, so a parameter that points into
/// one of these is a `u64` offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// All of the work-group's local memory.
    Local,
    /// What holds the fault flag.
    FaultFlags,
    /// What holds the fault record.
    FaultRecords,
}

impl Base {
    /// In the order of the arguments.
    pub const ALL: [Self; 3] = [Self::Local, Self::FaultFlags, Self::FaultRecords];
}

/// Compiles a kernel whose [needs](crate::Need) the target meets. That may add to the kernel's local memory.
pub fn emit(kernel: &mut Kernel, target: &Target) -> Module {
    expand::expand(kernel, target);
    if target.misses_joins {
        errata::avoid_faults(kernel);
    }
    entry::define(kernel, target)
}
