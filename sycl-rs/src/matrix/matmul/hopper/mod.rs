//! The kernel for NVIDIA's Hopper.
//!
//! A work-group stays on its multiprocessor, and makes one tile after another. Its last sub-group is the *producer*,
//! which has the copy engine fill a [`Ring`](ptx::Ring) of stages. Each warp group before that is a *consumer*, which
//! multiplies 64 rows. The producer runs ahead, so the next tile's terms arrive while the consumers store their sums.

mod consumers;
mod group;
mod ptx;
mod split;

use sycl_rs_runtime::joined;

use self::consumers::has_wgmma;
use self::group::{Style, matmul_hopper};
use self::ptx::{BARRIER_PAIR, BOX_ROWS, ROW_BYTES, TensorMap};
use super::choice::{launch_fastest, promising};
use super::factor::{Operand, Storage};
use super::{HostSink, Product, Sizes};
use crate::device::work_group::entry;
use crate::matrix::Element;
use crate::{Aspect, Buffer, Callable, Device, Event, Item, Local, NdRange, Queue, Result, kernel};

const WARP: usize = 32;
const WARP_GROUP: usize = 4 * WARP;
/// What the address of a box is a multiple of.
const ALIGNMENT: u32 = 1024;
const MAX_STAGES: usize = 8;
/// The local memory that a work-group needs beside its stages: to align them, and for the drafts and the barriers.
const OVERHEAD: usize = ALIGNMENT as usize + 2 * size_of::<TensorMap>() + MAX_STAGES * BARRIER_PAIR as usize;
/// The local memory that the driver keeps for each work-group.
const RESERVED: usize = 1024;

/// The most work-groups that any variant has on a multiprocessor.
const MAX_RESIDENT: usize = 3;

/// A shape of tile.
struct Variant {
    shape: [usize; 2],
    /// The work-groups for which a multiprocessor has registers.
    resident: usize,
    /// An estimate of its speed, in percent of that of the largest shape.
    speed: usize,
}

fn variants<T: Element>() -> &'static [Variant] {
    match size_of::<T>() {
        _ if has_wgmma::<T>() => &[
            Variant { shape: [128, 256], resident: 1, speed: 100 },
            Variant { shape: [128, 128], resident: 1, speed: 80 },
            Variant { shape: [64, 128], resident: 2, speed: 55 },
            Variant { shape: [128, 64], resident: 2, speed: 55 },
            Variant { shape: [64, 64], resident: 3, speed: 42 },
        ],
        4 => &[
            Variant { shape: [128, 128], resident: 1, speed: 100 },
            Variant { shape: [64, 128], resident: 2, speed: 90 },
            Variant { shape: [128, 64], resident: 1, speed: 75 },
            Variant { shape: [64, 64], resident: 3, speed: 75 },
        ],
        _ => &[
            Variant { shape: [128, 64], resident: 1, speed: 100 },
            Variant { shape: [64, 64], resident: 2, speed: 90 },
        ],
    }
}

pub(super) fn suits<T: Element>(device: &Device, &Product { sizes, .. }: &Product<T>) -> bool {
    // The copy engine takes coordinates of 31 bits, and a tile may reach beyond the matrix.
    let is_in_range = |len: &usize| (1..1 << 30).contains(len);
    device.has(Aspect::WarpGroupMatrix)
        && [sizes.batches, sizes.rows, sizes.columns, sizes.depth].iter().all(is_in_range)
}

pub(super) fn multiply<T: Element>(queue: &Queue, Product { sizes, operands, sink }: &Product<T>) -> Result<Event> {
    let copies = [realigned(queue, &operands[0])?, realigned(queue, &operands[1])?];
    let operands = [0, 1].map(|side| match &copies[side] {
        Some(Copied { elements, storage, is_along_depth, .. }) => Operand::new(elements, *storage, *is_along_depth),
        None => Operand { ..operands[side] },
    });
    let last = split::multiply::<T>(queue, *sizes, sink, |sizes, sink| launch(queue, sizes, &operands, sink))?;
    Ok(copies.into_iter().flatten().rfold(last, |later, copy| joined(copy.event, later)))
}

fn launch<T: Element>(queue: &Queue, sizes: Sizes, [a, b]: &[Operand<T>; 2], sink: &HostSink<T::Sum>) -> Result<Event> {
    let (device, processors) = (queue.device(), queue.device().max_compute_units());
    let shapes = variants::<T>().iter().map(|variant| (variant.shape, variant.speed));
    launch_fastest(queue, sizes, &promising(sizes, processors, shapes), |tiles, submit| {
        let &Variant { shape: [rows, columns], resident, .. } =
            variants::<T>().iter().find(|variant| variant.shape == tiles.shape).expect("the shape is a variant's");
        let groups = tiles.count().min(resident * processors);
        let (stage_bytes, room) =
            ((rows + columns) * ROW_BYTES, device.local_memory_size() / groups.div_ceil(processors));
        let stages = MAX_STAGES.min((room - OVERHEAD - RESERVED) / stage_bytes);

        let kernel = match columns {
            256 => matmul_hopper::<T, 128>,
            128 => matmul_hopper::<T, 64>,
            _ => matmul_hopper::<T, 32>,
        };
        let style = Style { stages: stages as u32, is_along_depth: [a.is_along_depth, b.is_along_depth] };
        let mut maps = Buffer::scratch(2 * MAX_RESIDENT * processors);
        let mut local = Local::new(stages * stage_bytes + OVERHEAD);
        let kernel = kernel(sizes, style, [a.storage, b.storage], a.elements, b.elements, &mut maps, &mut local, sink);
        let items = rows / BOX_ROWS * WARP_GROUP + WARP;
        submit(NdRange::new(groups * items, items), kernel)
    })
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
    let is_along_depth = operand.is_along_depth || has_wgmma::<T>() && size_of::<T>() != 2;
    let is_aligned = operand.elements.region().is_aligned() && stride % unit == 0 && pitch % unit == 0;
    if is_aligned && is_along_depth == operand.is_along_depth {
        return Ok(None);
    }
    let [count, lines, depth] = operand.shape();
    let shape @ [_, rows, columns] = if is_along_depth { [count, lines, depth] } else { [count, depth, lines] };
    // Long rows start where a line of the cache does. Short ones would waste too much memory.
    let line = ROW_BYTES / size_of::<T>();
    let pitch = columns.next_multiple_of(if columns < 4 * line { unit } else { line });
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
