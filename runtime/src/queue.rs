//! Queues, and the choice of a device for one.

use std::sync::Arc;
use std::{mem, thread};

use sycl_rs_codegen::quote::Indexing;

use crate::failure::UNNOTICED;
use crate::fit::Fit;
use crate::graph::{Hold, Recording};
use crate::timeline::Timeline;
use crate::{Aspect, Command, Device, ErrorKind, Range, Result, discovery};

/// Runs commands on a device, in order.
pub struct Queue {
    pub(crate) device: Device,
    pub(crate) timeline: Arc<Timeline>,
    /// With one, it keeps its commands for a graph. The timeline is then another queue's.
    pub(crate) recording: Option<Recording>,
    pub(crate) hold: Arc<Hold>,
}

/// The sizes with which a device runs a kernel.
#[doc(alias = "kernel_device_specific", alias = "cudaFuncAttributes")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelInfo {
    /// The number of lanes in a sub-group that is not short.
    #[doc(alias = "max_sub_group_size", alias = "compile_sub_group_size")]
    pub sub_group_size: u32,
    /// The most items in a work-group.
    #[doc(alias = "work_group_size", alias = "maxThreadsPerBlock")]
    pub max_work_group_size: usize,
}

impl KernelInfo {
    /// The number of sub-groups in a work-group of this many items.
    #[doc(alias = "max_num_sub_groups")]
    pub fn sub_group_count(&self, work_group_size: usize) -> usize {
        work_group_size.div_ceil(self.sub_group_size as usize)
    }
}

impl Queue {
    /// A queue on a device.
    pub fn on(device: Device) -> Result<Self> {
        Self::new(device, false)
    }

    fn new(device: Device, is_timed: bool) -> Result<Self> {
        Ok(Self { timeline: Timeline::new(device.physical, is_timed)?, device, recording: None, hold: Arc::default() })
    }

    /// One that times its commands.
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

    /// A queue on the best device that can run a command, over some range.
    pub fn for_command(indexing: Indexing, command: &Command) -> Result<Self> {
        let range = Range::one_group(indexing, command.options.work_group().unwrap_or([1; 3]));
        Self::on(discovery::choose(|device| Fit::new(device, &range, command)?.confirm_room(device, command))?)
    }

    /// A queue for one of the processes that share a machine.
    pub fn for_rank(local_rank: usize) -> Result<Self> {
        Self::on(discovery::deal(local_rank)?)
    }

    /// The queue's device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Only a driver knows whether a kernel leaves room for a large group, so this compiles it for ever smaller ones.
    pub fn kernel_info(&self, indexing: Indexing, command: &Command) -> Result<KernelInfo> {
        self.timeline.confirm_usable()?;
        let fixed = if indexing == Indexing::Single { Some([1; 3]) } else { command.options.work_group() };
        let mut group = fixed.unwrap_or([1, 1, self.device.max_work_group_size()]);
        loop {
            let fit = Fit::in_groups_of(&self.device, &Range::one_group(indexing, group), command, Some(group));
            match fit.and_then(|fit| fit.build(&self.device, command)) {
                Ok(sub_group_size) => {
                    return Ok(KernelInfo { sub_group_size, max_work_group_size: group.iter().product() });
                }
                Err(error) if error.kind() == ErrorKind::InvalidLaunch && fixed.is_none() && group[2] > 1 => {
                    group[2] /= 2
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Blocks until all commands so far have finished, and returns the first failure not yet reported.
    pub fn wait(&self) -> Result<()> {
        self.refuse_to_record("a wait")?;
        self.timeline.finish()?;
        self.timeline.take_failures().report()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.timeline.is_inherited() {
            return mem::forget(self.timeline.clone());
        }
        if self.recording.is_some() {
            return;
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
