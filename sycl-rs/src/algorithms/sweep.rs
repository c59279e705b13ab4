//! Blelloch's scan within a sub-group: a sweep up the [pairwise](crate::device::pairwise) tree, and one down it.
//!
//! What comes before a position is the totals of the largest subtrees before it, from left to right. That order too is
//! the same however the work is cut up.
//!
//! Both sweeps work in place on consecutive rows, each of which has an element in every lane. `ROWS` is a power of two.
//! So is `RUN`, the number of rows in which a lane has neighbouring elements. Those are joined without shuffles.
//! `UNROLL` is [`FULLY`] for rows that are to stay in registers, and otherwise 1.

use sycl_rs_macros::library;

use crate::device::pairwise::{in_order, of_lane, out_of_order, pair_ends, transpose};
use crate::device::work_group::entry;
use crate::intrinsics::{lane, width};
use crate::{DeviceType, Operator};

/// The count for `#[unroll(..)]` that unrolls all rounds.
pub(super) const FULLY: usize = usize::MAX;

/// Returns the total, and leaves in `rows` the total of each subtree that is a left child.
#[library]
pub(super) fn sweep_up<T: DeviceType + Copy, const ROWS: usize, const RUN: usize, const UNROLL: usize>(
    rows: &mut [T; ROWS],
    op: &impl Operator<T>,
) -> T {
    let steps = const { ROWS.ilog2() };
    #[unroll]
    for step in 0..steps {
        each_pair::<T, ROWS, UNROLL>(rows, step, |first, second| {
            let (left, right) = regroup::<T, RUN>(step, first, second);
            (left, op.combine(left, right))
        });
    }
    // The last row becomes a Fenwick tree over the lanes.
    let mut total = in_order(steps - const { RUN.ilog2() }, rows[ROWS - 1]);
    #[unroll]
    for level in 0..width().trailing_zeros() {
        let left = of_lane(total, lane() & !(1 << level));
        if (lane() + 1).is_multiple_of(2 << level) {
            total = op.combine(left, total);
        }
    }
    rows[ROWS - 1] = total;
    of_lane(total, width() - 1)
}

/// Turns what [`sweep_up`] has left into the exclusive scan that starts with `before`.
#[library]
pub(super) fn sweep_down<T: DeviceType + Copy, const ROWS: usize, const RUN: usize, const UNROLL: usize>(
    rows: &mut [T; ROWS],
    before: T,
    op: &impl Operator<T>,
) {
    let (steps, totals) = (const { ROWS.ilog2() }, rows[ROWS - 1]);
    let before = prefix(before, lane(), width(), |last| of_lane(totals, last), op);
    rows[ROWS - 1] = out_of_order(steps - const { RUN.ilog2() }, before);
    #[unroll]
    for done in 0..steps {
        let step = steps - 1 - done;
        each_pair::<T, ROWS, UNROLL>(rows, step, |left, before| {
            regroup::<T, RUN>(step, before, op.combine(before, left))
        });
    }
}

/// Gives each lane the two subtrees that a step joins. Doing it twice changes nothing.
#[library]
fn regroup<T: DeviceType + Copy, const RUN: usize>(step: u32, first: T, second: T) -> (T, T) {
    let inner_steps = const { RUN.ilog2() };
    if step < inner_steps { (first, second) } else { transpose(step - inner_steps, first, second) }
}

/// Joins to `before` what precedes a position in a Fenwick tree, whose length is a power of two.
#[library]
pub(super) fn prefix<T>(
    mut before: T,
    position: u32,
    len: u32,
    mut tree: impl FnMut(u32) -> T,
    op: &impl Operator<T>,
) -> T {
    #[unroll]
    for depth in 0..len.trailing_zeros() {
        let half = len >> (depth + 1);
        let left = tree((position & !(2 * half - 1)) + half - 1);
        if position & half != 0 {
            before = op.combine(before, left);
        }
    }
    before
}

/// Replaces the two rows that end each pair of subtrees of `1 << step` rows.
#[library]
fn each_pair<T: Copy, const ROWS: usize, const UNROLL: usize>(
    rows: &mut [T],
    step: u32,
    replace: impl Fn(T, T) -> (T, T),
) {
    #[unroll(UNROLL)]
    for pair in 0..ROWS >> (step + 1) {
        let [first, second] = pair_ends(step, pair);
        (*entry(rows, first), *entry(rows, second)) = replace(*entry(rows, first), *entry(rows, second));
    }
}
