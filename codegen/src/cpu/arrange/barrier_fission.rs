//! Barrier fission: runs the sub-groups of a work-group one after another, from each barrier to the next.
//!
//! A *phase* is the code that an item can run from the start, or from one barrier, until it meets another. All items
//! meet the same one. So each phase becomes a loop over the sub-groups, which notes the phase that is to follow:
//!
//! ```text
//! loop {
//!     match phase {
//!         0 => for sub_group in .. { …; save; phase = 1 },
//!         1 => for sub_group in .. { restore; …; if … { save; phase = 1 } else { …; phase = none } },
//!         none => return,
//!     }
//! }
//! ```

use std::iter;

use rustc_hash::FxHashSet;

use super::carry::{Carry, Place};
use crate::Error;
use crate::analysis::{MAX_INSTRUCTIONS, commonest, written};
use crate::ir::{
    BinaryOp, Builder, CompareOp, Copier, Emit, Exit, Id, Inst, Kernel, Label, Labelled, Op, Region, Scalar,
};
use crate::ir::{Scope, Stmt, Storage, Unroll, Value, Var};

const NONE: u32 = u32::MAX;
/// How many barriers in a row an item may skip before it meets one.
const MAX_SKIPPED: usize = 3;
/// LLVM's time grows as the square of the number of phases.
const MAX_BARRIERS: u64 = 512;
/// The most instructions in all phases together. Several may have a copy of the same code, and each saves and restores what crosses it.
const MAX_SIZE: u64 = 2 * MAX_INSTRUCTIONS;

/// Returns the labels of the new loops.
pub(super) fn split_at_barriers(kernel: &mut Kernel) -> Result<Vec<Label>, Error> {
    let (mut count, (at, share)) = (0, commonest(&kernel.body, is_barrier));
    kernel.body.for_each_inst(|inst| count += u64::from(is_barrier(inst)));
    if count > MAX_BARRIERS {
        let why =
            format!("it has {count} barriers, of which {share} are from {at}, and the most on a CPU is {MAX_BARRIERS}");
        return Err(Error::too_large(kernel, why));
    }
    shorten_phases(kernel);
    let (barriers, whole) = (name_barriers(kernel), kernel.body.clone());
    // The code after a barrier is nearly as large as the kernel, so they are made one at a time.
    let rests = barriers.iter().map(|&barrier| rest(&whole, barrier).expect("the barrier is in the body"));
    let carry = Carry::plan(kernel, &barriers, rests.clone());
    let [next_phase, votes] = [(); 2].map(|()| kernel.allocate(4, 4, Storage::Private));
    let group = Group { barriers: barriers.clone(), carry, next_phase, votes };

    let (mut ir, mut size) = (Builder::new(kernel), 0);
    let (again, phase) = (ir.kernel.label(), ir.kernel.var(Scalar::U32));
    let (verdict, mut loops) = (ir.kernel.var(Scalar::Bool), vec![again]);
    let body = ir.region(|ir| {
        ir.store(next_phase, NONE);
        ir.store(votes, false);
        ir.block(vec![], |ir, ran| {
            for (number, code) in iter::once(whole.clone()).chain(rests).enumerate() {
                let is_due = ir.compare(CompareOp::Eq, phase, number as u32);
                let start = number.checked_sub(1).map(|barrier| (group.barriers[barrier], verdict));
                let body = ir.region(|ir| group.each_sub_group(ir, start, &code, ran));
                loops.extend(body.looped().map(|node| node.label));
                size += written(&body);
                if size > MAX_SIZE {
                    break;
                }
                ir.push(Stmt::If(is_due, body));
            }
            Exit::Return
        });
        if group.barriers.is_empty() {
            return Exit::Return;
        }
        Exit::Jump(again, vec![ir.load(Scalar::U32, next_phase), ir.load(Scalar::Bool, votes)])
    });
    if size > MAX_SIZE {
        let growth = format!("from {} instructions to {size} when it is cut at its {count} barriers", written(&whole));
        let why = format!("it grows {growth}, such as at {at}, and the most on a CPU is {MAX_SIZE}");
        return Err(Error::too_large(kernel, why));
    }
    let first = vec![0_u32.into(), false.into()];
    kernel.body = Exit::Loop(Box::new(Labelled { label: again, params: vec![phase, verdict], body }), first).into();
    kernel.shape.local = [1, 1, kernel.shape.width];
    Ok(loops)
}

fn is_barrier(inst: &Inst) -> bool {
    inst.op.scope() == Some(Scope::WorkGroup)
}

/// A phase has a copy of the code after each barrier that it can skip, so a row of those would grow as the square of
/// its length. This cuts the row with barriers of its own. All items reach a statement that has a barrier inside.
fn shorten_phases(kernel: &mut Kernel) {
    kernel.rewrite(|ir, stmts| {
        let mut skipped = 0;
        for stmt in stmts {
            if matches!(&stmt, Stmt::Inst(inst) if is_barrier(inst)) {
                skipped = 0;
            } else if stmt.inner().is_some_and(|inner| inner.any_inst(is_barrier)) {
                if skipped == MAX_SKIPPED {
                    ir.effect(Op::Barrier(Scope::WorkGroup), &[]);
                }
                skipped = skipped % MAX_SKIPPED + 1;
            }
            ir.push(stmt);
        }
    });
}

/// Gives each barrier a result, as a vote has, by which its copies are known.
fn name_barriers(kernel: &mut Kernel) -> Vec<Var> {
    let mut names = Vec::new();
    kernel.replace_insts(|ir, inst| {
        if is_barrier(inst) {
            names.push(inst.result.unwrap_or_else(|| ir.kernel.var(Scalar::Bool)));
            ir.inst(names.last().copied(), inst.op, &inst.args);
        }
        is_barrier(inst)
    });
    names
}

/// All that can run after a barrier, if that is in the region. What is left of a loop's round comes before the whole
/// loop, and so names are defined more than once. A use means the latest definition, or without one an earlier phase's.
fn rest(region: &Region, barrier: Var) -> Option<Region> {
    let within = |Labelled { label, params, body }: &Labelled| {
        Some(Stmt::Block(Labelled { label: *label, body: rest(body, barrier)?, params: params.clone() }))
    };
    for (index, stmt) in region.stmts.iter().enumerate() {
        let first = match stmt {
            Stmt::Inst(inst) if inst.result == Some(barrier) => None,
            Stmt::Block(block) if let Some(rest) = within(block) => Some(rest),
            Stmt::If(_, body) if let Some(rest) = rest(body, barrier) => return Some(rest),
            _ => continue,
        };
        let stmts = first.into_iter().chain(region.stmts[index + 1..].iter().cloned()).collect();
        return Some(Region { stmts, exit: region.exit.clone() });
    }
    let Exit::Loop(node, _) = &region.exit else { return None };
    let stmts = vec![within(node)?];
    Some(Region { stmts, exit: Exit::Loop(node.clone(), node.params.iter().map(|&param| param.into()).collect()) })
}

/// What the phases share.
struct Group {
    /// The barrier with index `n` starts phase `n + 1`.
    barriers: Vec<Var>,
    carry: Carry,
    /// The address of a `u32`.
    next_phase: Value,
    /// The address of a `bool`: whether any item so far has voted yes.
    votes: Value,
}

impl Group {
    /// Emits a phase. `start` is its barrier, and what stands for that one's result.
    fn each_sub_group(&self, ir: &mut Builder, start: Option<(Var, Var)>, code: &Region, done: Label) -> Exit {
        let (shape, again, counter) = (ir.kernel.shape, ir.kernel.label(), ir.kernel.var(Scalar::U32));
        ir.kernel.unroll.insert(again, Unroll::By(1));
        let sub_group = if shape.sub_groups() == 1 { 0_u32.into() } else { counter.into() };
        // The first sub-group may already overwrite what the work-group shares.
        let mut copier = Copier::default();
        for &(var, cell) in start.iter().flat_map(|&(barrier, _)| &self.carry.across(barrier).shared) {
            copier.bind(var, ir.load(var.ty, cell));
        }
        let body = ir.region(|ir| {
            ir.block(vec![], |ir, end| {
                let place = Place::new(ir, sub_group);
                if !shape.items().is_multiple_of(shape.width) {
                    let is_missing = ir.compare(CompareOp::Le, shape.items(), place.local);
                    ir.exit_if(is_missing, Exit::jump(end));
                }
                let mut phase = Phase { ir, group: self, place, end, copier, reached: FxHashSet::default() };
                start.into_iter().for_each(|(barrier, verdict)| phase.resume(barrier, verdict));
                phase.copy(code)
            });
            let next = ir.binary(BinaryOp::Add, sub_group, 1_u32);
            let is_last = ir.compare(CompareOp::Eq, next, shape.sub_groups());
            ir.exit_if(is_last, Exit::jump(done));
            Exit::Jump(again, vec![next])
        });
        Exit::Loop(Box::new(Labelled { label: again, params: vec![counter], body }), vec![0_u32.into()])
    }
}

/// Copies code under new names, as far as the barriers.
struct Phase<'a, 'k> {
    ir: &'a mut Builder<'k>,
    group: &'a Group,
    place: Place,
    /// Where a sub-group goes when it has finished the phase.
    end: Label,
    copier: Copier<'static>,
    /// The new labels that something jumps to.
    reached: FxHashSet<Label>,
}

impl<'k> Emit<'k> for Phase<'_, 'k> {
    fn ir(&mut self) -> &mut Builder<'k> {
        self.ir
    }
}

impl Phase<'_, '_> {
    fn open(&mut self, node: &Labelled) -> (Label, Region) {
        let label = self.copier.define_label(self.ir.kernel, node.label);
        (label, self.region(|this| this.copy(&node.body)))
    }

    fn copy(&mut self, region: &Region) -> Exit {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) if is_barrier(inst) => return self.suspend(inst),
                Stmt::Inst(inst) => self.inst(inst),
                Stmt::If(condition, body) => {
                    let stmt = Stmt::If(self.copier.value(*condition), self.region(|this| this.copy(body)));
                    self.ir.push(stmt);
                }
                Stmt::Block(block) => {
                    let (label, body) = self.open(block);
                    if !self.reached.contains(&label) {
                        return self.ir.inline(body);
                    }
                    let params = self.copier.define(self.ir.kernel, &block.params);
                    self.ir.push(Stmt::Block(Labelled { label, params, body }));
                }
            }
        }
        match &region.exit {
            Exit::Jump(label, args) => {
                self.reached.insert(self.copier.label(*label));
                Exit::Jump(self.copier.label(*label), self.copier.values(args))
            }
            Exit::Loop(node, first) => {
                let (first, params) = (self.copier.values(first), self.copier.define(self.ir.kernel, &node.params));
                let (label, body) = self.open(node);
                Exit::Loop(Box::new(Labelled { label, params, body }), first)
            }
            Exit::Return | Exit::Abort => Exit::jump(self.end),
        }
    }

    fn inst(&mut self, inst: &Inst) {
        match (inst.op, inst.result) {
            (Op::Id(Id::Local), Some(result)) => self.copier.bind(result, self.place.local),
            (Op::Id(Id::SubGroup), Some(result)) => self.copier.bind(result, self.place.sub_group),
            _ => {
                let copy = self.copier.inst(self.ir.kernel, inst);
                self.ir.push(Stmt::Inst(copy));
            }
        }
    }

    fn suspend(&mut self, inst: &Inst) -> Exit {
        let (Group { barriers, carry, next_phase, votes }, barrier) = (self.group, inst.result.expect("it is named"));
        if let &[vote] = &self.copier.values(&inst.args)[..] {
            let (earlier, own) = (self.ir.load(Scalar::Bool, *votes), self.ir.value(Op::Any(Scope::SubGroup), &[vote]));
            let any = self.ir.binary(BinaryOp::Or, earlier, own);
            self.ir.store(*votes, any);
        }
        for &(var, cell) in &carry.across(barrier).shared {
            self.ir.store(cell, self.copier.value(var.into()));
        }
        for (var, slot) in &carry.across(barrier).saved {
            slot.save(self.ir, self.place, self.copier.value((*var).into()));
        }
        let index = barriers.iter().position(|&other| other == barrier).expect("all are listed");
        self.ir.store(*next_phase, index as u32 + 1);
        Exit::jump(self.end)
    }

    fn resume(&mut self, barrier: Var, verdict: Var) {
        let carried = self.group.carry.across(barrier);
        self.copier.bind(barrier, verdict.into());
        for (var, slot) in &carried.saved {
            self.copier.bind(*var, slot.restore(self.ir, self.place));
        }
        carried.recomputed.iter().for_each(|inst| self.inst(inst));
    }
}
