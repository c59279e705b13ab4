//! Memory. Every 64-bit platform has unified addressing, so the driver can tell each kind by its address.

use std::ffi::c_void;
use std::ptr;

use super::api::{Context, Owned, call};
use super::sys::{self, CUdeviceptr};
use crate::base::Result;
use crate::driver::{Memory, MemoryKind, MemoryRange};

/// `CU_STREAM_PER_THREAD`, which waits for none of ours.
pub(super) const THIS_THREADS_STREAM: sys::CUstream = ptr::without_provenance_mut(2);

pub(super) fn allocate(context: Context, size: usize, kind: MemoryKind) -> Result<Memory> {
    match kind {
        MemoryKind::Pinned => pinned(context, size).map(|owner| Memory::new(owner.handle as usize, size, kind, owner)),
        _ => {
            let owner = if kind == MemoryKind::Shared { managed(context, size) } else { on_device(context, size) }?;
            Ok(Memory::new(owner.handle as usize, size, kind, owner))
        }
    }
}

pub(super) fn on_device(context: Context, size: usize) -> Result<Owned<CUdeviceptr>> {
    // SAFETY: these are a matching pair.
    unsafe { Owned::new(context, |address| call!(cuMemAlloc_v2(address, size)), sys::cuMemFree_v2) }
}

fn managed(context: Context, size: usize) -> Result<Owned<CUdeviceptr>> {
    let flags = sys::CU_MEM_ATTACH_GLOBAL;
    // SAFETY: these are a matching pair.
    unsafe { Owned::new(context, |address| call!(cuMemAllocManaged(address, size, flags)), sys::cuMemFree_v2) }
}

pub(super) fn pinned(context: Context, size: usize) -> Result<Owned<*mut c_void>> {
    let flags = sys::CU_MEMHOSTALLOC_DEVICEMAP | sys::CU_MEMHOSTALLOC_PORTABLE;
    // SAFETY: these are a matching pair.
    unsafe { Owned::new(context, |address| call!(cuMemHostAlloc(address, size, flags)), sys::cuMemFreeHost) }
}

pub(super) fn address(range: MemoryRange) -> CUdeviceptr {
    (range.base + range.offset) as CUdeviceptr
}

pub(super) fn copy(context: Context, to: MemoryRange, from: MemoryRange) -> Result<()> {
    copy_on(context, THIS_THREADS_STREAM, to, from)
}

/// Copies after the work on a stream of the context, and returns when that is done.
pub(super) fn copy_on(context: Context, stream: sys::CUstream, to: MemoryRange, from: MemoryRange) -> Result<()> {
    let _entered = context.enter()?;
    // SAFETY: the stream is alive. Both ends are kept as a `MemoryRange` has to be, and have one size.
    unsafe {
        call!(cuMemcpyAsync(address(to), address(from), to.size, stream))?;
        call!(cuStreamSynchronize(stream))
    }
}
