//! Devices, queues and memory for sycl-rs. Only what `sycl-rs` re-exports is a public API.
//!
//! Nothing here knows Rust's types: memory is bytes, and arguments are *leaves*, which are the bits of scalars. The
//! modules are layers. Each uses only those below it in this table, and a launch goes down through them in order.
//!
//! | layer | does |
//! |---|---|
//! | `queue` | takes what a program submits, and runs or records it |
//! | `graph` | records commands, fuses launches, and hands several to a driver at once |
//! | `command` | has the commands as owned values |
//! | `launch` | plans a launch's work-groups, and works out its parameters |
//! | `tuning` | finds a faster version of a kernel that repeats |
//! | `compile` | lowers and compiles each kernel once |
//! | `memory` | moves buffers to where they are used, and derives the dependencies between commands |
//! | `timeline` | issues a queue's operations to its stream, and follows them to their end or their failure |
//! | `device` | finds devices, and chooses among them |
//! | `backends` | drives CUDA, HIP, Level Zero, OpenCL, the CPU and the interpreter |
//! | `driver` | has the interface that a back end implements |
//! | `base` | has errors, settings and small containers |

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
pub use launch::{Argument, BoundKernel, Options, Range, Slice, ablate, for_shuffling, streaming_range};
pub use memory::{Borrow, Loans, Region, Variable, host_vec, next_serial};
pub use queue::{Addresses, KernelInfo, Queue};
pub use timeline::{Access, Event, EventFuture, Profile, joined};
