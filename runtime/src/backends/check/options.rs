//! The device that `check` poses as.

use sycl_rs_codegen::Need;

use crate::backends::immediate;
use crate::base::{Aspect, Result};
use crate::driver::{Backend, Description, Identity, Limits};

const SUB_GROUP_SIZES: [u32; 5] = [4, 8, 16, 32, 64];
const MAX_WORK_GROUP_SIZE: usize = 1024;
/// Each work-group that is under way has a copy of as much as it uses.
const MAX_LOCAL_MEMORY: usize = 16 << 20;

/// The aspects that `check` can have, apart from `Emulated`, which it always has.
fn aspects() -> impl Iterator<Item = Aspect> {
    [Aspect::Fp64, Aspect::Atomic64, Aspect::SubGroups].into_iter().chain(immediate::ASPECTS)
}

/// What a `check` device has and does, for [`Device::check`](crate::Device::check). With less than the default it poses
/// as a smaller device, and refuses what that device would.
///
/// Each setting is named after the method of [`Device`](crate::Device) that reads it back. `SYCL_RS_CHECK` takes the
/// same names.
#[doc(alias = "pose", alias = "emulate")]
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct CheckOptions {
    pub(super) sanitize: bool,
    aspects: Vec<Aspect>,
    /// The sub-group sizes in ascending order. `None` stands for all that the other settings allow.
    sub_group_sizes: Option<Vec<u32>>,
    max_work_group_size: usize,
    local_memory_size: usize,
    max_buffer_size: usize,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl CheckOptions {
    /// The sanitizer is on, and the limits are a small NVIDIA GPU's, so that what runs here runs there.
    pub fn new() -> Self {
        Self {
            sanitize: true,
            aspects: aspects().collect(),
            sub_group_sizes: None,
            max_work_group_size: MAX_WORK_GROUP_SIZE,
            local_memory_size: 64 << 10,
            max_buffer_size: 4 << 30,
        }
    }

    /// The sanitizer is on, and the other settings follow a description as far as `check` can.
    pub(crate) fn imitating(Description { aspects: has, sub_group_sizes, limits, .. }: &Description) -> Self {
        Self {
            sanitize: true,
            aspects: aspects().filter(|aspect| has.contains(aspect)).collect(),
            sub_group_sizes: has.contains(&Aspect::SubGroups).then(|| sub_group_sizes.clone()),
            max_work_group_size: limits.work_group_size.min(MAX_WORK_GROUP_SIZE),
            local_memory_size: limits.local_memory.min(MAX_LOCAL_MEMORY),
            max_buffer_size: limits.buffer_size,
        }
    }

    /// Whether to look for [hazards](crate::Hazard). Without that, a kernel that has one runs as on any other device.
    pub fn sanitize(self, sanitize: bool) -> Self {
        Self { sanitize, ..self }
    }

    /// Takes an aspect away, if it is there. The device stays `Emulated`.
    pub fn without(mut self, aspect: Aspect) -> Self {
        self.aspects.retain(|&other| other != aspect);
        self
    }

    /// Offers only these of the sizes 4, 8, 16, 32 and 64. The nearest to 32 is the default.
    pub fn sub_group_sizes(self, sizes: &[u32]) -> Self {
        let mut sizes = sizes.to_vec();
        sizes.sort_unstable();
        sizes.dedup();
        Self { sub_group_sizes: Some(sizes), ..self }
    }

    /// The most items in a work-group, up to the default of 1024. Each sub-group size has to fit.
    pub fn max_work_group_size(self, items: usize) -> Self {
        Self { max_work_group_size: items, ..self }
    }

    /// The bytes of local memory for a work-group, up to 16 MiB. The default is 64 KiB.
    pub fn local_memory_size(self, bytes: usize) -> Self {
        Self { local_memory_size: bytes, ..self }
    }

    /// The bytes in the largest buffer. The default is 4 GiB.
    pub fn max_buffer_size(self, bytes: usize) -> Self {
        Self { max_buffer_size: bytes, ..self }
    }

    /// Fails with the reason why there is no such device.
    pub(super) fn describe(&self) -> Result<Description, String> {
        let &Self { max_work_group_size: work_group_size, local_memory_size: local_memory, .. } = self;
        if !(1..=MAX_WORK_GROUP_SIZE).contains(&work_group_size) {
            return Err(format!("`max_work_group_size` is {work_group_size}, and must be 1 to {MAX_WORK_GROUP_SIZE}"));
        }
        if local_memory > MAX_LOCAL_MEMORY {
            return Err(format!("`local_memory_size` is {local_memory}, and must be at most {MAX_LOCAL_MEMORY}"));
        }
        let (name, vendor) = ("sycl-rs interpreter".into(), "sycl-rs".into());
        let driver = concat!("sycl-rs ", env!("CARGO_PKG_VERSION")).into();
        let lacking = aspects().filter(|aspect| !self.aspects.contains(aspect));
        Ok(Description {
            identity: Identity { name, vendor, driver, backend: Backend::Check },
            aspects: [&[Aspect::Emulated], &self.aspects[..]].concat(),
            advice: lacking.map(|aspect| (aspect, "It is posing as a device without it".into())).collect(),
            unmet: vec![Need::Ptx],
            sub_group_sizes: self.widths()?,
            limits: Limits {
                compute_units: 1,
                resident_items: 512,
                work_group_size,
                local_memory,
                private_memory: Limits::PRIVATE_MEMORY,
                global_memory: self.max_buffer_size.max(4 << 30),
                buffer_size: self.max_buffer_size,
                parameters: 4096,
                // CUDA's limits have large ranges run in parts, between which the sanitizer would miss a race.
                groups: if self.sanitize {
                    [u32::MAX, u32::MAX, i32::MAX as u32]
                } else {
                    [65_535, 65_535, i32::MAX as u32]
                },
                items: 1 << 32,
            },
            // The interpreter catches any access that a wrongly removed check lets through.
            analysed_from: 0,
            target: &sycl_rs_codegen::TargetInfo::INTERPRETER,
        })
    }

    fn widths(&self) -> Result<Vec<u32>, String> {
        let most = self.max_work_group_size;
        let fitting = Vec::from_iter(SUB_GROUP_SIZES.into_iter().filter(|&size| size as usize <= most));
        match (&self.sub_group_sizes, self.aspects.contains(&Aspect::SubGroups)) {
            (None, false) => Ok(vec![1]),
            (Some(_), false) => Err("a device without `SubGroups` takes no `sub_group_sizes`".into()),
            _ if fitting.is_empty() => Err(format!("no sub-group fits in a `max_work_group_size` of {most}")),
            (None, true) => Ok(fitting),
            (Some(sizes), true) if sizes.is_empty() || sizes.iter().any(|size| !fitting.contains(size)) => {
                let rule = format!("with work-groups of {most} it must be one or more of {fitting:?}");
                Err(format!("`sub_group_sizes` is {sizes:?}, and {rule}"))
            }
            (Some(sizes), true) => Ok(sizes.clone()),
        }
    }
}
