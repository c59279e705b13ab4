//! Reduces a sequence to one value, [pairwise](crate::device::pairwise): each work-group a tile of it, and then one
//! group their totals.

use sycl_rs_runtime::{joined, streaming_range};

use super::input::Source;
use crate::device::pairwise::{BLOCK_ROWS, gather, is_large, tile_total};
use crate::device::work_group::entry;
use crate::host::span::same_length;
use crate::intrinsics::{call, visit};
use crate::{
    Aspect, Buffer, DeviceType, Event, Function, Input, NdItem, NdRange, Operator, Queue, Result, Span, function,
    lambda,
};

impl Queue {
    /// Combines the elements pairwise, and waits for the result, which has the same bits on every device.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// assert_eq!(Queue::new()?.reduce(&Buffer::from([3, -4, 5]), Min)?, -4);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "sum", alias = "accumulate")]
    pub fn reduce<'a, I: Input<'a>>(
        &self,
        input: I,
        op: impl Operator<I::Item> + DeviceType + Copy,
    ) -> Result<I::Item> {
        self.transform_reduce(input, op, function!(|x: I::Item| x))
    }

    /// Combines what `f` makes of each element, in the way of [`reduce`](Self::reduce).
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (x, y) = (Buffer::from([1.0, 2.0]), Buffer::from([3.0, 4.0]));
    /// let dot = Queue::new()?.transform_reduce((&x, &y), Plus, function!(|(x, y): (f32, f32)| x * y))?;
    /// assert_eq!(dot, 11.0);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "inner_product", alias = "dot")]
    pub fn transform_reduce<'a, I: Input<'a>, R: DeviceType + Copy>(
        &self,
        input: I,
        op: impl Operator<R> + DeviceType + Copy,
        f: Function<'a, I::Item, R>,
    ) -> Result<R> {
        let mut result = self.result_for_host()?;
        self.transform_reduce_into(input, &mut result, op, f)?;
        Ok(result.to_vec()?[0])
    }

    /// Room for a value that the host will wait for. A GPU writes it to pinned memory, which spares a copy.
    fn result_for_host<T: DeviceType>(&self) -> Result<Buffer<T>> {
        if !(self.device().has(Aspect::Gpu) && self.device().has(Aspect::UsmHostAllocations)) {
            return Ok(Buffer::scratch(1));
        }
        let result = self.malloc_host(1)?;
        // The host writes the zeros now, where the queue would first wait for its stream to empty.
        drop(result.read()?);
        Ok(result)
    }

    /// Does what [`transform_reduce`](Self::transform_reduce) does without waiting. The total replaces the one element
    /// of `result`, where later kernels can use it.
    pub fn transform_reduce_into<'a, I: Input<'a>, R: DeviceType + Copy>(
        &self,
        input: I,
        result: &mut Span<R>,
        op: impl Operator<R> + DeviceType + Copy,
        f: Function<'a, I::Item, R>,
    ) -> Result<Event> {
        same_length(result.len(), 1)?;
        let (Source(len, value), (most, size)) = (I::__source(input)?, streaming_range(self.device()));
        let value = function!(|index: usize| call(f, call(value, index)));
        // While the device has an item for each element, a costly function is best spread over them all.
        if len <= most * size || is_large::<R>() {
            self.reduce_in_blocks::<R, 1, 1>(len, value, result, op)
        } else if const { size_of::<I::Item>() <= 2 } && self.device().has(Aspect::Gpu) {
            // A lane loads at least a word at a time.
            self.reduce_in_blocks::<R, BLOCK_ROWS, 4>(len, value, result, op)
        } else {
            self.reduce_in_blocks::<R, BLOCK_ROWS, 1>(len, value, result, op)
        }
    }

    fn reduce_in_blocks<T: DeviceType + Copy, const ROWS: usize, const RUN: usize>(
        &self,
        len: usize,
        value: Function<usize, T>,
        result: &mut Span<T>,
        op: impl Operator<T> + DeviceType + Copy,
    ) -> Result<Event> {
        let ((most, size), lanes) = (streaming_range(self.device()), self.device().sub_group_size() as usize);
        // Short tiles keep a GPU's reads close together, but leave more totals to the one group that gathers them. So
        // they grow with a root of the length, and faster on a CPU, which pays more for each.
        let rounds = len.div_ceil(most.div_ceil(4) * size * ROWS * RUN).max(1);
        let root = if self.device().has(Aspect::Gpu) { 3 } else { 2 };
        let blocks = lanes.min(1 << ((rounds.ilog2() + 1) / root));
        let tiles = len.div_ceil(blocks * size * ROWS * RUN).max(1);
        let mut totals = Buffer::<T>::scratch(tiles);
        // A kernel without checks cannot fail by itself, and its scratch buffers then need no zeros.
        let each_tile = lambda!(|item: NdItem| {
            // Fusion relies on `tile_total` asking for each element exactly once.
            let element = |index: usize| call(value, visit(index, len));
            let total = tile_total::<T, ROWS, RUN>(item.group_id(), blocks, len, element, &op);
            if item.group().is_leader() {
                *entry(&mut totals[..], item.group_id()) = total.unwrap_or(op.identity());
            }
            if item.global_id() == 0 {
                *entry(&mut result[..], 0_usize) = op.identity();
            }
        });
        let first = self.parallel_for(NdRange::new(tiles * size, size), each_tile)?;
        let all_tiles = lambda!(|_item: NdItem| gather(&mut totals[..], &mut result[..], &op));
        Ok(joined(first, self.parallel_for(NdRange::new(size, size), all_tiles)?))
    }
}
