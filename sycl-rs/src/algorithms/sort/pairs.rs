//! Keys with their values, in two buffers.

use sycl_rs_macros::library;
use sycl_rs_runtime::joined;

use crate::device::work_group::entry;
use crate::{Buffer, DeviceType, Event, Queue, Result, Span};

/// Two slices of one length. Nothing checks an index. A sort without values has values of `()`.
#[library]
pub(super) struct Pairs<'a, K, V> {
    pub keys: &'a mut [K],
    pub values: &'a mut [V],
}

#[library]
impl<K: Copy, V: Copy> Pairs<'_, K, V> {
    pub(super) fn key(&mut self, index: usize) -> K {
        *entry(self.keys, index)
    }

    pub(super) fn load(&mut self, index: usize) -> (K, V) {
        (*entry(self.keys, index), *entry(self.values, index))
    }

    pub(super) fn store(&mut self, index: usize, (key, value): (K, V)) {
        (*entry(self.keys, index), *entry(self.values, index)) = (key, value);
    }
}

/// The host's view of [`Pairs`].
pub(super) type Spans<'a, K, V> = (&'a mut Span<K>, &'a mut Span<V>);

/// Room for as many pairs as a sort has.
pub(super) fn spare<K: DeviceType, V: DeviceType>(len: usize) -> (Buffer<K>, Buffer<V>) {
    (Buffer::scratch(len), Buffer::scratch(len))
}

impl Queue {
    pub(super) fn copy_pairs<K: DeviceType, V: DeviceType>(
        &self,
        from: &Spans<K, V>,
        to: &mut Spans<K, V>,
    ) -> Result<Event> {
        Ok(joined(self.copy(from.0, to.0)?, self.copy(from.1, to.1)?))
    }
}
