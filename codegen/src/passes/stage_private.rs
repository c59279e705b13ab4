//! Moves the private arrays that are indexed at run time into local memory.
//!
//! A GPU keeps such an array in its main memory, behind the caches. In local memory, interleaved, each lane's elements are in
//! a bank of their own, so any indices take one access. Fewer items then fit on the device at once.

use super::interleave::interleave;
use crate::analysis::PrivateAccesses;
use crate::ir::{Kernel, Op, Scalar, Storage};

/// The kernel may then declare up to `most` bytes of local memory.
pub(crate) fn stage_private(kernel: &mut Kernel, most: u64) {
    let (accesses, shape) = (PrivateAccesses::of(kernel), kernel.shape);
    let needed = kernel.local_memory() + kernel.private_memory() * u64::from(shape.sub_groups() * shape.width);
    // Only private memory may hold addresses.
    if needed <= most
        && accesses.allocations().all(|id| accesses.element_size(id).is_some())
        && !kernel.body.any_inst(|inst| inst.op == Op::Load(Scalar::Ptr))
    {
        interleave(kernel, &accesses, true);
        accesses.allocations().for_each(|id| kernel.allocations[id.0 as usize].storage = Storage::Local);
    }
}
