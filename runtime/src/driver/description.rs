//! What a back end reports when it looks for devices.

use std::fmt;

use sycl_rs_codegen::{Need, TargetInfo};

use super::Driver;
use crate::base::{Aspect, Error, Result};

/// The way a device is driven. It prints as its name in `SYCL_RS_DEVICE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// An NVIDIA GPU, through its driver.
    Cuda,
    /// An Intel GPU, through Level Zero.
    LevelZero,
    /// The host's processor, with no driver.
    Cpu,
    /// A GPU or a CPU whose OpenCL driver takes SPIR-V.
    OpenCl,
    /// An interpreter on the host, which is always there. It is slow, and meant for tests.
    Check,
    /// An AMD GPU, through HIP.
    Hip,
}

impl Backend {
    /// Every back end, the best first.
    pub const ALL: &[Self] = &[Self::Cuda, Self::Hip, Self::LevelZero, Self::Cpu, Self::OpenCl, Self::Check];
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Cuda => "cuda",
            Self::Hip => "hip",
            Self::LevelZero => "level-zero",
            Self::Cpu => "cpu",
            Self::OpenCl => "opencl",
            Self::Check => "check",
        })
    }
}

/// What a driver says of a device.
pub(crate) struct Description {
    pub identity: Identity,
    /// What the compiler is to assume of the device.
    pub target: &'static TargetInfo,
    pub aspects: Vec<Aspect>,
    /// Why some aspects are missing, or how to get them.
    pub advice: Vec<(Aspect, String)>,
    /// The needs without an aspect that the device cannot meet.
    pub unmet: Vec<Need>,
    /// The sub-group sizes in ascending order. A device without sub-groups has only 1.
    pub sub_group_sizes: Vec<u32>,
    pub limits: Limits,
    /// The number of items from which it pays to find the checks that a launch cannot fail.
    pub analysed_from: usize,
}

pub(crate) struct Identity {
    pub name: String,
    pub vendor: String,
    pub driver: String,
    pub backend: Backend,
}

/// The most that a device has or takes. Memory is in bytes.
pub(crate) struct Limits {
    pub compute_units: usize,
    /// About how many items keep the device busy.
    pub resident_items: usize,
    pub work_group_size: usize,
    pub local_memory: usize,
    /// An item's own variables. That is never more than [`PRIVATE_MEMORY`](Self::PRIVATE_MEMORY).
    pub private_memory: u64,
    pub global_memory: usize,
    pub buffer_size: usize,
    /// The size of all parameters of a launch.
    pub parameters: usize,
    /// The groups along each axis of one launch by the driver. Along the first two, the runtime makes several.
    pub groups: [u32; 3],
    /// The items in a range.
    pub items: usize,
}

impl Limits {
    /// CUDA's limit on an item's own arrays. It holds on every device, so that kernels stay portable.
    pub(crate) const PRIVATE_MEMORY: u64 = 512 << 10;
}

/// Why something is left out, as its back end says it.
pub(crate) struct Obstacle {
    pub reason: String,
    pub remedy: &'static str,
}

impl Obstacle {
    pub(crate) fn new(reason: impl Into<String>, remedy: &'static str) -> Self {
        Self { reason: reason.into(), remedy }
    }
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self::new(error.to_string(), "Update or reinstall the driver")
    }
}

/// What a back end makes of each device that it sees.
pub(crate) type Candidates = Vec<Result<Candidate, Obstacle>>;

/// A device that a back end can drive.
pub(crate) struct Candidate {
    pub description: Description,
    pub driver: Box<dyn Driver>,
}

impl Candidate {
    pub(crate) fn new(description: Description, driver: impl Driver + 'static) -> Self {
        Self { description, driver: Box::new(driver) }
    }
}
