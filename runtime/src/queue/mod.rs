//! Queues: the runtime's entry point. Everything that a program submits goes through a [`Queue`].

mod kernel_info;
mod submission;

use std::sync::Arc;
use std::{mem, thread};

pub use kernel_info::KernelInfo;
pub use submission::Addresses;
use sycl_rs_codegen::quote::Indexing;

use crate::base::{Aspect, Error, Result};
use crate::device::{Device, discovery};
use crate::driver::MemoryKind;
use crate::graph::{Gate, Graph, Recording, coalescer, nested_recording, record};
use crate::launch::{BoundKernel, LaunchPlan, Range};
use crate::memory::Region;
use crate::timeline::{Timeline, UNNOTICED};

/// Runs commands on a device, in order. A clone is the same queue.
#[derive(Clone)]
pub struct Queue {
    shared: Arc<Shared>,
    /// The queue that [`record`](Self::record) lends adds its commands to this, and runs none.
    recording: Option<Arc<Recording>>,
}

/// The state that the clones of a queue share. Its drop waits for their commands.
struct Shared {
    device: Device,
    timeline: Arc<Timeline>,
    gate: Arc<Gate>,
}

impl Queue {
    /// A queue on a device.
    pub fn on(device: Device) -> Result<Self> {
        Self::new(device, false)
    }

    fn new(device: Device, is_timed: bool) -> Result<Self> {
        let timeline = Timeline::new(device.physical, is_timed, coalescer(device.physical))?;
        Ok(Self { shared: Arc::new(Shared { device, timeline, gate: Arc::default() }), recording: None })
    }

    /// A queue that times its commands.
    pub fn profiling(device: Device) -> Result<Self> {
        device.require(Aspect::QueueProfiling, || "a profiling queue is wanted".into())?;
        Self::new(device, true)
    }

    /// A queue on the best device that has all these aspects.
    pub fn with_aspects(aspects: &[Aspect]) -> Result<Self> {
        let has_all = |device: &Device| {
            aspects.iter().try_for_each(|&aspect| device.require(aspect, || format!("{aspects:?} is wanted")))
        };
        Self::on(discovery::choose(has_all)?)
    }

    /// A queue on the best device that can run a kernel, over some range.
    pub fn for_kernel(indexing: Indexing, kernel: &BoundKernel) -> Result<Self> {
        let range = Range::one_group(indexing, kernel.options.work_group().unwrap_or([1; 3]));
        Self::on(discovery::choose(|device| LaunchPlan::get(device, &range, kernel)?.confirm_local_memory())?)
    }

    /// A queue for one of the processes that share a machine.
    pub fn for_rank(local_rank: usize) -> Result<Self> {
        Self::on(discovery::deal(local_rank)?)
    }

    /// The queue's device.
    pub fn device(&self) -> &Device {
        &self.shared.device
    }

    fn timeline(&self) -> &Arc<Timeline> {
        &self.shared.timeline
    }

    /// Blocks until all commands so far have finished, and returns the first failure not yet reported.
    pub fn wait(&self) -> Result<()> {
        if self.recording.is_some() {
            return Err(Error::recording("a wait cannot be recorded in a graph"));
        }
        self.timeline().finish()?;
        self.timeline().take_failures().report()
    }

    /// Calls `code` with a queue that runs nothing, and makes a graph of what it submits to that queue.
    pub fn record(&self, code: &mut dyn FnMut(Self) -> Result<()>) -> Result<Graph> {
        self.timeline().confirm_usable()?;
        if self.recording.is_some() {
            return Err(nested_recording());
        }
        record(self.device(), &self.shared.gate, |recording| {
            code(Self { shared: self.shared.clone(), recording: Some(recording.clone()) })
        })
    }

    /// Zeros in unified shared memory of the kind that one of the three aspects stands for.
    pub fn malloc(&self, aspect: Aspect, len: usize, stride: usize) -> Result<Region> {
        let (kind, name) = match aspect {
            Aspect::UsmDeviceAllocations => (MemoryKind::Device, "device"),
            Aspect::UsmHostAllocations => (MemoryKind::Pinned, "host"),
            Aspect::UsmSharedAllocations => (MemoryKind::Shared, "shared"),
            _ => unreachable!("the aspect is no kind of memory"),
        };
        self.device().require(aspect, || format!("`malloc_{name}` is called"))?;
        self.timeline().apply_back_pressure()?;
        Region::at_home(self.timeline(), kind, len, stride)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if self.timeline.is_inherited() {
            return mem::forget(self.timeline.clone());
        }
        self.timeline.close();
        let failures = self.timeline.take_failures();
        if thread::panicking() {
            failures.print_unnoticed();
        } else if let Err(error) = failures.unnoticed() {
            panic!("{UNNOTICED}: {error}");
        }
    }
}
