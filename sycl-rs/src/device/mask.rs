//! Sets of lanes.

use std::ops::Not;

use sycl_rs_macros::library;

/// A set of the lanes of a sub-group, from [`SubGroup::ballot`](crate::SubGroup::ballot). `!` gives the other lanes.
#[doc(alias = "sub_group_mask")]
#[library]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mask {
    pub(crate) bits: u64,
    /// The lanes that the sub-group has.
    pub(crate) lanes: u64,
}

#[library]
impl Mask {
    /// The set as an integer, with lane 0 in the lowest bit.
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// Whether a lane is in the set. One that the sub-group lacks never is.
    pub fn test(self, lane: u32) -> bool {
        has(self.bits, lane)
    }

    /// The number of lanes in the set.
    #[doc(alias = "__popc")]
    pub fn count(self) -> u32 {
        self.bits.count_ones()
    }

    /// Whether any lane is in the set.
    pub fn any(self) -> bool {
        self.bits != 0
    }

    /// Whether all lanes of the sub-group are in the set.
    pub fn all(self) -> bool {
        self.bits == self.lanes
    }

    /// Whether the set is empty.
    pub fn none(self) -> bool {
        self.bits == 0
    }
}

#[library]
impl Not for Mask {
    type Output = Self;

    fn not(self) -> Self {
        Self { bits: self.bits ^ self.lanes, ..self }
    }
}

#[library]
pub(crate) fn has(lanes: u64, lane: u32) -> bool {
    (lane < 64) & (lanes >> (lane & 63) & 1 != 0)
}

/// The first `count` lanes, for a count from 1 to 64.
#[library]
pub(crate) fn first_lanes(count: u32) -> u64 {
    u64::MAX >> (64 - count)
}
