//! SPIR-V in its Kernel flavour, for OpenCL and Level Zero.
//!
//! A work-group is launched as one row of items, or as a row for each sub-group, because Intel's CPU runtime never
//! lets a sub-group span two rows. The last axis of the range is the first of the launch. A module declares the capabilities that its one kernel uses, and
//! the oldest version of SPIR-V that has them.

mod arithmetic;
mod division;
mod entry;
mod errata;
mod expand;
mod group;
mod half;
mod memory;
mod one_vector;
mod predict;
mod rows;
mod shuffle;
mod subword;
mod target;
mod translate;
mod writer;

pub use target::{FloatAtomics, SubGroups, Target};

use crate::ir::{Kernel, Scope};

/// A kernel in SPIR-V, whose entry point is named [`Kernel::symbol`].
pub struct Module {
    /// The binary.
    pub bytes: Vec<u8>,
    /// The entry point's last arguments. The kernel's parameters come first, then a `u64` offset for each buffer among
    /// them, and then these base addresses.
    pub bases: Vec<Base>,
    /// The items of a work-group along each axis of the launch.
    pub group_size: [u32; 3],
    /// The sub-group size that the kernel requires, if it has sub-group collectives.
    pub width: Option<u32>,
    /// The indices of the parameters that must be in device memory, because the target has no atomics in host memory.
    pub staged: Vec<usize>,
    /// Whether the kernel must be emitted again with [`Target::may_not_vectorise`], if the driver does not vectorise it.
    pub needs_vectors: bool,
}

/// An allocation that several parameters can point into. OpenCL cannot pass an address inside an allocation, so each
/// such parameter is a `u64` offset from the base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// All of the work-group's local memory.
    Local,
    /// The queue's array of fault flags.
    FaultFlags,
    /// The queue's array of fault records.
    FaultRecords,
}

impl Base {
    /// Every base, in the order of the arguments.
    pub const ALL: [Self; 3] = [Self::Local, Self::FaultFlags, Self::FaultRecords];
}

/// Compiles a kernel whose [needs](crate::Need) the target meets. The kernel may gain local memory.
pub fn emit(kernel: &mut Kernel, target: &Target) -> Module {
    if target.takes_vector_hints {
        one_vector::optimise(kernel);
    }
    expand::expand(kernel, target);
    let needs_vectors = target.has_intel_cpu_errata && errata::work_around(kernel, target);
    Module { needs_vectors, ..entry::define(kernel, target) }
}

/// See [`Module::width`].
fn required_width(kernel: &Kernel) -> Option<u32> {
    kernel.body.any_inst(|inst| inst.op.scope() == Some(Scope::SubGroup)).then_some(kernel.shape.width)
}
