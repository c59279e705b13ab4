//! Makes one kernel of several, in which each item does its work for one after another.
//!
//! That gives the same results if no item depends on another item of an earlier kernel, which is for the caller to
//! find from their [footprints](Footprint). An item that panics in one kernel still runs the next. The last kernel may
//! be a reduction, which [`visits`] the items in its own order.

mod footprint;
mod temporaries;
pub(crate) mod visits;

pub(crate) use footprint::footprints;
pub use footprint::{Footprint, LaunchInfo};
use rustc_hash::FxHashMap;

use crate::ir::{AllocationId, Builder, Copier, Emit, Exit, Id, Inst, Kernel, Labelled, Math, Op, Region, Scalar};
use crate::ir::{Source, Stmt, Storage, Value};
use crate::passes::may_spin;
use crate::quote::Indexing;

/// One of the kernels to fuse, and where its arguments are among those of them all.
pub struct Stage<'a> {
    /// The IR of a kernel that has no obstacle to fusion, from [`Prepared::for_fusion`](crate::Prepared::for_fusion).
    pub kernel: Kernel,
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
    // A fused kernel does not give up when an item panics, so none of its loops may wait for another item. A reduction
    // has atomics in its own loops, and so is given the slow and exact test.
    let has_atomic_loop = || kernel.body.any_exit(|exit| matches!(exit, Exit::Loop(node, _) if has_atomic(node)));
    let is_reduction = visits::count(kernel) > 0;
    let obstacles = [
        (!kernel.stages.is_empty(), "is fused already"),
        (kernel.sanitizer_info.is_some(), "is being checked for hazards"),
        (!is_reduction && has(|inst| inst.op.scope().is_some()), "has a barrier or a collective"),
        (!is_reduction && kernel.allocations.iter().any(|it| it.storage == Storage::Local), "has local memory"),
        (has(|inst| matches!(inst.op, Op::Print(_))), "prints"),
        (kernel.has_inline_ptx(), "has inline PTX"),
        (if is_reduction { may_spin(kernel) } else { has_atomic_loop() }, "has atomics in a loop"),
        (is_reduction && visits::may_abort_early(kernel), "may panic before it has read all its elements"),
        (has(|inst| inst.math == Math::Fast), "has float arithmetic that could be rounded otherwise"),
        (has(|inst| matches!(inst.op, Op::Approximate(_))), "has an approximate function"),
    ];
    obstacles.into_iter().find_map(|(holds, text)| holds.then_some(text))
}

/// The fused kernel has the shape and the `indexing` of the last stage. `roles` has an entry for each slice's new number.
pub(crate) fn fuse(stages: &[Stage], indexing: Indexing, roles: &[Role]) -> Kernel {
    let (fuser, last) = (Fuser { stages, roles }, &stages[stages.len() - 1].kernel);
    let mut kernel = Kernel {
        at: stages[0].kernel.at,
        is_plain: last.is_plain,
        never_polls: true,
        stages: stages.iter().map(|stage| stage.kernel.name.clone()).collect(),
        ..Kernel::new(name(stages), last.shape)
    };
    if visits::count(last) > 0 {
        fuser.inside_reduction(&mut kernel);
    } else {
        fuser.in_sequence(&mut kernel, indexing);
    }
    for slice in (0..roles.len()).filter(|&slice| roles[slice] == Role::Temporary) {
        temporaries::make_private(&mut kernel, slice);
    }
    visits::erase(&mut kernel);
    kernel
}

fn name(stages: &[Stage]) -> String {
    let names = Vec::from_iter(stages.iter().map(|stage| stage.kernel.title()));
    if names.len() <= 4 { names.join("+") } else { format!("{}+{}_more", names[0], names.len() - 1) }
}

struct Fuser<'a> {
    stages: &'a [Stage<'a>],
    roles: &'a [Role],
}

impl Fuser<'_> {
    /// Has each thread run its own item of every stage. The stages have one shape.
    fn in_sequence(&self, kernel: &mut Kernel, indexing: Indexing) {
        kernel.body = Builder::new(kernel).region(|ir| {
            ir.block(vec![], |ir, end| {
                // Each stage tests for this too, and now finds the answer known.
                let group = [0, 1, 2].map(|axis| ir.group_id(axis));
                ir.exit_if_surplus(indexing.axes(), group, Exit::jump(end));
                for stage in 0..self.stages.len() {
                    let body = self.import(ir.kernel, stage, |_| None);
                    run_through(ir, body);
                }
                Exit::jump(end)
            });
            Exit::Return
        });
    }

    /// Has the last stage run an item of the others wherever it visits one. The others have work-groups of one item.
    fn inside_reduction(&self, kernel: &mut Kernel) {
        let reduction = self.stages.len() - 1;
        kernel.body = self.import(kernel, reduction, |_| None);
        kernel.name_items_in_faults();
        let (mut position, mut range) = ([Value::from(0_u64); 3], [Value::from(1_u64); 3]);
        kernel.replace_insts(|ir, inst| {
            let (Op::Visit(axis), Some(index)) = (inst.op, inst.result) else { return false };
            (position[axis], range[axis]) = (index.into(), inst.args[1]);
            ir.push(Stmt::Inst(inst.clone()));
            for stage in (0..reduction).filter(|_| axis == visits::LAST_AXIS) {
                let own_range = |source| if let Source::Range(axis) = source { Some(range[axis]) } else { None };
                let mut body = self.import(ir.kernel, stage, own_range);
                place_at(&mut body, position);
                run_through(ir, body);
            }
            true
        });
    }

    /// Gives a kernel all that a stage declares, and returns the stage's body in those terms. A parameter for which
    /// `given` has a value is replaced by that.
    fn import(&self, kernel: &mut Kernel, number: usize, given: impl Fn(Source) -> Option<Value>) -> Region {
        let stage = &self.stages[number];
        let mut copier = Copier::importing(&stage.kernel);
        for param in &stage.kernel.params {
            let source = match param.source {
                Source::Leaf(leaf) => Source::Leaf(stage.first_leaf + leaf),
                Source::Length(slice) => Source::Length(stage.slices[slice]),
                Source::Partials(slice) => Source::Partials(stage.slices[slice]),
                Source::ReadBuffer(slice) | Source::WriteBuffer(slice) => match stage.slices[slice] {
                    slice if self.roles[slice] != Role::Read => Source::WriteBuffer(slice),
                    slice => Source::ReadBuffer(slice),
                },
                source => source,
            };
            let declare = || kernel.slice_param(source, param.var.ty, param.align, param.stride);
            copier.bind(param.var, given(source).unwrap_or_else(declare));
        }
        (0..stage.kernel.allocations.len()).for_each(|id| copier.reallocate(kernel, AllocationId(id as u32)));

        let earlier_sites = kernel.sites.len();
        let body = copier.region(kernel, &stage.kernel.body);
        kernel.sites[earlier_sites..].iter_mut().for_each(|site| site.stage = number);
        body
    }
}

/// Emits the body of a stage, after which the thread goes on whether the item has returned or panicked.
fn run_through(ir: &mut Builder, mut body: Region) {
    ir.block(vec![], |ir, next| {
        body.end_at(&Exit::jump(next));
        ir.inline(body)
    });
}

/// Makes code for work-groups of one item do the work of the item at this position.
fn place_at(body: &mut Region, position: [Value; 3]) {
    let mut indices = FxHashMap::default();
    body.for_each_inst(|inst| {
        if let (Op::Id(Id::Group(axis)), Some(id)) = (inst.op, inst.result) {
            indices.insert(Value::from(id), position[axis]);
        }
    });
    body.visit_mut(&mut |region| {
        for stmt in &mut region.stmts {
            let Stmt::Inst(inst) = stmt else { continue };
            match inst.op {
                Op::Id(Id::Group(axis)) => {
                    (inst.op, inst.args) = (Op::Convert(Scalar::U32), position[axis..=axis].into())
                }
                // The stages then make an element's address from the same value, and a load finds the store before it.
                Op::Convert(Scalar::U64) if let Some(&index) = indices.get(&inst.args[0]) => inst.args[0] = index,
                _ => {}
            }
        }
    });
}
