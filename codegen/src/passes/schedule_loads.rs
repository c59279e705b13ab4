//! Starts each load as early as its address allows, within a run of statements that always go on to the next.
//!
//! A GPU's compiler reorders only between branches, and it expands a float division or a root into one. In a loop with
//! those, the unrolled rounds would still wait for memory one after another.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Addresses, MemoryLocation};
use crate::ir::{Kernel, Op, Stmt, Value};

/// The most statements in a run, which keeps the time linear.
const MAX_RUN: usize = 2048;

pub(super) fn schedule_loads(kernel: &mut Kernel) {
    let addresses = Addresses::of(kernel);
    let is_movable =
        |stmt: &Stmt| stmt.is_pure() || matches!(stmt, Stmt::Inst(inst) if matches!(inst.op, Op::Load(_) | Op::Store));
    kernel.rewrite(|ir, stmts| {
        let mut run = Vec::new();
        for stmt in stmts {
            if is_movable(&stmt) && run.len() < MAX_RUN {
                run.push(stmt);
            } else {
                ir.extend(scheduled(std::mem::take(&mut run), &addresses));
                ir.push(stmt);
            }
        }
        ir.extend(scheduled(run, &addresses));
    });
}

/// Puts the loads that no earlier store may reach first, with what their addresses need, and leaves the rest in order.
fn scheduled(run: Vec<Stmt>, addresses: &Addresses) -> Vec<Stmt> {
    // For each result, the number of loads that it has to wait for in a row, or `None` if it cannot move.
    let (mut depths, mut stored) = (FxHashMap::<Value, Option<u32>>::default(), Vec::new());
    for stmt in &run {
        let depth = match stmt {
            Stmt::Inst(inst) => {
                let location = MemoryLocation::of(inst, addresses);
                stored.extend(location.filter(|_| inst.op == Op::Store));
                let is_free = location.is_none_or(|read| !stored.iter().any(|written| read.may_alias(written)));
                let operands =
                    inst.args.iter().try_fold(0, |most, arg| Some(most.max((*depths.get(arg).unwrap_or(&Some(0)))?)));
                operands.filter(|_| is_free).map(|depth| depth + u32::from(location.is_some()))
            }
            _ => None,
        };
        depths.extend(stmt.results().iter().map(|&result| (result.into(), depth)));
    }

    // A load comes after the arithmetic of the depth before it, and before that of its own depth.
    let (mut ranks, mut needed) = (FxHashMap::<Value, u32>::default(), FxHashSet::default());
    for stmt in run.iter().rev() {
        let Stmt::Inst(inst) = stmt else { continue };
        let Some((result, Some(depth))) = inst.result.map(|result| (result.into(), depths[&result.into()])) else {
            continue;
        };
        let is_load = matches!(inst.op, Op::Load(_));
        if is_load || needed.contains(&result) {
            ranks.insert(result, 2 * depth - u32::from(is_load));
            needed.extend(inst.args.iter().copied());
        }
    }
    let mut run = run;
    run.sort_by_cached_key(|stmt| {
        stmt.results().first().and_then(|&result| ranks.get(&result.into())).copied().unwrap_or(u32::MAX)
    });
    run
}
