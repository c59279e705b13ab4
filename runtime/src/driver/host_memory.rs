//! The host's own memory.

use std::alloc::{self, Layout};

use sycl_rs_codegen::cpu::ALIGN;

use crate::base::{Result, out_of_host_memory};
use crate::os;

pub(crate) struct HostMemory {
    allocated: *mut u8,
    layout: Layout,
}

// SAFETY: the bytes belong to no thread.
unsafe impl Send for HostMemory {}

impl HostMemory {
    pub(crate) fn zeroed(size: usize) -> Result<Self> {
        let layout = Layout::array::<u8>(size.saturating_add(ALIGN)).map_err(|_| out_of_host_memory(size as u128))?;
        // SAFETY: the layout is not empty.
        let allocated = unsafe { alloc::alloc_zeroed(layout) };
        if allocated.is_null() {
            return Err(out_of_host_memory(size as u128));
        }
        let block = Self { allocated, layout };
        prefer_huge_pages(block.start(), size);
        Ok(block)
    }

    /// The address of the memory, aligned to [`ALIGN`]. The allocator is not asked for that alignment, or it would
    /// write the zeros itself, page by page.
    pub(crate) fn start(&self) -> *mut u8 {
        self.allocated.map_addr(|address| address.next_multiple_of(ALIGN))
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: that is how it was allocated.
        unsafe { alloc::dealloc(self.allocated, self.layout) };
    }
}

pub(crate) const HUGE_PAGE: usize = 2 << 20;

/// Asks for huge pages, which most systems give only on request. They spare a large buffer most of its page faults and
/// address translations.
pub(crate) fn prefer_huge_pages(start: *mut u8, size: usize) {
    let first = start.map_addr(|address| address.next_multiple_of(HUGE_PAGE));
    let whole_pages = (start.addr() + size).saturating_sub(first.addr()) / HUGE_PAGE;
    if whole_pages > 0 {
        os::advise_huge_pages(first, whole_pages * HUGE_PAGE);
    }
}
