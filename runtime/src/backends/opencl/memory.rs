//! Buffers, which every device has, and unified shared memory.

use std::ptr;
use std::sync::Arc;

use opencl3::command_queue::{self as cl, CommandQueue};
use opencl3::error_codes::ClError;
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MAP_WRITE_INVALIDATE_REGION, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_mem};

use super::usm::Usm;
use super::{ALLOCATING, Context, During};
use crate::base::{Error, ErrorKind, Result};
use crate::driver::{HUGE_PAGE, Memory, MemoryKind, MemoryRange, prefer_huge_pages};

struct Unified {
    address: usize,
    context: Arc<Context>,
}

impl Drop for Unified {
    fn drop(&mut self) {
        let Self { address, context } = self;
        if let Some(usm) = &context.usm {
            // SAFETY: nothing is using it. A failure means that the device is lost, which frees the memory.
            let _ = unsafe { usm.free(context.handle.get(), ptr::with_exposed_provenance_mut(*address)) };
        }
    }
}

/// The buffer that some bytes are in, if they are in one.
pub(super) fn buffer(range: MemoryRange) -> Option<cl_mem> {
    (range.kind == MemoryKind::Buffer).then(|| ptr::with_exposed_provenance_mut(range.base))
}

impl Context {
    pub(super) fn usm(&self) -> Result<&Usm> {
        let text = "the OpenCL driver lists cl_intel_unified_shared_memory, and lacks its functions";
        self.usm.as_ref().ok_or_else(|| Error::new(ErrorKind::Driver, text))
    }

    /// A driver may find that it has no room only when a buffer is first used.
    pub(super) fn allocate(self: &Arc<Self>, size: usize, kind: MemoryKind) -> Result<Memory> {
        if kind == MemoryKind::Buffer {
            // SAFETY: no host memory is given.
            let buffer = unsafe { Buffer::<u8>::create(&self.handle, CL_MEM_READ_WRITE, size, ptr::null_mut()) };
            let buffer = buffer.during(ALLOCATING)?;
            if self.is_cpu && size >= 2 * HUGE_PAGE {
                self.advise_huge_pages(&buffer, size).during(ALLOCATING)?;
            }
            return Ok(Memory::new(buffer.get().expose_provenance(), size, kind, buffer));
        }
        let address = self.usm()?.allocate(&self.handle, size, kind).during(ALLOCATING)?.expose_provenance();
        Ok(Memory::new(address, size, kind, Unified { address, context: self.clone() }))
    }

    /// Asks for huge pages behind a new buffer of a CPU. Mapping such a buffer copies nothing, and tells its address.
    fn advise_huge_pages(&self, buffer: &Buffer<u8>, size: usize) -> opencl3::Result<()> {
        let (queue, mut start) = (&self.transfers, ptr::null_mut());
        // SAFETY: the buffer has this size and no contents yet, and nothing accesses the mapping.
        unsafe {
            queue.enqueue_map_buffer(buffer, CL_BLOCKING, CL_MAP_WRITE_INVALIDATE_REGION, 0, size, &mut start, &[])?;
            prefer_huge_pages(start.cast(), size);
            queue.enqueue_unmap_mem_object(buffer.get(), start, &[])?.wait()
        }
    }

    /// Enqueues a copy.
    pub(super) fn copy(&self, queue: &CommandQueue, to: MemoryRange, from: MemoryRange) -> Result<()> {
        let (queue, size, none) = (queue.get(), to.size, ptr::null());
        // SAFETY: both are kept as a `MemoryRange` has to be, and have one size.
        let event = unsafe {
            match (buffer(to), buffer(from)) {
                (Some(target), Some(source)) => {
                    cl::enqueue_copy_buffer(queue, source, target, from.offset, to.offset, size, 0, none)
                }
                (Some(target), None) => {
                    cl::enqueue_write_buffer(queue, target, CL_NON_BLOCKING, to.offset, size, from.start(), 0, none)
                }
                (None, Some(source)) => {
                    cl::enqueue_read_buffer(queue, source, CL_NON_BLOCKING, from.offset, size, to.start(), 0, none)
                }
                (None, None) => return self.usm()?.copy(queue, to, from).during("a copy"),
            }
        };
        event.map(Event::new).map(drop).map_err(ClError).during("a copy")
    }

    /// Enqueues a zeroing.
    pub(super) fn zero(&self, queue: &CommandQueue, range: MemoryRange) -> Result<()> {
        let (MemoryRange { offset, size, .. }, zero) = (range, ptr::from_ref(&0_u8).cast());
        // SAFETY: the pattern is one byte long, and the rest is kept as a `MemoryRange` has to be.
        let zeroed = unsafe {
            match buffer(range) {
                Some(buffer) => cl::enqueue_fill_buffer(queue.get(), buffer, zero, 1, offset, size, 0, ptr::null())
                    .map(|event| drop(Event::new(event)))
                    .map_err(ClError),
                None => self.usm()?.zero(queue.get(), range),
            }
        };
        zeroed.during("zeroing memory")
    }
}
