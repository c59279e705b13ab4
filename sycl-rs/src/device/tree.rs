//! Reductions and scans over lanes, as a balanced tree over the lane numbers.
//!
//! Only the lanes that are there run this code, so it never needs a value from one that is not.

use sycl_rs_macros::library;

use super::mask::first_lanes;
use crate::intrinsics::{ballot, lane, shuffle, width};
use crate::{DeviceType, Operator};

/// The lanes that combine with this one.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Tree {
    /// Those that may, of the whole sub-group.
    present: u64,
    /// Whether that is all of them. The compiler can often tell, and then drops the care for absent ones.
    is_full: bool,
    /// Only lanes in one aligned run of this many combine.
    span: u32,
}

#[library]
impl Tree {
    pub(super) fn of_runs(span: u32) -> Self {
        let present = ballot(true);
        Self { present, is_full: present == first_lanes(width()), span }
    }

    pub(super) fn of_members(members: u64) -> Self {
        Self { present: ballot(true) & members, is_full: false, span: width() }
    }

    /// After the round for `half`, every lane holds the total of its run of `2 * half` lanes.
    pub(super) fn total<T: DeviceType + Copy>(self, x: T, op: &impl Operator<T>) -> T {
        self.climb(x, |x, other, is_second| if is_second { op.combine(other, x) } else { op.combine(x, other) })
    }

    /// After the round for `half`, every lane holds the scan of its run of `2 * half` lanes.
    pub(super) fn running<T: DeviceType + Copy>(self, x: T, op: &impl Operator<T>) -> T {
        self.climb(x, |x, other, is_second| if is_second { op.combine(other, x) } else { x })
    }

    /// The `x` of the nearest lane before this one.
    pub(super) fn previous<T: DeviceType + Copy>(self, x: T) -> Option<T> {
        let start = lane() & !(self.span - 1);
        from_last(x, self.present & ((1 << lane()) - (1 << start)))
    }

    /// In each round, `join` gets a lane's `x`, that of the last lane in the run of `half` lanes beside its own, and
    /// whether its own is the second of the two.
    /// The rounds that care for absent lanes are long and rare, so they stay a loop.
    fn climb<T: DeviceType + Copy>(self, mut x: T, join: impl Fn(T, T, bool) -> T) -> T {
        let mut half = 1;
        if self.is_full {
            #[unroll]
            while half < self.span {
                x = join(x, shuffle(x, last_beside(half)), lane() & half != 0);
                half *= 2;
            }
        } else {
            #[unroll(1)]
            while half < self.span {
                let run = first_lanes(half) << (last_beside(half) + 1 - half);
                if let Some(other) = from_last(x, self.present & run) {
                    x = join(x, other, lane() & half != 0);
                }
                half *= 2;
            }
        }
        x
    }
}

/// The last lane in the run of `half` lanes that is paired with this lane's run.
#[library]
fn last_beside(half: u32) -> u32 {
    (lane() | (half - 1)) ^ half
}

/// The `x` of the last of `lanes`.
#[library]
fn from_last<T: DeviceType + Copy>(x: T, lanes: u64) -> Option<T> {
    let received = shuffle(x, 63 - (lanes | 1).leading_zeros());
    if lanes != 0 { Some(received) } else { None }
}

/// Defines `total`, `running` and `preceding` for a group that has a `tree`.
macro_rules! over_tree {
    ([$($generics:tt)*] $group:ty) => {
        #[library]
        impl<$($generics)*> $group {
            pub(super) fn total<T: DeviceType + Copy>(self, x: T, op: &impl Operator<T>) -> T {
                self.tree().total(x, op)
            }

            pub(super) fn running<T: DeviceType + Copy>(self, x: T, op: &impl Operator<T>) -> T {
                self.tree().running(x, op)
            }

            fn preceding<T: DeviceType + Copy>(self, x: T, op: &impl Operator<T>) -> Option<T> {
                let tree = self.tree();
                tree.previous(tree.running(x, op))
            }
        }

        $crate::device::collectives::derived_collectives!([$($generics)*] $group);
        $crate::device::collectives::derived_shuffles!([$($generics)*] $group);
    };
}
pub(super) use over_tree;
