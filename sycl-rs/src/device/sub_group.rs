//! Sub-groups.
//!
//! Only the lanes that are there run this code, so it never needs a value from one that is not.

use std::marker::PhantomData;

use sycl_rs_macros::library;

use super::derived_collectives;
use super::mask::{first_lanes, has};
use crate::intrinsics::{self, ballot, lane, local_range, sub_group_id, width};
use crate::{DeviceType, Mask, Operator};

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

    /// Whether this is lane 0.
    #[doc(alias = "leader")]
    pub fn is_leader(self) -> bool {
        lane() == 0
    }

    /// Lets the lanes see what each other has written.
    #[doc(alias = "group_barrier", alias = "__syncwarp")]
    pub fn barrier(self) {
        intrinsics::sub_group_barrier();
    }

    /// Whether `predicate` holds for any lane that is there.
    #[doc(alias = "any_of_group", alias = "__any_sync")]
    pub fn any(self, predicate: bool) -> bool {
        intrinsics::sub_group_any(predicate)
    }

    /// The lanes for which `predicate` holds.
    #[doc(alias = "group_ballot", alias = "__ballot_sync")]
    pub fn ballot(self, predicate: bool) -> Mask {
        Mask { bits: ballot(predicate), lanes: first_lanes(self.size()) }
    }

    /// The `x` of the lane `from`.
    #[doc(alias = "group_broadcast")]
    pub fn broadcast<T: DeviceType + Copy>(self, x: T, from: u32) -> T {
        self.shuffle(x, from)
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

    /// As [`shift_left`](Self::shift_left), but going round from the last lane to the first.
    pub fn rotate_left<T: DeviceType + Copy>(self, x: T, n: u32) -> T {
        self.shuffle(x, (lane() + n % self.size()) % self.size())
    }

    /// As [`shift_right`](Self::shift_right), but going round from the first lane to the last.
    pub fn rotate_right<T: DeviceType + Copy>(self, x: T, n: u32) -> T {
        self.shuffle(x, (lane() + self.size() - n % self.size()) % self.size())
    }

    /// The `x` of the lane that is as far from the last as this one is from the first.
    pub fn reverse<T: DeviceType + Copy>(self, x: T) -> T {
        self.shuffle(x, self.size() - 1 - lane())
    }

    /// After the round for `half`, every lane holds the total of its run of `2 * half` lanes.
    pub(super) fn total<T: DeviceType + Copy>(self, mut x: T, op: &impl Operator<T>) -> T {
        let present = ballot(true);
        let mut half = 1;
        while half < width() {
            if let Some(other) = from_other_half(x, present, half) {
                x = if lane() & half == 0 { op.combine(x, other) } else { op.combine(other, x) };
            }
            half *= 2;
        }
        x
    }

    /// After the round for `half`, every lane holds the scan of its run of `2 * half` lanes.
    pub(super) fn running<T: DeviceType + Copy>(self, mut x: T, op: &impl Operator<T>) -> T {
        let present = ballot(true);
        let mut half = 1;
        while half < width() {
            if let Some(before) = from_other_half(x, present, half)
                && lane() & half != 0
            {
                x = op.combine(before, x);
            }
            half *= 2;
        }
        x
    }

    pub(super) fn preceding<T: DeviceType + Copy>(self, x: T, op: &impl Operator<T>) -> Option<T> {
        from_previous(self.running(x, op))
    }
}

derived_collectives!(SubGroup);

#[library]
fn items() -> u32 {
    (local_range(0) * local_range(1) * local_range(2)) as u32
}

/// Whether a shuffle by `n` needs no care for absent lanes. The compiler can often tell, and then drops that care.
#[library]
fn is_plain(n: u32) -> bool {
    (ballot(true) == first_lanes(width())) & (n < width())
}

/// The `x` of the last of `lanes`.
#[library]
fn from_last<T: DeviceType + Copy>(x: T, lanes: u64) -> Option<T> {
    let received = intrinsics::shuffle(x, 63 - (lanes | 1).leading_zeros());
    if lanes != 0 { Some(received) } else { None }
}

/// The `x` of the nearest lane before this one that is there.
#[library]
pub(super) fn from_previous<T: DeviceType + Copy>(x: T) -> Option<T> {
    from_last(x, ballot(true) & ((1 << lane()) - 1))
}

/// The `x` of the last lane that is there in the run of `half` lanes beside this lane's own.
#[library]
fn from_other_half<T: DeviceType + Copy>(x: T, present: u64, half: u32) -> Option<T> {
    let start = (lane() ^ half) & !(half - 1);
    if present == first_lanes(width()) {
        Some(intrinsics::shuffle(x, start + half - 1))
    } else {
        from_last(x, present & first_lanes(half) << start)
    }
}
