//! The compiler's interface: a kernel that is ready to be asked about its launches, and to be finished for one.

use std::sync::OnceLock;

use crate::analysis::{self, Given, Interval, ItemChecks, LaunchFacts, Need};
use crate::candidates::{self, Machine};
use crate::error::Error;
use crate::fusion::{self, Footprint, LaunchInfo, Role, Stage, visits};
use crate::ir::{BinaryOp, Kernel, Location, Op, Scalar, Source, Stmt, verify};
use crate::lower::lower;
use crate::passes::{self, CANONICALISE, Context, FINISH, OPTIMISE, PassObserver, SPECIALISE};
use crate::plan::{Assumptions, Plan};
use crate::quote::{Entry, Indexing};
use crate::sources::Sources;
use crate::specialisation::Specialisation;
use crate::target::TargetInfo;

/// A kernel that has needed fewer variables and labels than this is lowered as quickly as a file is read.
const FEWEST_SAVED_NAMES: u32 = 1000;

/// A kernel that has been lowered and optimised, and still has all its checks.
pub struct Prepared {
    kernel: Kernel,
    needs: Vec<(Need, Location)>,
    observer: Option<PassObserver>,
    item_checks: ItemChecks,
    /// For a reduction, the kernel with the marks that say where it visits its items.
    marked: Option<Kernel>,
    /// Any other kernel with work-groups of one item.
    dissolved: OnceLock<Kernel>,
}

impl Prepared {
    /// Runs the part of the compiler that does not depend on a launch's numbers. The observer is shown the passes of
    /// that part, and of every version that is made later.
    pub fn new(entry: &Entry, specialisation: &Specialisation, observer: Option<PassObserver>) -> Result<Self, Error> {
        Self::of(lower(entry, specialisation)?, observer)
    }

    /// Makes one kernel that does the work of several, which have the items of one range.
    /// `roles` has an entry for each slice's new number.
    pub fn fused(
        stages: &[Stage],
        indexing: Indexing,
        roles: &[Role],
        observer: Option<PassObserver>,
    ) -> Result<Self, Error> {
        Self::of(fusion::fuse(stages, indexing, roles), observer)
    }

    pub(crate) fn of(mut kernel: Kernel, observer: Option<PassObserver>) -> Result<Self, Error> {
        if let Some(observer) = observer {
            observer("lower", &kernel);
        }
        verify(&kernel).map_err(Error::after("lowering"))?;
        let context = Context::general(observer);
        context.run(CANONICALISE, &mut kernel)?;
        passes::refuse_mixed_atomics(&kernel)?;
        let needs = analysis::needs(&kernel.unsanitized());
        context.run(OPTIMISE, &mut kernel)?;
        analysis::measure(&kernel)?;
        Ok(Self::from_parts(kernel, needs, observer))
    }

    fn from_parts(mut kernel: Kernel, needs: Vec<(Need, Location)>, observer: Option<PassObserver>) -> Self {
        let marked = (visits::count(&kernel) > 0).then(|| kernel.clone());
        if marked.is_some() {
            visits::erase(&mut kernel);
        }
        Self { kernel, needs, observer, item_checks: ItemChecks::default(), marked, dissolved: OnceLock::new() }
    }

    fn with_marks(&self) -> &Kernel {
        self.marked.as_ref().unwrap_or(&self.kernel)
    }

    /// The kernel as bytes for a cache, if it is worth keeping. It has been lowered from `sources`, and is not sanitized.
    pub fn save(&self, sources: &Sources) -> Option<Vec<u8>> {
        (self.kernel.names >= FEWEST_SAVED_NAMES).then(|| sources.encode(self.with_marks(), &self.needs))?
    }

    /// Reads what [`save`](Self::save) has written for sources with the same hash.
    pub fn restore(sources: &Sources, bytes: &[u8]) -> Option<Self> {
        sources.decode(bytes).map(|(kernel, needs)| Self::from_parts(kernel, needs, None))
    }

    /// Drops every check, for launches in which nothing would panic. This measures what the checks cost.
    pub fn without_checks(self) -> Result<Self, Error> {
        let mut kernel = self.marked.unwrap_or(self.kernel);
        kernel.body.visit_mut(&mut |region| region.stmts.retain(|stmt| stmt.check_site().is_none()));
        Self::of(kernel, self.observer)
    }

    /// The IR so far.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// What the kernel asks of a device, each with a place in the source that asks it.
    pub fn needs(&self) -> &[(Need, Location)] {
        &self.needs
    }

    /// The numbers of the writable slices of which a launch may read the old contents.
    pub fn exposed_slices(&self) -> Vec<usize> {
        analysis::exposed_slices(&self.kernel.unsanitized())
    }

    /// Whether a launch may need a [`log`](crate::log).
    pub fn prints(&self) -> bool {
        self.kernel.body.any_inst(|inst| matches!(inst.op, Op::Print(_)))
    }

    /// Why the kernel cannot be a [`Stage`], as the rest of a sentence about it.
    pub fn obstacle_to_fusion(&self) -> Option<&'static str> {
        fusion::obstacle(self.with_marks())
    }

    /// The number of places at which a reduction starts on an item, each of which fusion gives a copy of the earlier
    /// stages. It is zero for any other kernel.
    pub fn visits(&self) -> usize {
        self.marked.as_ref().map_or(0, visits::count)
    }

    /// The range whose items a reduction visits, if `number` knows the parameters that give it.
    pub fn visited_range(&self, number: &dyn Fn(Source) -> Option<u64>) -> Option<[usize; 3]> {
        visits::range(self.marked.as_ref()?, number)
    }

    /// About how many instructions the kernel has.
    pub fn weight(&self) -> u64 {
        analysis::weight(&self.kernel.body)
    }

    /// The form of the kernel in which an item's position is one value along each axis.
    fn by_position(&self) -> &Kernel {
        let dissolve = || {
            let mut kernel = self.kernel.clone();
            passes::dissolve_groups(&mut kernel);
            passes::tidy(&mut kernel);
            kernel
        };
        self.marked.as_ref().unwrap_or_else(|| self.dissolved.get_or_init(dissolve))
    }

    /// What a launch touches of each of its slice arguments. That is unknown if the kernel cannot be fused.
    pub fn footprints(&self, launch: &LaunchInfo) -> Vec<Footprint> {
        if self.obstacle_to_fusion().is_some() {
            return vec![Footprint::Unknown; launch.elements.len()];
        }
        fusion::footprints(self.by_position(), launch)
    }

    /// What holds for each item of a launch, whichever thread runs it. The indices of a reduction are too involved for
    /// the facts of a fused kernel to show as much.
    pub fn item_facts(&self, launch: &LaunchInfo) -> Option<LaunchFacts> {
        Some(launch.given(launch.narrow_range()?, |given| LaunchFacts::of(self.by_position(), given)))
    }

    /// The IR for a [`Stage`]. A kernel that is to run inside a reduction is given its [`item_facts`](Self::item_facts).
    pub fn for_fusion(&self, item_facts: Option<&LaunchFacts>) -> Kernel {
        let Some(facts) = item_facts else { return self.with_marks().clone() };
        let mut kernel = self.by_position().clone();
        passes::eliminate_checks(&mut kernel, facts);
        kernel
    }

    /// The parameters on which the [facts](Self::facts) of a launch depend.
    pub fn numbers(&self) -> impl Iterator<Item = Source> {
        analysis::deciding_params(&self.kernel).map(|param| param.source)
    }

    /// What holds in a launch of these groups, taken as one part. `number` gives a parameter's bits.
    pub fn facts(&self, groups: [u32; 3], number: impl Fn(Source) -> u64) -> LaunchFacts {
        let param = &|source, ty| Interval::of_bits(ty, number(source));
        facts(&self.kernel, &self.item_checks, Given { groups: groups.map(Interval::below), param })
    }

    /// Amends the facts of a launch that is long enough to be given up after a panic. It is split if it can be given up.
    pub fn splittable(&self, facts: LaunchFacts) -> LaunchFacts {
        let can_panic = self.kernel.body.any_inst(|inst| matches!(inst.op, Op::Fault(site) if facts.may_fail(site)));
        LaunchFacts { split: can_panic && self.kernel.stages.is_empty(), ..facts }
    }

    /// Whether the kernel has other versions, which are sure to give the same bits.
    pub fn is_tunable(&self, target: &TargetInfo) -> bool {
        candidates::is_tunable(&self.kernel, target)
    }

    /// Whether an item's work can be long.
    pub fn has_loops(&self) -> bool {
        self.kernel.body.has_loop()
    }

    /// The plans that are worth a try first, or those that are worth one after a `parent` has turned out best. The most
    /// promising come first.
    pub fn plans(&self, assumptions: &Assumptions, machine: Machine, parent: Option<&Plan>) -> Vec<Plan> {
        candidates::plans(&self.kernel, assumptions, machine, parent)
    }

    /// As [`finish`](Self::finish), but by a plan. The result is sound only for launches that meet the assumptions.
    pub fn specialised(&self, assumptions: &Assumptions, plan: &Plan, target: &TargetInfo) -> Result<Kernel, Error> {
        let context = Context { target, assumptions, plan, ..Context::general(self.observer) };
        let mut kernel = self.kernel.clone();
        context.run(SPECIALISE, &mut kernel)?;
        analysis::measure(&kernel)?;
        let facts = &context.given(|given| facts(&kernel, &ItemChecks::default(), given));
        finish(kernel, Context { facts, ..context })
    }

    /// Returns verified IR for a target to translate. It is sound only for launches of which the facts are true.
    /// If the launch `has_tuner`, a long kernel is [provisional](Kernel::is_provisional).
    pub fn finish(&self, facts: &LaunchFacts, target: &TargetInfo, has_tuner: bool) -> Result<Kernel, Error> {
        let kernel = finish(self.kernel.clone(), Context { target, facts, ..Context::general(self.observer) })?;
        let is_provisional = has_tuner && target.most_branches.is_some_and(|most| branches(&kernel) > most);
        Ok(Kernel { is_provisional, ..kernel })
    }
}

/// Counts a kernel's branches. Checks that share a branch count a quarter each, since LLVM still reasons about each pair.
fn branches(kernel: &Kernel) -> usize {
    let mut joined = 0;
    kernel.body.for_each_inst(|inst| {
        joined += usize::from(inst.op == Op::Binary(BinaryOp::Or) && inst.args[0].ty() == Scalar::Bool);
    });
    let mut count = joined / 4;
    kernel.body.visit(&mut |region| count += region.stmts.iter().filter(|it| matches!(it, Stmt::If(..))).count());
    count
}

fn facts(kernel: &Kernel, item_checks: &ItemChecks, given: Given) -> LaunchFacts {
    let mut facts = LaunchFacts::of(kernel, given);
    item_checks.extend(kernel, &mut facts);
    facts
}

fn finish(mut kernel: Kernel, context: Context) -> Result<Kernel, Error> {
    context.run(FINISH, &mut kernel)?;
    passes::verify_for_target(&kernel, context.target).map_err(Error::after("optimisation"))?;
    Ok(kernel)
}
