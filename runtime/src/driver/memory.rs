//! Memory as a driver sees it.

use std::any::Any;
use std::ffi::c_void;
use std::ptr;

use crate::base::Result;
use crate::base::exit::Foreign;

/// The memory of a device that has its own.
pub(crate) trait Allocator {
    /// The contents are unspecified. The size is not zero, and the device has the aspect for the kind.
    fn allocate(&self, size: usize, kind: MemoryKind) -> Result<Memory>;

    /// Copies at once, whatever the streams are doing, and returns when that is done.
    fn copy(&self, to: MemoryRange, from: MemoryRange) -> Result<()>;
}

/// The kinds of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MemoryKind {
    /// The host's, of which the driver knows nothing.
    Pageable,
    /// The host's, which the device can reach.
    Pinned,
    /// Memory whose pages the driver moves between the host and the device.
    Shared,
    /// The device's.
    Device,
    /// Device memory that need not have an address. In OpenCL it is a `cl_mem`.
    Buffer,
}

/// An allocation.
pub(crate) struct Memory {
    pub whole: MemoryRange,
    /// Dropping the owner frees the memory.
    pub owner: Foreign<Box<dyn Any + Send>>,
}

impl Memory {
    pub(crate) fn new(base: usize, size: usize, kind: MemoryKind, owner: impl Any + Send) -> Self {
        Self { whole: MemoryRange { base, offset: 0, size, kind }, owner: Foreign::new(Box::new(owner)) }
    }
}

/// A range of bytes in an allocation.
///
/// Whoever gives one to a driver keeps the allocation alive until the work has finished, and until then keeps any other
/// use of those bytes away, unless both only read.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(crate) struct MemoryRange {
    /// The allocation's address, or its handle.
    pub base: usize,
    pub offset: usize,
    pub size: usize,
    pub kind: MemoryKind,
}

impl MemoryRange {
    pub(crate) fn on_host(start: *mut u8, size: usize) -> Self {
        Self { base: start.expose_provenance(), offset: 0, size, kind: MemoryKind::Pageable }
    }

    pub(crate) fn part(self, offset: usize, size: usize) -> Self {
        assert!(offset + size <= self.size, "a part lies inside the whole");
        Self { offset: self.offset + offset, size, ..self }
    }

    /// The address of the first byte, if the allocation has an address.
    pub(crate) fn start(self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.base + self.offset)
    }
}
