//! Reductions and scans over lanes, as a balanced tree over the lane numbers.
//!
//! Only the active lanes run this code, so it never needs a value from an absent one.

use sycl_rs_macros::library;

use super::mask::first_lanes;
use crate::intrinsics::{ballot, lane, shuffle, shuffle_xor, width};
use crate::{DeviceType, Operator};

/// The lanes whose values are combined with this lane's.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Tree {
    /// The lanes of the whole sub-group that take part.
    present: u64,
    /// Whether all lanes take part. The compiler can often tell, and then drops the code for absent ones.
    is_full: bool,
    /// The length of the aligned runs of lanes within which values are combined.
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
        self.climb::<T, true>(
            x,
            |x, other, is_second| if is_second { op.combine(other, x) } else { op.combine(x, other) },
        )
    }

    /// After the round for `half`, every lane holds the scan of its run of `2 * half` lanes.
    pub(super) fn running<T: DeviceType + Copy>(self, x: T, op: &impl Operator<T>) -> T {
        self.climb::<T, false>(x, |x, other, is_second| if is_second { op.combine(other, x) } else { x })
    }

    /// The lanes that take part in this lane's run.
    pub(super) fn members(self) -> u64 {
        self.present & first_lanes(self.span) << (lane() & !(self.span - 1))
    }

    /// The `x` of the nearest lane before this one.
    pub(super) fn previous<T: DeviceType + Copy>(self, x: T) -> Option<T> {
        let start = lane() & !(self.span - 1);
        from_last(x, self.present & ((1 << lane()) - (1 << start)))
    }

    /// Climbs the tree. In each round `join` gets this lane's `x`, the `x` of the last lane in the paired run of `half`
    /// lanes, and whether this lane's run is the second of the pair. The rounds that allow for absent lanes are long
    /// and rare, so they stay a loop. If the lanes of a run `AGREE`, any of them will do for the last.
    fn climb<T: DeviceType + Copy, const AGREE: bool>(self, mut x: T, join: impl Fn(T, T, bool) -> T) -> T {
        let mut half = 1;
        if self.is_full {
            #[unroll]
            while half < self.span {
                let other = if AGREE { shuffle_xor(x, half) } else { shuffle(x, last_beside(half)) };
                x = join(x, other, lane() & half != 0);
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

/// Defines `total`, `running`, `preceding` and `share` for a group that has a `tree`.
macro_rules! over_tree {
    ([$($generics:tt)*] $group:ty) => {
        #[library]
        impl<$($generics)*> $group {
            pub(crate) fn total<T: DeviceType + Copy>(self, x: T, op: &impl Operator<T>) -> T {
                self.tree().total(x, op)
            }

            pub(super) fn running<T: DeviceType + Copy>(self, x: T, op: &impl Operator<T>) -> T {
                self.tree().running(x, op)
            }

            fn preceding<T: DeviceType + Copy>(self, x: T, op: &impl Operator<T>) -> Option<T> {
                let tree = self.tree();
                tree.previous(tree.running(x, op))
            }

            pub(super) fn share(self) -> $crate::device::joint::Share {
                $crate::device::joint::Share::among(self.tree().members())
            }
        }

        $crate::device::collectives::derived_collectives!([$($generics)*] $group);
        $crate::device::collectives::derived_shuffles!([$($generics)*] $group);
    };
}
pub(super) use over_tree;
