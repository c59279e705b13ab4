//! Device memory.

use std::ptr;

use cudarc::driver::sys::{self, CUdeviceptr};

use super::api::{Context, Owned, call};
use crate::Result;
use crate::driver::Memory;

pub(super) struct Allocation {
    memory: Owned<CUdeviceptr>,
    size: usize,
}

impl Allocation {
    pub(super) fn new(context: Context, size: usize, contents: Option<&[u8]>) -> Result<Self> {
        // SAFETY: these are a matching pair. The driver refuses a size of zero.
        let memory =
            unsafe { Owned::new(context, |address| call!(cuMemAlloc_v2(address, size.max(1))), sys::cuMemFree_v2) }?;
        let allocation = Self { memory, size };
        allocation.fill(0, size, contents)?;
        Ok(allocation)
    }

    pub(super) fn address(&self) -> CUdeviceptr {
        self.memory.handle
    }

    /// Writes `contents`, or else zeros, to a part that no launch is using.
    pub(super) fn fill(&self, offset: usize, size: usize, contents: Option<&[u8]>) -> Result<()> {
        assert!(offset + size <= self.size && contents.is_none_or(|bytes| bytes.len() == size));
        let address = self.memory.enter()? + offset as u64;
        // SAFETY: both ranges have just been checked.
        unsafe {
            match contents {
                _ if size == 0 => return Ok(()),
                Some(bytes) => call!(cuMemcpyHtoD_v2(address, bytes.as_ptr().cast(), size))?,
                None => call!(cuMemsetD8_v2(address, 0, size))?,
            }
            // Both may return early, and our streams do not wait for the default one.
            call!(cuStreamSynchronize(ptr::null_mut()))
        }
    }
}

impl Memory for Allocation {
    fn read(&self, into: &mut [u8]) -> Result<()> {
        assert_eq!(into.len(), self.size);
        if into.is_empty() {
            return Ok(());
        }
        // SAFETY: the sizes are equal, and the copy has finished when the call returns.
        unsafe { call!(cuMemcpyDtoH_v2(into.as_mut_ptr().cast(), self.memory.enter()?, self.size)) }
    }
}
