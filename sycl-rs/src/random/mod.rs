//! Random numbers that have the same bits on the host and on every device.
//!
//! A [`Philox`] computes each number from a seed, a stream and a position. So an item makes its own generator, and
//! nothing is set up or stored. [`Queue::fill_random`](crate::Queue::fill_random) fills a buffer.
//!
//! ```
//! use sycl_rs::prelude::*;
//! use sycl_rs::random::Philox;
//!
//! #[device]
//! fn walk(seed: u64, walker: usize) -> f32 {
//!     let mut rng = Philox::new(seed, walker as u64);
//!     (0..100).map(|_| rng.normal::<f32>()).sum()
//! }
//!
//! let mut ends = Buffer::zeroed(1000);
//! Queue::new()?.parallel_for(1000, lambda!(|item: Item| ends[item.id()] = walk(42, item.id())))?;
//! assert_eq!(ends.to_vec()?[7], walk(42, 7));
//! # Ok::<(), sycl_rs::Error>(())
//! ```

mod distribution;
mod fill;
mod philox;

pub use distribution::{Distribution, Exponential, Normal, Uniform};
pub use philox::Philox;
