//! The passes in their order, and the function that runs a list of them.
//!
//! Every kernel goes through [`CANONICALISE`] and [`OPTIMISE`] once, and each of its versions through [`FINISH`]. A tuned
//! version goes through [`SPECIALISE`] before that.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::*;
use crate::analysis::{Given, Interval, LaunchFacts, Uniformity};
use crate::error::Error;
use crate::ir::{Kernel, Op, Scope, verify};
use crate::plan::{Assumptions, Plan};
use crate::target::TargetInfo;

/// A kernel's first version is compiled while the program waits, and so unrolls little but loops over arrays.
const FIRST_UNROLL_BUDGET: u64 = 32;

/// Gives a kernel the form from which its needs are read. No budget has a say in that form.
pub(crate) const CANONICALISE: &[Pass] = &[
    Pass::new("place_notes", |kernel, _| notes::place_notes(kernel)).when(|kernel, _| kernel.sanitizer_info.is_some()),
    CLEAN_UP,
];

/// The optimisations that hold for every launch.
pub(crate) const OPTIMISE: &[Pass] = &[
    Pass::new("demote_atomics", |kernel, _| demote_atomics::demote_atomics(kernel)),
    Pass::new("unroll_small_loops", |kernel, _| optimise(kernel, Given::NOTHING, FIRST_UNROLL_BUDGET))
        .when(|kernel, _| kernel.body.has_loop()),
    Pass::new("contract", |kernel, _| contract::contract(kernel)),
];

/// Carries out a plan, for the launches of which some assumptions are true.
pub(crate) const SPECIALISE: &[Pass] = &[
    // The passes that follow may give a counted loop votes and branches that look like waiting.
    Pass::new("rule_out_polls", |kernel, _| kernel.never_polls |= waiting_loops(kernel).is_empty()),
    Pass::new("reshape", |kernel, it| reshape::reshape(kernel, it.assumptions, it.plan)),
    Pass::new("privatise", |kernel, it| it.given(|given| privatise::privatise(kernel, given)))
        .when(|_, it| it.plan.privatises),
    FOLD_ASSUMPTIONS,
    SPECULATIVE_UNROLL,
    Pass::new("unroll_partly", |kernel, it| it.given(|given| unroll::unroll_partly(kernel, given, it.plan, it.target))),
    FOLD_ASSUMPTIONS,
    Pass::new("rebuild_addresses", |kernel, it| it.given(|given| rebuild_addresses::rebuild_addresses(kernel, given))),
    CLEAN_UP,
    ELIMINATE_LOADS,
    CLEAN_UP,
    Pass::new("schedule_loads", |kernel, _| schedule_loads::schedule_loads(kernel))
        .when(|_, it| it.plan.spends_registers),
    Pass::new("coalesce", |kernel, it| it.plan.coalescing.into_iter().for_each(|it| coalesce::coalesce(kernel, it))),
    CLEAN_UP.when(|_, it| it.plan.coalescing.is_some()),
    Pass::new("stage_private", |kernel, _| stage_private(kernel, MAX_LOCAL_MEMORY))
        .when(|_, it| it.plan.stages_private),
    Pass::new("speculate", |kernel, it| speculate::speculate(kernel, it.target)).when(|_, it| it.plan.speculates),
    Pass::new("promote", |kernel, _| promote::promote(kernel)).when(|_, it| it.plan.promotes),
    CLEAN_UP.when(|_, it| it.plan.speculates || it.plan.promotes),
    Pass::new("reverse_groups", |kernel, it| reverse_groups::reverse_groups(kernel, it.plan.groups(it.assumptions)))
        .when(|_, it| !it.target.has_thread_per_group),
];

/// Fits a kernel to the facts of a launch and to a target, and makes its panics and collectives safe to run.
pub(crate) const FINISH: &[Pass] = &[
    Pass::new("drop_hints", |kernel, _| speculate::drop_hints(kernel)),
    Pass::new("eliminate_checks", |kernel, it| eliminate_checks::eliminate_checks(kernel, it.facts)),
    Pass::new("narrow_operations", |kernel, it| narrow::narrow_operations(kernel, &it.facts.narrow)),
    Pass::new("narrow_comparisons", |kernel, it| narrow::narrow_operations(kernel, &it.facts.comparisons))
        .when(|_, it| it.target.prefers_32_bits),
    Pass::new("narrow_counters", |kernel, it| narrow::narrow_counters(kernel, &it.facts.counters))
        .when(|_, it| it.target.prefers_32_bits),
    SPECULATIVE_UNROLL,
    Pass::new("hoist_loads", |kernel, _| hoist_loads::hoist_loads(kernel)).when(|_, it| !it.target.speculates_loads),
    ELIMINATE_LOADS.when(|_, it| it.target.is_vectorised),
    Pass::new("interchange", |kernel, _| interchange::interchange_loops(kernel)).when(|_, it| it.target.is_vectorised),
    Pass::new("narrow_params", |kernel, it| narrow::narrow_params(kernel, &it.facts.narrow)),
    Pass::new("schedule", |kernel, it| schedule::schedule(kernel, !it.target.has_independent_lanes)),
    Pass::new("poll_faults", |kernel, _| poll_faults::poll_faults(kernel)),
    CLEAN_UP.when(|kernel, _| meets(kernel, Scope::WorkGroup)),
    // The pass for sub-groups lets each leave a loop by itself, unless this one has made all agree on the way out.
    Pass::new("converge_work_groups", |kernel, _| converge::converge(kernel, Scope::WorkGroup)).when(|kernel, it| {
        meets(kernel, Scope::WorkGroup) && meets(kernel, Scope::SubGroup)
            || converge::diverges(kernel, converge::may_finish_early(kernel, it.target))
    }),
    CLEAN_UP.when(|kernel, _| meets(kernel, Scope::SubGroup)),
    Pass::new("converge_sub_groups", |kernel, _| converge::converge(kernel, Scope::SubGroup))
        .when(|kernel, _| meets(kernel, Scope::SubGroup)),
    CLEAN_UP_CONVERGED,
    Pass::new("lower_faults", |kernel, _| lower_faults::lower_faults(kernel)),
    Pass::new("combine_bounds", |kernel, _| combine_bounds::combine_bounds(kernel))
        .when(|_, it| !it.target.speculates_loads),
    Pass::new("lower_prints", |kernel, _| lower_prints::lower_prints(kernel)),
    CLEAN_UP_CONVERGED.when(|kernel, _| kernel.can_panic() || kernel.has_log()),
];

const CLEAN_UP: Pass = Pass::new("clean_up", |kernel, _| clean_up(kernel, Converged::NotYet));
const CLEAN_UP_CONVERGED: Pass = Pass::new("clean_up_converged", |kernel, _| clean_up(kernel, Converged::Yes));
const ELIMINATE_LOADS: Pass = Pass::new("eliminate_loads", |kernel, _| eliminate_loads::eliminate_loads(kernel));
const SPECULATIVE_UNROLL: Pass =
    Pass::new("speculative_unroll", |kernel, it| speculative_unroll::unroll_speculatively(kernel, it.plan))
        .when(|_, it| !it.target.speculates_loads);
const FOLD_ASSUMPTIONS: Pass = Pass::new("fold_assumptions", |kernel, it| it.given(|given| optimise(kernel, given, 0)));

/// The passes that only other passes run, for tests to run alone.
#[cfg(test)]
pub(crate) const PARTS: &[Pass] = &[
    Pass::new("mem2reg", |kernel, _| _ = mem2reg::mem2reg(kernel)),
    Pass::new("simplify", |kernel, _| simplify::simplify(kernel, Converged::NotYet)),
    Pass::new("dce", |kernel, _| dce::eliminate_dead_code(kernel)),
    Pass::new("if_convert", |kernel, _| if_convert(kernel, |_| true)),
    Pass::new("propagate", |kernel, it| it.given(|given| propagate::propagate_ranges(kernel, given))),
    Pass::new("schedule_all", |kernel, _| schedule::schedule_all(kernel)),
];

fn meets(kernel: &Kernel, scope: Scope) -> bool {
    kernel.body.any_inst(|inst| inst.op.scope() == Some(scope))
}

pub(crate) struct Pass {
    pub name: &'static str,
    applies: fn(&Kernel, &Context) -> bool,
    run: fn(&mut Kernel, &Context),
}

impl Pass {
    const fn new(name: &'static str, run: fn(&mut Kernel, &Context)) -> Self {
        Self { name, applies: |_, _| true, run }
    }

    const fn when(self, applies: fn(&Kernel, &Context) -> bool) -> Self {
        Self { applies, ..self }
    }
}

/// A function that is shown the name of each pass that has changed a kernel, and the kernel after that pass.
pub type PassObserver = fn(&str, &Kernel);

/// What passes may ask, besides the kernel.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub target: &'a TargetInfo,
    pub facts: &'a LaunchFacts,
    pub assumptions: &'a Assumptions,
    pub plan: &'a Plan,
    /// With an observer, the kernel is also verified after each pass.
    pub observer: Option<PassObserver>,
}

impl Context<'_> {
    /// A context in which nothing is known of the launch. [`CANONICALISE`] and [`OPTIMISE`] ask for no target either.
    pub(crate) const fn general(observer: Option<PassObserver>) -> Self {
        static NO_FACTS: LaunchFacts = LaunchFacts::nothing(true);
        static NO_ASSUMPTIONS: Assumptions = Assumptions::NOTHING;
        Self { target: &TargetInfo::PTX, facts: &NO_FACTS, assumptions: &NO_ASSUMPTIONS, plan: &Plan::PLAIN, observer }
    }

    /// Lends the assumptions to an analysis of a kernel that has been reshaped by the plan.
    pub(crate) fn given<T>(&self, work: impl FnOnce(Given) -> T) -> T {
        self.assumptions.given(self.plan.groups(self.assumptions).map(Interval::below), work)
    }

    pub(crate) fn run(&self, passes: &[Pass], kernel: &mut Kernel) -> Result<(), Error> {
        for pass in passes {
            if !(pass.applies)(kernel, self) {
                continue;
            }
            let before = self.observer.map(|_| fingerprint(kernel));
            (pass.run)(kernel, self);
            if let Some(observer) = self.observer
                && before != Some(fingerprint(kernel))
            {
                observer(pass.name, kernel);
                verify(kernel).map_err(Error::after(pass.name))?;
            }
        }
        Ok(())
    }
}

fn fingerprint(kernel: &Kernel) -> u64 {
    let Kernel { body, params, shape, lanes, spends_registers, never_polls, .. } = kernel;
    FxBuildHasher.hash_one((body, params, shape, lanes, spends_registers, never_polls))
}

/// Checks the rules of the IR, and that a target can take the kernel: no instruction that a pass has to lower is left,
/// and every collective is reached by all items of its group or by none, less those that the target lets finish early.
pub(crate) fn verify_for_target(kernel: &Kernel, target: &TargetInfo) -> Result<(), String> {
    verify(kernel)?;
    if kernel.body.any_inst(|inst| matches!(inst.op, Op::PresenceBarrier | Op::AnyAbsent | Op::Fault(_) | Op::Print(_)))
    {
        return Err("a `presence_barrier`, `any_absent`, `fault` or `print` was not lowered".into());
    }
    match Uniformity::of(kernel).divergent_collective(converge::may_finish_early(kernel, target)) {
        Some((op, at)) => Err(format!("not all items may reach the `{op}` at {at}")),
        None => Ok(()),
    }
}
