//! Runs the passes that make work for each other, until the kernel stops shrinking.

use super::dce::eliminate_dead_code;
use super::mem2reg::mem2reg;
use super::propagate::propagate_ranges;
use super::simplify::simplify;
use super::unroll::unroll_fully;
use crate::analysis::Given;
use crate::ir::Kernel;

/// Whether all items of a group are known to reach each of its collectives.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Converged {
    NotYet,
    Yes,
}

/// Builds SSA form, simplifies, and removes dead code.
pub(super) fn clean_up(kernel: &mut Kernel, converged: Converged) {
    let mut size = kernel.body.size();
    loop {
        let promoted = mem2reg(kernel);
        simplify(kernel, converged);
        eliminate_dead_code(kernel);
        let before = std::mem::replace(&mut size, kernel.body.size());
        if !promoted && size >= before {
            break;
        }
    }
}

/// Also folds what the ranges of values show, and unrolls the loops that fit a budget, unless that is zero.
pub(super) fn optimise(kernel: &mut Kernel, given: Given, unroll_budget: u64) {
    loop {
        let size = kernel.body.size();
        propagate_ranges(kernel, given);
        clean_up(kernel, Converged::NotYet);
        if kernel.body.size() < size {
            continue;
        }
        if unroll_budget == 0 || !unroll_fully(kernel, given, unroll_budget) {
            break;
        }
        clean_up(kernel, Converged::NotYet);
    }
}

/// Cleans up after a target's own rewriting, and leaves memory alone. It keeps even the parameters that have become unused,
/// since the runtime passes its arguments by their positions.
pub(crate) fn tidy(kernel: &mut Kernel) {
    let params = kernel.params.clone();
    for _ in 0..2 {
        simplify(kernel, Converged::NotYet);
        eliminate_dead_code(kernel);
    }
    kernel.params = params;
}
