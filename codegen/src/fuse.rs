//! Makes one kernel of several, in which each item does its work for one after another.
//!
//! That gives the same results if no item depends on another item of an earlier kernel, which is for the caller to
//! find from their [footprints](crate::Footprint). An item that panics in one kernel still runs the next.

use rustc_hash::FxHashMap;

use crate::Prepared;
use crate::fault::Site;
use crate::ir::{AllocationId, Builder, Emit, Exit, Inst, Kernel, Label, Labelled, Op, Region, Source, Stmt, Storage};
use crate::ir::{Math, Value, Var};
use crate::quote::Indexing;

/// One of the kernels, and where its arguments are among those of them all.
pub struct Stage<'a> {
    /// It has no [obstacle](Prepared::obstacle_to_fusion).
    pub kernel: &'a Prepared,
    /// The new number of each of its slices. Those that stages share do not overlap any other that is written.
    pub slices: &'a [usize],
    /// That of its first leaf.
    pub first_leaf: usize,
}

/// Why a kernel is best left alone, as the rest of a sentence about it.
pub(crate) fn obstacle(kernel: &Kernel) -> Option<&'static str> {
    let has = |test: fn(&Inst) -> bool| kernel.body.any_inst(test);
    let has_atomic = |node: &Labelled| node.body.any_inst(|inst| inst.op.is_atomic());
    let obstacles = [
        (!kernel.stages.is_empty(), "is fused already"),
        (kernel.legend.is_some(), "is being checked for hazards"),
        (has(|inst| inst.op.scope().is_some()), "has a barrier or a collective"),
        (kernel.allocations.iter().any(|it| it.storage == Storage::Local), "has local memory"),
        (has(|inst| matches!(inst.op, Op::Print(_))), "prints"),
        (has(|inst| matches!(inst.op, Op::Ptx(_))), "has inline PTX"),
        // Such a loop may give up when any item panics, and must not for another kernel's.
        (kernel.body.any_exit(|exit| matches!(exit, Exit::Loop(node, _) if has_atomic(node))), "has atomics in a loop"),
        (has(|inst| inst.math == Math::Fast), "has float arithmetic that could be rounded otherwise"),
        (has(|inst| matches!(inst.op, Op::Approximate(_))), "has an approximate function"),
    ];
    obstacles.into_iter().find_map(|(holds, text)| holds.then_some(text))
}

/// The stages have one shape. `is_written` says of a slice's new number whether any of them may write it.
pub(crate) fn fuse(stages: &[Stage], indexing: Indexing, is_written: &dyn Fn(usize) -> bool) -> Kernel {
    let first = stages[0].kernel.kernel();
    let mut kernel = Kernel { at: first.at, is_plain: first.is_plain, ..Kernel::new(name(stages), first.shape) };
    kernel.body = Builder::new(&mut kernel).region(|ir| {
        ir.block(vec![], |ir, end| {
            // Each stage tests for this too, and now finds the answer known.
            let group = [0, 1, 2].map(|axis| ir.group_id(axis));
            ir.exit_if_surplus(indexing, group, Exit::jump(end));
            for stage in stages {
                ir.block(vec![], |ir, next| {
                    let Region { stmts, exit } = adopt(ir.kernel, stage, next, is_written);
                    ir.extend(stmts);
                    exit
                });
            }
            Exit::jump(end)
        });
        Exit::Return
    });
    kernel
}

fn name(stages: &[Stage]) -> String {
    let names = Vec::from_iter(stages.iter().map(|stage| stage.kernel.kernel().title()));
    if names.len() <= 4 { names.join("+") } else { format!("{}+{}_more", names[0], names.len() - 1) }
}

/// Gives a kernel all that a stage declares, and returns the stage's body in those terms. It ends at `next`.
fn adopt(kernel: &mut Kernel, stage: &Stage, next: Label, is_written: &dyn Fn(usize) -> bool) -> Region {
    let Kernel { name, params, allocations, sites, unroll, mut body, names, .. } = stage.kernel.kernel().clone();
    let offsets =
        Offsets { names: kernel.names, allocations: kernel.allocations.len() as u32, sites: kernel.sites.len() as u32 };
    kernel.names += names;
    kernel.allocations.extend(allocations);
    kernel.sites.extend(sites.into_iter().map(|site| Site { stage: kernel.stages.len(), ..site }));
    kernel.stages.push(name);
    kernel.unroll.extend(unroll.into_iter().map(|(label, hint)| (offsets.label(label), hint)));

    let mut arguments = FxHashMap::default();
    for param in params {
        let source = match param.source {
            Source::Leaf(leaf) => Source::Leaf(stage.first_leaf + leaf),
            Source::Length(slice) => Source::Length(stage.slices[slice]),
            Source::ReadBuffer(slice) | Source::WriteBuffer(slice) => match stage.slices[slice] {
                slice if is_written(slice) => Source::WriteBuffer(slice),
                slice => Source::ReadBuffer(slice),
            },
            source => source,
        };
        arguments.insert(param.var, kernel.slice_param(source, param.var.ty, param.align, param.stride));
    }
    body.replace_operands(|value| match value {
        Value::Var(var) => Some(arguments.get(&var).copied().unwrap_or(offsets.var(var).into())),
        Value::Address(AllocationId(id), bytes) => Some(Value::Address(AllocationId(offsets.allocations + id), bytes)),
        Value::Constant(_) => None,
    });
    body.visit_mut(&mut |region| offsets.rename(region, next));
    body
}

/// What is added to each kind of number in a stage.
struct Offsets {
    names: u32,
    allocations: u32,
    sites: u32,
}

impl Offsets {
    fn var(&self, var: Var) -> Var {
        Var { id: self.names + var.id, ..var }
    }

    fn label(&self, Label(id): Label) -> Label {
        Label(self.names + id)
    }

    fn labelled(&self, node: &mut Labelled) {
        node.label = self.label(node.label);
        node.params.iter_mut().for_each(|param| *param = self.var(*param));
    }

    /// All but the operands.
    fn rename(&self, region: &mut Region, next: Label) {
        for stmt in &mut region.stmts {
            match stmt {
                Stmt::Inst(Inst { op: Op::Fault(site), .. }) => *site += self.sites,
                Stmt::Inst(inst) => inst.result = inst.result.map(|result| self.var(result)),
                Stmt::Block(block) => self.labelled(block),
                Stmt::If(..) => {}
            }
        }
        match &mut region.exit {
            Exit::Jump(label, _) => *label = self.label(*label),
            Exit::Loop(node, _) => self.labelled(node),
            Exit::Return | Exit::Abort => region.exit = Exit::jump(next),
        }
    }
}
