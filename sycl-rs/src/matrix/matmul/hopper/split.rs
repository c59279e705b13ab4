//! Shares long sums among work-groups, where there are too few tiles to keep the multiprocessors busy.
//!
//! The terms are cut into *parts*, which the kernel multiplies as if they were a batch. A second kernel adds the parts'
//! sums up in their order. That changes the rounding, so it is only for the types whose bits are the matrix unit's own, or
//! exact. The parts follow from the sizes and the device, and never from a measurement.

use sycl_rs_runtime::joined;

use super::consumers::has_wgmma;
use super::ptx::{BOX_ROWS, ROW_BYTES};
use crate::algorithms::tile::element;
use crate::device::work_group::entry;
use crate::matrix::Element;
use crate::matrix::element::accumulate;
use crate::matrix::matmul::factor::Storage;
use crate::matrix::matmul::tiles::Tiles;
use crate::matrix::matmul::{HostSink, Sizes};
use crate::{Buffer, Callable, Event, Item, Number, Queue, Result, function, kernel};

/// The fewest stages that a part fills. Those take about as long as the second kernel.
const MIN_STEPS: usize = 32;

/// Has `launch` make the sums, whole or in parts. The matrices of its batch are the parts of the first product, then those
/// of the second, and so on.
pub(super) fn multiply<T: Element>(
    queue: &Queue,
    sizes @ Sizes { batches, rows, columns, depth }: Sizes,
    sink: &HostSink<T::Sum>,
    launch: impl Fn(Sizes, &HostSink<T::Sum>) -> Result<Event>,
) -> Result<Event> {
    let (step, tiles) = (ROW_BYTES / size_of::<T>(), Tiles::new(sizes, [BOX_ROWS; 2]).count());
    let most = (queue.device().max_compute_units() / tiles).min(depth / (MIN_STEPS * step));
    if most < 2 || !has_wgmma::<T>() {
        return launch(sizes, sink);
    }
    let part = depth.div_ceil(most).next_multiple_of(step);
    let parts = depth.div_ceil(part);
    let storage = Storage { shape: [batches * parts, rows, columns], stride: rows * columns, pitch: columns };
    let mut sums = Buffer::<T::Sum>::scratch(batches * parts * rows * columns);
    let keep = function!(|(index, sum): ([usize; 3], T::Sum)| {
        *entry(&mut sums[..], storage.offset(index)) = sum;
    });
    let first = launch(Sizes { batches: batches * parts, depth: part, ..sizes }, &keep)?;
    drop(keep);
    Ok(joined(first, queue.parallel_for([batches, rows, columns], matmul_join::<T>(parts, storage, &sums, sink))?))
}

#[kernel]
fn matmul_join<T: Element>(
    item: Item<3>,
    parts: usize,
    storage: Storage,
    sums: &[T::Sum],
    sink: Callable<([usize; 3], T::Sum), ()>,
) {
    let ([batch, row, column], mut sum) = (item.id(), T::Sum::ZERO);
    for part in 0..parts {
        accumulate(&mut sum, element(sums, storage.offset([batch * parts + part, row, column])), T::Sum::ONE);
    }
    sink.call((item.id(), sum));
}
