//! Products of matrices, on a device's matrix unit where it has one.
//!
//! [`Queue::matmul`](crate::Queue::matmul) multiplies whole matrices. In a kernel of your own, the lanes of a sub-group
//! hold a [`JointMatrix`] of 16 × 16 elements together:
//!
//! ```
//! use sycl_rs::matrix::{Accumulator, MatrixA, MatrixB};
//! use sycl_rs::prelude::*;
//!
//! #[kernel]
//! fn product(item: NdItem, a: View<'_, i8, 2>, b: View<'_, i8, 2>, mut c: ViewMut<'_, i32, 2>) {
//!     let group = item.sub_group();
//!     let mut sums = Accumulator::filled(group, 0);
//!     for k in (0..a.shape()[1]).step_by(16) {
//!         sums.add_product(MatrixA::load(group, a, [0, k]), MatrixB::load(group, b, [k, 0]));
//!     }
//!     sums.store(&mut c, [0, 0]);
//! }
//!
//! let (a, b) = (Grid::new(Buffer::from([2; 512]), [16, 32]), Grid::new(Buffer::from([3; 512]), [32, 16]));
//! let (queue, mut c) = (Queue::new()?, Grid::zeroed([16, 16]));
//! let lanes = queue.device().sub_group_size() as usize;
//! queue.parallel_for(NdRange::new(lanes, lanes), product(&a, &b, &mut c))?;
//! assert_eq!(c.to_vec()?, [2 * 3 * 32; 256]);
//! # Ok::<(), sycl_rs::Error>(())
//! ```
#![allow(clippy::needless_range_loop, reason = "a counter that is unrolled indexes several arrays of registers")]

mod element;
mod joint;
mod layout;
mod matmul;
mod memory;
mod product;
mod query;
mod rows;

pub use element::{Element, Tf32};
pub use joint::{Accumulator, JointMatrix, Left, MatrixA, MatrixB, Right, Role, Sums};
pub(crate) use layout::Share;
pub use matmul::Factor;
pub use query::{Combination, ElementType, combinations};
pub use rows::PerRow;

/// The number of rows and of columns in a [`JointMatrix`].
pub const SIDE: usize = 16;
