//! Devices, queues and memory for sycl-rs. Only what `sycl-rs` re-exports is a public API.
//!
//! Nothing here knows Rust's types: memory is bytes, and arguments are leaves. `launch` takes a [`Command`] through the
//! rest: to find its `fit`, it is given a place for its reducers (`reduction`), checked against the device
//! (`geometry`), compiled or found compiled (`program`), given its `memory`, and put on its queue's `timeline`, which
//! hands it to a `driver` and follows it until it has finished. The other commands, in `submit`, take the last two
//! steps. A `graph` keeps commands, to submit them many times. A command's `failure` follows its data to whoever reads.

mod aspect;
mod call;
mod check;
mod command;
mod cpu;
mod cuda;
mod device;
mod discovery;
mod driver;
mod dump;
mod error;
mod exit;
mod failure;
mod fit;
mod fork;
mod geometry;
mod graph;
mod immediate;
mod launch;
mod level_zero;
mod library;
mod log;
mod memory;
mod opencl;
mod program;
mod queue;
mod recent;
mod reduction;
mod setting;
mod slots;
mod spirv;
mod submit;
mod timeline;
mod tuning;

pub use aspect::Aspect;
pub use check::{CheckOptions, Hazard, Occurrence};
pub use command::{Argument, Backing, Command, Options, Slice};
pub use device::{Backend, Device};
pub use discovery::LeftOut;
pub use driver::Native;
pub use error::{Error, ErrorKind, Panic, Result, invalid_launch};
pub use geometry::Range;
pub use graph::{Graph, Variable};
pub use memory::{Access, Loans, Region, host_vec, next_serial};
pub use program::{Ablation, ablate};
pub use queue::{KernelInfo, Queue};
pub use reduction::streaming_range;
pub use submit::{Addresses, Borrow};
pub use timeline::{Event, EventFuture, Profile, joined};

/// Locks a mutex whose data is valid between any two statements, so that a panic elsewhere does not matter.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Runs the program's code on a thread that has to go on, and gives nothing if that panics.
fn contain<T>(work: impl FnOnce() -> T) -> Option<T> {
    // Dropping the payload could panic again.
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(std::mem::forget).ok()
}
