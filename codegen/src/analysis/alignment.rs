//! What each address is known to be a multiple of. A target merges neighbouring accesses only if the first is aligned
//! for them all.

use super::{Addresses, Given, Ranges};
use crate::ir::{Kernel, Scalar, Value};

/// No target has a wider access, in bytes.
const WIDEST: u64 = 16;

pub(crate) struct Alignments<'k> {
    kernel: &'k Kernel,
    addresses: Addresses,
    ranges: Ranges,
}

impl<'k> Alignments<'k> {
    pub(crate) fn of(kernel: &'k Kernel) -> Self {
        Self { kernel, addresses: Addresses::of(kernel), ranges: Ranges::of(kernel, Given::NOTHING) }
    }

    /// The alignment of an access of this type.
    pub(crate) fn access(&self, address: Value, ty: Scalar) -> u32 {
        let path = self.addresses.path(address);
        let base = match path.base {
            Value::Address(id, _) => self.kernel.allocation(id).align,
            _ => path.param.map_or(1, |param| param.align),
        };
        let zeros = path.bytes(&self.ranges).map_or(0, |bytes| self.ranges.trailing_zeros(&bytes));
        (1 << (base | WIDEST).trailing_zeros().min(zeros)).max(ty.size() as u32)
    }
}
