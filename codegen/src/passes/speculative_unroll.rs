//! Speculative unrolling: lets the rounds of a loop with checks wait for memory together.
//!
//! A GPU's compiler unrolls `for k in row { sum += values[k] * x[columns[k]] }` and starts the loads of several rounds
//! at once, unless a check stands between them. So a loop that only reads gets a faster one in front, which does
//! [`ROUNDS`] at a time. That first works out whether any of them would leave the loop, for whatever reason, and loads
//! only what it needs to know that. If one would, the original loop takes over from the first of them, and leaves or
//! panics as ever.

use rustc_hash::{FxHashMap, FxHashSet};

use super::versioning::version_loop;
use crate::analysis::{Addresses, Element};
use crate::ir::{Builder, CompareOp, Copier, Exit, Inst, Kernel, Labelled, Region, Scalar, Source, Stmt, Value};

const ROUNDS: usize = 4;
/// A longer round has enough of its own to do, and no registers to spare.
const MAX_STATEMENTS: usize = 64;

pub(super) fn unroll_speculatively(kernel: &mut Kernel) {
    let mut addresses = Addresses::of(kernel);
    kernel.replace_loops(|ir, node, first| {
        if !suits(node, &addresses) || ir.kernel.unroll.contains_key(&node.label) {
            return None;
        }
        version_loop(ir, node, first, true.into(), |ir, fast| {
            let trace = Trace::of(ir.kernel, node, fast.args, &mut addresses);
            Schedule::of(&trace, &addresses)?.emit(ir, &trace, &fast.fall_back);
            Some(trace.next)
        })
    });
}

/// Whether a round has a check, reads buffers and nothing else, and goes straight to the next unless it leaves the loop.
fn suits(Labelled { label, body, .. }: &Labelled, addresses: &Addresses) -> bool {
    let (mut length, mut loads) = (0, 0);
    let mut only_reads = |inst: &Inst| {
        let is_load = Element::loaded_by(inst, addresses).is_some();
        (length, loads) = (length + 1, loads + usize::from(is_load));
        is_load || inst.op.is_pure()
    };
    let stays = |block: &Labelled| {
        block.body.escapes().iter().all(|&target| target == block.label)
            && !block.body.any_exit(|exit| !matches!(exit, Exit::Jump(..)))
    };
    let is_straight = body.stmts.iter().all(|stmt| match stmt {
        Stmt::Inst(inst) => only_reads(inst),
        Stmt::If(_, way_out) => !way_out.escapes().contains(label) && !way_out.any_inst(|it| it.op.scope().is_some()),
        Stmt::Block(block) => stays(block) && !block.body.any_inst(|inst| !only_reads(inst)),
    });
    is_straight
        && matches!(body.exit, Exit::Jump(target, _) if target == *label)
        && body.stmts.iter().any(|stmt| stmt.check_site().is_some())
        && loads > 0
        && length <= MAX_STATEMENTS
}

/// Some rounds in a row, without their ways out.
struct Trace {
    stmts: Vec<Stmt>,
    /// For each round, the conditions on which it leaves.
    leaves: Vec<Vec<Value>>,
    /// The arguments of the round after them.
    next: Vec<Value>,
}

impl Trace {
    fn of(kernel: &mut Kernel, node: &Labelled, args: &[Value], addresses: &mut Addresses) -> Self {
        let Region { stmts, exit: Exit::Jump(_, next) } = &node.body else { unreachable!("the loop suits") };
        let mut trace = Self { stmts: Vec::new(), leaves: Vec::new(), next: args.to_vec() };
        for _ in 0..ROUNDS {
            let mut copier = Copier::for_round(node, &trace.next);
            trace.leaves.push(copier.straight(kernel, stmts, &mut trace.stmts));
            trace.next = copier.values(next);
        }
        trace.insts().for_each(|inst| addresses.learn(inst));
        trace
    }

    fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.stmts.iter().filter_map(|stmt| if let Stmt::Inst(inst) = stmt { Some(inst) } else { None })
    }
}

/// The part of a trace on which its conditions depend.
/// It runs in steps, of which each ends with a branch and some loads.
struct Schedule {
    /// The first step in which each of its results is known.
    steps: FxHashMap<Value, usize>,
    loads: FxHashMap<Value, Element>,
}

impl Schedule {
    /// There is no schedule if a part of the trace cannot run early, or if each round has to wait for the one before.
    fn of(trace: &Trace, addresses: &Addresses) -> Option<Self> {
        let mut needed = FxHashSet::<Value>::from_iter(trace.leaves.concat());
        let mut schedule = Self { steps: FxHashMap::default(), loads: FxHashMap::default() };
        for stmt in trace.stmts.iter().rev() {
            let Some(&result) = stmt.results().iter().find(|&&result| needed.contains(&result.into())) else {
                continue;
            };
            let Stmt::Inst(inst) = stmt else { return None };
            if inst.op.is_speculatable(&inst.args) {
                needed.extend(&inst.args);
            } else {
                let element = Element::loaded_by(inst, addresses)?;
                needed.extend(&element.terms);
                schedule.loads.insert(result.into(), element);
            }
        }
        for inst in trace.insts() {
            let Some(result) = inst.result.map(Value::from).filter(|result| needed.contains(result)) else { continue };
            let load = schedule.loads.get(&result);
            let step = load.map_or_else(|| schedule.latest(&inst.args), |load| schedule.latest(&load.terms) + 1);
            schedule.steps.insert(result, step);
        }
        let last = schedule.latest(&trace.leaves[0]);
        trace.leaves.iter().all(|leaves| schedule.latest(leaves) == last).then_some(schedule)
    }

    fn latest(&self, values: &[Value]) -> usize {
        values.iter().filter_map(|value| self.steps.get(value)).copied().max().unwrap_or(0)
    }

    fn emit(&self, ir: &mut Builder, trace: &Trace, fall_back: &Exit) {
        let (leaves, step_of) = (trace.leaves.concat(), |inst: &Inst| self.steps.get(&inst.result?.into()).copied());
        let load = |inst: &Inst| self.loads.get(&inst.result?.into());
        for step in 0..=self.latest(&leaves) {
            let arithmetic = trace.insts().filter(|inst| step_of(inst) == Some(step) && load(inst).is_none());
            arithmetic.for_each(|inst| ir.push(Stmt::Inst(inst.clone())));

            // What protects a load in the source may be a condition of a later step, so each has a test of its own.
            let mut reasons = Vec::from_iter(leaves.iter().copied().filter(|&it| self.latest(&[it]) == step));
            let mut loads = Vec::new();
            for inst in trace.insts().filter(|inst| step_of(inst) == Some(step + 1)) {
                let Some(element) = load(inst) else { continue };
                ir.at = inst.at;
                let (len, index) = (ir.kernel.param(Source::Length(element.slice), Scalar::U64), element.index(ir));
                reasons.push(ir.compare(CompareOp::Le, len, index));
                loads.push(Stmt::Inst(Inst { args: [element.address(ir, index)][..].into(), ..*inst }));
            }
            let any = ir.any_of(reasons);
            ir.exit_if(any, fall_back.clone());
            ir.extend(loads);
        }
        let is_left = |stmt: &&Stmt| !stmt.results().iter().any(|&result| self.steps.contains_key(&result.into()));
        ir.extend(trace.stmts.iter().filter(is_left).cloned().collect());
    }
}
