//! Loaded kernels.

use std::any::Any;
use std::ffi::c_void;
use std::sync::Arc;

use super::{Blocks, LaunchConfig, handle};

#[derive(Clone)]
pub(in crate::backends) struct Function {
    /// Dropping the last clone unloads the kernel.
    _module: Arc<dyn Any + Send + Sync>,
    pub handle: handle::Function,
    pub blocks: Blocks,
    /// Whether the kernel waits by itself for the one before it, and so may be started early.
    pub starts_early: bool,
    /// The parameters that go through [`Staging`](crate::backends::staging::Staging).
    pub staged: Arc<[usize]>,
    /// The most local memory that a launch asks the driver for.
    pub most_local_memory: usize,
}

// SAFETY: the driver's handles can be used from any thread.
unsafe impl Send for Function {}
// SAFETY: as above, and the driver does its own locking.
unsafe impl Sync for Function {}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        (self.handle, self.blocks) == (other.handle, other.blocks)
    }
}

impl Function {
    /// A function of a module, whose work-groups have so many items.
    pub(in crate::backends) fn new(module: impl Any + Send + Sync, handle: handle::Function, items: u32) -> Self {
        let (_module, blocks) = (Arc::new(module), Blocks::whole(items));
        Self { _module, handle, blocks, starts_early: false, staged: Arc::default(), most_local_memory: usize::MAX }
    }

    #[inline]
    pub(super) fn launch<'a>(
        &'a self,
        groups: [u32; 3],
        local_memory: usize,
        params: &'a mut [*mut c_void],
    ) -> LaunchConfig<'a> {
        let (grid, threads) = self.blocks.grid(groups);
        let local_memory = local_memory.min(self.most_local_memory) as u32;
        LaunchConfig { function: self, grid, threads, local_memory, params: params.as_mut_ptr() }
    }
}
