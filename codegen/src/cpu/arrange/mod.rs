//! Rewrites a kernel so that one sub-group does the work of a whole work-group.
//!
//! The result is a kernel again, but for lanes that run in step. They share its private memory, so no pass that moves
//! memory into variables may run on it.

mod barrier_fission;
mod carry;

use crate::Error;
use crate::analysis::Shapes;
use crate::ir::{AtomicOp, BinaryOp, Id, Kernel, Label, Op, Scope, verify};
use crate::passes::{if_convert, interleave_private, tidy};

/// A kernel for one sub-group.
pub(super) struct Arranged {
    pub kernel: Kernel,
    /// The loops that have been put around the original code, over its phases and over the sub-groups.
    pub loops: Vec<Label>,
}

impl Arranged {
    /// Whether the kernel has been cut at a barrier. Each phase has a loop, and another goes round them all.
    pub(super) fn has_phases(&self) -> bool {
        self.loops.len() > 2
    }
}

/// `natural` is the number of lanes that suits the processor.
pub(super) fn arrange(kernel: &Kernel, natural: u32) -> Result<Arranged, Error> {
    let (lanes, mut kernel) = (choose_lanes(kernel, natural), kernel.clone());
    regroup(&mut kernel, lanes);
    let shapes = Shapes::of(&kernel);
    if_convert(&mut kernel, |label| shapes.is_masked(label));
    interleave_private(&mut kernel);
    let loops = barrier_fission::split_at_barriers(&mut kernel)?;
    tidy(&mut kernel);
    verify(&kernel).map(|()| Arranged { kernel, loops }).map_err(Error::after("arranging for a CPU"))
}

/// The number of lanes to run a kernel with.
/// Only its collectives can tell its sub-groups from others with the same ids.
fn choose_lanes(kernel: &Kernel, natural: u32) -> u32 {
    /// A vector that spans rows needs gathers, and is better only than a very short one.
    const SHORTEST: u32 = 4;
    let shape = kernel.shape;
    // Atomics wait for memory once for all lanes.
    let scatters = kernel.body.any_inst(|inst| matches!(inst.op, Op::Atomic(AtomicOp::Fetch(_))));
    let wanted = kernel.lanes.unwrap_or(if scatters { 2 * natural } else { natural });
    let lanes = match 1 << shape.local[2].trailing_zeros() {
        _ if kernel.body.any_inst(|inst| inst.op.scope() == Some(Scope::SubGroup)) => shape.width,
        row @ SHORTEST.. if shape.local[2] < shape.items() => wanted.min(row),
        _ => wanted,
    };
    lanes.min(shape.items().next_power_of_two())
}

/// Gives a kernel sub-groups of another width, and keeps the ids that it sees.
fn regroup(kernel: &mut Kernel, lanes: u32) {
    let width = std::mem::replace(&mut kernel.shape.width, lanes);
    let is_one = kernel.shape.sub_groups() == 1;
    kernel.replace_insts(|ir, inst| {
        let (op, args) = match inst.op {
            Op::Id(Id::SubGroup) => (Op::Binary(BinaryOp::Div), vec![ir.id(Id::Local), width.into()]),
            Op::Id(Id::Lane) if lanes != width => (Op::Binary(BinaryOp::Rem), vec![ir.id(Id::Local), width.into()]),
            // The lanes are in step, but their accesses must still stay on their side of the barrier.
            Op::Barrier(_) if is_one => (Op::Barrier(Scope::SubGroup), Vec::new()),
            Op::Any(_) if is_one => (Op::Any(Scope::SubGroup), inst.args.to_vec()),
            _ => return false,
        };
        ir.inst(inst.result, op, &args);
        true
    });
}
