//! Sets of lanes.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not, Shl, ShlAssign, Shr, ShrAssign};

use sycl_rs_macros::library;

/// A set of the lanes of a sub-group, from [`SubGroup::ballot`](crate::SubGroup::ballot).
///
/// It never holds a lane that its group lacks: `!` gives the other lanes of the group, a shift drops those that it
/// moves out, and a method that is given one ignores it.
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

    /// The number of lanes in the group.
    pub fn size(self) -> u32 {
        self.lanes.count_ones()
    }

    /// The first lane in the set.
    #[doc(alias = "find_low", alias = "__ffs")]
    pub fn lowest(self) -> Option<u32> {
        if self.any() { Some(self.bits.trailing_zeros()) } else { None }
    }

    /// The last lane in the set.
    #[doc(alias = "find_high")]
    pub fn highest(self) -> Option<u32> {
        if self.any() { Some(63 - self.bits.leading_zeros()) } else { None }
    }

    /// The bits of `count` lanes from `start` on, with that of `start` lowest.
    pub fn extract_bits(self, start: u32, count: u32) -> u64 {
        self.bits.unbounded_shr(start) & low_bits(count)
    }

    /// Replaces the bits of `count` lanes from `start` on by the lowest of `bits`.
    pub fn insert_bits(&mut self, bits: u64, start: u32, count: u32) {
        let field = low_bits(count).unbounded_shl(start);
        *self = self.with(self.bits & !field | bits.unbounded_shl(start) & field);
    }

    /// Puts a lane into the set.
    pub fn set(&mut self, lane: u32) {
        self.insert_bits(1, lane, 1);
    }

    /// Takes a lane out of the set.
    pub fn reset(&mut self, lane: u32) {
        self.insert_bits(0, lane, 1);
    }

    /// Takes a lane out if it is in, and else puts it in.
    pub fn flip(&mut self, lane: u32) {
        *self = self.with(self.bits ^ 1_u64.unbounded_shl(lane));
    }

    fn with(self, bits: u64) -> Self {
        Self { bits: bits & self.lanes, ..self }
    }
}

#[library]
impl Not for Mask {
    type Output = Self;

    fn not(self) -> Self {
        self.with(!self.bits)
    }
}

macro_rules! operators {
    ($(
        $operator:ident $method:ident $assign:ident $update:ident |$bits:ident, $other:ident: $ty:ty| $result:expr;
    )*) => {$(
        #[library]
        impl $operator<$ty> for Mask {
            type Output = Self;

            fn $method(self, $other: $ty) -> Self {
                let $bits = self.bits;
                self.with($result)
            }
        }

        #[library]
        impl $assign<$ty> for Mask {
            fn $update(&mut self, $other: $ty) {
                let $bits = self.bits;
                *self = self.with($result);
            }
        }
    )*};
}

operators! {
    BitAnd bitand BitAndAssign bitand_assign |bits, other: Mask| bits & other.bits;
    BitOr bitor BitOrAssign bitor_assign |bits, other: Mask| bits | other.bits;
    BitXor bitxor BitXorAssign bitxor_assign |bits, other: Mask| bits ^ other.bits;
    Shl shl ShlAssign shl_assign |bits, lanes: u32| bits.unbounded_shl(lanes);
    Shr shr ShrAssign shr_assign |bits, lanes: u32| bits.unbounded_shr(lanes);
}

#[library]
fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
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

/// The number of `lanes` below a limit, which is at most the sub-group's width. A GPU counts 32 bits at a time.
#[library]
pub(crate) fn count_below(lanes: u64, limit: u32) -> u32 {
    if crate::intrinsics::width() <= 32 {
        (lanes as u32 & !u32::MAX.unbounded_shl(limit)).count_ones()
    } else {
        (lanes & low_bits(limit)).count_ones()
    }
}
