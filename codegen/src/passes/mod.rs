//! Takes a freshly lowered kernel to the form that back ends accept.

mod abreast;
mod addresses;
mod atomics;
mod coarsen;
mod contract;
mod converge;
mod hoist;
mod if_convert;
mod narrow;
mod notes;
mod overlap;
mod print;
mod promote;
mod propagate;
mod prune;
mod report;
mod schedule;
mod settle;
mod simplify;
mod specialise;
#[cfg(test)]
mod tests;
mod thread;
mod unroll;
mod watch;

use std::borrow::Cow;

pub(crate) use if_convert::if_convert;
pub(crate) use schedule::spin_loops;
pub(crate) use specialise::{assume, specialise};

use crate::analysis::{Given, Need, needs};
use crate::ir::{Exit, Kernel, Location, Op, Scope, verify, verify_converged};
use crate::{Error, Processor, Settled};

/// Whether all items of a group are known to reach each of its collectives.
#[derive(Clone, Copy, PartialEq)]
enum Converged {
    NotYet,
    Yes,
}

/// A kernel's first version is compiled while the program waits, and so unrolls little but loops over arrays.
const FIRST_UNROLL_BUDGET: u64 = 32;

fn bug(stage: &'static str) -> impl Fn(String) -> Error {
    move |why| Error::Bug(format!("after {stage}, {why}"))
}

/// The passes that all launches share. Returns what the kernel needs of a device, which is read before any loop is
/// unrolled so that it does not depend on a budget.
pub(crate) fn prepare(kernel: &mut Kernel) -> Result<Vec<(Need, Location)>, Error> {
    verify(kernel).map_err(bug("lowering"))?;
    if kernel.legend.is_some() {
        notes::place_notes(kernel);
    }
    optimise(kernel, Converged::NotYet);
    atomics::demote_private(kernel)?;
    let needs = needs(&kernel.unsanitized());
    if kernel.body.any_exit(|exit| matches!(exit, Exit::Loop(..))) {
        optimise_with(kernel, Given::NOTHING, FIRST_UNROLL_BUDGET);
    }
    contract::contract(kernel);
    Ok(needs)
}

/// The rest.
pub(crate) fn finish(kernel: &mut Kernel, settled: &Settled, processor: Processor) -> Result<(), Error> {
    settle::apply(kernel, settled);
    narrow::narrow_operations(kernel, &settled.narrow);
    if processor.is_gpu() {
        narrow::narrow_counters(kernel, &settled.counters);
        overlap::overlap_rounds(kernel);
        hoist::hoist_loads(kernel);
    } else if processor == Processor::Host {
        abreast::keep_abreast(kernel);
    }
    narrow::narrow_params(kernel, &settled.narrow);
    schedule::schedule(kernel, processor != Processor::Gpu);
    watch::watch_for_faults(kernel);
    for scope in [Scope::WorkGroup, Scope::SubGroup] {
        if kernel.body.any_inst(|inst| inst.op.scope() == Some(scope)) {
            optimise(kernel, Converged::NotYet);
            converge::converge(kernel, scope);
        }
    }
    optimise(kernel, Converged::Yes);

    if kernel.body.any_inst(|inst| matches!(inst.op, Op::Fault(_) | Op::Print(_))) {
        report::expand_faults(kernel);
        print::expand_prints(kernel);
        optimise(kernel, Converged::Yes);
    }
    verify_converged(kernel).map_err(bug("optimisation"))
}

/// Cleans up after a target's own rewriting, and leaves memory alone.
pub(crate) fn tidy(kernel: &mut Kernel) {
    for _ in 0..2 {
        simplify::simplify(kernel, Converged::NotYet);
        prune::prune(kernel);
    }
}

impl Kernel {
    /// The kernel without its notes, and without the loads that are there only for the sanitizer.
    pub fn unsanitized(&self) -> Cow<'_, Self> {
        if self.legend.is_none() {
            return Cow::Borrowed(self);
        }
        let mut kernel = Self { legend: None, ..self.clone() };
        notes::remove(&mut kernel, |_| true);
        tidy(&mut kernel);
        Cow::Owned(kernel)
    }
}

/// Optimises with what the ranges of values show, and unrolls the loops that fit a budget unless that is zero.
fn optimise_with(kernel: &mut Kernel, given: Given, unroll_budget: u64) {
    loop {
        let size = kernel.body.size();
        propagate::propagate_ranges(kernel, given);
        optimise(kernel, Converged::NotYet);
        if kernel.body.size() < size {
            continue;
        }
        if unroll_budget == 0 || !unroll::unroll_fully(kernel, given, unroll_budget) {
            break;
        }
        optimise(kernel, Converged::NotYet);
    }
}

/// Each of these passes makes work for the others, so they take turns until the kernel stops shrinking.
fn optimise(kernel: &mut Kernel, converged: Converged) {
    let mut size = kernel.body.size();
    loop {
        let promoted = promote::promote(kernel);
        simplify::simplify(kernel, converged);
        prune::prune(kernel);
        let before = std::mem::replace(&mut size, kernel.body.size());
        if !promoted && size >= before {
            break;
        }
    }
}
