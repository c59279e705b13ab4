//! The kernel for NVIDIA's Hopper.
//!
//! A work-group stays on its multiprocessor, and makes one tile after another. Its last sub-group is the *producer*, which
//! has the copy engine fill a [`Ring`] of stages. Each warp group before that is a *consumer*, which multiplies 64 rows.
//! The producer runs ahead, so the next tile's terms arrive while the consumers store their sums.

use sycl_rs_macros::library;
use sycl_rs_runtime::joined;

use super::factor::{Operand, Storage};
use super::ptx::{self, BARRIER_PAIR, BOX_BYTES, BOX_ROWS, ROW_BYTES, Ring, TensorMap};
use super::tiles::{Tiles, covering};
use super::{Product, Sink, Sizes};
use crate::device::work_group::{entry, items};
use crate::intrinsics::{contain, global_range, group_id, lane, local_linear_id, shuffle_xor, sub_group_barrier};
use crate::intrinsics::{sub_group_id, sub_slice, work_group_barrier};
use crate::matrix::layout::line;
use crate::matrix::{Element, SIDE};
use crate::{Aspect, Buffer, Callable, Device, Event, Item, Local, NdItem, NdRange, Number, Queue, Result, kernel};

const WARP: usize = 32;
const WARP_GROUP: usize = 4 * WARP;
/// What the address of a box is a multiple of.
const ALIGNMENT: u32 = 1024;
const MAX_STAGES: usize = 8;
/// The local memory that a work-group needs beside its stages: to align them, and for the drafts and the barriers.
const OVERHEAD: usize = ALIGNMENT as usize + 2 * size_of::<TensorMap>() + MAX_STAGES * BARRIER_PAIR as usize;
/// The local memory that the driver keeps for each work-group.
const RESERVED: usize = 1024;

/// A shape of tile.
struct Variant {
    shape: [usize; 2],
    /// The work-groups for which a multiprocessor has registers.
    resident: usize,
    /// In percent of the fastest.
    speed: usize,
}

const VARIANTS: [Variant; 4] = [
    Variant { shape: [128, 256], resident: 1, speed: 100 },
    Variant { shape: [128, 128], resident: 1, speed: 80 },
    Variant { shape: [64, 128], resident: 2, speed: 55 },
    Variant { shape: [64, 64], resident: 3, speed: 42 },
];

pub(super) fn suits<T: Element>(device: &Device, &Product { sizes, .. }: &Product<T>) -> bool {
    // The copy engine takes coordinates of 31 bits, and a tile may reach beyond the matrix.
    let is_in_range = |len: &usize| (1..1 << 30).contains(len);
    device.has(Aspect::WarpGroupMatrix)
        && T::ASPECT.is_some_and(|aspect| aspect != Aspect::MatrixF64)
        && [sizes.batches, sizes.rows, sizes.columns, sizes.depth].iter().all(is_in_range)
}

pub(super) fn multiply<T: Element>(queue: &Queue, Product { sizes, operands, sink }: &Product<T>) -> Result<Event> {
    let copies = [realigned(queue, &operands[0])?, realigned(queue, &operands[1])?];
    let [a, b] = [0, 1].map(|side| match &copies[side] {
        Some(Copied { elements, storage, is_along_depth, .. }) => Operand::new(elements, *storage, *is_along_depth),
        None => Operand { ..operands[side] },
    });

    let (device, processors) = (queue.device(), queue.device().max_compute_units());
    let cost = |variant: &&Variant| Tiles::new(*sizes, variant.shape).cost(processors, variant.speed);
    let &Variant { shape: shape @ [rows, columns], resident, .. } = VARIANTS.iter().min_by_key(cost).unwrap_or(&VARIANTS[0]);
    let groups = Tiles::new(*sizes, shape).count().min(resident * processors);
    let (stage_bytes, room) = ((rows + columns) * ROW_BYTES, device.local_memory_size() / groups.div_ceil(processors));
    let stages = MAX_STAGES.min((room - OVERHEAD - RESERVED) / stage_bytes);

    let kernel = match columns {
        256 => matmul_hopper::<T, 128>,
        128 => matmul_hopper::<T, 64>,
        _ => matmul_hopper::<T, 32>,
    };
    let style = Style { stages: stages as u32, is_along_depth: [a.is_along_depth, b.is_along_depth] };
    let (mut maps, mut local) = (Buffer::scratch(2 * groups), Local::new(stages * stage_bytes + OVERHEAD));
    let kernel = kernel(*sizes, style, [a.storage, b.storage], a.elements, b.elements, &mut maps, &mut local, sink);
    let items = rows / BOX_ROWS * WARP_GROUP + WARP;
    let last = queue.parallel_for(NdRange::new(groups * items, items), kernel)?;
    Ok(copies.into_iter().flatten().rfold(last, |later, copy| joined(copy.event, later)))
}

/// An operand in a buffer of its own.
struct Copied<T> {
    elements: Buffer<T>,
    storage: Storage,
    is_along_depth: bool,
    event: Event,
}

/// Copies an operand unless it can be used as it is. The copy engine needs rows that start at multiples of 16 bytes,
/// and `wgmma` transposes only elements of 16 bits.
fn realigned<T: Element>(queue: &Queue, operand: &Operand<T>) -> Result<Option<Copied<T>>> {
    let (Storage { stride, pitch, .. }, unit) = (operand.storage, 16 / size_of::<T>());
    let is_along_depth = operand.is_along_depth || size_of::<T>() != 2;
    let is_aligned = operand.elements.region().is_aligned() && stride % unit == 0 && pitch % unit == 0;
    if is_aligned && is_along_depth == operand.is_along_depth {
        return Ok(None);
    }
    let [count, lines, depth] = operand.shape();
    let shape @ [_, rows, columns] = if is_along_depth { [count, lines, depth] } else { [count, depth, lines] };
    let pitch = columns.next_multiple_of(ROW_BYTES / size_of::<T>());
    let storage = Storage { shape, stride: if count == 1 { 0 } else { rows * pitch }, pitch };
    let mut elements = Buffer::scratch(count * rows * pitch);
    let event = queue.parallel_for(shape, matmul_realign(is_along_depth, storage, &operand.reader(), &mut elements))?;
    Ok(Some(Copied { elements, storage, is_along_depth, event }))
}

#[kernel]
fn matmul_realign<T: Copy>(
    item: Item<3>,
    #[specialize] is_along_depth: bool,
    storage: Storage,
    from: Callable<[usize; 3], T>,
    to: &mut [T],
) {
    let [batch, row, column] = item.id();
    let index = if is_along_depth { [batch, row, column] } else { [batch, column, row] };
    *entry(to, storage.offset(item.id())) = from.call(index);
}

#[library]
#[derive(Clone, Copy)]
struct Style {
    stages: u32,
    is_along_depth: [bool; 2],
}

/// Each lane of a consumer has `SUMS` sums, which is half as many as the tile has columns.
#[kernel]
#[expect(clippy::too_many_arguments, reason = "each is a buffer, or a group of numbers")]
fn matmul_hopper<T: Element, const SUMS: usize>(
    _: NdItem,
    sizes: Sizes,
    #[specialize] style: Style,
    storages: [Storage; 2],
    a: &[T],
    b: &[T],
    maps: &mut [[u64; 16]],
    local: &mut [u8],
    sink: Callable<([usize; 3], T::Sum), ()>,
) {
    let group = Group::<SUMS>::new(sizes, style, local);
    if group.is_producer() { group.produce([a, b], storages, maps) } else { group.consume::<T>(sink) }
}

/// A work-group's local memory has the stages, two drafts of maps, and the barriers. A stage has a box for each 64 rows of
/// the tile, and then for each 64 columns.
#[library]
struct Group<const SUMS: usize> {
    sizes: Sizes,
    is_along_depth: [bool; 2],
    /// The address of the first stage.
    start: u32,
    ring: Ring,
}

#[library]
impl<const SUMS: usize> Group<SUMS> {
    fn new(sizes: Sizes, Style { stages, is_along_depth }: Style, local: &mut [u8]) -> Self {
        // SAFETY: the instruction only computes.
        let start = (unsafe { ptx::local_address(entry(local, 0_usize)) } + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        let stage_bytes = (Self::boxes(0) + Self::boxes(1)) * BOX_BYTES;
        let barriers = start + stages * stage_bytes + 2 * size_of::<TensorMap>() as u32;
        if local_linear_id() < stages {
            let full = barriers + local_linear_id() * BARRIER_PAIR;
            // SAFETY: the launch has given room for the barriers, and nothing uses them yet.
            unsafe {
                ptx::init_barrier(full, 1);
                ptx::init_barrier(full + BARRIER_PAIR / 2, 4 * Self::boxes(0));
            }
        }
        work_group_barrier();
        Self { sizes, is_along_depth, start, ring: Ring { barriers, stage_bytes, stages, stage: 0, parity: 0 } }
    }

    /// The boxes that an operand has in each stage. The left one has a box for each consumer.
    fn boxes(side: usize) -> u32 {
        if side == 0 { items() / WARP_GROUP as u32 } else { (2 * SUMS / BOX_ROWS) as u32 }
    }

    fn is_producer(&self) -> bool {
        sub_group_id() == 4 * Self::boxes(0)
    }

    /// The stages that each tile takes.
    fn steps<T>(&self) -> u32 {
        covering(self.sizes.depth, ROW_BYTES / size_of::<T>()) as u32
    }

    fn each_tile(&self, mut visit: impl FnMut([usize; 3])) {
        let tiles = Tiles::new(self.sizes, [Self::boxes(0) as usize * BOX_ROWS, 2 * SUMS]);
        let mut number = group_id(2);
        #[unroll(1)]
        while number < tiles.count() {
            visit(tiles.corner(number));
            number += global_range(2) / items() as usize;
        }
    }

    fn produce<T>(&self, operands: [&[T]; 2], storages: [Storage; 2], maps: &mut [TensorMap]) {
        let maps = sub_slice(maps, 2 * group_id(2), 2);
        let draft = |side: usize| self.ring.barriers - ((2 - side) * size_of::<TensorMap>()) as u32;
        if lane() == 0 {
            #[unroll]
            for side in 0..2 {
                let Storage { shape: [count, rows, columns], stride, pitch } = storages[side];
                let strides = [pitch, stride].map(|elements| (elements * size_of::<T>()) as u64);
                let shape = [columns as u32, rows as u32, count as u32];
                // SAFETY: the draft is this lane's, and the host has aligned the operand, which is not empty.
                unsafe { ptx::draft_map(draft(side), &sub_slice(operands[side], 0, 1)[0], shape, strides) };
            }
        }
        sub_group_barrier();
        #[unroll]
        for side in 0..2 {
            // SAFETY: all lanes are here, and the map is this work-group's own.
            unsafe { ptx::publish_map(&mut maps[side][0], draft(side)) };
        }
        if lane() != 0 {
            return;
        }
        let mut ring = self.ring;
        self.each_tile(|corner| {
            #[unroll(1)]
            for step in 0..self.steps::<T>() {
                let full = ring.barriers + ring.stage * BARRIER_PAIR;
                // SAFETY: these are the stage's barriers, and the copies below bring all its bytes.
                unsafe {
                    ptx::wait(full + BARRIER_PAIR / 2, ring.parity ^ 1);
                    ptx::expect_bytes(full, ring.stage_bytes);
                }
                let (term, mut to) = (step * (ROW_BYTES / size_of::<T>()) as u32, self.start + ring.stage * ring.stage_bytes);
                #[unroll]
                for side in 0..2 {
                    let batch = if storages[side].shape[0] == 1 { 0 } else { corner[0] as u32 };
                    #[unroll]
                    for number in 0..Self::boxes(side) {
                        let line = corner[1 + side] as u32 + number * BOX_ROWS as u32;
                        let corner = if self.is_along_depth[side] { [term, line, batch] } else { [line, term, batch] };
                        // SAFETY: the consumers have left the stage, and the map keeps the copy within the operand.
                        unsafe { ptx::copy_box(to, &maps[side][0], corner, full) };
                        to += BOX_BYTES;
                    }
                }
                ring = advanced(ring, 1);
            }
        });
    }

    fn consume<T: Element>(&self, sink: Sink<T::Sum>) {
        let (steps, mut ring) = (self.steps::<T>(), self.ring);
        let descriptors = [sub_group_id() / 4, Self::boxes(0)].map(|number| ptx::descriptor(self.start + number * BOX_BYTES));
        self.each_tile(|[batch, top, left]| {
            // No lane has left, since a panic below is contained, and this barrier brings them together again.
            sub_group_barrier();
            // SAFETY: the whole warp group comes here, and the producer fills as many stages for the tile.
            let sums = unsafe {
                match self.is_along_depth {
                    [true, true] => ptx::multiply_stages::<T, SUMS, true, true>(ring, descriptors, steps),
                    [true, false] => ptx::multiply_stages::<T, SUMS, true, false>(ring, descriptors, steps),
                    [false, true] => ptx::multiply_stages::<T, SUMS, false, true>(ring, descriptors, steps),
                    [false, false] => ptx::multiply_stages::<T, SUMS, false, false>(ring, descriptors, steps),
                }
            };
            ring = advanced(ring, steps);
            // The sums are a row of accumulators, in each of which `wgmma` has the two lines of a lane take turns.
            #[unroll]
            for square in 0..SUMS / 8 {
                #[unroll]
                for half in 0..2 {
                    let pair = |first: usize| [0, 1].map(|offset| sums[8 * square + 2 * half + first + offset]);
                    let (column, run) = exchange(pair(0), pair(4));
                    let corner = [batch, top + sub_group_id() as usize * SIDE + line(half), left + square * SIDE + column];
                    contain(|| self.sizes.finish(sink, corner, run));
                }
            }
        });
    }
}

#[library]
fn advanced(ring: Ring, steps: u32) -> Ring {
    let (rounds, stage) = ((ring.stage + steps) / ring.stages, (ring.stage + steps) % ring.stages);
    Ring { stage, parity: (ring.parity + rounds) % 2, ..ring }
}

/// Trades a lane's two pairs of a row for four neighbours, and gives the column of the first. The stores of a row then
/// fill whole sectors of the cache.
#[library]
fn exchange<S: Number>(first: [S; 2], second: [S; 2]) -> (usize, [S; 4]) {
    let is_odd = lane() % 2 == 1;
    let other = shuffle_xor(if is_odd { first } else { second }, 1);
    let ([a, b], [c, d]) = if is_odd { (other, second) } else { (first, other) };
    (4 * ((lane() % 2 * 2) | (lane() / 2 % 2)) as usize, [a, b, c, d])
}
