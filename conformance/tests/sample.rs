//! A few of the suite's modules, which build in a small part of its time. They are those that depend most on the system.

#[path = "suite/halves.rs"]
mod halves;
#[path = "suite/host_tasks.rs"]
mod host_tasks;
#[path = "suite/moves.rs"]
mod moves;
#[path = "suite/panics.rs"]
mod panics;

use sycl_rs_conformance::{pairs, refused};
