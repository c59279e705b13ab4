//! The orders in which elements are sorted and searched.

use std::cmp::Ordering;

use sycl_rs_runtime::joined;

use super::key::{Radix, SortKey};
use super::{LARGEST_MOVED, Segments};
use crate::algorithms::input::Source;
use crate::intrinsics::call;
use crate::sealed::Sealed;
use crate::{Buffer, DeviceType, Event, Function, Integer, Queue, Result, Span, function};

/// An order of elements of the type `K`, for sorting and searching.
///
/// | order | elements | sorts by |
/// |---|---|---|
/// | [`Ascending`], [`Descending`] | a [`SortKey`] | radix |
/// | `function!(\|x: K\| ..)` that gives a [`SortKey`], which then ascends | any | radix |
/// | `function!(\|(a, b): (K, K)\| ..)` that gives an [`Ordering`] | any | merging |
///
/// If a comparison is not a total order, a sort leaves the elements in some order, or fails with a panic.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no order of `{K}`",
    note = "numbers take `Ascending` or `Descending`",
    note = "any type takes a `function!` from an element to a number, or from a pair of elements to an `Ordering`"
)]
pub trait Order<'a, K>: Sealed {
    /// Tells whether the first of two elements comes strictly before the second.
    #[doc(hidden)]
    fn __comparison(order: Self) -> Function<'a, (K, K), bool>;

    /// Sorts small values by their keys. The lengths are equal.
    #[doc(hidden)]
    fn __sort<V: DeviceType + Copy>(
        order: Self,
        queue: &Queue,
        keys: &mut Span<K>,
        values: &mut Span<V>,
    ) -> Result<Event>;

    /// Sets the indices to the positions of the sorted keys. The lengths are equal.
    #[doc(hidden)]
    fn __argsort<N: Integer>(order: Self, queue: &Queue, keys: Source<K>, indices: &mut Span<N>) -> Result<Event>;

    /// Sorts each segment apart, if this order has a way that suits them and the device.
    #[doc(hidden)]
    fn __sort_segments<V: DeviceType + Copy>(
        _order: &Self,
        _queue: &Queue,
        _pairs: (&mut Span<K>, &mut Span<V>),
        _segments: &Segments,
    ) -> Option<Result<Event>> {
        None
    }
}

macro_rules! directions {
    ($($(#[$doc:meta])* $name:ident = $radix:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name;

        impl Sealed for $name {}

        impl<'a, K: SortKey> Order<'a, K> for $name {
            fn __comparison(_: Self) -> Function<'a, (K, K), bool> {
                Radix::$radix.comparison()
            }

            fn __sort<V: DeviceType + Copy>(
                _: Self,
                queue: &Queue,
                keys: &mut Span<K>,
                values: &mut Span<V>,
            ) -> Result<Event> {
                queue.sort_numbers(keys, values, Radix::$radix)
            }

            fn __argsort<N: Integer>(_: Self, queue: &Queue, keys: Source<K>, indices: &mut Span<N>) -> Result<Event> {
                queue.argsort_numbers(keys, indices, Radix::$radix)
            }

            fn __sort_segments<V: DeviceType + Copy>(
                _: &Self,
                queue: &Queue,
                pairs: (&mut Span<K>, &mut Span<V>),
                segments: &Segments,
            ) -> Option<Result<Event>> {
                queue.sort_segments_of_numbers(pairs, segments, Radix::$radix)
            }
        }
    )*};
}

directions! {
    /// The [`Order`] from the least number to the greatest.
    #[doc(alias = "less")]
    Ascending = ASCENDING;
    /// The [`Order`] from the greatest number to the least.
    #[doc(alias = "greater")]
    Descending = DESCENDING;
}

impl<A, R> Sealed for Function<'_, A, R> {}

impl<'a, K: DeviceType + Copy, R: SortKey> Order<'a, K> for Function<'a, K, R> {
    fn __comparison(key: Self) -> Function<'a, (K, K), bool> {
        function!(|(first, second): (K, K)| R::__rank(call(key, first)) < R::__rank(call(key, second)))
    }

    // The function runs once for each element, so no radix sort holds code that could panic or change its answer.
    fn __sort<V: DeviceType + Copy>(
        key: Self,
        queue: &Queue,
        keys: &mut Span<K>,
        values: &mut Span<V>,
    ) -> Result<Event> {
        let mut numbers = Buffer::scratch(keys.len());
        let computed = queue.transform(&*keys, &mut numbers, key)?;
        let sorted = if const { size_of::<V>() == 0 } {
            queue.sort_by_key(&mut numbers, keys, Ascending)
        } else {
            queue.permute(
                numbers.len(),
                |indices| queue.sort_by_key(&mut numbers, indices, Ascending),
                |indices| Ok(joined(queue.reorder(keys, indices)?, queue.reorder(values, indices)?)),
            )
        };
        Ok(joined(computed, sorted?))
    }

    fn __argsort<N: Integer>(key: Self, queue: &Queue, keys: Source<K>, indices: &mut Span<N>) -> Result<Event> {
        let mut numbers = Buffer::scratch(indices.len());
        let computed = queue.transform(keys, &mut numbers, key)?;
        Ok(joined(computed, queue.argsort(&numbers, indices, Ascending)?))
    }
}

impl<'a, K: DeviceType + Copy> Order<'a, K> for Function<'a, (K, K), Ordering> {
    fn __comparison(compare: Self) -> Function<'a, (K, K), bool> {
        function!(|pair: (K, K)| call(compare, pair).is_lt())
    }

    fn __sort<V: DeviceType + Copy>(
        compare: Self,
        queue: &Queue,
        keys: &mut Span<K>,
        values: &mut Span<V>,
    ) -> Result<Event> {
        let is_less = Self::__comparison(compare);
        if const { size_of::<K>() <= 2 * LARGEST_MOVED } {
            return queue.sort_by_merging(keys, values, is_less);
        }
        let mut indices = Buffer::<usize>::scratch(keys.len());
        let (numbered, unsorted) = (queue.number(&mut indices)?, &*keys);
        let by_index = function!(|(i, j): (usize, usize)| call(is_less, (unsorted[i], unsorted[j])));
        let sorted = joined(numbered, queue.sort_by_merging(&mut indices, values, by_index)?);
        Ok(joined(sorted, queue.reorder(keys, &indices)?))
    }

    fn __argsort<N: Integer>(compare: Self, queue: &Queue, keys: Source<K>, indices: &mut Span<N>) -> Result<Event> {
        queue.argsort_copy(keys, indices, |keys, indices| Self::__sort(compare, queue, keys, indices))
    }

    fn __sort_segments<V: DeviceType + Copy>(
        compare: &Self,
        queue: &Queue,
        pairs: (&mut Span<K>, &mut Span<V>),
        segments: &Segments,
    ) -> Option<Result<Event>> {
        if const { size_of::<K>() > 2 * LARGEST_MOVED || size_of::<V>() > LARGEST_MOVED } {
            return None;
        }
        Some(queue.merge_segments(pairs, segments, function!(|pair: (K, K)| call(compare, pair).is_lt())))
    }
}
