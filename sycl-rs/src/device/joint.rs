//! Algorithms over a slice, whose work the items of a group share.

use std::ops::Range;

use sycl_rs_macros::library;

use super::mask::count_below;
use crate::Operator;
use crate::intrinsics::lane;

/// An item's place among those that share some work.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub rank: usize,
    pub count: usize,
}

#[library]
impl Share {
    /// This lane's place among some lanes of its sub-group.
    pub(super) fn among(lanes: u64) -> Self {
        Self { rank: count_below(lanes, lane()) as usize, count: lanes.count_ones() as usize }
    }

    /// The contiguous part of the work that falls to this item.
    pub(super) fn stretch(self, all: Range<usize>) -> Range<usize> {
        let each = (all.end - all.start).div_ceil(self.count.max(1));
        (all.start + self.rank * each).min(all.end)..(all.start + (self.rank + 1) * each).min(all.end)
    }

    /// Combines this item's part of the values. Where the order is free, neighbouring items take neighbouring ones.
    pub(super) fn fold<T, O: Operator<T>>(self, all: Range<usize>, op: &O, value: impl Fn(usize) -> T) -> T {
        let (part, step) =
            if O::COMMUTES { (all.start + self.rank..all.end, self.count) } else { (self.stretch(all), 1) };
        let (mut index, mut total) = (part.start, op.identity());
        while index < part.end {
            total = op.combine(total, value(index));
            index += step;
        }
        total
    }
}

/// Defines the `joint_` algorithms of a group.
macro_rules! joint_algorithms {
    ([$($generics:tt)*] $group:ty) => {
        /// Each of these algorithms shares the work on a slice among the active items. All those items must
        /// give the same arguments.
        #[library]
        impl<$($generics)*> $group {
            /// Whether `predicate` holds for any of the values.
            #[doc(alias = "joint_any_of")]
            pub fn joint_any<T>(self, values: &[T], predicate: impl Fn(&T) -> bool) -> bool {
                self.any(self.share().fold(0..values.len(), &$crate::Or, |index| predicate(&values[index])))
            }

            /// Whether `predicate` holds for all of the values.
            #[doc(alias = "joint_all_of")]
            pub fn joint_all<T>(self, values: &[T], predicate: impl Fn(&T) -> bool) -> bool {
                !self.joint_any(values, |value| !predicate(value))
            }

            /// Whether `predicate` holds for none of the values.
            #[doc(alias = "joint_none_of")]
            pub fn joint_none<T>(self, values: &[T], predicate: impl Fn(&T) -> bool) -> bool {
                !self.joint_any(values, predicate)
            }

            /// Combines the values, and gives each item the result.
            pub fn joint_reduce<T: DeviceType + Copy>(self, values: &[T], op: impl Operator<T>) -> T {
                self.total(self.share().fold(0..values.len(), &op, |index| values[index]), &op)
            }

            /// Combines `init` with the result of [`joint_reduce`](Self::joint_reduce), on its left.
            pub fn joint_reduce_with<T: DeviceType + Copy>(self, values: &[T], init: T, op: impl Operator<T>) -> T {
                op.combine(init, self.total(self.share().fold(0..values.len(), &op, |index| values[index]), &op))
            }

            /// Sets each element of `output` to the combination of `input` up to that position. It ends with a barrier.
            ///
            /// # Panics
            /// If the lengths differ.
            pub fn joint_inclusive_scan<T: DeviceType + Copy>(
                self,
                input: &[T],
                output: &mut [T],
                op: impl Operator<T>,
            ) {
                self.joint_scan(input, output, op.identity(), true, &op);
            }

            /// Does a [`joint_inclusive_scan`](Self::joint_inclusive_scan) of the values before each position.
            pub fn joint_exclusive_scan<T: DeviceType + Copy>(
                self,
                input: &[T],
                output: &mut [T],
                op: impl Operator<T>,
            ) {
                self.joint_scan(input, output, op.identity(), false, &op);
            }

            /// Does a [`joint_inclusive_scan`](Self::joint_inclusive_scan) that starts from `init`.
            pub fn joint_inclusive_scan_with<T: DeviceType + Copy>(
                self,
                input: &[T],
                output: &mut [T],
                init: T,
                op: impl Operator<T>,
            ) {
                self.joint_scan(input, output, init, true, &op);
            }

            /// Does a [`joint_exclusive_scan`](Self::joint_exclusive_scan) that starts from `init`.
            pub fn joint_exclusive_scan_with<T: DeviceType + Copy>(
                self,
                input: &[T],
                output: &mut [T],
                init: T,
                op: impl Operator<T>,
            ) {
                self.joint_scan(input, output, init, false, &op);
            }

            /// Sorts numbers as [`Queue::sort`](crate::Queue::sort) does. See [`joint_sort_by`](Self::joint_sort_by).
            #[doc(alias = "sort_over_group", alias = "BlockRadixSort")]
            pub fn joint_sort<T: $crate::SortKey>(self, values: &mut [T], spare: &mut [T]) {
                self.joint_sort_by(values, spare, |a: &T, b: &T| T::__rank(*a).cmp(&T::__rank(*b)));
            }

            /// Sorts the values stably, and overwrites `spare`. Both are in memory that the items share. The sort
            /// starts and ends with a barrier.
            ///
            /// # Panics
            /// If `spare` is the shorter, or there are more than 2³⁰ values. It may if `compare` is no total order.
            #[doc(alias = "BlockMergeSort", alias = "WarpMergeSort")]
            pub fn joint_sort_by<T: Copy>(
                self,
                values: &mut [T],
                spare: &mut [T],
                compare: impl Fn(&T, &T) -> std::cmp::Ordering,
            ) {
                let (len, room, share) = (values.len(), spare.len(), self.share());
                assert!(len <= room, "a sort of {len} values needs as many spare ones, and there are {room}");
                assert!(len <= 1 << 30, "a group cannot sort as many as {len} values");
                let (rank, count) = (share.rank as u32, share.count as u32);
                let share = (rank, count, (len as u32).div_ceil(count.max(1)) | 1);
                let is_less = |a: T, b: T| compare(&a, &b).is_lt();
                $crate::device::merge::merge_sort::<T, 4>(values, spare, share, || self.barrier(), |_| None, &is_less);
            }

            fn joint_scan<T: DeviceType + Copy>(
                self,
                input: &[T],
                output: &mut [T],
                init: T,
                inclusive: bool,
                op: &impl Operator<T>,
            ) {
                let (from, to) = (input.len(), output.len());
                assert!(from == to, "the input of a scan has {from} elements, and its output {to}");
                let mine = self.share().stretch(0..from);
                let part = mine.clone().fold(op.identity(), |total, index| op.combine(total, input[index]));
                let mut before = match self.preceding(part, op) {
                    Some(earlier) => op.combine(init, earlier),
                    None => init,
                };
                for index in mine {
                    let after = op.combine(before, input[index]);
                    output[index] = if inclusive { after } else { before };
                    before = after;
                }
                self.barrier();
            }
        }
    };
}
pub(super) use joint_algorithms;
