//! Which checks cannot fail because every item of a work-group has been tried.
//!
//! An index into a tile is often made of the local id and loop counters in a way that intervals cannot follow, as
//! `2 * t - (t & (gap - 1))` is. But a group has few items. So each is run through the kernel on the values that follow
//! from its id alone, and down both ways of any other branch.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::known::{Values, agreed, computed};
use crate::ir::{Exit, Inst, Kernel, Label, Labelled, Op, Region, Stmt, Value};

/// The most statements that are run for all items together. They take some tens of milliseconds.
const BUDGET: u32 = 1 << 22;

/// The findings for one kernel, which hold for any launch.
#[derive(Default)]
pub(crate) struct Exhaustion {
    /// The sites of the checks that the first item passes.
    first: OnceLock<BTreeSet<u32>>,
    all: OnceLock<BTreeSet<u32>>,
}

impl Exhaustion {
    /// Adds to the sites of the checks that cannot fail, which are in ascending order. It tries the other items only if
    /// the first leaves hope for one that is not among them.
    pub(crate) fn extend(&self, kernel: &Kernel, settled: &mut Vec<u32>) {
        let first = self.first.get_or_init(|| {
            let mut sites = BTreeSet::new();
            kernel.body.visit(&mut |region| sites.extend(region.stmts.iter().filter_map(Stmt::check_site)));
            passed(kernel, 0, sites)
        });
        if first.iter().any(|site| settled.binary_search(site).is_err()) {
            let all = || (1..kernel.shape.items()).fold(first.clone(), |sites, item| passed(kernel, item, sites));
            settled.extend(self.all.get_or_init(all));
            settled.sort_unstable();
            settled.dedup();
        }
    }
}

/// Those of some sites whose checks an item is sure to pass.
fn passed(kernel: &Kernel, item: u32, sites: BTreeSet<u32>) -> BTreeSet<u32> {
    let (known, fuel) = (vec![None; kernel.names as usize], BUDGET / kernel.shape.items());
    let mut trial = Trial { kernel, item, known, fuel, jumps: Vec::new(), sites };
    trial.region(&kernel.body).map_or_else(BTreeSet::new, |()| trial.sites)
}

/// Its methods give `None` when there is no point in going on.
struct Trial<'k> {
    kernel: &'k Kernel,
    item: u32,
    /// By variable.
    known: Values,
    fuel: u32,
    /// Those that may be taken, and whose label has not been reached yet.
    jumps: Vec<(Label, Values)>,
    /// Those that it has not been seen to fail.
    sites: BTreeSet<u32>,
}

impl Trial<'_> {
    fn value(&self, value: Value) -> Option<u64> {
        if let Value::Var(var) = value { self.known[var.id as usize] } else { value.bits() }
    }

    fn result(&self, inst: &Inst) -> Option<u64> {
        match inst.op {
            Op::Id(id) => self.kernel.shape.id(id, self.item).map(u64::from),
            // A device may round floats in its own way.
            _ if inst.args.first().is_some_and(|first| first.ty().is_float()) => None,
            _ => computed(inst, |arg| self.value(arg)),
        }
    }

    fn region(&mut self, region: &Region) -> Option<()> {
        self.fuel = self.fuel.checked_sub(1 + region.stmts.len() as u32).filter(|_| !self.sites.is_empty())?;
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst @ Inst { result: Some(result), .. }) => {
                    self.known[result.id as usize] = self.result(inst)
                }
                Stmt::Inst(_) => {}
                Stmt::If(condition, _) if self.value(*condition) == Some(0) => {}
                Stmt::If(condition, body) => {
                    stmt.check_site().inspect(|site| _ = self.sites.remove(site));
                    let is_sure = self.value(*condition).is_some();
                    self.region(body)?;
                    if is_sure {
                        return Some(());
                    }
                }
                Stmt::Block(block) => match self.labelled(block)? {
                    Some(results) => self.define(block, results),
                    None => return Some(()),
                },
            }
        }
        let values = |args: &[Value]| Vec::from_iter(args.iter().map(|&arg| self.value(arg)));
        match &region.exit {
            Exit::Jump(label, args) => self.jumps.push((*label, values(args))),
            Exit::Loop(node, first) => self.looped(node, values(first))?,
            Exit::Return | Exit::Abort => {}
        }
        Some(())
    }

    fn define(&mut self, node: &Labelled, values: Values) {
        node.params.iter().zip(values).for_each(|(param, value)| self.known[param.id as usize] = value);
    }

    /// Runs a body. Gives what the jumps to its label agree on, if there are any.
    fn labelled(&mut self, node: &Labelled) -> Option<Option<Values>> {
        let start = self.jumps.len();
        self.region(&node.body)?;
        Some(self.jumps.extract_if(start.., |(label, _)| *label == node.label).map(|(_, args)| args).reduce(agreed))
    }

    /// Round by round, until one may or may not be the last. From then on, what changes is unknown.
    fn looped(&mut self, node: &Labelled, mut args: Values) -> Option<()> {
        let start = self.jumps.len();
        loop {
            self.define(node, args.clone());
            let Some(next) = self.labelled(node)? else { return Some(()) };
            let next = if self.jumps.len() > start { agreed(args.clone(), next) } else { next };
            if next == args {
                return Some(());
            }
            args = next;
        }
    }
}
