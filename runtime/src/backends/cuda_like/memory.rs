//! Memory. Every 64-bit platform has unified addressing, so the driver can tell each kind by its address.

use std::ffi::c_void;
use std::ptr;

use super::{Address, Context, Owned, handle};
use crate::base::Result;
use crate::driver::{Memory, MemoryKind, MemoryRange};

/// `CU_STREAM_PER_THREAD` and `hipStreamPerThread`, which waits for none of ours.
pub(super) const THIS_THREADS_STREAM: handle::Stream = ptr::without_provenance_mut(2);

pub(super) fn allocate(context: Context, size: usize, kind: MemoryKind) -> Result<Memory> {
    match kind {
        MemoryKind::Pinned => pinned(context, size).map(|owner| Memory::new(owner.handle as usize, size, kind, owner)),
        _ => {
            let owner = if kind == MemoryKind::Shared { managed(context, size) } else { on_device(context, size) }?;
            Ok(Memory::new(owner.handle as usize, size, kind, owner))
        }
    }
}

pub(super) fn on_device(context: Context, size: usize) -> Result<Owned<Address>> {
    // SAFETY: these are a matching pair.
    unsafe { Owned::new(context, |address| (context.api.allocate)(address, size), context.api.free) }
}

fn managed(context: Context, size: usize) -> Result<Owned<Address>> {
    // SAFETY: these are a matching pair.
    unsafe { Owned::new(context, |address| (context.api.allocate_managed)(address, size), context.api.free) }
}

pub(super) fn pinned(context: Context, size: usize) -> Result<Owned<*mut c_void>> {
    // SAFETY: these are a matching pair.
    unsafe { Owned::new(context, |address| (context.api.allocate_pinned)(address, size), context.api.free_pinned) }
}

pub(super) fn address(range: MemoryRange) -> Address {
    (range.base + range.offset) as Address
}

pub(super) fn copy(context: Context, to: MemoryRange, from: MemoryRange) -> Result<()> {
    copy_on(context, THIS_THREADS_STREAM, to, from)
}

/// Copies after the work on a stream of the context, and returns when that is done.
pub(super) fn copy_on(context: Context, stream: handle::Stream, to: MemoryRange, from: MemoryRange) -> Result<()> {
    let _entered = context.enter()?;
    // SAFETY: the stream is alive. Both ends are kept as a `MemoryRange` has to be, and have one size.
    unsafe {
        (context.api.copy)(address(to), address(from), to.size, stream)?;
        (context.api.finish_stream)(stream)
    }
}
