//! Stable sorting. An [`Order`] chooses between a radix sort and a merge sort, and each moves [pairs] of a key and a
//! value to and fro between the caller's buffers and spare ones.

mod buckets;
mod counting;
mod key;
mod merge;
mod onesweep;
mod order;
mod pairs;
mod segments;

pub use key::SortKey;
pub use order::{Ascending, Descending, Order};
pub(super) use segments::Segments;

use sycl_rs_runtime::joined;

use super::input::{Source, matching};
use crate::host::span::same_length;
use crate::{Aspect, Buffer, DeviceType, Event, Input, Integer, Number, Queue, Result, Span, function};
use key::Radix;

/// The most bytes of a key or a value that move in every pass. Larger ones move once, after their indices are sorted.
const LARGEST_MOVED: usize = 16;

impl Queue {
    /// Sorts numbers from the least to the greatest. Floats are in the order of [`f64::total_cmp`].
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let mut x = Buffer::from([2.5_f32, -1.0, 0.0]);
    /// Queue::new()?.sort(&mut x)?;
    /// assert_eq!(x.to_vec()?, [-1.0, 0.0, 2.5]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "stable_sort", alias = "SortKeys", alias = "radix_sort")]
    pub fn sort<K: SortKey>(&self, keys: &mut Span<K>) -> Result<Event> {
        self.sort_by(keys, Ascending)
    }

    /// Sorts elements of any type in an [`Order`]. Equal ones keep their order.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (queue, mut x) = (Queue::new()?, Buffer::from([1, -3, 2, -1]));
    /// queue.sort_by(&mut x, function!(|x: i32| x.abs()))?;
    /// assert_eq!(x.to_vec()?, [1, -1, 2, -3]);
    /// queue.sort_by(&mut x, function!(|(a, b): (i32, i32)| b.cmp(&a)))?;
    /// assert_eq!(x.to_vec()?, [2, 1, -1, -3]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "merge_sort", alias = "SortKeysDescending")]
    pub fn sort_by<'a, K: DeviceType + Copy>(&self, keys: &mut Span<K>, order: impl Order<'a, K>) -> Result<Event> {
        let mut nothing = Buffer::<()>::scratch(keys.len());
        self.sort_by_key(keys, &mut nothing, order)
    }

    /// Sorts `keys`, and moves each of the `values` with its key. Equal keys keep their order.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (mut cells, mut masses) = (Buffer::from([2_u32, 0, 2, 1]), Buffer::from([0.1, 0.2, 0.3, 0.4_f32]));
    /// Queue::new()?.sort_by_key(&mut cells, &mut masses, Ascending)?;
    /// assert_eq!((cells.to_vec()?, masses.to_vec()?), (vec![0, 1, 2, 2], vec![0.2, 0.4, 0.1, 0.3]));
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "stable_sort_by_key", alias = "SortPairs")]
    pub fn sort_by_key<'a, K: DeviceType + Copy, V: DeviceType + Copy, O: Order<'a, K>>(
        &self,
        keys: &mut Span<K>,
        values: &mut Span<V>,
        order: O,
    ) -> Result<Event> {
        let len = same_length(keys.len(), values.len())?;
        if const { size_of::<V>() <= LARGEST_MOVED } {
            O::__sort(order, self, keys, values)
        } else {
            self.permute(len, |indices| O::__sort(order, self, keys, indices), |indices| self.reorder(values, indices))
        }
    }

    /// Sets `indices` to the positions of the `keys` in sorted order, and leaves the keys as they are. Equal keys have
    /// ascending positions.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (scores, mut best) = (Buffer::from([0.2_f32, 0.9, 0.5]), Buffer::<u32>::zeroed(3));
    /// Queue::new()?.argsort(&scores, &mut best, Descending)?;
    /// assert_eq!(best.to_vec()?, [1, 2, 0]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the type of the indices cannot hold the last position.
    pub fn argsort<'a, 'b, I: Input<'a>, N: Integer>(
        &self,
        keys: I,
        indices: &mut Span<N>,
        order: impl Order<'b, I::Item>,
    ) -> Result<Event> {
        let keys = matching(keys, indices.len())?;
        super::confirm_holds::<N>(indices.len().saturating_sub(1))?;
        Order::__argsort(order, self, keys, indices)
    }

    /// Lets `sort` move the indices with a copy of the keys.
    fn argsort_copy<K: DeviceType + Copy, N: Integer>(
        &self,
        keys: Source<K>,
        indices: &mut Span<N>,
        sort: impl FnOnce(&mut Span<K>, &mut Span<N>) -> Result<Event>,
    ) -> Result<Event> {
        let mut copy = Buffer::scratch(indices.len());
        let prepared = joined(self.transform(keys, &mut copy, function!(|key: K| key))?, self.number(indices)?);
        Ok(joined(prepared, sort(&mut copy, indices)?))
    }

    fn argsort_numbers<K: SortKey, N: Integer>(
        &self,
        keys: Source<K>,
        indices: &mut Span<N>,
        radix: Radix,
    ) -> Result<Event> {
        match onesweep::rows::<K, N>(self.device()) {
            Some(rows) if keys.0 >= rows * onesweep::DIGITS => self.argsort_in_sweeps(keys, indices, radix, rows),
            _ => self.argsort_copy(keys, indices, |keys, indices| self.sort_numbers(keys, indices, radix)),
        }
    }

    /// Sets each element to its index.
    fn number<N: Integer>(&self, indices: &mut Span<N>) -> Result<Event> {
        self.transform(0..indices.len(), indices, function!(|index: usize| index.cast::<N>()))
    }

    /// Lets `sort` move the indices up to `len`, and then gives them to `apply`.
    fn permute(
        &self,
        len: usize,
        sort: impl FnOnce(&mut Span<usize>) -> Result<Event>,
        apply: impl FnOnce(&Span<usize>) -> Result<Event>,
    ) -> Result<Event> {
        let mut indices = Buffer::scratch(len);
        let sorted = joined(self.number(&mut indices)?, sort(&mut indices)?);
        Ok(joined(sorted, apply(&indices)?))
    }

    /// A [`gather`](Self::gather) in place.
    pub(super) fn reorder<T: DeviceType + Copy>(&self, elements: &mut Span<T>, indices: &Span<usize>) -> Result<Event> {
        if const { size_of::<T>() == 0 } {
            return Ok(Event::default());
        }
        let mut moved = Buffer::scratch(elements.len());
        let gathered = self.gather(&*elements, indices, &mut moved)?;
        Ok(joined(gathered, self.copy(&moved, elements)?))
    }

    /// Picks the sort that suits the device. `check` takes that of a GPU if it can, so that it looks for races there.
    fn sort_numbers<K: SortKey, V: DeviceType + Copy>(
        &self,
        keys: &mut Span<K>,
        values: &mut Span<V>,
        radix: Radix,
    ) -> Result<Event> {
        let (device, len) = (self.device(), keys.len());
        match onesweep::rows::<K, V>(device) {
            Some(rows) if len >= rows * onesweep::DIGITS => self.sort_in_sweeps(keys, values, radix, rows),
            None if const { size_of::<K>() == 1 && size_of::<V>() == 0 } && !device.has(Aspect::Gpu) => {
                self.sort_by_counting(keys, radix)
            }
            None if !device.has(Aspect::Gpu) => self.sort_in_buckets(keys, values, radix),
            _ => self.sort_by_merging(keys, values, radix.comparison()),
        }
    }
}
