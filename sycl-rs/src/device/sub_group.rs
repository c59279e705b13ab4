//! Sub-groups.

use std::marker::PhantomData;

use sycl_rs_macros::library;

use super::mask::{first_lanes, has};
use super::tree::{Tree, over_tree};
use super::work_group::items;
use crate::intrinsics::{self, ballot, lane, same, sub_group_id, width};
use crate::{Chunk, DeviceType, Fragment, Mask, Operator};

/// The items that run together as the lanes of one vector: a run of consecutive linear local ids. Only the last
/// sub-group of a work-group can be short.
///
/// A collective involves the lanes that reach it together. A lane is *absent* if it has returned, panicked or taken
/// another branch. Nothing waits for an absent lane, it counts as the identity, and a lane that would read from it, or
/// from past either end, keeps its own value.
///
/// Reductions and scans combine as a balanced tree over the lane numbers: 0 with 1 and 2 with 3, then those two
/// results, and so on. A scan combines a lane's value with the totals of the whole subtrees before it, nearest first.
#[doc(alias = "sub_group", alias = "warp")]
#[derive(Clone, Copy, Debug)]
pub struct SubGroup(PhantomData<()>);

#[library]
impl SubGroup {
    /// The item's lane.
    #[doc(alias = "get_local_id", alias = "laneid")]
    pub fn local_id(self) -> u32 {
        lane()
    }

    /// The number of lanes, absent ones included.
    #[doc(alias = "get_local_range")]
    pub fn size(self) -> u32 {
        if items().is_multiple_of(width()) { width() } else { width().min(items() - sub_group_id() * width()) }
    }

    /// The number of lanes in a sub-group that is not short.
    #[doc(alias = "get_max_local_range", alias = "warpSize")]
    pub fn max_size(self) -> u32 {
        width()
    }

    /// The sub-group's position in its work-group.
    #[doc(alias = "get_group_id")]
    pub fn group_id(self) -> u32 {
        sub_group_id()
    }

    /// The number of sub-groups in the work-group.
    #[doc(alias = "get_group_range")]
    pub fn group_count(self) -> u32 {
        items().div_ceil(width())
    }

    /// The aligned run of `N` lanes that this one is in. `N` is a power of two.
    ///
    /// # Panics
    /// If `N` is more than [`max_size`](Self::max_size).
    #[doc(alias = "tiled_partition", alias = "chunked_partition")]
    pub fn chunk<const N: u32>(self) -> Chunk<N> {
        const { assert!(N.is_power_of_two(), "the size of a chunk has to be a power of two") };
        let width = width();
        if width == 1 && N > 1 {
            // The panic would leave no collective, for which a device without sub-groups refuses the kernel.
            self.barrier();
        }
        assert!(N <= width, "a chunk of {} lanes does not fit in a sub-group of {width}", N);
        same(())
    }

    /// The present lanes that give the same `predicate` as this lane. If all give `true`, that is all the present
    /// lanes.
    #[doc(alias = "binary_partition", alias = "get_ballot_group", alias = "coalesced_threads")]
    pub fn split(self, predicate: bool) -> Fragment {
        let (present, agreeing) = (ballot(true), ballot(predicate));
        Fragment { members: if predicate { agreeing } else { present ^ agreeing }, _parent: self }
    }

    /// Whether `predicate` holds for any active lane.
    #[doc(alias = "any_of_group", alias = "__any_sync")]
    pub fn any(self, predicate: bool) -> bool {
        intrinsics::sub_group_any(predicate)
    }

    /// The lanes for which `predicate` holds.
    #[doc(alias = "group_ballot", alias = "__ballot_sync")]
    pub fn ballot(self, predicate: bool) -> Mask {
        Mask { bits: ballot(predicate), lanes: first_lanes(self.size()) }
    }

    /// The `x` of a lane that each lane chooses for itself.
    #[doc(alias = "select_from_group", alias = "__shfl_sync")]
    pub fn shuffle<T: DeviceType + Copy>(self, x: T, lane: u32) -> T {
        intrinsics::shuffle(x, if is_plain(lane) | has(ballot(true), lane) { lane } else { self.local_id() })
    }

    /// The `x` of the lane whose number differs from this one's in the bits of `mask`.
    #[doc(alias = "permute_group_by_xor", alias = "__shfl_xor_sync")]
    pub fn permute_xor<T: DeviceType + Copy>(self, x: T, mask: u32) -> T {
        intrinsics::shuffle_xor(x, if is_plain(mask) | has(ballot(true), lane() ^ mask) { mask } else { 0 })
    }

    /// The `x` of the lane `n` further on. `n` may differ from lane to lane.
    #[doc(alias = "shift_group_left", alias = "__shfl_down_sync")]
    pub fn shift_left<T: DeviceType + Copy>(self, x: T, n: u32) -> T {
        intrinsics::shuffle_down(x, if is_plain(n) | has(ballot(true) >> lane(), n) { n } else { 0 })
    }

    /// The `x` of the lane `n` further back. `n` may differ from lane to lane.
    #[doc(alias = "shift_group_right", alias = "__shfl_up_sync")]
    pub fn shift_right<T: DeviceType + Copy>(self, x: T, n: u32) -> T {
        intrinsics::shuffle_up(x, if is_plain(n) | has(ballot(true) << (63 - lane()), 63 - n.min(64)) { n } else { 0 })
    }

    pub(super) fn tree(self) -> Tree {
        Tree::of_runs(width())
    }
}

over_tree!([] SubGroup);

#[library]
pub(crate) fn sub_group() -> SubGroup {
    same(())
}

/// Whether a shuffle by `n` needs no care for absent lanes. The compiler can often tell, and then drops that care.
#[library]
fn is_plain(n: u32) -> bool {
    (ballot(true) == first_lanes(width())) & (n < width())
}
