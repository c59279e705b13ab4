//! What the conformance suite is built on: a harness, and device code in another crate than the tests.

mod devices;
pub mod geometry;
mod oracle;
mod random;

pub use devices::{each_device, each_width};
pub use oracle::{Positions, compare_with_host};
pub use random::Random;
