//! Devices, queues and memory for sycl-rs. Only what `sycl-rs` re-exports is a public API.
//!
//! Nothing here knows Rust's types: memory is bytes, and arguments are *leaves*, which are the bits of scalars. The
//! modules are layers, and each uses only those below it. `docs/architecture.md` lists them, and follows a launch
//! through them.

mod backends;
mod base;
mod command;
mod compile;
mod device;
mod driver;
mod graph;
mod launch;
mod memory;
mod os;
mod queue;
mod timeline;
mod tuning;

pub use backends::check::CheckOptions;
pub use base::{Aspect, Error, ErrorKind, Hazard, Occurrence, Panic, Result, driver_failure, invalid_launch};
pub use compile::Ablation;
pub use device::{Device, LeftOut};
pub use driver::{Backend, Native};
pub use graph::Graph;
pub use launch::{Argument, BoundKernel, Options, Range, Rival, Slice, ablate, for_shuffling, streaming_range};
pub use memory::{Borrow, Loans, Region, Variable, host_vec, next_serial};
pub use queue::{Addresses, KernelInfo, Queue};
pub use timeline::{Access, Event, EventFuture, Profile, joined};
