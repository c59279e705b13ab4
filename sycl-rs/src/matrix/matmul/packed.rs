//! The kernel for a CPU, after Goto and van de Geijn's "Anatomy of high-performance matrix multiplication".
//!
//! Both operands are first copied into *panels* of a few lines, in the order in which they will be read. The sums of one
//! panel's rows and another's columns fill the vector registers. A work-group makes a block of those, a slab of terms at
//! a time, so that the right panel stays in the first cache and the left ones in the second.

use sycl_rs_macros::library;
use sycl_rs_runtime::joined;

use super::choice::launch_fastest;
use super::factor::{Operand, Reader};
use super::tiles::{Tiles, covering, divide};
use super::{Product, Sink, Sizes, direct};
use crate::algorithms::tile::element;
use crate::device::work_group::entry;
use crate::host::data::Scalar;
use crate::intrinsics::{group_id, local_linear_id};
use crate::matrix::Element;
use crate::matrix::element::accumulate;
use crate::{Buffer, Callable, Event, Item, Local, NdItem, NdRange, Number, Queue, Result, kernel};

/// The items of a work-group, which are neighbouring columns.
const LANES: usize = 16;
/// The terms of a slab.
const SLAB: usize = 256;
/// The terms that an item packs. If they are neighbours, a few short vectors take the place of a gather for each.
const RUN: usize = 4;
/// The most panels along the side of a block, unless the tuner finds more to be faster.
const MAX_PANELS: usize = 8;
/// Panels are not used if the registers would hold this many sums for each one that is wanted.
const MAX_PADDING: usize = 12;

pub(super) fn multiply<T: Element>(queue: &Queue, product: &Product<T>) -> Result<Event> {
    match (has_avx512(), size_of::<T::Sum>()) {
        (true, 4) => in_panels::<T, 12, 2>(queue, product),
        (true, _) => in_panels::<T, 8, 1>(queue, product),
        (false, 4) => in_panels::<T, 6, 2>(queue, product),
        (false, _) => in_panels::<T, 6, 1>(queue, product),
    }
}

/// Whether the registers hold more rows of sums.
fn has_avx512() -> bool {
    cfg_select! {
        target_arch = "x86_64" => is_x86_feature_detected!("avx512bw"),
        _ => false,
    }
}

/// Each item has `ROWS` × `COLUMNS` sums at a time.
fn in_panels<T: Element, const ROWS: usize, const COLUMNS: usize>(
    queue: &Queue,
    product @ Product { sizes, operands: [a, b], sink }: &Product<T>,
) -> Result<Event> {
    let (device, lanes) = (queue.device(), LANES.min(queue.device().max_work_group_size()));
    if ROWS * COLUMNS * lanes >= MAX_PADDING * sizes.rows.min(ROWS) * sizes.columns.min(COLUMNS * lanes) {
        return direct::multiply(queue, product);
    }
    let tiles = |panels: usize| Tiles::new(*sizes, [panels * ROWS, panels * COLUMNS * lanes]);
    let len = |tiles: Tiles| tiles.shape[0] * tiles.shape[1];
    let suits = |&panels: &usize| {
        panels == 1
            || tiles(panels).count() >= 4 * device.max_compute_units()
                && len(tiles(panels)) * size_of::<T::Sum>() < device.local_memory_size()
    };
    let panels = (1..=MAX_PANELS).rfind(suits).unwrap_or(1);
    let candidates = [panels, 2 * panels, panels / 2].into_iter().filter(|panels| *panels > 0 && suits(panels));

    let ((left, first), (right, second)) = (pack(queue, a, ROWS)?, pack(queue, b, COLUMNS * lanes)?);
    let is_batched = [a, b].map(|operand| operand.shape()[0] > 1);
    let last = launch_fastest(queue, *sizes, &Vec::from_iter(candidates.map(tiles)), |tiles, submit| {
        let mut partial = Local::new(len(tiles));
        let kernel = matmul_packed::<T::Sum, ROWS, COLUMNS>(*sizes, is_batched, &left, &right, &mut partial, sink);
        submit(NdRange::new(tiles.count() * lanes, lanes), kernel)
    })?;
    Ok(joined(joined(first, second), last))
}

/// Copies an operand into panels of `width` lines. A panel has the first term of all its lines, then the second, and so
/// on. The last panel repeats the last line, for sums that nothing reads.
fn pack<T: Element>(queue: &Queue, operand: &Operand<T>, width: usize) -> Result<(Buffer<T::Sum>, Event)> {
    let [count, lines, depth] = operand.shape();
    let range @ [all, ..] = [count * lines.div_ceil(width), depth.div_ceil(RUN), width];
    let mut panels = Buffer::scratch(all * depth * width);
    let event = queue.parallel_for(range, matmul_pack(lines, depth, width, &operand.reader(), &mut panels))?;
    Ok((panels, event))
}

#[kernel]
fn matmul_pack<T: Element>(
    item: Item<3>,
    lines: usize,
    depth: usize,
    #[specialize] width: usize,
    operand: Callable<[usize; 3], T>,
    panels: &mut [T::Sum],
) {
    pack_run(item.id(), [lines, depth, width], operand, panels);
}

#[library]
fn pack_run<T: Element>(
    [panel, run, offset]: [usize; 3],
    [lines, depth, width]: [usize; 3],
    operand: Reader<T>,
    panels: &mut [T::Sum],
) {
    let ((batch, number), first) = (divide(panel, covering(lines, width)), run * RUN);
    let read = |term: usize| operand.call([batch, (number * width + offset).min(lines - 1), term]).widen();
    let place = |term: usize| (panel * depth + term) * width + offset;
    if first + RUN <= depth {
        let terms: [T::Sum; RUN] = std::array::from_fn(|term| read(first + term));
        #[unroll]
        for term in 0..RUN {
            *entry(panels, place(first + term)) = terms[term];
        }
    } else {
        #[unroll(1)]
        for term in first..depth {
            *entry(panels, place(term)) = read(term);
        }
    }
}

/// `partial` has room for the sums of one block, and so tells its size.
#[kernel]
fn matmul_packed<S: Number + Scalar, const ROWS: usize, const COLUMNS: usize>(
    item: NdItem,
    sizes: Sizes,
    is_batched: [bool; 2],
    left: &[S],
    right: &[S],
    partial: &mut [S],
    sink: Callable<([usize; 3], S), ()>,
) {
    let lanes = item.local_range();
    let panels = (partial.len() / (ROWS * COLUMNS * lanes)).isqrt();
    Block::<S, ROWS, COLUMNS> { sizes, lanes, panels, is_batched, left, right }.make(partial, sink);
}

/// The work-group's part of the product.
#[library]
struct Block<'a, S, const ROWS: usize, const COLUMNS: usize> {
    sizes: Sizes,
    lanes: usize,
    /// The number of panels along each side.
    panels: usize,
    /// Whether each operand has a matrix for every batch.
    is_batched: [bool; 2],
    left: &'a [S],
    right: &'a [S],
}

#[library]
impl<S: Number + Scalar, const ROWS: usize, const COLUMNS: usize> Block<'_, S, ROWS, COLUMNS> {
    /// `partial` keeps the sums from one slab to the next.
    fn make(&self, partial: &mut [S], sink: Sink<S>) {
        let (Sizes { rows, columns, depth, .. }, lane) = (self.sizes, local_linear_id() as usize);
        let width = COLUMNS * self.lanes;
        let [batch, top, left] = Tiles::new(self.sizes, [self.panels * ROWS, self.panels * width]).corner(group_id(2));
        let (down, across) =
            (covering(rows - top, ROWS).min(self.panels), covering(columns - left, width).min(self.panels));
        let first_line = |side: usize, lines: usize, width: usize| {
            if self.is_batched[side] { batch * covering(lines, width) * width } else { 0 }
        };
        let (a, b) = (first_line(0, rows, ROWS) + top, first_line(1, columns, width) + left);
        let place = |i: usize, j: usize, y: usize, x: usize| {
            (((j * self.panels + i) * ROWS + y) * COLUMNS + x) * self.lanes + lane
        };
        for slab in 0..covering(depth, SLAB).max(1) {
            let (first, end) = (slab * SLAB, depth.min((slab + 1) * SLAB));
            for j in 0..across {
                for i in 0..down {
                    let mut sums = [[S::ZERO; COLUMNS]; ROWS];
                    if slab > 0 {
                        Self::each_sum(|y, x| sums[y][x] = *entry(partial, place(i, j, y, x)));
                    }
                    self.add_terms(&mut sums, (a + i * ROWS) * depth, (b + j * width) * depth + lane, first, end);
                    Self::each_sum(|y, x| *entry(partial, place(i, j, y, x)) = sums[y][x]);
                }
            }
        }
        for y in 0..(rows - top).min(down * ROWS) {
            for x in 0..across * COLUMNS {
                let column = left + x * self.lanes + lane;
                if column < columns {
                    let sum = *entry(partial, place(y / ROWS, x / COLUMNS, y % ROWS, x % COLUMNS));
                    sink.call(([batch, top + y, column], sum));
                }
            }
        }
    }

    /// `a` and `b` are where the item's elements start in the two panels.
    fn add_terms(&self, sums: &mut [[S; COLUMNS]; ROWS], a: usize, b: usize, first: usize, end: usize) {
        #[unroll(2)]
        for term in first..end {
            Self::each_sum(|y, x| {
                let right = element(self.right, b + (term * COLUMNS + x) * self.lanes);
                accumulate(&mut sums[y][x], element(self.left, a + term * ROWS + y), right);
            });
        }
    }

    fn each_sum(mut visit: impl FnMut(usize, usize)) {
        #[unroll]
        for index in 0..ROWS * COLUMNS {
            visit(index / COLUMNS, index % COLUMNS);
        }
    }
}
