//! What the host uses: the typed face of the runtime.

pub(crate) mod argument;
#[cfg(feature = "ndarray")]
mod array;
pub(crate) mod borrows;
pub(crate) mod buffer;
pub(crate) mod bundle;
pub mod capture;
#[cfg(feature = "cudarc")]
pub(crate) mod cudarc;
pub(crate) mod data;
mod element;
mod encoding;
pub(crate) mod function;
pub(crate) mod graph;
pub(crate) mod grid;
pub(crate) mod guard;
pub(crate) mod kernel;
mod mistakes;
pub(crate) mod queue;
pub(crate) mod range;
pub(crate) mod span;
mod transfer;
