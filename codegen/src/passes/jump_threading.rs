//! Jump threading: moves a branch into the block before it, when each way out of that block already decides the branch.
//!
//! This is what turns `match iterator.next() { None => break, .. }` into a plain loop test.

use rustc_hash::FxHashMap;

use crate::ir::{Exit, Inst, Kernel, Region, Stmt, Value, Var, fold};

/// How many instructions may lie between the block and the branch.
const REACH: usize = 4;

/// Tries to make `if condition { body }` part of the block near the end of `before`. Returns whether it did.
pub(super) fn thread_jumps(kernel: &Kernel, before: &mut [Stmt], condition: Value, body: &Region) -> bool {
    let is_pure = |stmt: &&Stmt| matches!(stmt, Stmt::Inst(inst) if inst.op.is_pure());
    let gap = before.iter().rev().take(REACH).take_while(is_pure).count();
    let (before, between) = before.split_at_mut(before.len() - gap);
    let (Some(Stmt::Block(block)), Value::Var(condition)) = (before.last_mut(), condition) else { return false };

    // The values of the block's results, and of all that follows from them, after one jump.
    let after = |args: &[Value]| {
        let mut values: FxHashMap<Var, Value> = block.params.iter().copied().zip(args.iter().copied()).collect();
        for stmt in &*between {
            let Stmt::Inst(Inst { result: Some(result), op, args, .. }) = stmt else { return None };
            let known = |arg: &Value| if let Value::Var(var) = arg { *values.get(var).unwrap_or(arg) } else { *arg };
            let value = fold(kernel, *op, &args.iter().map(known).collect::<Vec<_>>())?;
            values.insert(*result, value);
        }
        Some((values.get(&condition)?.bits()? != 0, values))
    };
    let Some(outcomes) = block.body.jumps_to(block.label).into_iter().map(after).collect::<Option<Vec<_>>>() else {
        return false;
    };

    // The body cannot be copied if it defines names. A collective would lose the items that the block reunites.
    let is_bare = body.stmts.is_empty() && !matches!(body.exit, Exit::Loop(..));
    let takers = outcomes.iter().filter(|(taken, _)| *taken).count();
    if takers == outcomes.len() || takers > 1 && !is_bare || body.any_inst(|inst| inst.op.scope().is_some()) {
        return false;
    }
    block.body.visit_mut(&mut |region| {
        if let Exit::Jump(target, args) = &region.exit
            && *target == block.label
            && let Some((true, values)) = after(args)
        {
            let mut moved = body.clone();
            moved.substitute(&values);
            region.stmts.extend(moved.stmts);
            region.exit = moved.exit;
        }
    });
    true
}
