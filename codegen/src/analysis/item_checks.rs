//! Which checks cannot fail because every item of a work-group has been tried.
//!
//! An index into a tile is often made of the local id and loop counters in a way that intervals cannot follow, as
//! `2 * t - (t & (gap - 1))` is. But a group has few items. So each is run through the kernel on the values that follow
//! from its id alone, and down both ways of any other branch.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::LaunchFacts;
use super::partial_eval::{PartialEvaluator, State, Values, agreed};
use crate::ir::{Kernel, Labelled, Region, Stmt};

/// The most instructions that are run for all items together. They take some tens of milliseconds.
const BUDGET: u32 = 1 << 22;

/// The findings for one kernel, which hold for any launch.
#[derive(Default)]
pub(crate) struct ItemChecks {
    /// The sites of the checks that the first item passes.
    first: OnceLock<BTreeSet<u32>>,
    /// The sites of the checks that all items pass.
    all: OnceLock<BTreeSet<u32>>,
}

impl ItemChecks {
    /// Adds the checks that every item passes to some facts. The other items are tried only if the first one passes a
    /// check that the facts leave open.
    pub(crate) fn extend(&self, kernel: &Kernel, facts: &mut LaunchFacts) {
        let first = self.first.get_or_init(|| {
            let mut sites = BTreeSet::new();
            kernel.body.visit(&mut |region| sites.extend(region.stmts.iter().filter_map(Stmt::check_site)));
            passed(kernel, 0, sites)
        });
        if first.iter().any(|&site| facts.may_fail(site)) {
            let all = || (1..kernel.shape.items()).fold(first.clone(), |sites, item| passed(kernel, item, sites));
            facts.checks.extend(self.all.get_or_init(all));
            facts.checks.sort_unstable();
            facts.checks.dedup();
        }
    }
}

/// The sites among `sites` whose checks an item is sure to pass.
fn passed(kernel: &Kernel, item: u32, sites: BTreeSet<u32>) -> BTreeSet<u32> {
    if sites.is_empty() {
        return sites;
    }
    let mut run = ItemRun { state: State::new(kernel, Some(item)), fuel: BUDGET / kernel.shape.items(), sites };
    run.region(&kernel.body).map_or_else(|GiveUp| BTreeSet::new(), |()| run.sites)
}

struct ItemRun {
    state: State,
    fuel: u32,
    /// The sites of the checks that the item has not been seen to fail.
    sites: BTreeSet<u32>,
}

/// The fuel has run out, or no check is left to prove.
struct GiveUp;

impl PartialEvaluator for ItemRun {
    type Stop = GiveUp;

    fn state(&mut self) -> &mut State {
        &mut self.state
    }

    fn spend(&mut self) -> Result<(), GiveUp> {
        self.fuel = self.fuel.checked_sub(1).filter(|_| !self.sites.is_empty()).ok_or(GiveUp)?;
        Ok(())
    }

    fn check(&mut self, site: u32, body: &Region) -> Result<(), GiveUp> {
        self.sites.remove(&site);
        self.region(body)
    }

    /// Runs round by round, until one may or may not be the last. From then on, what changes is unknown.
    fn looped(&mut self, node: &Labelled, mut args: Values) -> Result<(), GiveUp> {
        let start = self.state.jumps.len();
        loop {
            self.spend()?;
            let Some(next) = self.round(node, args.clone())? else { return Ok(()) };
            let next = if self.state.jumps.len() > start { agreed(args.clone(), next) } else { next };
            if next == args {
                return Ok(());
            }
            args = next;
        }
    }
}
