//! Unrolls counted loops: wholly if they are short, and otherwise several rounds at a time.

use rustc_hash::{FxHashMap, FxHashSet};

use super::versioning::version_loop;
use crate::analysis::{Counted, Given, Ranges, Spread, Uniformity, weight, written};
use crate::ir::{Builder, CompareOp, Copier, Exit, Inst, Kernel, Labelled, Op, Scalar, Stmt};
use crate::ir::{Storage, Unroll, Value, values};
use crate::plan::Plan;
use crate::target::TargetInfo;

/// A loop of more rounds is never unrolled wholly.
const MAX_TRIPS: u64 = 128;
/// The most instructions that a loop may grow to if it has a hint, or if that may turn an array into registers.
const FOR_ARRAYS: u64 = 2048;
/// Nothing is unrolled in a kernel that would then have more instructions.
const MAX_KERNEL: u64 = 8192;
/// The most instructions of the rounds that a loop runs at a time.
const MAX_AT_A_TIME: u64 = 1536;

/// Replaces loops that have at most `budget` instructions in all their rounds. Returns whether there were any, since
/// the loops around those may be next once they have been simplified.
pub(super) fn unroll_fully(kernel: &mut Kernel, given: Given, budget: u64) -> bool {
    let (ranges, mut size, mut chosen) = (Ranges::of(kernel, given), written(&kernel.body), FxHashMap::default());
    let mut loops = Vec::new();
    kernel.body.visit(&mut |region| loops.extend(region.looped()));
    for node in loops.into_iter().rev() {
        let Some(counted) = ranges.counted(node.label) else { continue };
        let is_exact = counted.trips.start() == counted.trips.end();
        let limit = match kernel.unroll.get(&node.label) {
            Some(Unroll::By(_)) => continue,
            Some(Unroll::Fully) => FOR_ARRAYS,
            None if indexes_array(kernel, node) && is_exact => FOR_ARRAYS.max(budget),
            // Each round keeps its test, and branches cost a target far more time than other instructions.
            None if indexes_array(kernel, node) => (FOR_ARRAYS / 16).max(budget / 4),
            None if node.body.has_loop() || !is_exact => budget / 4,
            None => budget,
        };
        let (trips, growth) = (*counted.trips.end(), counted.trips.end().saturating_mul(written(&node.body)));
        let fits = trips <= MAX_TRIPS && growth <= limit && size + growth <= MAX_KERNEL;
        if fits && !node.body.any_exit(|exit| matches!(exit, Exit::Loop(inner, _) if chosen.contains_key(&inner.label)))
        {
            size += growth;
            chosen.insert(node.label, counted);
        }
    }
    kernel.replace_loops(|ir, node, first| {
        let counted = chosen.get(&node.label)?;
        let args = (0..*counted.trips.end()).fold(first.to_vec(), |args, _| round(ir, node, args, None));
        // This round gets no further than the test.
        let Stmt::If(_, way_out) = &node.body.stmts[counted.test] else { unreachable!("a test is an `If`") };
        let mut copier = Copier::for_round(node, &args);
        let head = node.body.stmts[..counted.test].iter().map(|stmt| copier.stmt(ir.kernel, stmt)).collect();
        let way_out = copier.region(ir.kernel, way_out);
        ir.extend(head);
        Some(ir.inline(way_out))
    });
    !chosen.is_empty()
}

/// Has the innermost loops run several rounds for each test, so that the loads of those rounds can start together and
/// merge.
pub(super) fn unroll_partly(kernel: &mut Kernel, given: Given, plan: &Plan, target: &TargetInfo) {
    let budget = MAX_AT_A_TIME.min(3 * plan.unroll_budget);
    let ranges = Ranges::of(kernel, given);
    let uniformity = target.has_thread_per_group.then(|| Uniformity::of(kernel));
    kernel.replace_loops(|ir, node, first| {
        let Counted { test, distance, step, trips } = ranges.counted(node.label)?;
        let rounds = 1 << plan.rounds.min(budget / (weight(&node.body) + 1)).min(*trips.end()).max(1).ilog2();
        let is_exact = trips.start() == trips.end();
        // Items that meet at a collective have to be in the same copy of it. A CPU gains nothing from those copies, or from
        // those of checks and atomics, and is slow to compile them.
        let is_obstacle = |inst: &Inst| match inst.op {
            Op::Fault(_) | Op::Atomic(_) => target.has_thread_per_group,
            op => op.scope().is_some() && (target.has_thread_per_group || !is_exact),
        };
        let is_simple = !node.body.any_inst(is_obstacle);
        let fits = i128::from(*trips.end()).checked_mul(*step).is_some_and(|span| span < 1 << 62) && *step < 1 << 32;
        if rounds == 1 || !is_simple || !fits || node.body.has_loop() || ir.kernel.unroll.contains_key(&node.label) {
            return None;
        }
        let has_rest = !is_exact || trips.end() % rounds != 0;
        // A CPU's lanes that leave the unrolled loop in different rounds start the rest with counters that are no longer in
        // step, and so have to gather.
        let differs = |it: &Uniformity| distance.terms.iter().any(|&(atom, _)| it.value(atom.into()) == Spread::ByItem);
        if has_rest && uniformity.as_ref().is_some_and(differs) {
            return None;
        }
        version_loop(ir, node, first, true.into(), |ir, fast| {
            if has_rest {
                let last = distance.offset(i128::from(rounds - 1) * step);
                let copier = Copier::for_round(node, fast.args);
                let last = last.emit(ir, Scalar::I64, |atom| (ranges.rank(atom), copier.value(atom.into())));
                let is_past = ir.compare(CompareOp::Le, Value::zero(Scalar::I64), last);
                ir.exit_if(is_past, fast.fall_back);
            }
            ir.kernel.unroll.extend([fast.label, node.label].map(|label| (label, Unroll::By(1))));
            // The first round keeps its test, which is what bounds the counter for the analyses.
            let rounds = (0..rounds).map(|number| (number > 0).then_some(*test));
            Some(rounds.fold(fast.args.to_vec(), |args, without| round(ir, node, args, without)))
        })
    });
}

/// Emits one round, less the statement at `without`, and returns the arguments of the next.
fn round(ir: &mut Builder, node: &Labelled, args: Vec<Value>, without: Option<usize>) -> Vec<Value> {
    let (label, params) = (ir.kernel.label(), ir.kernel.vars_like(&node.params));
    let mut body = Copier::for_round(node, &args).redirect(node.label, label).region(ir.kernel, &node.body);
    if let Some(position) = without {
        body.stmts.remove(position);
    }
    let next = values(&params);
    ir.push(Stmt::Block(Labelled { label, params, body }));
    next
}

/// Whether a loop picks an element of an item's own array, or of a table, by what follows from its counters alone.
fn indexes_array(kernel: &Kernel, node: &Labelled) -> bool {
    let (mut counters, mut found) = (FxHashSet::from_iter(values(&node.params)), false);
    node.body.for_each_inst(|Inst { op, args, result, .. }| match (op, &args[..]) {
        (Op::Offset(_), &[Value::Address(id, _), index]) => {
            found |= counters.contains(&index) && kernel.allocation(id).storage != Storage::Local;
        }
        _ if op.is_arithmetic() && args.iter().any(|arg| counters.contains(arg)) => {
            counters.extend(result.map(Value::from));
        }
        _ => {}
    });
    // An inner loop may start or end at a counter, as in a triangular solve.
    let passes_on = |exit: &Exit| matches!(exit, Exit::Loop(inner, _) if indexes_array(kernel, inner));
    found || node.body.any_exit(passes_on)
}
