//! What a device can tell about a kernel before it is launched.

use sycl_rs_codegen::quote::Indexing;

use super::Queue;
use crate::base::{ErrorKind, Result};
use crate::launch::{BoundKernel, LaunchPlan, Range};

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
    /// The sizes with which the device runs a kernel. Only a driver knows whether a kernel leaves room for a large
    /// group, so this compiles it for ever smaller ones.
    pub fn kernel_info(&self, indexing: Indexing, kernel: &BoundKernel) -> Result<KernelInfo> {
        self.timeline().confirm_usable()?;
        let fixed = if indexing == Indexing::Single { Some([1; 3]) } else { kernel.options.work_group() };
        let mut group = fixed.unwrap_or([1, 1, self.device().max_work_group_size()]);
        loop {
            let plan = LaunchPlan::new(self.device(), &Range::one_group(indexing, group), kernel, Some(group));
            match plan.and_then(|plan| {
                plan.local_memory(plan.variants.checked(false, plan.tuner.is_some())?.local_memory).map(|_| plan)
            }) {
                Ok(plan) => {
                    let sub_group_size = plan.geometry.shape.width;
                    return Ok(KernelInfo { sub_group_size, max_work_group_size: group.iter().product() });
                }
                Err(error) if error.kind() == ErrorKind::InvalidLaunch && fixed.is_none() && group[2] > 1 => {
                    group[2] /= 2
                }
                Err(error) => return Err(error),
            }
        }
    }
}
