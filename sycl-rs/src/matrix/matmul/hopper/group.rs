//! What a work-group's sub-groups share, and the producer.

use sycl_rs_macros::library;

use super::ptx::{self, BOX_BYTES, BOX_ROWS, ROW_BYTES, Ring, TensorMap};
use super::{ALIGNMENT, WARP_GROUP};
use crate::device::work_group::{entry, items};
use crate::intrinsics::{global_range, group_id, lane, local_linear_id, sub_group_barrier};
use crate::intrinsics::{sub_group_id, sub_slice, work_group_barrier};
use crate::matrix::Element;
use crate::matrix::matmul::Sizes;
use crate::matrix::matmul::factor::Storage;
use crate::matrix::matmul::tiles::{Tiles, covering, divide};
use crate::{Callable, NdItem, kernel};

#[library]
#[derive(Clone, Copy)]
pub(super) struct Style {
    pub stages: u32,
    pub is_along_depth: [bool; 2],
}

/// Each lane of a consumer has `SUMS` sums, which is half as many as the tile has columns.
#[kernel]
#[expect(clippy::too_many_arguments, reason = "each is a buffer, or a group of numbers")]
pub(super) fn matmul_hopper<T: Element, const SUMS: usize>(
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
#[derive(Clone, Copy)]
pub(super) struct Group<const SUMS: usize> {
    pub sizes: Sizes,
    pub is_along_depth: [bool; 2],
    /// The address of the first stage.
    pub start: u32,
    pub ring: Ring,
}

#[library]
impl<const SUMS: usize> Group<SUMS> {
    fn new(sizes: Sizes, Style { stages, is_along_depth }: Style, local: &mut [u8]) -> Self {
        // SAFETY: the instruction only computes.
        let start = unsafe { ptx::local_address(entry(local, 0_usize)) }.div_ceil(ALIGNMENT) * ALIGNMENT;
        let stage_bytes = (Self::boxes(0) + Self::boxes(1)) * BOX_BYTES;
        let barriers = start + stages * stage_bytes + 2 * size_of::<TensorMap>() as u32;
        let ring = Ring { barriers, stage_bytes, stages, stage: 0, parity: 0 };
        if local_linear_id() < stages {
            let own = Ring { stage: local_linear_id(), ..ring };
            // SAFETY: the launch has given room for the barriers, and nothing uses them yet.
            unsafe {
                ptx::init_barrier(own.full(), 1);
                ptx::init_barrier(own.empty(), 4 * Self::boxes(0));
            }
        }
        work_group_barrier();
        Self { sizes, is_along_depth, start, ring }
    }

    /// The boxes that an operand has in each stage. The left one has a box for each consumer.
    pub(super) fn boxes(side: usize) -> u32 {
        if side == 0 { items() / WARP_GROUP as u32 } else { (2 * SUMS / BOX_ROWS) as u32 }
    }

    fn is_producer(&self) -> bool {
        sub_group_id() == 4 * Self::boxes(0)
    }

    /// The stages that each tile takes.
    pub(super) fn steps<T>(&self) -> u32 {
        covering(self.sizes.depth, ROW_BYTES / size_of::<T>()) as u32
    }

    pub(super) fn each_tile(&self, mut visit: impl FnMut([usize; 3])) {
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
        // A box whose rows are terms is a square, so that it has as many terms as the other kind.
        let box_rows =
            |side: usize| (if self.is_along_depth[side] { BOX_ROWS } else { ROW_BYTES / size_of::<T>() }) as u32;
        if lane() == 0 {
            #[unroll]
            for side in 0..2 {
                let Storage { shape: [count, rows, columns], stride, pitch } = storages[side];
                let strides = [pitch, stride].map(|elements| (elements * size_of::<T>()) as u64);
                let shape = [columns as u32, rows as u32, count as u32];
                // SAFETY: the draft is this lane's, and the host has aligned the operand, which is not empty.
                unsafe {
                    ptx::draft_map(draft(side), &sub_slice(operands[side], 0, 1)[0], shape, strides, box_rows(side))
                };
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
        // The operands have more terms than the sizes say if the sums are split.
        let [_, rows, columns] = storages[0].shape;
        let parts = covering(if self.is_along_depth[0] { columns } else { rows }, self.sizes.depth);
        let mut ring = self.ring;
        self.each_tile(|corner| {
            let (batch, part) = divide(corner[0], parts);
            #[unroll(1)]
            for step in 0..self.steps::<T>() {
                // SAFETY: these are the stage's barriers, and the copies below bring all its bytes.
                unsafe {
                    ptx::wait(ring.empty(), ring.parity ^ 1);
                    ptx::expect_bytes(ring.full(), ring.stage_bytes);
                }
                let term = (part * self.sizes.depth) as u32 + step * (ROW_BYTES / size_of::<T>()) as u32;
                let mut to = self.start + ring.stage * ring.stage_bytes;
                #[unroll]
                for side in 0..2 {
                    let batch = if storages[side].shape[0] == 1 { 0 } else { batch as u32 };
                    #[unroll]
                    for number in 0..Self::boxes(side) * BOX_ROWS as u32 / box_rows(side) {
                        let line = corner[1 + side] as u32 + number * box_rows(side);
                        let corner = if self.is_along_depth[side] { [term, line, batch] } else { [line, term, batch] };
                        // SAFETY: the consumers have left the stage, and the map keeps the copy within the operand.
                        unsafe { ptx::copy_box(to, &maps[side][0], corner, ring.full()) };
                        to += box_rows(side) * ROW_BYTES as u32;
                    }
                }
                ring = ring.advanced(1);
            }
        });
    }
}
