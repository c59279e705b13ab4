//! The compiler's errors.

use crate::ir::{Kernel, Location};

/// Why a kernel could not be compiled.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The program asks for something that no device can do, or that this compiler cannot yet.
    #[error("{what} is not supported in device code, at {at}")]
    Unsupported {
        /// The construct.
        what: String,
        /// Where the construct is.
        at: Location,
    },
    /// The kernel would take too long to compile.
    #[error("`{kernel}` is too large: {why}")]
    TooLarge {
        /// The kernel's name.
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
    pub(crate) fn unsupported(what: impl Into<String>, at: Location) -> Self {
        Self::Unsupported { what: what.into(), at }
    }

    /// Makes a verifier's complaint into an error that names the step before it.
    pub(crate) fn after(step: &str) -> impl Fn(String) -> Self {
        move |why| Self::Bug(format!("after {step}, {why}"))
    }

    pub(crate) fn too_large(kernel: &Kernel, why: String) -> Self {
        Self::TooLarge { kernel: kernel.name.clone(), why }
    }
}
