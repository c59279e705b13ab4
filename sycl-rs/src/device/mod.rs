//! The types and functions that kernels use, written in kernel Rust over the [intrinsics](crate::intrinsics).

mod async_copy;
pub(crate) mod atomic;
mod blocks;
mod collectives;
#[cfg(feature = "half")]
mod halves;
pub(crate) mod item;
mod joint;
pub(crate) mod mask;
pub(crate) mod memory_order;
pub(crate) mod merge;
pub(crate) mod number;
pub(crate) mod operator;
pub(crate) mod pairwise;
pub(crate) mod parts;
pub(crate) mod reducer;
pub(crate) mod sub_group;
pub mod this_device;
mod tree;
pub(crate) mod view;
pub(crate) mod work_group;
