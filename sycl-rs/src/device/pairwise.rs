//! Pairwise reduction: element 0 with 1 and 2 with 3, then those two totals, and so on. A total that has no partner
//! moves up as it is.
//!
//! Each aligned run whose length is a power of two is a subtree. So a device can cut the work into rows, blocks and
//! tiles of whatever such lengths suit it, and the bits depend only on the number of elements.

use sycl_rs_macros::library;

use super::sub_group::sub_group;
use super::work_group::{entry, is_alone, items, work_group};
use crate::intrinsics::{lane, scratch, sub_group_id, width};
use crate::{DeviceType, Operator};

/// The rows that a sub-group loads at once, which hides the latency of a GPU's memory.
pub(crate) const BLOCK_ROWS: usize = 8;

/// Whether one row of `T` is enough to hide the latency of memory. More rows would only cost registers and compile
/// time.
pub(crate) const fn is_large<T>() -> bool {
    size_of::<T>() > 16
}

/// Passes over what is past the end. Padding with the identity could change bits, and by more on one device than on
/// another.
#[library]
struct Present<'a, O>(&'a O);

#[library]
impl<T, O: Operator<T>> Operator<Option<T>> for Present<'_, O> {
    fn identity(&self) -> Option<T> {
        None
    }

    fn combine(&self, left: Option<T>, right: Option<T>) -> Option<T> {
        match (left, right) {
            (Some(left), Some(right)) => Some(self.0.combine(left, right)),
            (left, right) => left.or(right),
        }
    }
}

/// Joins the total of `parts`, of which there is at least one, to the one element of `target`. A single work-group runs
/// it, and overwrites the parts.
#[library]
pub(crate) fn gather<T: DeviceType + Copy>(parts: &mut [T], target: &mut [T], op: &impl Operator<T>) {
    // A single item would get nowhere with one row.
    if const { is_large::<T>() } && width() > 1 {
        gather_in_blocks::<T, 1>(parts, target, op);
    } else {
        gather_in_blocks::<T, BLOCK_ROWS>(parts, target, op);
    }
}

#[library]
fn gather_in_blocks<T: DeviceType + Copy, const ROWS: usize>(parts: &mut [T], target: &mut [T], op: &impl Operator<T>) {
    let (mut len, block_len) = (parts.len(), items() as usize * ROWS);
    // This load is under way while the parts are combined.
    let first = if work_group().is_leader() { *entry(target, 0) } else { op.identity() };
    loop {
        let blocks = len.div_ceil(block_len).next_power_of_two().min(width() as usize);
        let tiles = ((len - 1) >> (blocks * block_len).trailing_zeros()) + 1;
        for tile in 0..tiles {
            if let Some(total) = tile_total::<T, ROWS, 1>(tile, blocks, len, |index| *entry(parts, index), op) {
                if tiles == 1 {
                    *entry(target, 0) = op.combine(first, total);
                } else {
                    *entry(parts, tile) = total;
                }
            }
            work_group().barrier();
        }
        if tiles == 1 {
            return;
        }
        len = tiles;
    }
}

/// Gives the work-group's leader the total of a tile of the first `len` values, if the tile has any. Each sub-group
/// takes `blocks` consecutive blocks of it, which is a power of two and at most one for each lane. In each row of a block,
/// a lane has a `RUN` of neighbouring values.
#[library]
pub(crate) fn tile_total<T: DeviceType + Copy, const ROWS: usize, const RUN: usize>(
    tile: usize,
    blocks: usize,
    len: usize,
    mut value: impl FnMut(usize) -> T,
    op: &impl Operator<T>,
) -> Option<T> {
    let (lanes, mut own) = (width() as usize, None);
    let first_block = (tile * sub_group().group_count() as usize + sub_group_id() as usize) * blocks;
    for block in 0..blocks {
        let start = (first_block + block) * ROWS * lanes * RUN;
        let first = |row: usize| start + (row * lanes + lane() as usize) * RUN;
        let total = if const { !is_large::<T>() } && start + ROWS * lanes * RUN <= len {
            Some(block_total::<_, ROWS>(|row| run_total::<_, RUN>(first(row), &mut value, op), op))
        } else if start < len {
            let (mut present, op) = (|index: usize| if index < len { Some(value(index)) } else { None }, &Present(op));
            block_total::<_, ROWS>(|row| run_total::<_, RUN>(first(row), &mut present, op), op)
        } else {
            break;
        };
        if lane() as usize == block {
            own = total;
        }
    }
    group_total(own, &Present(op)).flatten()
}

#[library]
fn run_total<T: Copy, const RUN: usize>(first: usize, mut value: impl FnMut(usize) -> T, op: &impl Operator<T>) -> T {
    if const { RUN == 1 } {
        value(first)
    } else {
        climb(&mut std::array::from_fn::<T, RUN, _>(|k| value(first + k)), op)
    }
}

/// Gives each lane the total of one row, or of [`BLOCK_ROWS`]. A row has an element in each lane.
#[library]
fn block_total<T: DeviceType + Copy, const ROWS: usize>(mut row: impl FnMut(usize) -> T, op: &impl Operator<T>) -> T {
    if const { ROWS == 1 } {
        return lanes_total(row(0), op);
    }
    // All loads start before the first shuffle waits for one.
    let [a, b, c, d, e, f, g, h]: [T; BLOCK_ROWS] = [row(0), row(1), row(2), row(3), row(4), row(5), row(6), row(7)];
    let join = |step: u32, first: T, second: T| {
        let (left, right) = transpose(step, first, second);
        op.combine(left, right)
    };
    let runs = join(2, join(1, join(0, a, b), join(0, c, d)), join(1, join(0, e, f), join(0, g, h)));
    lanes_total(in_order(3, runs), op)
}

#[library]
fn lanes_total<T: DeviceType + Copy>(x: T, op: &impl Operator<T>) -> T {
    if is_alone() { x } else { sub_group().total(x, op) }
}

/// Gives the work-group's leader the total of the items' `x`.
#[library]
pub(crate) fn group_total<T: DeviceType + Copy>(x: T, op: &impl Operator<T>) -> Option<T> {
    let (parts, part) = (scratch::<T>(), lanes_total(x, op));
    if lane() == 0 {
        *entry(parts, sub_group_id()) = part;
    }
    work_group().barrier();
    if work_group().is_leader() { Some(climb(parts, op)) } else { None }
}

/// Returns the total of `parts`, and makes them a Fenwick tree: each becomes the total of the largest subtree that
/// ends with it.
#[library]
pub(crate) fn climb<T: Copy>(parts: &mut [T], op: &impl Operator<T>) -> T {
    let count = parts.len();
    #[unroll]
    for level in 0..count.ilog2() {
        for pair in 0..count >> (level + 1) {
            let [left, right] = pair_ends(level, pair);
            *entry(parts, right) = op.combine(*entry(parts, left), *entry(parts, right));
        }
    }
    let (mut total, mut end) = (*entry(parts, count - 1), count & (count - 1));
    while end != 0 {
        (total, end) = (op.combine(*entry(parts, end - 1), total), end & (end - 1));
    }
    total
}

/// The last positions of two sibling subtrees on a level, where the elements are level 0.
#[library]
pub(crate) fn pair_ends(level: u32, pair: usize) -> [usize; 2] {
    [((2 * pair + 1) << level) - 1, ((2 * pair + 2) << level) - 1]
}

/// Regroups two rows so that each lane has two neighbours, at the cost of one shuffle. Combining those gives one row
/// of the tree's next level, which is the next `step`. Doing it twice changes nothing.
///
/// A row that has taken some steps is out of order: see [`in_order`].
#[library]
pub(crate) fn transpose<T: DeviceType + Copy>(step: u32, first: T, second: T) -> (T, T) {
    if is_alone() {
        return (first, second);
    }
    let bit = 1 << (step % lane_bits());
    let is_upper = lane() & bit != 0;
    let received = sub_group().permute_xor(if is_upper { first } else { second }, bit);
    if is_upper { (received, second) } else { (first, received) }
}

/// Sorts the lanes of a row that has taken so many `steps`. Each has rotated the bits of their numbers by one.
#[library]
pub(crate) fn in_order<T: DeviceType + Copy>(steps: u32, x: T) -> T {
    let turn = steps % lane_bits();
    of_lane(x, (lane() << turn | lane() >> (lane_bits() - turn)) % width())
}

/// Undoes [`in_order`].
#[library]
pub(crate) fn out_of_order<T: DeviceType + Copy>(steps: u32, x: T) -> T {
    in_order(lane_bits() - steps % lane_bits(), x)
}

#[library]
fn lane_bits() -> u32 {
    width().trailing_zeros().max(1)
}

/// The sub-group's shuffle, in a form that a device without sub-groups takes too.
#[library]
pub(crate) fn of_lane<T: DeviceType + Copy>(x: T, source: u32) -> T {
    if is_alone() { x } else { sub_group().shuffle(x, source) }
}
