//! Deals a kernel's work out to threads as a [`Plan`] says, and gives the items far from the range's edges code of their own.

use super::coarsen::{coarsen, dissolve_groups, fold_work_group};
use super::{Converged, clean_up, if_convert, optimise};
use crate::analysis::Interval;
use crate::ir::{Builder, CompareOp, Copier, Emit, Id, Kernel, Source, Stmt};
use crate::plan::{Assumptions, Plan};

/// The distances from the range's edges at which a kernel's tests for those edges may have come to an end.
const ITEM_MARGINS: &[u32] = &[0, 1, 2, 4, 8, 16];
/// Those distances for an nd-range, in work-groups.
const GROUP_MARGINS: &[u32] = &[0, 1];

/// Folds what follows from the assumptions, for work-groups at these positions.
pub(crate) fn assume(kernel: &mut Kernel, assumptions: &Assumptions, groups: [Interval; 3], unroll_budget: u64) {
    assumptions.given(groups, |given| optimise(kernel, given, unroll_budget));
}

/// The result is right only for the launches of which the assumptions are true.
pub(super) fn reshape(kernel: &mut Kernel, assumptions: &Assumptions, plan: &Plan) {
    for param in &mut kernel.params {
        if let Source::ReadBuffer(slice) | Source::WriteBuffer(slice) = param.source
            && assumptions.aligned.contains(&slice)
        {
            param.align = param.align.max(16);
        }
    }
    (kernel.lanes, kernel.spends_registers) = (plan.lanes, plan.spends_registers);
    if let Some(tiling) = &plan.tiling {
        dissolve_groups(kernel);
        assume(kernel, assumptions, assumptions.range.map(Interval::below), 0);
        let (general, params) = (kernel.body.clone(), kernel.params.clone());
        let inside = interior(kernel, assumptions, assumptions.range, ITEM_MARGINS);
        assume(kernel, assumptions, inside, plan.unroll_budget);
        if_convert(kernel, |_| true);
        kernel.params = params;
        coarsen(kernel, inside, &general, assumptions.range, tiling);
    } else {
        let groups = assumptions.groups.map(Interval::below);
        assume(kernel, assumptions, groups, 0);
        let inside = interior(kernel, assumptions, assumptions.groups, GROUP_MARGINS);
        if inside != groups {
            version_by_group(kernel, inside);
        }
        assume(kernel, assumptions, groups, plan.unroll_budget);
        if plan.fold > 1 {
            let mut folded = kernel.clone();
            if fold_work_group(&mut folded, plan.fold).is_some() {
                *kernel = folded;
            }
        }
    }
}

/// Gives the work-groups that are not `inside` a copy of the kernel, so that the others can do without their tests.
fn version_by_group(kernel: &mut Kernel, inside: [Interval; 3]) {
    let body = std::mem::take(&mut kernel.body);
    kernel.body = Builder::new(kernel).region(|ir| {
        let mut reasons = Vec::new();
        for (axis, Interval { low, high }) in inside.into_iter().enumerate() {
            let group = ir.id(Id::Group(axis));
            reasons
                .extend([ir.compare(CompareOp::Lt, group, low as u32), ir.compare(CompareOp::Lt, high as u32, group)]);
        }
        let (is_outside, general) = (ir.any_of(reasons), Copier::default().region(ir.kernel, &body));
        ir.push(Stmt::If(is_outside, general));
        ir.inline(body)
    });
    // The analysis has to see that the kernel's own ids are those that have been tested.
    clean_up(kernel, Converged::NotYet);
}

/// The positions, among so many along each axis, of the work-groups for which the kernel is simplest. The margins are
/// no wider than that takes.
fn interior(kernel: &Kernel, assumptions: &Assumptions, counts: [u32; 3], margins: &[u32]) -> [Interval; 3] {
    let inside = |margins: [u32; 3]| {
        [0, 1, 2].map(|axis| Interval { low: margins[axis].into(), high: (counts[axis] - 1 - margins[axis]).into() })
    };
    let size = |margins| {
        let mut kernel = kernel.clone();
        assume(&mut kernel, assumptions, inside(margins), 0);
        kernel.body.size()
    };
    let choices = |axis: usize| margins.iter().copied().filter(move |margin| 4 * margin < counts[axis]);
    let mut margins = [0, 1, 2].map(|axis| choices(axis).next_back().unwrap_or(0));
    let least = size(margins);
    for axis in 0..3 {
        let (widest, mut trial) = (margins[axis], margins);
        let suffices = |&margin: &u32| {
            trial[axis] = margin;
            margin == widest || size(trial) <= least
        };
        margins[axis] = choices(axis).find(suffices).unwrap_or(widest);
    }
    inside(margins)
}
