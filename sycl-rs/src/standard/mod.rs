//! Device code for the standard library.
//!
//! Rust's own bodies cannot be quoted, so each supported method is written again under `#[standard]`, with the same
//! signature and the same panics. A type with private fields is held as a stand-in, which `same` turns it into.

pub(crate) mod adapters;
pub(crate) mod float;
pub mod forward;
pub(crate) mod integer;
pub(crate) mod iterator;
pub(crate) mod operators;
pub(crate) mod option;
pub(crate) mod range;
pub(crate) mod receiver;
pub(crate) mod slice;
mod values;
