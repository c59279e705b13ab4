//! Optimises a kernel whose work-group is a single sub-group, which a CPU runs as one vector.

use super::Target;
use crate::ir::{Kernel, Op, Scope, Source};
use crate::passes::stage_private;

/// The local memory that a kernel can always have: the 32 KiB that OpenCL guarantees, less the shuffles' share.
const SURE_LOCAL_MEMORY: u64 = (32 << 10) - Target::SHUFFLE_BYTES as u64;

pub(super) fn optimise(kernel: &mut Kernel) {
    if kernel.shape.items() == kernel.shape.width {
        // A kernel that requires no sub-group size yet is left free to run at any.
        if kernel.has_ballots_or_shuffles() {
            narrow_collectives(kernel);
        }
        move_arrays_to_local_memory(kernel);
    }
}

/// Turns the work-group's collectives into the sub-group's. A work-group barrier splits the kernel and spills every
/// live value, while a sub-group barrier costs nothing.
fn narrow_collectives(kernel: &mut Kernel) {
    kernel.replace_insts(|ir, inst| {
        let (Op::Barrier(Scope::WorkGroup) | Op::Any(Scope::WorkGroup)) = inst.op else { return false };
        ir.at = inst.at;
        // A work-group's vote is a barrier too.
        ir.effect(Op::Barrier(Scope::SubGroup), &[]);
        if inst.result.is_some() {
            ir.inst(inst.result, Op::Any(Scope::SubGroup), &inst.args);
        }
        true
    });
}

/// Interleaves the lanes' private arrays in local memory, so that an access is one vector load or store. In private
/// memory each access is a gather or a scatter, because the driver's own interleaving is not safe to use.
fn move_arrays_to_local_memory(kernel: &mut Kernel) {
    if !kernel.params.iter().any(|param| matches!(param.source, Source::Local(_))) {
        stage_private(kernel, SURE_LOCAL_MEMORY);
    }
}
