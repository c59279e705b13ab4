//! What the CUDA and HIP back ends share, which is all but finding devices and compiling kernels. HIP's API mirrors
//! CUDA's, and each vendor fills in an [`Api`] with its functions.

mod api;
mod bindings;
mod blocks;
mod code;
mod context;
mod event;
mod function;
mod graph;
mod memory;
mod pageable;
mod stream;

use std::sync::{Arc, Mutex};

use sycl_rs_codegen::ir::Kernel;

pub(super) use api::{Address, Api, LaunchConfig, NOT_READY, OUT_OF_MEMORY, SUCCESS, Status, Wording, handle};
pub(super) use bindings::{functions, symbol};
pub(super) use blocks::Blocks;
pub(super) use code::cached;
pub(super) use context::{Context, Entered, Owned};
pub(super) use function::Function;

use crate::base::Result;
use crate::driver::get_or_try_init;
use crate::driver::{Allocator, Driver, Dump, Executable, Memory, MemoryKind, MemoryRange, NativeGraph, Stream};

/// What one vendor's GPU does in a way of its own.
pub(super) trait Vendor: Send + Sync {
    fn context(&self) -> Result<Context>;

    /// See [`Driver::load`].
    fn load(&self, kernel: &mut Kernel, dump: Option<&Dump>) -> Result<Function>;

    fn has_graphs(&self) -> bool;

    /// The kernel that runs after a graph, with a thread for each of the graph's fault slots. Its parameters are their
    /// flags, their records, and the stream's records. If a flag is raised, the thread lowers it and copies the record.
    fn collector(&self) -> Result<Function>;

    /// See [`Driver::needs_probing`].
    fn needs_probing(&self) -> bool {
        false
    }
}

pub(super) struct Gpu {
    vendor: Box<dyn Vendor>,
    collector: Mutex<Option<Function>>,
    staging: Arc<pageable::Staging>,
}

impl Gpu {
    pub(super) fn new(vendor: impl Vendor + 'static) -> Self {
        Self { vendor: Box::new(vendor), collector: Mutex::new(None), staging: Arc::default() }
    }

    fn context(&self) -> Result<Context> {
        self.vendor.context()
    }
}

impl Driver for Gpu {
    fn load(&self, kernel: &mut Kernel, dump: Option<&Dump>) -> Result<Box<Executable>> {
        Ok(Box::new(self.vendor.load(kernel, dump)?))
    }

    fn allocator(&self) -> Option<&dyn Allocator> {
        Some(self)
    }

    fn stream(&self, is_timed: bool) -> Result<Box<dyn Stream>> {
        Ok(Box::new(stream::GpuStream::new(self.context()?, is_timed, self.staging.clone())?))
    }

    fn has_native_graphs(&self) -> bool {
        self.vendor.has_graphs()
    }

    fn native_graph(&self) -> Result<Box<dyn NativeGraph>> {
        let collector = get_or_try_init(&self.collector, || self.vendor.collector())?;
        Ok(Box::new(graph::GpuGraph::new(self.context()?, collector)))
    }

    fn needs_probing(&self) -> bool {
        self.vendor.needs_probing()
    }
}

impl Allocator for Gpu {
    fn allocate(&self, size: usize, kind: MemoryKind) -> Result<Memory> {
        memory::allocate(self.context()?, size, kind)
    }

    fn copy(&self, to: MemoryRange, from: MemoryRange) -> Result<()> {
        let context = self.context()?;
        if let Some(threads) = pageable::threads_for(to, from) {
            return self.staging.copy(context, to, from, threads);
        }
        let small = self.staging.download_small(context, memory::THIS_THREADS_STREAM, to, from);
        small.unwrap_or_else(|| memory::copy(context, to, from))
    }
}
