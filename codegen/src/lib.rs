//! The kernel compiler of sycl-rs. It knows no driver, and it is not a public API: depend on `sycl-rs`.
//!
//! A kernel goes through the modules in this order:
//!
//! 1. [`quote`]: what the macros leave in the program, which is a syntax tree and the facts that rustc has inferred.
//! 2. `lower`: inlines every call, and gives [`ir`].
//! 3. `passes`: optimises, and makes panics and collectives safe to run.
//! 4. A target: [`ptx`] or the [`interpreter`].

mod analysis;
pub mod fault;
pub mod interpreter;
pub mod ir;
mod llvm;
mod lower;
mod passes;
pub mod ptx;
pub mod quote;
pub mod types;

use ir::{GroupShape, Kernel, Location};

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
}

/// What is fixed when a kernel is compiled, beyond its source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Specialisation {
    /// The work-group's shape.
    pub shape: GroupShape,
    /// Which of the slice arguments are local memory.
    pub local_slices: Vec<usize>,
}

/// Compiles a kernel to verified IR, ready for any target.
pub fn compile(entry: &quote::Entry, specialisation: &Specialisation) -> Result<Kernel, Error> {
    let mut kernel = lower::lower(entry, specialisation)?;
    passes::run(&mut kernel)?;
    Ok(kernel)
}
