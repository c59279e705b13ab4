//! The modules of the suite whose kernels depend most on overflow checks. They are quicker to build than the whole.

#[path = "suite/arithmetic.rs"]
mod arithmetic;
#[path = "suite/control_flow.rs"]
mod control_flow;
#[path = "suite/int128.rs"]
mod int128;
#[path = "suite/integers.rs"]
mod integers;
#[path = "suite/iterators.rs"]
mod iterators;
#[path = "suite/panics.rs"]
mod panics;
#[path = "suite/settled_checks.rs"]
mod settled_checks;
#[path = "suite/slices.rs"]
mod slices;

use sycl_rs_conformance::{pairs, refused};
