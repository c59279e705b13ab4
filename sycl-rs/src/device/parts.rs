//! Parts of a sub-group.

use std::marker::PhantomData;

use sycl_rs_macros::library;

use super::mask::{first_lanes, has};
use super::sub_group::sub_group;
use super::tree::{Tree, over_tree};
use crate::intrinsics::{ballot, lane};
use crate::{DeviceType, Mask, Operator, Or, SubGroup};

/// An aligned run of `N` lanes of a sub-group, from [`SubGroup::chunk`]. It is short where its
/// sub-group ends.
///
/// It has the collectives of a [`SubGroup`], with the same rules for absent lanes, and numbers its
/// lanes from 0.
#[doc(alias = "fixed_size_group", alias = "tiled_partition", alias = "thread_block_tile")]
#[derive(Clone, Copy, Debug)]
pub struct Chunk<const N: u32>(PhantomData<()>);

#[library]
impl<const N: u32> Chunk<N> {
    /// The item's lane in the chunk.
    #[doc(alias = "get_local_id", alias = "thread_rank")]
    pub fn local_id(self) -> u32 {
        lane() % N
    }

    /// The number of lanes, absent ones included.
    #[doc(alias = "get_local_range")]
    pub fn size(self) -> u32 {
        N.min(sub_group().size() - self.start())
    }

    /// The chunk's position in its sub-group.
    #[doc(alias = "get_group_id", alias = "meta_group_rank")]
    pub fn group_id(self) -> u32 {
        lane() / N
    }

    /// The number of chunks in the sub-group.
    #[doc(alias = "get_group_range", alias = "meta_group_size")]
    pub fn group_count(self) -> u32 {
        sub_group().size().div_ceil(N)
    }

    /// Whether `predicate` holds for any active lane.
    pub fn any(self, predicate: bool) -> bool {
        self.ballot(predicate).any()
    }

    /// The lanes for which `predicate` holds.
    pub fn ballot(self, predicate: bool) -> Mask {
        Mask { bits: ballot(predicate) >> self.start() & first_lanes(N), lanes: first_lanes(self.size()) }
    }

    /// The `x` of a lane that each lane chooses for itself.
    pub fn shuffle<T: DeviceType + Copy>(self, x: T, lane: u32) -> T {
        sub_group().shuffle(x, self.start() + if lane < N { lane } else { self.local_id() })
    }

    fn start(self) -> u32 {
        lane() - self.local_id()
    }

    fn tree(self) -> Tree {
        Tree::of_runs(N)
    }
}

/// The lanes of a sub-group that gave one answer to [`SubGroup::split`].
///
/// It has the collectives of a [`SubGroup`], and numbers its lanes from 0 in their order there. A lane
/// that is absent from a later collective keeps its number, and is treated as in a sub-group.
#[doc(alias = "ballot_group", alias = "coalesced_group", alias = "binary_partition")]
#[library]
#[derive(Clone, Copy, Debug)]
pub struct Fragment {
    pub(super) members: u64,
    /// A `SubGroup` is no `DeviceType`, so this field keeps a fragment from coming out of a buffer.
    pub(super) _parent: SubGroup,
}

#[library]
impl Fragment {
    /// The number of the fragment's lanes that come before this one.
    #[doc(alias = "get_local_id", alias = "thread_rank")]
    pub fn local_id(self) -> u32 {
        (self.members & ((1 << lane()) - 1)).count_ones()
    }

    /// The number of lanes, absent ones included.
    #[doc(alias = "get_local_range")]
    pub fn size(self) -> u32 {
        // A fragment has its own lane. Saying so spares the rotations a check.
        self.members.count_ones().max(1)
    }

    /// Whether `predicate` holds for any active lane.
    pub fn any(self, predicate: bool) -> bool {
        ballot(predicate) & self.members != 0
    }

    /// The lanes for which `predicate` holds, by their numbers in the fragment.
    pub fn ballot(self, predicate: bool) -> Mask {
        Mask { bits: self.total((predicate as u64) << self.local_id(), &Or), lanes: first_lanes(self.size()) }
    }

    /// The `x` of a lane that each lane chooses for itself.
    pub fn shuffle<T: DeviceType + Copy>(self, x: T, lane: u32) -> T {
        let source = nth_lane(self.members, lane);
        sub_group()
            .shuffle(x, if (lane < self.size()) & has(self.members, source) { source } else { sub_group().local_id() })
    }

    fn tree(self) -> Tree {
        Tree::of_members(self.members)
    }
}

/// The position of the set bit that has `n` others below it, by bisection.
#[library]
fn nth_lane(lanes: u64, mut n: u32) -> u32 {
    let (mut position, mut step) = (0, 32);
    while step > 0 {
        let passed = (lanes >> position & first_lanes(step)).count_ones();
        if passed <= n {
            (position, n) = (position + step, n - passed);
        }
        step /= 2;
    }
    position
}

macro_rules! parts {
    ($([$($generics:tt)*] $part:ty;)*) => {$(
        #[library]
        impl<$($generics)*> $part {
            /// The `x` of the lane whose number differs from this one's in the bits of `mask`.
            pub fn permute_xor<T: DeviceType + Copy>(self, x: T, mask: u32) -> T {
                self.shuffle(x, self.local_id() ^ mask)
            }

            /// The `x` of the lane `n` further on. `n` may differ from lane to lane.
            pub fn shift_left<T: DeviceType + Copy>(self, x: T, n: u32) -> T {
                self.shuffle(x, self.local_id() + n.min(64))
            }

            /// The `x` of the lane `n` further back. `n` may differ from lane to lane.
            pub fn shift_right<T: DeviceType + Copy>(self, x: T, n: u32) -> T {
                self.shuffle(x, self.local_id() - n.min(64))
            }
        }

        over_tree!([$($generics)*] $part);
    )*};
}

parts! {
    [const N: u32] Chunk<N>;
    [] Fragment;
}
