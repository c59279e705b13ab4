//! Reduces the rows of a tile, and spreads values back over them.

use std::fmt;

use sycl_rs_macros::library;

use super::layout::{confirm_lanes, from_lane, is_wide, line, share_of};
use super::{Accumulator, JointMatrix, Sums};
use crate::device::sub_group::sub_group;
use crate::intrinsics::{ballot, lane};
use crate::{DeviceType, Operator, SubGroup};

/// A value for each row of an [`Accumulator`]. Every lane that holds a part of a row has a copy of its value.
#[library]
#[derive(Clone, Copy)]
pub struct PerRow<T> {
    values: [T; 2],
    /// A `SubGroup` is no `DeviceType`, so this field keeps the values from coming out of a buffer.
    _holder: SubGroup,
}

impl<T> fmt::Debug for PerRow<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("PerRow").finish_non_exhaustive()
    }
}

#[library]
impl<T: Copy> PerRow<T> {
    /// What `value` gives for the number of each row. Several lanes make the call for one row.
    pub fn from_fn(_group: SubGroup, mut value: impl FnMut(usize) -> T) -> Self {
        confirm_lanes();
        Self::of(|half| value(line(half)))
    }

    /// What `f` makes of each value.
    pub fn map<U: Copy>(self, mut f: impl FnMut(T) -> U) -> PerRow<U> {
        PerRow::of(|half| f(self.values[half]))
    }

    /// The pair of values of each row.
    pub fn zip<U: Copy>(self, other: PerRow<U>) -> PerRow<(T, U)> {
        PerRow::of(|half| (self.values[half], other.values[half]))
    }

    /// The tile in which every element is the value of its row.
    #[doc(alias = "broadcast")]
    pub fn spread(self) -> Accumulator<T> {
        JointMatrix::of(share_of(|half, _| self.values[half]))
    }

    fn of(mut value: impl FnMut(usize) -> T) -> Self {
        Self { values: [value(0), value(1)], _holder: sub_group() }
    }
}

#[library]
impl<T: DeviceType + Copy> JointMatrix<T, Sums> {
    /// Combines the elements of each row as a balanced tree: 0 with 1 and 2 with 3, then those two results, and so on.
    /// The elements of an absent lane count as the identity.
    pub fn reduce_rows(self, op: impl Operator<T>) -> PerRow<T> {
        PerRow::of(|line| {
            let own = self.share[line];
            let of_half = |half: usize| {
                if is_wide() {
                    across_wide(own[half], &op)
                } else {
                    sub_group().chunk::<4>().total(op.combine(own[2 * half], own[2 * half + 1]), &op)
                }
            };
            op.combine(of_half(0), of_half(1))
        })
    }
}

/// Combines one element from each of the eight lanes that share a row in a sub-group of 64.
#[library]
fn across_wide<T: DeviceType + Copy>(x: T, op: &impl Operator<T>) -> T {
    let (present, first) = (ballot(true), lane() % 32 / 4 * 4);
    let of_lane = |offset: u32| from_lane(x, first + offset, present, op.identity());
    let pair = |holder: u32| op.combine(of_lane(holder), of_lane(holder + 32));
    op.combine(op.combine(pair(0), pair(1)), op.combine(pair(2), pair(3)))
}
