//! The kernel compiler of sycl-rs. It knows no driver, and it is not a public API: depend on `sycl-rs`.
//!
//! A kernel goes through the modules in this order, and [`Prepared`] leads it through the middle:
//!
//! 1. [`quote`] has what the macros leave in the program, which is a syntax tree and the facts that rustc has inferred.
//! 2. `lower` inlines every call, and gives [`ir`].
//! 3. `passes` optimise, drop the checks that the [`LaunchFacts`] rule out, and make panics and collectives safe to run.
//!    They rest on `analysis`. Half-way through, `fusion` can make one kernel of several, and a [`Plan`] can reshape one.
//! 4. A target translates the result: [`ptx`], [`amdgpu`], [`spirv`], the [`cpu`] or the [`interpreter`].

pub mod amdgpu;
mod analysis;
mod cancellation;
mod candidates;
pub mod cpu;
mod error;
pub mod fault;
mod fusion;
pub mod interpreter;
pub mod ir;
mod llvm;
pub mod log;
mod lower;
mod os;
mod passes;
mod plan;
mod prepared;
pub mod ptx;
pub mod quote;
mod sources;
mod specialisation;
pub mod spirv;
mod target;
#[cfg(test)]
mod tests;
pub mod types;

pub use analysis::{LaunchFacts, Need};
pub use cancellation::Cancellation;
pub use candidates::Machine;
pub use error::Error;
pub use fusion::{Footprint, LaunchInfo, Role, Stage};
pub use passes::PassObserver;
pub use plan::{Assumptions, Plan, Tiling};
pub use prepared::Prepared;
pub use sources::Sources;
pub use specialisation::{Placement, Specialisation};
pub use target::TargetInfo;

/// Tells this compiler from its other revisions, which may have the same version number.
pub const IDENTITY: &str = env!("SYCL_RS_IDENTITY");

/// The major version of the LLVM that compiles for CPUs and for NVIDIA's and AMD's GPUs. This opens the library.
pub fn llvm_version() -> Result<u32, Error> {
    llvm::load().map(|llvm| llvm.major)
}
