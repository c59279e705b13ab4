//! Binary searches for many values in one sorted sequence.

use sycl_rs_macros::library;

use super::confirm_holds;
use super::input::Source;
use crate::intrinsics::call;
use crate::{DeviceType, Event, Input, Integer, Number, Order, Queue, Result, Span, function};

macro_rules! bounds {
    ($($(#[$doc:meta])* $name:ident: |$is_less:ident, $element:ident, $wanted:ident| $is_before:expr;)*) => {
        impl Queue {$(
            $(#[$doc])*
            ///
            /// # Errors
            /// If the type of the positions cannot hold the length of `sorted`.
            pub fn $name<'a, K: DeviceType + Copy, N: Integer, O: Order<'a, K>>(
                &self,
                sorted: impl Input<'a, Item = K>,
                wanted: impl Input<'a, Item = K>,
                positions: &mut Span<N>,
                order: O,
            ) -> Result<Event> {
                let (Source(len, value), $is_less) = (Input::__source(sorted)?, O::__comparison(order));
                confirm_holds::<N>(len)?;
                let is_before = function!(|(index, $wanted): (usize, K)| {
                    let $element = call(value, index);
                    $is_before
                });
                let search = function!(|key: K| {
                    partition_point(len, |index| call(is_before, (index, key))).cast::<N>()
                });
                self.transform(wanted, positions, search)
            }
        )*}
    };
}

bounds! {
    /// Gives each of the `wanted` values the first position at which it could be inserted into `sorted`, which is in
    /// that [`Order`].
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (queue, cells, mut starts) = (Queue::new()?, Buffer::from([0_usize, 0, 2, 2, 2]), Buffer::<u32>::zeroed(4));
    /// queue.lower_bound(&cells, 0..4, &mut starts, Ascending)?;
    /// assert_eq!(starts.to_vec()?, [0, 2, 2, 5]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "searchsorted", alias = "binary_search", alias = "partition_point")]
    lower_bound: |is_less, element, wanted| call(is_less, (element, wanted));

    /// Gives each of the `wanted` values the last position at which it could be inserted into `sorted`. That is its
    /// [`lower_bound`](Self::lower_bound) plus the number of elements that equal it.
    upper_bound: |is_less, element, wanted| !call(is_less, (wanted, element));
}

/// The number of steps depends only on the length, so that lanes stay together.
#[library]
pub(super) fn partition_point(len: usize, is_before: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut candidates) = (0, len);
    while candidates > 0 {
        let step = candidates - candidates / 2;
        low += if is_before(low + step - 1) { step } else { 0 };
        candidates /= 2;
    }
    low
}
