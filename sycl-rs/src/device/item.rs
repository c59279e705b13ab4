//! Work-items.

use std::marker::PhantomData;

use sycl_rs_macros::library;

use crate::intrinsics::{self, global_id, global_range, group_id, local_id, local_range, same};
use crate::{DeviceType, SubGroup, WorkGroup};

/// A work-item of a plain range in `D` dimensions. It knows nothing of other items.
///
/// Ids and ranges are `usize` in one dimension and `[usize; D]` in two or three. The last axis is the fastest.
#[derive(Clone, Copy, Debug)]
pub struct Item<const D: usize = 1>(PhantomData<()>);

/// A work-item of an [`NdRange`](crate::NdRange) in `D` dimensions, which can work with the others of its group.
///
/// Ids and ranges are `usize` in one dimension and `[usize; D]` in two or three. The last axis is the fastest.
#[doc(alias = "nd_item")]
#[derive(Clone, Copy, Debug)]
pub struct NdItem<const D: usize = 1>(PhantomData<()>);

/// The intrinsics have three axes, of which the last `D` are in use. `$pack` makes an id of the values along those.
macro_rules! ids {
    ($dimensions:literal, $id:ty, $pack:ident, $($axis:literal)*) => {
        #[library]
        impl Item<$dimensions> {
            /// The item's position in the range.
            #[doc(alias = "get_id")]
            pub fn id(self) -> $id {
                $pack([$(global_id($axis)),*])
            }

            /// The size of the range.
            #[doc(alias = "get_range")]
            pub fn range(self) -> $id {
                $pack([$(global_range($axis)),*])
            }

            /// The item's position when the range is counted through.
            #[doc(alias = "get_linear_id")]
            pub fn linear_id(self) -> usize {
                linear([$((global_id($axis), global_range($axis))),*])
            }
        }

        #[library]
        impl NdItem<$dimensions> {
            /// The item's position in the whole range.
            #[doc(alias = "get_global_id")]
            pub fn global_id(self) -> $id {
                $pack([$(global_id($axis)),*])
            }

            /// The item's position in its work-group.
            #[doc(alias = "get_local_id", alias = "threadIdx")]
            pub fn local_id(self) -> $id {
                $pack([$(local_id($axis)),*])
            }

            /// The work-group's position among the groups.
            #[doc(alias = "get_group_id", alias = "blockIdx")]
            pub fn group_id(self) -> $id {
                $pack([$(group_id($axis)),*])
            }

            /// The size of the whole range.
            #[doc(alias = "get_global_range")]
            pub fn global_range(self) -> $id {
                $pack([$(global_range($axis)),*])
            }

            /// The size of a work-group.
            #[doc(alias = "get_local_range", alias = "blockDim")]
            pub fn local_range(self) -> $id {
                $pack([$(local_range($axis)),*])
            }

            /// The number of work-groups.
            #[doc(alias = "get_group_range", alias = "gridDim")]
            pub fn group_range(self) -> $id {
                $pack([$(global_range($axis) / local_range($axis)),*])
            }

            /// The item's position when the whole range is counted through.
            #[doc(alias = "get_global_linear_id")]
            pub fn global_linear_id(self) -> usize {
                linear([$((global_id($axis), global_range($axis))),*])
            }

            /// The work-group's position when the groups are counted through.
            #[doc(alias = "get_group_linear_id")]
            pub fn group_linear_id(self) -> usize {
                linear([$((group_id($axis), global_range($axis) / local_range($axis))),*])
            }
        }
    };
}

ids!(1, usize, only, 2);
ids!(2, [usize; 2], all, 1 2);
ids!(3, [usize; 3], all, 0 1 2);

#[library]
fn only([id]: [usize; 1]) -> usize {
    id
}

#[library]
fn all<const D: usize>(id: [usize; D]) -> [usize; D] {
    id
}

/// Takes the id and the range along each axis.
#[library]
fn linear<const D: usize>(axes: [(usize, usize); D]) -> usize {
    match &axes[..] {
        [(x, _), (y, b), (z, c)] => (x * b + y) * c + z,
        [(y, _), (z, c)] => y * c + z,
        _ => axes[0].0,
    }
}

#[library]
impl<const D: usize> NdItem<D> {
    /// The item's position when its work-group is counted through. Sub-groups are consecutive runs of this.
    #[doc(alias = "get_local_linear_id")]
    pub fn local_linear_id(self) -> usize {
        intrinsics::local_linear_id() as usize
    }

    /// The item's work-group.
    #[doc(alias = "get_group", alias = "this_thread_block")]
    pub fn group(self) -> WorkGroup {
        same(())
    }

    /// The item's sub-group.
    #[doc(alias = "get_sub_group", alias = "warp")]
    pub fn sub_group(self) -> SubGroup {
        same(())
    }

    /// Short for [`WorkGroup::barrier`].
    #[doc(alias = "__syncthreads")]
    pub fn barrier(self) {
        intrinsics::work_group_barrier();
    }

    /// An array that the items of the work-group share. Its contents start unspecified.
    ///
    /// Each call in the inlined kernel has memory of its own. A launch refuses a kernel that calls this in a loop.
    #[doc(alias = "group_local_memory", alias = "__shared__")]
    pub fn local_array<'a, T: DeviceType, const N: usize>(self) -> &'a mut [T; N] {
        intrinsics::local()
    }
}
