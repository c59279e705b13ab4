//! Makes one kernel of several, in which each item does its work for one after another.
//!
//! That gives the same results if no item depends on another item of an earlier kernel, which is for the caller to
//! find from their [footprints](Footprint). An item that panics in one kernel still runs the next.

mod footprint;
mod temporaries;

pub(crate) use footprint::footprints;
pub use footprint::{Footprint, LaunchInfo};

use crate::ir::{AllocationId, Builder, Copier, Emit, Exit, Inst, Kernel, Label, Labelled, Math, Op, Region};
use crate::ir::{Source, Storage};
use crate::quote::Indexing;

/// One of the kernels to fuse, and where its arguments are among those of them all.
pub struct Stage<'a> {
    /// The IR of a [`Prepared`](crate::Prepared) kernel that has no obstacle to fusion.
    pub kernel: &'a Kernel,
    /// The new number of each of its slices. Slices that stages share do not overlap any other that is written.
    pub slices: &'a [usize],
    /// The new number of its first leaf.
    pub first_leaf: usize,
}

/// What the stages together do with a slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// No stage writes the slice.
    Read,
    /// Some stage may write the slice.
    Written,
    /// The slice starts as zeros, nothing reads it afterwards, and each item touches one element of its own.
    Temporary,
}

/// Why a kernel is best left alone, as the rest of a sentence about it.
pub(crate) fn obstacle(kernel: &Kernel) -> Option<&'static str> {
    let has = |test: fn(&Inst) -> bool| kernel.body.any_inst(test);
    let has_atomic = |node: &Labelled| node.body.any_inst(|inst| inst.op.is_atomic());
    let obstacles = [
        (!kernel.stages.is_empty(), "is fused already"),
        (kernel.sanitizer_info.is_some(), "is being checked for hazards"),
        (has(|inst| inst.op.scope().is_some()), "has a barrier or a collective"),
        (kernel.allocations.iter().any(|it| it.storage == Storage::Local), "has local memory"),
        (has(|inst| matches!(inst.op, Op::Print(_))), "prints"),
        (kernel.has_inline_ptx(), "has inline PTX"),
        // Such a loop may give up when any item panics, and must not for another kernel's.
        (kernel.body.any_exit(|exit| matches!(exit, Exit::Loop(node, _) if has_atomic(node))), "has atomics in a loop"),
        (has(|inst| inst.math == Math::Fast), "has float arithmetic that could be rounded otherwise"),
        (has(|inst| matches!(inst.op, Op::Approximate(_))), "has an approximate function"),
    ];
    obstacles.into_iter().find_map(|(holds, text)| holds.then_some(text))
}

/// The stages have one shape. `roles` has an entry for each slice's new number.
pub(crate) fn fuse(stages: &[Stage], indexing: Indexing, roles: &[Role]) -> Kernel {
    let first = stages[0].kernel;
    let mut kernel = Kernel { at: first.at, is_plain: first.is_plain, ..Kernel::new(name(stages), first.shape) };
    kernel.body = Builder::new(&mut kernel).region(|ir| {
        ir.block(vec![], |ir, end| {
            // Each stage tests for this too, and now finds the answer known.
            let group = [0, 1, 2].map(|axis| ir.group_id(axis));
            ir.exit_if_surplus(indexing.axes(), group, Exit::jump(end));
            for stage in stages {
                ir.block(vec![], |ir, next| {
                    let body = import(ir.kernel, stage, next, roles);
                    ir.inline(body)
                });
            }
            Exit::jump(end)
        });
        Exit::Return
    });
    for slice in (0..roles.len()).filter(|&slice| roles[slice] == Role::Temporary) {
        temporaries::make_private(&mut kernel, slice);
    }
    kernel
}

fn name(stages: &[Stage]) -> String {
    let names = Vec::from_iter(stages.iter().map(|stage| stage.kernel.title()));
    if names.len() <= 4 { names.join("+") } else { format!("{}+{}_more", names[0], names.len() - 1) }
}

/// Gives a kernel all that a stage declares, and returns the stage's body in those terms. The body ends at `next`.
fn import(kernel: &mut Kernel, stage: &Stage, next: Label, roles: &[Role]) -> Region {
    let mut copier = Copier::importing(stage.kernel);
    for param in &stage.kernel.params {
        let source = match param.source {
            Source::Leaf(leaf) => Source::Leaf(stage.first_leaf + leaf),
            Source::Length(slice) => Source::Length(stage.slices[slice]),
            Source::ReadBuffer(slice) | Source::WriteBuffer(slice) => match stage.slices[slice] {
                slice if roles[slice] != Role::Read => Source::WriteBuffer(slice),
                slice => Source::ReadBuffer(slice),
            },
            source => source,
        };
        copier.bind(param.var, kernel.slice_param(source, param.var.ty, param.align, param.stride));
    }
    (0..stage.kernel.allocations.len()).for_each(|id| copier.reallocate(kernel, AllocationId(id as u32)));

    let earlier_sites = kernel.sites.len();
    let mut body = copier.region(kernel, &stage.kernel.body);
    kernel.sites[earlier_sites..].iter_mut().for_each(|site| site.stage = kernel.stages.len());
    kernel.stages.push(stage.kernel.name.clone());
    body.end_at(&Exit::jump(next));
    body
}
