//! Reduces or sorts each segment of a sequence, where offsets say where the segments start. The work is divided by
//! elements and not by segments, so it is as even for one huge segment as for many short ones. Only a CPU that has
//! many segments of numbers to sort gives each to one thread.

use sycl_rs_macros::library;
use sycl_rs_runtime::{invalid_launch, joined};

use super::by_key::{Segmented, mark};
use super::input::Source;
use super::scan::Access;
use super::sort::Segments;
use super::tile::element;
use crate::device::pairwise::is_large;
use crate::device::work_group::entry;
use crate::intrinsics::call;
use crate::{Ascending, Aspect, Buffer, DeviceType, Event, Input, Integer, Item, Operator, Or, Order, Plus, Queue};
use crate::{Result, Span, function, lambda};

impl Queue {
    /// Sets `totals[s]` to the combination of the elements in `offsets[s]..offsets[s + 1]`, which is the identity if
    /// there are none.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (x, offsets, mut sums) = (Buffer::from([1, 2, 4, 8]), Buffer::from([0_u32, 3, 3, 4]), Buffer::zeroed(3));
    /// Queue::new()?.segmented_reduce(&x, &offsets, &mut sums, Plus)?;
    /// assert_eq!(sums.to_vec()?, [7, 0, 8]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless there is one more offset than there are totals. It is a [panic](crate::ErrorKind::Panic) of the command
    /// if the offsets do not ascend from 0 to the input's length.
    #[doc(alias = "DeviceSegmentedReduce", alias = "reduceat")]
    pub fn segmented_reduce<'a, T: DeviceType + Copy, N: Integer>(
        &self,
        input: impl Input<'a, Item = T>,
        offsets: impl Input<'a, Item = N>,
        totals: &mut Span<T>,
        op: impl Operator<T> + DeviceType + Copy,
    ) -> Result<Event> {
        let (values, offsets) = (Input::__source(input)?, Input::__source(offsets)?);
        let (len, segments) = (values.0, totals.len());
        if offsets.0.checked_sub(1) != Some(segments) {
            return Err(invalid_launch(format!(
                "{segments} segments need one more offset, and there are {}",
                offsets.0
            )));
        }
        if const { !is_large::<T>() } && self.device().has(Aspect::Cpu) {
            return self.reduce_segments_serially(values, offsets, totals, op);
        }
        let (bounds, marked) = self.mark_bounds(&offsets, len)?;
        // Each total is left at its segment's last index, and the rest of this buffer is never touched.
        let mut ends = Buffer::scratch(len);
        let scanned = if const { align_of::<T>() <= 4 } {
            self.total_segments::<u32, _>(values, &bounds, &mut ends, op)
        } else {
            self.total_segments::<u64, _>(values, &bounds, &mut ends, op)
        }?;
        let Source(_, offset) = offsets;
        let total = function!(|segment: usize| {
            let (start, end) = (call(offset, segment).cast::<usize>(), call(offset, segment + 1).cast::<usize>());
            if start < end && end <= len { element(ends, end - 1) } else { op.identity() }
        });
        Ok(joined(joined(marked, scanned), self.transform(0..segments, totals, total)?))
    }

    /// Sorts the keys in each `offsets[s]..offsets[s + 1]` as [`sort_by`](Self::sort_by) does.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let mut x = Buffer::from([9, 4, 7, 2, 1]);
    /// Queue::new()?.segmented_sort(&mut x, &Buffer::from([0_u32, 3, 5]), Ascending)?;
    /// assert_eq!(x.to_vec()?, [4, 7, 9, 1, 2]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there are no offsets, or over 2³² segments. It is a [panic](crate::ErrorKind::Panic) of the command if the
    /// offsets do not ascend from 0 to the number of keys.
    #[doc(alias = "DeviceSegmentedSort")]
    pub fn segmented_sort<'a, K: DeviceType + Copy, N: Integer>(
        &self,
        keys: &mut Span<K>,
        offsets: impl Input<'a, Item = N>,
        order: impl Order<'a, K>,
    ) -> Result<Event> {
        let mut nothing = Buffer::<()>::scratch(keys.len());
        self.segmented_sort_by_key(keys, &mut nothing, offsets, order)
    }

    /// Does what [`segmented_sort`](Self::segmented_sort) does, and moves each of the `values` with its key.
    pub fn segmented_sort_by_key<'a, K: DeviceType + Copy, V: DeviceType + Copy, N: Integer>(
        &self,
        keys: &mut Span<K>,
        values: &mut Span<V>,
        offsets: impl Input<'a, Item = N>,
        order: impl Order<'a, K>,
    ) -> Result<Event> {
        let len = crate::host::span::same_length(keys.len(), values.len())?;
        let offsets = Input::__source(offsets)?;
        if !(1..=1 << 32).contains(&offsets.0) {
            return Err(invalid_launch(format!("a segmented sort takes 1 to 2³² offsets, not {}", offsets.0)));
        }
        let ((bounds, marked), Source(count, offset)) = (self.mark_bounds(&offsets, len)?, offsets);
        let offset = function!(|number: usize| call(offset, number).cast::<usize>());
        let segments = Segments { offsets: Source(count, offset), bounds: &bounds };
        let sorted = Order::__sort_segments(&order, self, (keys, values), &segments);
        Ok(joined(marked, sorted.unwrap_or_else(|| self.sort_twice(keys, values, &bounds, order))?))
    }

    /// Sorts all the keys, and then sorts them by segment. That sort is stable, so it keeps the order within each.
    fn sort_twice<'a, K: DeviceType + Copy, V: DeviceType + Copy>(
        &self,
        keys: &mut Span<K>,
        values: &mut Span<V>,
        bounds: &Span<u32>,
        order: impl Order<'a, K>,
    ) -> Result<Event> {
        let (len, mut segments) = (keys.len(), Buffer::scratch(keys.len()));
        let heads = Source(len, function!(|index: usize| u32::from(is_bound(bounds, index))));
        let numbered = self.inclusive_scan(heads, &mut segments, Plus)?;
        if const { size_of::<V>() == 0 } {
            let sorted = joined(numbered, self.sort_by_key(keys, &mut segments, order)?);
            Ok(joined(sorted, self.sort_by_key(&mut segments, keys, Ascending)?))
        } else {
            let (mut indices, mut moved) = (Buffer::<usize>::scratch(len), Buffer::scratch(len));
            let events = [
                self.argsort(&*keys, &mut indices, order)?,
                self.gather(&segments, &indices, &mut moved)?,
                self.sort_by_key(&mut moved, &mut indices, Ascending)?,
                self.reorder(keys, &indices)?,
                self.reorder(values, &indices)?,
            ];
            Ok(events.into_iter().fold(numbered, joined))
        }
    }

    /// Checks the offsets, and sets a bit for each of them among the positions up to `len`.
    fn mark_bounds<N: Integer>(&self, Source(count, offset): &Source<N>, len: usize) -> Result<(Buffer<u32>, Event)> {
        let (mut bounds, count) = (Buffer::<u32>::zeroed(len / 32 + 2), *count);
        let words = bounds.atomic();
        let kernel = lambda!(|item: Item| {
            let (number, own) = (item.id(), call(offset, item.id()));
            let position = checked_offset(number, count, call(offset, number.saturating_sub(1)), own, len);
            words[position / 32].fetch_or(1 << (position % 32));
        });
        let event = self.parallel_for(count, kernel)?;
        Ok((bounds, event))
    }

    fn total_segments<M: Integer, T: DeviceType + Copy>(
        &self,
        Source(len, value): Source<T>,
        bounds: &Span<u32>,
        ends: &mut Span<T>,
        op: impl Operator<T> + DeviceType + Copy,
    ) -> Result<Event> {
        let elements = function!(|access: Access<(M, T), bool>| match access {
            Access::Load(index) =>
                ((mark::<M>(is_bound(bounds, index)), call(value, index)), is_bound(bounds, index.wrapping_add(1))),
            Access::Store(index, (marks, total), is_last) => {
                if is_last {
                    *entry(&mut ends[..], index) = total;
                }
                ((marks, total), is_last)
            }
            Access::End(total, blank) => (total, blank),
        });
        self.scan::<_, _, _, true>(len, elements, Segmented(Or, op))
    }
}

#[library]
pub(super) fn checked_offset<N: Integer>(number: usize, count: usize, previous: N, offset: N, len: usize) -> usize {
    let position = offset.cast::<usize>();
    assert!(number > 0 || offset == N::ZERO, "the first offset of the segments is {offset}, and has to be 0");
    assert!(previous <= offset, "the offsets of the segments go down from {previous} to {offset}");
    assert!(offset >= N::ZERO && position <= len, "the offset {offset} is outside a sequence of {len} elements");
    assert!(number + 1 < count || position == len, "the last offset of the segments is {offset}, and has to be {len}");
    position
}

#[library]
fn is_bound(bounds: &[u32], position: usize) -> bool {
    element(bounds, position / 32) >> (position % 32) & 1 != 0
}

/// The first bound from a position on, or `limit` if there is none before that.
#[library]
pub(super) fn next_bound(bounds: &[u32], mut position: usize, limit: usize) -> usize {
    while position < limit {
        let bits = element(bounds, position / 32) >> (position % 32);
        if bits != 0 {
            return limit.min(position + bits.trailing_zeros() as usize);
        }
        position = (position | 31) + 1;
    }
    limit
}
