//! Takes a freshly lowered kernel to the form that back ends accept.

mod abreast;
mod atomics;
mod contract;
mod converge;
mod hoist;
mod narrow;
mod notes;
mod overlap;
mod print;
mod promote;
mod prune;
mod report;
mod schedule;
mod settle;
mod simplify;
#[cfg(test)]
mod tests;
mod thread;
mod watch;

use std::borrow::Cow;

use crate::ir::{Kernel, Op, Scope, verify, verify_converged};
use crate::{Error, Processor, Settled};

/// Whether all items of a group are known to reach each of its collectives.
#[derive(Clone, Copy, PartialEq)]
enum Converged {
    NotYet,
    Yes,
}

fn bug(stage: &'static str) -> impl Fn(String) -> Error {
    move |why| Error::Bug(format!("after {stage}, {why}"))
}

/// The passes that all launches share.
pub(crate) fn prepare(kernel: &mut Kernel) -> Result<(), Error> {
    verify(kernel).map_err(bug("lowering"))?;
    if kernel.legend.is_some() {
        notes::place_notes(kernel);
    }
    optimise(kernel, Converged::NotYet);
    contract::contract(kernel);
    atomics::demote_private(kernel)
}

/// The rest.
pub(crate) fn finish(kernel: &mut Kernel, settled: &Settled, processor: Processor) -> Result<(), Error> {
    settle::apply(kernel, settled);
    narrow::narrow_operations(kernel, &settled.narrow);
    if matches!(processor, Processor::Gpu | Processor::LockstepGpu) {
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
    contract::contract(kernel);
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
