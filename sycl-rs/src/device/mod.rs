//! What kernels use, written in kernel Rust over the [intrinsics](crate::intrinsics).

pub(crate) mod atomic;
pub(crate) mod item;
pub(crate) mod mask;
pub(crate) mod number;
pub(crate) mod operator;
pub(crate) mod sub_group;
pub(crate) mod work_group;

/// Defines the collectives that follow from a group's `any`, `total`, `running` and `preceding`.
macro_rules! derived_collectives {
    ($group:ident) => {
        #[library]
        impl $group {
            /// Whether `predicate` holds for every item that is there.
            #[doc(alias = "all_of_group", alias = "__all_sync", alias = "__syncthreads_and")]
            pub fn all(self, predicate: bool) -> bool {
                !self.any(!predicate)
            }

            /// Whether `predicate` holds for no item that is there.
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

            /// As [`exclusive_scan`](Self::exclusive_scan), but starting from `init`.
            pub fn exclusive_scan_with<T: DeviceType + Copy>(self, x: T, init: T, op: impl Operator<T>) -> T {
                match self.preceding(x, &op) {
                    Some(before) => op.combine(init, before),
                    None => init,
                }
            }

            /// Combines the `x` of all items that are there, and gives each the result.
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
    };
}
use derived_collectives;
