//! Unified shared memory, and the commands that copy and zero it.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use level_zero_sys::{self as ze, Tagged};

use super::Context;
use super::api::{Lasting, call};
use super::lists::List;
use crate::base::exit::Foreign;
use crate::base::{ErrorKind, Result, lock};
use crate::driver::{Memory, MemoryKind, MemoryRange};

/// This alignment suits any element type.
const ALIGNMENT: usize = 64;

pub(super) struct Allocation {
    address: Lasting<c_void>,
    context: Arc<Context>,
    pub whole: MemoryRange,
}

impl Allocation {
    pub(super) fn new(context: Arc<Context>, size: usize, kind: MemoryKind) -> Result<Self> {
        let flags = ze::ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE;
        let relaxed = ze::ze_relaxed_allocation_limits_exp_desc_t { flags, ..Tagged::tagged() };
        let is_huge = size > context.gpu.plain_allocation;
        let next = if is_huge { (&raw const relaxed).cast() } else { ptr::null() };
        let on_device = ze::ze_device_mem_alloc_desc_t { pNext: next, ..Tagged::tagged() };
        let on_host = ze::ze_host_mem_alloc_desc_t { pNext: next, ..Tagged::tagged() };
        let (handle, device, mut address) = (context.handle.get(), context.gpu.device.0, ptr::null_mut());
        // SAFETY: the descriptions outlive the call.
        unsafe {
            match kind {
                MemoryKind::Pinned => call!(zeMemAllocHost(handle, &on_host, size, ALIGNMENT, &raw mut address)),
                MemoryKind::Shared => {
                    call!(zeMemAllocShared(
                        handle,
                        &on_device,
                        &Tagged::tagged(),
                        size,
                        ALIGNMENT,
                        device,
                        &raw mut address
                    ))
                }
                _ => call!(zeMemAllocDevice(handle, &on_device, size, ALIGNMENT, device, &raw mut address)),
            }
        }?;
        let whole = MemoryRange { base: address.expose_provenance(), offset: 0, size, kind };
        lock(&context.huge).extend(is_huge.then_some(whole.base));
        let allocation = Self { address: Lasting(address), context, whole };
        if matches!(kind, MemoryKind::Device | MemoryKind::Buffer) {
            // A driver may otherwise find that it has no room only at a launch, when the pool cannot make any.
            // SAFETY: these bytes have just been allocated on this device.
            match unsafe { call!(zeContextMakeMemoryResident(handle, device, address, size)) } {
                Err(error) if error.kind() == ErrorKind::OutOfMemory => return Err(error),
                // A driver that cannot make the memory resident now does so at its first use.
                _ => {}
            }
        }
        Ok(allocation)
    }
}

impl From<Allocation> for Memory {
    fn from(allocation: Allocation) -> Self {
        Self { whole: allocation.whole, owner: Foreign::new(Box::new(allocation)) }
    }
}

impl Context {
    /// Whether any of these lies in a [huge](super::Gpu::plain_allocation) allocation.
    pub(super) fn any_is_huge(&self, mut ranges: impl Iterator<Item = MemoryRange>) -> bool {
        let huge = lock(&self.huge);
        !huge.is_empty() && ranges.any(|range| huge.contains(&range.base))
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        lock(&self.context.huge).retain(|&base| base != self.whole.base);
        // SAFETY: nothing is using it. A failure means that the device is lost, which frees the memory.
        let _ = unsafe { call!(zeMemFree(self.context.handle.get(), self.address.0)) };
    }
}

/// Appends a copy to a list that is locked.
pub(super) fn copy(list: &List, to: MemoryRange, from: MemoryRange) -> Result<()> {
    let (no_event, no_events) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: both are kept as a `MemoryRange` has to be, and have one size.
    unsafe {
        call!(zeCommandListAppendMemoryCopy(list.get(), to.start(), from.start(), to.size, no_event, 0, no_events))
    }
}

/// Appends a zeroing to a list that is locked.
pub(super) fn zero(list: &List, it: MemoryRange) -> Result<()> {
    let (zero, no_event, no_events) = (ptr::from_ref(&0_u8).cast(), ptr::null_mut(), ptr::null_mut());
    // SAFETY: the pattern is a constant of one byte, and the rest is kept as a `MemoryRange` has to be.
    unsafe { call!(zeCommandListAppendMemoryFill(list.get(), it.start(), zero, 1, it.size, no_event, 0, no_events)) }
}
