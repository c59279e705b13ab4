//! Lays out the allocations that a kernel still uses.

use std::collections::BTreeMap;

use crate::ir::{AllocationId, Kernel, Storage, Value};

/// Allocations of one kind, side by side.
pub(crate) struct Frame {
    pub offsets: BTreeMap<AllocationId, u64>,
    pub size: u64,
}

impl Frame {
    pub(crate) fn of(kernel: &Kernel, wanted: fn(&Storage) -> bool) -> Self {
        let mut used = Vec::new();
        kernel.body.for_each_operand(|value| match value {
            Value::Address(id, _) if wanted(&kernel.allocation(id).storage) => used.push(id),
            _ => {}
        });
        // The most aligned go first, which leaves no gaps.
        used.sort_by_key(|&id| (std::cmp::Reverse(kernel.allocation(id).align), id));
        used.dedup();
        let mut frame = Self { offsets: BTreeMap::new(), size: 0 };
        for id in used {
            let allocation = kernel.allocation(id);
            let offset = frame.size.next_multiple_of(allocation.align);
            frame.offsets.insert(id, offset);
            frame.size = offset + allocation.size;
        }
        frame
    }

    pub(crate) fn private(kernel: &Kernel) -> Self {
        Self::of(kernel, |storage| *storage == Storage::Private)
    }

    pub(crate) fn local(kernel: &Kernel) -> Self {
        Self::of(kernel, |storage| *storage == Storage::Local)
    }
}

impl Kernel {
    /// The bytes that each item needs for the variables that do not fit in registers.
    pub fn private_memory(&self) -> u64 {
        Frame::private(self).size
    }

    /// Whether the kernel declares local memory, even of no size.
    pub(crate) fn uses_local(&self) -> bool {
        !Frame::local(self).offsets.is_empty()
    }

    /// The bytes of local memory that the kernel declares. Local memory sized at launch goes after them.
    pub fn local_memory(&self) -> u64 {
        Frame::local(self).size
    }
}
