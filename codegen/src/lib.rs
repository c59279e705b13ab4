//! The kernel compiler of sycl-rs. It knows no driver, and it is not a public API: depend on `sycl-rs`.
//!
//! A kernel goes through the modules in this order:
//!
//! 1. [`quote`]: what the macros leave in the program, which is a syntax tree and the facts that rustc has inferred.
//! 2. `lower`: inlines every call, and gives [`ir`].
//! 3. `passes`: optimises, drops the checks that a launch has [`Settled`], and makes panics and collectives safe to
//!    run. Half-way through, `fuse` can make one kernel of several.
//! 4. A target: [`ptx`], [`spirv`], the [`cpu`] or the [`interpreter`].

mod analysis;
mod cancellation;
pub mod cpu;
mod error;
pub mod fault;
mod fuse;
pub mod interpreter;
pub mod ir;
mod llvm;
pub mod log;
mod lower;
mod passes;
mod plan;
pub mod ptx;
pub mod quote;
#[cfg(test)]
mod random;
mod specialisation;
pub mod spirv;
pub mod types;

pub use analysis::{Circumstances, Footprint, Need};
use analysis::{Given, Interval};
pub use cancellation::Cancellation;
pub use error::Error;
pub use fuse::Stage;
use ir::{Kernel, Location, Source};
pub use plan::{Assumptions, Machine, Plan, Tiling};
use quote::Indexing;
pub use specialisation::{Placement, Specialisation};

/// Tells this compiler from its other revisions, which may have the same version number.
pub const IDENTITY: &str = env!("SYCL_RS_IDENTITY");

/// The major version of the LLVM that compiles for CPUs and NVIDIA GPUs. This opens it.
pub fn llvm_version() -> Result<u32, Error> {
    llvm::load().map(|llvm| llvm.major)
}

/// What a launch's numbers have settled. The default settles nothing but that the launch is in one part.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Settled {
    /// The sites of the checks that cannot fail, in ascending order.
    checks: Vec<u32>,
    /// The tests for an item past the range that are always false. Without them a CPU's vectors need no mask.
    within_range: Vec<ir::Var>,
    /// The parameters that fit 32 bits, and the products, quotients and remainders whose operands do.
    narrow: Vec<ir::Var>,
    /// The parameters of loops that fit 32 bits.
    counters: Vec<ir::Var>,
    /// Whether the driver may be given the range in several parts.
    pub split: bool,
}

impl Settled {
    /// For a launch of which nothing is known but whether it is split.
    pub fn nothing(split: bool) -> Self {
        Self { split, ..Self::default() }
    }
}

/// What a kernel is compiled for. Each one's code gives the same results on all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    /// It runs ahead of a branch.
    Cpu,
    /// The same with the code of [`cpu`], which runs a work-group's sub-groups one after another.
    Host,
    /// It starts no load until the branches before it are decided. Unlike the others, it runs each lane that can go on.
    Gpu,
    /// A GPU whose lanes run in step, so that one that spins holds up the rest.
    LockstepGpu,
}

impl Processor {
    fn is_gpu(self) -> bool {
        matches!(self, Self::Gpu | Self::LockstepGpu)
    }
}

/// A kernel that has been lowered and optimised, and still has all its checks.
pub struct Prepared {
    kernel: Kernel,
    needs: Vec<(Need, Location)>,
    exhaustion: analysis::Exhaustion,
}

impl Prepared {
    /// Runs the part of the compiler that does not depend on a launch's numbers.
    pub fn new(entry: &quote::Entry, specialisation: &Specialisation) -> Result<Self, Error> {
        Self::of(lower::lower(entry, specialisation)?)
    }

    /// One kernel that does the work of several, which have one shape and are launched over one range. `is_written`
    /// says of a slice's new number whether any of them may write it.
    pub fn fused(stages: &[Stage], indexing: Indexing, is_written: &dyn Fn(usize) -> bool) -> Result<Self, Error> {
        Self::of(fuse::fuse(stages, indexing, is_written))
    }

    fn of(mut kernel: Kernel) -> Result<Self, Error> {
        let needs = passes::prepare(&mut kernel)?;
        analysis::measure(&kernel).map(|_| Self { kernel, needs, exhaustion: Default::default() })
    }

    /// The same kernel for launches in which nothing would panic, to measure what its checks cost.
    pub fn without_checks(mut self) -> Result<Self, Error> {
        self.kernel.body.visit_mut(&mut |region| region.stmts.retain(|stmt| stmt.check_site().is_none()));
        Self::of(self.kernel)
    }

    /// The IR so far.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// What the kernel asks of a device, each with a place that asks it.
    pub fn needs(&self) -> &[(Need, Location)] {
        &self.needs
    }

    /// The numbers of the writable slices of which a launch may read the old contents.
    pub fn exposed_slices(&self) -> Vec<usize> {
        analysis::exposed_slices(&self.kernel.unsanitized())
    }

    /// Whether a launch may need a [`log`].
    pub fn prints(&self) -> bool {
        self.kernel.body.any_inst(|inst| matches!(inst.op, ir::Op::Print(_)))
    }

    /// Why it cannot be a [`Stage`], as the rest of a sentence about it.
    pub fn obstacle_to_fusion(&self) -> Option<&'static str> {
        fuse::obstacle(&self.kernel)
    }

    /// What a launch touches of each of its slice arguments.
    pub fn footprints(&self, launch: &Circumstances) -> Vec<Footprint> {
        analysis::footprints(&self.kernel, launch)
    }

    /// The parameters on which [`settle`](Self::settle) depends.
    pub fn numbers(&self) -> impl Iterator<Item = Source> {
        analysis::deciding_params(&self.kernel).map(|param| param.source)
    }

    /// What holds in a launch of these groups, taken as one part. `number` gives a parameter's bits.
    pub fn settle(&self, groups: [u32; 3], number: impl Fn(Source) -> u64) -> Settled {
        let param = &|source, ty| Interval::of_bits(ty, number(source));
        self.settle_given(Given { groups: groups.map(Interval::below), param })
    }

    fn settle_given(&self, given: Given) -> Settled {
        let mut settled = analysis::settle(&self.kernel, given);
        self.exhaustion.extend(&self.kernel, &mut settled.checks);
        settled
    }

    /// The same for a launch that is long enough to be given up after a panic. It is split if it can be given up.
    pub fn splittable(&self, settled: Settled) -> Settled {
        let mut split = false;
        self.kernel.body.for_each_inst(|inst| {
            split |= matches!(inst.op, ir::Op::Fault(site) if settled.checks.binary_search(&site).is_err());
        });
        Settled { split: split && self.kernel.stages.is_empty(), ..settled }
    }

    /// Whether it has other versions, which are sure to give the same bits.
    pub fn is_tunable(&self, processor: Processor) -> bool {
        plan::is_tunable(&self.kernel, processor)
    }

    /// Whether an item's work can be long.
    pub fn has_loops(&self) -> bool {
        self.kernel.body.any_exit(|exit| matches!(exit, ir::Exit::Loop(..)))
    }

    /// The plans that are worth a try, the most promising first.
    pub fn plans(&self, assumptions: &Assumptions, machine: Machine) -> Vec<Plan> {
        let mut kernel = self.kernel.clone();
        passes::assume(&mut kernel, assumptions, assumptions.groups.map(Interval::below), 0);
        plan::candidates(&self.kernel, &kernel, assumptions.range, machine)
    }

    /// As [`finish`](Self::finish), by a plan, unless that turns out not to suit the kernel.
    pub fn specialised(
        &self,
        assumptions: &Assumptions,
        plan: &Plan,
        processor: Processor,
    ) -> Result<Option<Kernel>, Error> {
        let mut this = Self { kernel: self.kernel.clone(), needs: self.needs.clone(), exhaustion: Default::default() };
        let Some(groups) = passes::specialise(&mut this.kernel, assumptions, plan)? else { return Ok(None) };
        analysis::measure(&this.kernel)?;
        this.finish(&assumptions.given(groups, |given| this.settle_given(given)), processor).map(Some)
    }

    /// Verified IR, ready for any target. It is sound only for launches of which `settled` is true.
    pub fn finish(&self, settled: &Settled, processor: Processor) -> Result<Kernel, Error> {
        let mut kernel = self.kernel.clone();
        passes::finish(&mut kernel, settled, processor).map(|()| kernel)
    }
}
