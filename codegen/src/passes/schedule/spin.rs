//! Finds the spin loops: those that may go round until another item does something.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Rules, Spaces, Spread, Uniformity};
use crate::ir::{CompareOp, Exit, Inst, Kernel, Label, Labelled, Op, Stmt, Value, Var};
use crate::passes::poll_faults::hears_from_others;
use crate::passes::{Converged, simplify};

/// Whether an item may wait for another outside a collective. Such a kernel depends on which items run at one time.
pub(crate) fn may_spin(kernel: &Kernel) -> bool {
    kernel.has_inline_ptx() || !spin_loops(kernel).is_empty()
}

pub(super) fn spin_loops(kernel: &Kernel) -> FxHashSet<Label> {
    let mut polling = Vec::new();
    kernel.body.visit(&mut |region| match &region.exit {
        Exit::Loop(node, _) if polls(node) => polling.push(&**node),
        _ => {}
    });
    if polling.is_empty() {
        return FxHashSet::default();
    }
    let (spaces, mut scratch) = (Spaces::of(kernel), kernel.clone());
    polling.retain(|node| !is_lock_free(node, &mut scratch) && others_decide_end(kernel, &spaces, node));
    polling.into_iter().map(|node| node.label).collect()
}

/// Whether a loop uses the result of one of its atomics.
fn polls(node: &Labelled) -> bool {
    let (results, mut is_used) = (results(node, |inst| inst.op.is_atomic()), false);
    node.body.for_each_operand(|operand| is_used |= results.contains(&operand));
    is_used
}

fn results(node: &Labelled, test: impl Fn(&Inst) -> bool) -> FxHashSet<Value> {
    let mut results = FxHashSet::default();
    node.body.for_each_inst(|inst| results.extend(inst.result.filter(|_| test(inst)).map(Value::from)));
    results
}

/// Whether the way out of a loop depends on what the loop itself learns from other items.
fn others_decide_end(kernel: &Kernel, spaces: &Spaces, node: &Labelled) -> bool {
    struct Taint(FxHashSet<Value>);

    impl Rules for Taint {
        fn result(&self, inst: &Inst, operands: Spread) -> Spread {
            if inst.result.is_some_and(|result| self.0.contains(&result.into())) { Spread::ByItem } else { operands }
        }
    }

    let taint = Uniformity::by(kernel, &Taint(results(node, |inst| hears_from_others(inst, spaces))));
    node.body.escapes().into_iter().any(|label| label != node.label && taint.label(label) != Spread::Uniform)
}

/// Whether a loop goes round only when a compare-exchange fails that expects the value last seen. It then fails only
/// because another item has just succeeded, and so ends even if all the others stand still.
fn is_lock_free(node: &Labelled, scratch: &mut Kernel) -> bool {
    let Some((found, _, expected)) = only_exchange(node) else { return false };
    // The simplifier works out a round in which the exchange succeeds, and then one in which it fails.
    let mut round_with = |known: FxHashMap<Var, Value>| {
        scratch.body = node.body.clone();
        scratch.body.substitute(&known);
        simplify::simplify(scratch, Converged::NotYet);
        Labelled { label: node.label, params: node.params.clone(), body: std::mem::take(&mut scratch.body) }
    };
    let success = round_with(FxHashMap::from_iter([(found, expected)]));
    let mut verdicts = FxHashMap::default();
    node.body.for_each_inst(|inst| {
        if let (Op::Compare(op @ (CompareOp::Eq | CompareOp::Ne)), Some(result)) = (inst.op, inst.result)
            && inst.args[..] == [found.into(), expected]
        {
            verdicts.insert(result, (op == CompareOp::Ne).into());
        }
    });
    let failure = round_with(verdicts);
    let Some((_, address, expected)) = only_exchange(&failure) else { return false };
    let reads = |inst: &Inst| matches!(inst.op, Op::AtomicLoad(_) | Op::CompareExchange) && inst.args[0] == address;
    success.body.jumps_to(node.label).is_empty() && origins(&failure, expected).is_subset(&results(&failure, reads))
}

/// The result, the address and the expected value of a loop's compare-exchange, if it has exactly one.
fn only_exchange(node: &Labelled) -> Option<(Var, Value, Value)> {
    let mut exchanges = Vec::new();
    node.body.for_each_inst(|inst| exchanges.extend((inst.op == Op::CompareExchange).then_some(inst)));
    let [inst] = exchanges[..] else { return None };
    Some((inst.result?, inst.args[0], inst.args[1]))
}

/// The values whose bits a variable may hold in a loop's later rounds.
fn origins(node: &Labelled, value: Value) -> FxHashSet<Value> {
    let passed = |node: &Labelled| {
        let jumps = node.body.jumps_to(node.label).into_iter();
        Vec::from_iter(jumps.flat_map(|args| node.params.iter().copied().zip(args.iter().copied())))
    };
    let mut copies: Vec<(Var, Value)> = passed(node);
    node.body.visit(&mut |region| {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(Inst { op: Op::Bitcast(_), result: Some(to), args, .. }) => copies.push((*to, args[0])),
                Stmt::Block(block) => copies.extend(passed(block)),
                _ => {}
            }
        }
    });
    let sources = |value: Value| copies.iter().filter(move |&&(to, _)| value == to.into()).map(|&(_, from)| from);
    let (mut found, mut open) = (FxHashSet::default(), vec![value]);
    while let Some(value) = open.pop() {
        if found.insert(value) {
            open.extend(sources(value));
        }
    }
    found.retain(|&value| sources(value).next().is_none());
    found
}
