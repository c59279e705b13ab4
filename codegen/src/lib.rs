//! The kernel compiler of sycl-rs. It knows no driver, and it is not a public API: depend on `sycl-rs`.
//!
//! A kernel goes through the modules in this order:
//!
//! 1. [`quote`]: what the macros leave in the program, which is a syntax tree and the facts that rustc has inferred.
//! 2. `lower`: inlines every call, and gives [`ir`].
//! 3. `passes`: optimises, drops the checks that a launch has [`Settled`], and makes panics and collectives safe to run.
//!    Half-way through, `fuse` can make one kernel of several.
//! 4. A target: [`ptx`], [`spirv`], the [`cpu`] or the [`interpreter`].

mod analysis;
pub mod cpu;
pub mod fault;
mod fuse;
pub mod interpreter;
pub mod ir;
mod llvm;
pub mod log;
mod lower;
mod passes;
pub mod ptx;
pub mod quote;
#[cfg(test)]
mod random;
pub mod spirv;
pub mod types;

pub use analysis::{Circumstances, Footprint, Need};
pub use fuse::Stage;
use ir::{GroupShape, Kernel, Location, Source};
use quote::Indexing;

/// Tells this compiler from its other revisions, which may have the same version number.
pub const IDENTITY: &str = env!("SYCL_RS_IDENTITY");

/// The major version of the LLVM that compiles for CPUs and NVIDIA GPUs. This opens it.
pub fn llvm_version() -> Result<u32, Error> {
    llvm::load().map(|llvm| llvm.major)
}

/// Why a kernel could not be compiled.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The program asks for something that no device can do, or that this compiler cannot yet.
    #[error("{what} is not supported in device code, at {at}")]
    Unsupported {
        /// The construct.
        what: String,
        /// Where it is.
        at: Location,
    },
    /// The kernel would take too long to compile.
    #[error("`{kernel}` is too large: {why}")]
    TooLarge {
        /// Its name.
        kernel: String,
        /// The numbers, and the place.
        why: String,
    },
    /// No usable LLVM was found. The text says what was tried and what to do.
    #[error("{0}")]
    NoLlvm(String),
    /// The compiler has broken one of its own rules.
    #[error("internal compiler error, please report it: {0}")]
    Bug(String),
}

impl Error {
    fn unsupported(what: impl Into<String>, at: Location) -> Self {
        Self::Unsupported { what: what.into(), at }
    }

    fn too_large(kernel: &Kernel, why: String) -> Self {
        Self::TooLarge { kernel: kernel.name.clone(), why }
    }
}

/// What is fixed when a kernel is compiled, beyond its source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Specialisation {
    /// The work-group's shape.
    pub shape: GroupShape,
    /// Where the slice arguments are, by their number, unless that is a buffer.
    pub placements: Vec<(usize, Placement)>,
    /// The bits of some leaves, by their number in ascending order.
    pub constants: Vec<(usize, u64)>,
}

/// The memory behind a slice argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    /// The buffer itself.
    Buffer,
    /// Local memory that is sized at launch.
    Local,
    /// For a reducer: this many variables of each item, which is the buffer's length.
    Registers(u64),
    /// For a reducer: a copy in the local memory of each group, with room for this many elements.
    Copies(u64),
}

impl Placement {
    /// Whether it makes each launched group stand in for many of the range's.
    pub fn is_coarse(self) -> bool {
        matches!(self, Self::Registers(_) | Self::Copies(_))
    }
}

impl Specialisation {
    fn placement(&self, slice: usize) -> Placement {
        self.placements
            .iter()
            .find(|&&(number, _)| number == slice)
            .map_or(Placement::Buffer, |&(_, placement)| placement)
    }

    fn constant(&self, leaf: usize) -> Option<u64> {
        self.constants.binary_search_by_key(&leaf, |&(number, _)| number).ok().map(|index| self.constants[index].1)
    }

    fn is_coarse(&self) -> bool {
        self.placements.iter().any(|(_, placement)| placement.is_coarse())
    }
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
    /// The parameters of loops that fit 32 bits, and the sums that step them.
    counters: Vec<ir::Var>,
    /// Whether the driver has to launch the range in several parts.
    split: bool,
}

impl Settled {
    /// For a launch of which nothing is known but whether it is split.
    pub fn nothing(split: bool) -> Self {
        Self { split, ..Self::default() }
    }
}

/// What a kernel is tuned for. Either's code is right for both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    /// It runs ahead of a branch.
    Cpu,
    /// It starts no load until the branches before it are decided.
    Gpu,
}

/// A kernel that has been lowered and optimised, and still has all its checks.
pub struct Prepared {
    kernel: Kernel,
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
        passes::prepare(&mut kernel)?;
        analysis::measure(&kernel).map(|_| Self { kernel, exhaustion: Default::default() })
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
    pub fn needs(&self) -> Vec<(Need, Location)> {
        analysis::needs(&self.kernel.unsanitized())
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
        let mut settled = analysis::settle(&self.kernel, groups, number);
        self.exhaustion.extend(&self.kernel, &mut settled.checks);
        settled
    }

    /// Verified IR, ready for any target. It is sound only for launches of which `settled` is true.
    pub fn finish(&self, settled: &Settled, processor: Processor) -> Result<Kernel, Error> {
        let mut kernel = self.kernel.clone();
        passes::finish(&mut kernel, settled, processor).map(|()| kernel)
    }
}
