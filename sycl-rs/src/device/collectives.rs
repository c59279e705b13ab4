//! The collectives that every kind of group builds in the same way from a few of its own.

/// Defines the collectives that follow from a group's `any`, `total`, `running` and `preceding`.
macro_rules! derived_collectives {
    ([$($generics:tt)*] $group:ty) => {
        #[library]
        impl<$($generics)*> $group {
            /// Whether `predicate` holds for every active item.
            #[doc(alias = "all_of_group", alias = "__all_sync", alias = "__syncthreads_and")]
            pub fn all(self, predicate: bool) -> bool {
                !self.any(!predicate)
            }

            /// Whether `predicate` holds for no active item.
            #[doc(alias = "none_of_group")]
            pub fn none(self, predicate: bool) -> bool {
                !self.any(predicate)
            }

            /// Combines the `x` of the items before this one. The first item gets the identity.
            #[doc(alias = "exclusive_scan_over_group")]
            pub fn exclusive_scan<T: DeviceType + Copy>(self, x: T, op: impl Operator<T>) -> T {
                match self.preceding(x, &op) {
                    Some(before) => before,
                    None => op.identity(),
                }
            }

            /// Combines `init` with the result of [`reduce`](Self::reduce), on its left.
            pub fn reduce_with<T: DeviceType + Copy>(self, x: T, init: T, op: impl Operator<T>) -> T {
                op.combine(init, self.total(x, &op))
            }

            /// Combines `init` with the result of [`inclusive_scan`](Self::inclusive_scan), on its left.
            pub fn inclusive_scan_with<T: DeviceType + Copy>(self, x: T, init: T, op: impl Operator<T>) -> T {
                op.combine(init, self.running(x, &op))
            }

            /// Does an [`exclusive_scan`](Self::exclusive_scan) that starts from `init`.
            pub fn exclusive_scan_with<T: DeviceType + Copy>(self, x: T, init: T, op: impl Operator<T>) -> T {
                match self.preceding(x, &op) {
                    Some(before) => op.combine(init, before),
                    None => init,
                }
            }

            /// Combines the `x` of all active items, and gives each the result.
            #[doc(alias = "reduce_over_group", alias = "__reduce_add_sync")]
            pub fn reduce<T: DeviceType + Copy>(self, x: T, op: impl Operator<T>) -> T {
                self.total(x, &op)
            }

            /// Combines the `x` of the items up to this one.
            #[doc(alias = "inclusive_scan_over_group")]
            pub fn inclusive_scan<T: DeviceType + Copy>(self, x: T, op: impl Operator<T>) -> T {
                self.running(x, &op)
            }
        }

        $crate::device::joint::joint_algorithms!([$($generics)*] $group);
    };
}
pub(super) use derived_collectives;

/// Defines the shuffles that follow from a group's `shuffle`, `local_id` and `size`.
macro_rules! derived_shuffles {
    ([$($generics:tt)*] $group:ty) => {
        #[library]
        impl<$($generics)*> $group {
            /// Whether the calling item is lane 0.
            #[doc(alias = "leader")]
            pub fn is_leader(self) -> bool {
                self.local_id() == 0
            }

            /// Lets the lanes see what each other has written.
            #[doc(alias = "group_barrier", alias = "__syncwarp")]
            pub fn barrier(self) {
                $crate::intrinsics::sub_group_barrier();
            }

            /// The `x` of the lane `from`.
            #[doc(alias = "group_broadcast")]
            pub fn broadcast<T: DeviceType + Copy>(self, x: T, from: u32) -> T {
                self.shuffle(x, from)
            }

            /// Does a [`shift_left`](Self::shift_left) that goes round from the last lane to the first.
            pub fn rotate_left<T: DeviceType + Copy>(self, x: T, n: u32) -> T {
                self.shuffle(x, (self.local_id() + n % self.size()) % self.size())
            }

            /// Does a [`shift_right`](Self::shift_right) that goes round from the first lane to the last.
            pub fn rotate_right<T: DeviceType + Copy>(self, x: T, n: u32) -> T {
                self.shuffle(x, (self.local_id() + self.size() - n % self.size()) % self.size())
            }

            /// The `x` of the lane that is as far from the last as this one is from the first.
            pub fn reverse<T: DeviceType + Copy>(self, x: T) -> T {
                self.shuffle(x, self.size() - 1 - self.local_id())
            }
        }
    };
}
pub(super) use derived_shuffles;
