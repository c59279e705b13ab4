//! Moves elements from and to the positions that a sequence of indices names.

use sycl_rs_macros::library;

use super::input::{Source, matching};
use crate::device::work_group::entry;
use crate::intrinsics::call;
use crate::{DeviceType, Event, Input, Integer, Item, Queue, Result, Span, function, lambda};

impl Queue {
    /// Sets `output[i]` to `input[indices[i]]`. An index that is out of bounds is a [panic](crate::ErrorKind::Panic) of
    /// the command.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (x, mut picked) = (Buffer::from([10, 20, 30]), Buffer::zeroed(4));
    /// Queue::new()?.gather(&x, &Buffer::from([2_u32, 0, 0, 1]), &mut picked)?;
    /// assert_eq!(picked.to_vec()?, [30, 10, 10, 20]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "take", alias = "index_select")]
    pub fn gather<'a, T: DeviceType + Copy, N: Integer>(
        &self,
        input: impl Input<'a, Item = T>,
        indices: impl Input<'a, Item = N>,
        output: &mut Span<T>,
    ) -> Result<Event> {
        let Source(len, value) = Input::__source(input)?;
        self.transform(indices, output, function!(|index: N| call(value, position(index, len))))
    }

    /// Sets `output[indices[i]]` to `input[i]`, and leaves the other elements as they are. An index that is out of
    /// bounds is a [panic](crate::ErrorKind::Panic) of the command. An index that occurs twice is a data race, which
    /// the `check` device reports.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let mut x = Buffer::from([1, 1, 1, 1]);
    /// Queue::new()?.scatter(&Buffer::from([7, 8]), &Buffer::from([3_u32, 0]), &mut x)?;
    /// assert_eq!(x.to_vec()?, [8, 1, 1, 7]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "put")]
    pub fn scatter<'a, T: DeviceType + Copy, N: Integer>(
        &self,
        input: impl Input<'a, Item = T>,
        indices: impl Input<'a, Item = N>,
        output: &mut Span<T>,
    ) -> Result<Event> {
        let Source(len, value) = Input::__source(input)?;
        let Source(_, index) = matching(indices, len)?;
        let kernel = lambda!(|item: Item| {
            let (index, value, len) = (call(index, item.id()), call(value, item.id()), output.len());
            *entry(&mut output[..], position(index, len)) = value;
        });
        self.parallel_for(len, kernel)
    }
}

#[library]
fn position<N: Integer>(index: N, len: usize) -> usize {
    let position = index.cast::<usize>();
    assert!(index >= N::ZERO && position < len, "index out of bounds: the len is {len} but the index is {index}");
    position
}
