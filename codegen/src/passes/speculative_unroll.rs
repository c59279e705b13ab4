//! Speculative unrolling: lets the rounds of a loop with several ways out wait for memory together.
//!
//! A GPU's compiler unrolls `for k in row { sum += values[k] * x[columns[k]] }` and starts the loads of several rounds
//! at once, unless a check or a `break` stands between them. It does not know where a buffer ends, but we do. So a loop
//! that only reads gets a faster one in front, which does several rounds at a time. That first works out whether any of
//! them would leave the loop, for whatever reason, and loads only what it needs to know that. If one would, the original
//! loop takes over from the first of them, and leaves or panics as ever.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::versioning::version_loop;
use crate::analysis::{Addresses, Element};
use crate::ir::{
    Builder, CompareOp, Copier, Exit, Inst, Kernel, Labelled, Region, Scalar, Source, Stmt, Unroll, Value,
};
use crate::plan::Plan;

pub(super) fn unroll_speculatively(kernel: &mut Kernel, plan: &Plan) {
    let mut addresses = Addresses::of(kernel);
    kernel.replace_loops(|ir, node, first| {
        let length = length_if_suitable(node, &addresses).filter(|_| !ir.kernel.unroll.contains_key(&node.label))?;
        // A long round has enough of its own to do, and no registers to spare.
        let rounds = plan.rounds.min(plan.unroll_budget / length).checked_ilog2().filter(|&log| log > 0)?;
        version_loop(ir, node, first, true.into(), |ir, fast| {
            let trace = Trace::of(ir.kernel, node, fast.args, 1 << rounds, &mut addresses);
            Schedule::of(&trace, &addresses)?.emit(ir, &trace, &fast.fall_back);
            ir.kernel.unroll.extend([fast.label, node.label].map(|label| (label, Unroll::By(1))));
            Some(trace.next)
        })
    });
}

/// The number of instructions in a round, if that has several ways out, reads buffers and nothing else, and
/// goes straight to the next unless it leaves the loop.
fn length_if_suitable(Labelled { label, body, .. }: &Labelled, addresses: &Addresses) -> Option<u64> {
    let (mut length, mut loads) = (0, 0);
    let mut only_reads = |inst: &Inst| {
        let is_load = Element::loaded_by(inst, addresses).is_some();
        (length, loads) = (length + 1, loads + usize::from(is_load));
        is_load || inst.op.is_pure()
    };
    let is_straight = body.stmts.iter().all(|stmt| match stmt {
        Stmt::Inst(inst) => only_reads(inst),
        Stmt::If(_, way_out) => !way_out.escapes().contains(label) && !way_out.any_inst(|it| it.op.scope().is_some()),
        Stmt::Block(block) => block.falls_through() && !block.body.any_inst(|inst| !only_reads(inst)),
    });
    let ways_out = body.stmts.iter().filter(|stmt| matches!(stmt, Stmt::If(..))).count();
    let goes_on = matches!(body.exit, Exit::Jump(target, _) if target == *label);
    (is_straight && goes_on && ways_out > 1 && loads > 0).then_some(length)
}

/// Some rounds in a row, without their ways out.
struct Trace {
    stmts: Vec<Stmt>,
    /// The positions of each round's statements.
    rounds: Vec<Range<usize>>,
    /// For each round, the conditions on which it leaves.
    leaves: Vec<Vec<Value>>,
    /// The arguments of the round after them.
    next: Vec<Value>,
}

impl Trace {
    fn of(kernel: &mut Kernel, node: &Labelled, args: &[Value], rounds: usize, addresses: &mut Addresses) -> Self {
        let Region { stmts, exit: Exit::Jump(_, next) } = &node.body else { unreachable!("the loop suits") };
        let mut trace = Self { stmts: Vec::new(), rounds: Vec::new(), leaves: Vec::new(), next: args.to_vec() };
        for _ in 0..rounds {
            let (mut copier, start) = (Copier::for_round(node, &trace.next), trace.stmts.len());
            trace.leaves.push(copier.straight(kernel, stmts, &mut trace.stmts));
            trace.rounds.push(start..trace.stmts.len());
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
        let (rounds, mut loads) = (trace.leaves.len(), Vec::new());
        for step in 0..=self.latest(&trace.leaves.concat()) {
            let mut prepare = |ir: &mut Builder, rounds: Range<usize>| {
                Vec::from_iter(rounds.map(|round| self.prepare(ir, trace, (step, round), &mut loads)))
            };
            let leave_if_any = |ir: &mut Builder, reasons: &[Vec<Value>]| {
                let any = ir.any_of(reasons.concat());
                ir.exit_if(any, fall_back.clone());
            };
            if step == 0 {
                // Once the first round and the last have passed the tests of their counters, the others' often fold away.
                let first = prepare(ir, 0..1);
                leave_if_any(ir, &first);
                let later = prepare(ir, 1..rounds);
                let (between, last) = later.split_at(later.len() - 1);
                leave_if_any(ir, last);
                leave_if_any(ir, between);
            } else {
                let all = prepare(ir, 0..rounds);
                leave_if_any(ir, &all);
            }
            ir.extend(std::mem::take(&mut loads));
        }
        let is_left = |stmt: &&Stmt| !stmt.results().iter().any(|&result| self.steps.contains_key(&result.into()));
        ir.extend(trace.stmts.iter().filter(is_left).cloned().collect());
    }

    /// Emits one round's arithmetic of a step, and appends the loads that end the step to `loads`. Returns the conditions
    /// on which those must not be made.
    fn prepare(
        &self,
        ir: &mut Builder,
        trace: &Trace,
        (step, round): (usize, usize),
        loads: &mut Vec<Stmt>,
    ) -> Vec<Value> {
        let mut reasons = Vec::from_iter(trace.leaves[round].iter().copied().filter(|&it| self.latest(&[it]) == step));
        for stmt in &trace.stmts[trace.rounds[round].clone()] {
            let Stmt::Inst(inst @ Inst { result: Some(result), .. }) = stmt else { continue };
            match (self.steps.get(&(*result).into()), self.loads.get(&(*result).into())) {
                (Some(&own), None) if own == step => ir.push(stmt.clone()),
                // What protects a load in the source may be a condition of a later step, so each has a test of its own.
                (Some(&own), Some(element)) if own == step + 1 => {
                    ir.at = inst.at;
                    let (len, index) = (ir.kernel.param(Source::Length(element.slice), Scalar::U64), element.index(ir));
                    reasons.push(ir.compare(CompareOp::Le, len, index));
                    loads.push(Stmt::Inst(Inst { args: [element.address(ir, index)][..].into(), ..*inst }));
                }
                _ => {}
            }
        }
        reasons
    }
}
