//! What the conformance suite is built on: a harness, and device code in another crate than the tests.

mod cases;
mod child;
mod devices;
pub mod floats;
mod gate;
pub mod geometry;
mod oracle;
pub mod os;
mod random;

pub use cases::{pairs, refused};
pub use child::{child_on_same_device, child_says, scratch, this_program};
pub use devices::{each_device, each_width, kernels_run, unsanitized, widths_in_turn};
pub use gate::{Gate, slow_copy};
pub use oracle::{Positions, compare_with_host};
pub use random::Random;

/// Runs the code in the README and the manual.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/guide.md")]
#[doc = include_str!("../../docs/porting.md")]
#[doc = include_str!("../../docs/debugging.md")]
#[doc = include_str!("../../docs/queues.md")]
#[doc = include_str!("../../docs/graphs.md")]
#[doc = include_str!("../../docs/memory.md")]
#[doc = include_str!("../../docs/language.md")]
#[doc = include_str!("../../docs/groups.md")]
#[doc = include_str!("../../docs/reductions.md")]
#[doc = include_str!("../../docs/algorithms.md")]
#[doc = include_str!("../../docs/matrices.md")]
#[doc = include_str!("../../docs/random.md")]
#[doc = include_str!("../../docs/checking.md")]
#[doc = include_str!("../../docs/profiling.md")]
#[doc = include_str!("../../docs/compatibility.md")]
struct Manual;
