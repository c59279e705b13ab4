//! The parts of a kernel in which each work-group takes a tile of the input, and [looks back](super::look_back) for
//! what comes before it. Each sub-group takes consecutive rows of the tile, with one element of each row in each lane.
//! A lane's elements of each `RUN` consecutive rows are neighbours.

use sycl_rs_macros::library;
use sycl_rs_runtime::{for_shuffling, streaming_range};

use super::look_back::Board;
use super::sweep::prefix;
use crate::device::pairwise::{climb, of_lane};
use crate::device::work_group::{entry, is_alone};
use crate::intrinsics::{ballot, lane, scratch, sub_group_id, sub_slice, width};
use crate::{Atomic, Buffer, Device, DeviceType, NdItem, NdRange, Operator, Result};

/// A launch with a work-group for each tile, and the parts of its [`Board`].
pub(super) struct Tiling {
    pub range: NdRange,
    /// The size of a sub-group.
    pub lanes: u32,
    pub tiles: usize,
    pub words: usize,
    pub cells: Buffer<u64>,
}

impl Tiling {
    /// Covers `len` elements and the place past their end, for tiles that post totals of the type `T`.
    pub(super) fn new<T: DeviceType>(device: &Device, len: usize, rows: usize) -> Result<Self> {
        let device = for_shuffling(device)?;
        let (_, size) = streaming_range(&device);
        let (tiles, words) = (len / (size * rows) + 1, T::__describe().words().max(1));
        let (range, cells) = (NdRange::new(tiles * size, size), Buffer::zeroed(Board::len(tiles, words)));
        Ok(Self { range, lanes: device.sub_group_size(), tiles, words, cells })
    }
}

/// A value for the rows that lie past the end, which kernel code cannot make of any type.
pub(super) fn blank<T: DeviceType>() -> T {
    T::__assemble(&vec![0; T::__LEAVES])
}

/// An element that needs no bounds check.
#[library]
pub(crate) fn element<T: Copy>(slice: &[T], index: usize) -> T {
    sub_slice(slice, index, 1)[0]
}

/// `&mut slice[count..]` with no check.
#[library]
pub(super) fn skip<T>(slice: &mut [T], count: usize) -> &mut [T] {
    let len = slice.len() - count;
    sub_slice(slice, count, len)
}

/// Gives the work-group the next tile, and is a barrier. A group then has to wait only for groups that are running.
#[library]
pub(super) fn take_ticket(item: NdItem, tickets: &Atomic<u64>) -> u32 {
    let ticket = if item.group().is_leader() { tickets.fetch_add(1) as u32 } else { 0 };
    uniform(item.group().broadcast(ticket, 0))
}

/// The index of this lane's element in its first row.
#[library]
pub(super) fn first_index<const ROWS: usize, const RUN: usize>(item: NdItem, tile: u32) -> usize {
    let lanes = width() as usize;
    (tile as usize * item.local_range() + item.local_id() / lanes * lanes) * ROWS + lane() as usize * RUN
}

/// The distance from a lane's first element to the one in some row.
#[library]
pub(super) fn offset<const RUN: usize>(row: usize) -> usize {
    row / RUN * RUN * width() as usize + row % RUN
}

/// Returns a number that all lanes have, in a form in which the compiler sees that. Each lane votes with one of its
/// bits.
#[library]
fn uniform(x: u32) -> u32 {
    if is_alone() {
        return x;
    }
    let bits_from = |first: u32| (ballot(u64::from(x) >> (first + lane()) & 1 != 0) as u32) << first;
    (0..u32::BITS.div_ceil(width())).fold(0, |bits, round| bits | bits_from(round * width()))
}

/// Returns what comes before this sub-group, whose total is `own`, and what comes before the next.
#[library]
pub(super) fn surroundings<T: DeviceType + Copy>(
    item: NdItem,
    tile: u32,
    own: T,
    op: &impl Operator<T>,
    board: Board,
) -> (T, T) {
    let (group, parts, position) = (item.group(), scratch::<T>(), sub_group_id());
    if lane() == 0 {
        *entry(parts, position) = own;
    }
    group.barrier();
    let mut of_tile = (own, own);
    if position == 0 {
        let total = if lane() == 0 { climb(parts, op) } else { own };
        of_tile = board.look_back(tile, of_lane(total, 0), op);
    }
    let ((before, after), count) = (group.broadcast(of_tile, 0), parts.len() as u32);
    let mut preceding = |position: u32| prefix(before, position, count, |last| *entry(parts, last), op);
    (preceding(position), if position + 1 < count { preceding(position + 1) } else { after })
}

/// Visits the lane's elements that come before `len`. Nearly always that is all, and one test lets them start together.
#[library]
pub(super) fn each_row<const ROWS: usize, const RUN: usize, const UNROLL: usize>(
    first: usize,
    len: usize,
    mut visit: impl FnMut(usize, usize),
) {
    let rest = len.saturating_sub(first);
    if offset::<RUN>(ROWS - 1) < rest {
        #[unroll(UNROLL)]
        for row in 0..ROWS {
            visit(row, first + offset::<RUN>(row));
        }
    } else {
        #[unroll(UNROLL)]
        for row in 0..ROWS {
            if offset::<RUN>(row) < rest {
                visit(row, first + offset::<RUN>(row));
            }
        }
    }
}
