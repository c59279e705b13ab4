//! Devices, and what they can do.

use std::fmt;
use std::sync::{Mutex, Weak};

use crate::driver::Driver;
use crate::program::Families;
use crate::timeline::Timeline;
use crate::{Error, Result, discovery};

/// Something that runs kernels.
#[doc(alias = "cudaDeviceProp")]
#[derive(Clone)]
pub struct Device {
    pub(crate) physical: &'static Physical,
    /// The sub-group size of kernels that require none.
    pub(crate) width: u32,
}

/// The way a device is driven. It prints as its name in `SYCL_RS_DEVICE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// An NVIDIA GPU, through its driver.
    Cuda,
    /// An interpreter on the host, which is always there. It is slow, and meant for tests.
    Check,
}

/// Something that only some devices are, or can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Aspect {
    /// It is a GPU.
    Gpu,
    /// It imitates a device, and is not meant to be fast.
    Emulated,
    /// It has `f64`.
    Fp64,
    /// It has atomics on 64-bit types.
    Atomic64,
    /// It has sub-group collectives.
    SubGroups,
}

/// What a driver says of a device.
pub(crate) struct Description {
    pub name: String,
    pub backend: Backend,
    pub aspects: Vec<Aspect>,
    /// In ascending order.
    pub sub_group_sizes: Vec<u32>,
    pub default_width: u32,
    pub compute_units: usize,
    pub max_work_group_size: usize,
    pub local_memory: usize,
    pub global_memory: usize,
    /// The most groups along each axis of one launch by the driver. Along the first two, the runtime makes several.
    pub max_groups: [u32; 3],
    /// The most items in a range.
    pub max_items: usize,
    /// From how many items on it pays to find the checks that a launch cannot fail.
    pub settle_from: usize,
}

/// A device's state, which lasts as long as the process.
pub(crate) struct Physical {
    pub description: Description,
    pub driver: Box<dyn Driver>,
    pub families: Families,
    /// Those of its queues.
    pub timelines: Mutex<Vec<Weak<Timeline>>>,
}

impl Physical {
    pub(crate) fn new(description: Description, driver: impl Driver + 'static) -> Self {
        Self { description, driver: Box::new(driver), families: Families::default(), timelines: Mutex::default() }
    }
}

impl From<&'static Physical> for Device {
    fn from(physical: &'static Physical) -> Self {
        Self { physical, width: physical.description.default_width }
    }
}

impl Device {
    /// Every device on this machine, the best first. The last is always `check`.
    #[doc(alias = "get_devices", alias = "cudaGetDeviceCount")]
    pub fn all() -> Vec<Self> {
        discovery::all()
    }

    pub(crate) fn description(&self) -> &'static Description {
        &self.physical.description
    }

    /// The name that its driver gives it.
    pub fn name(&self) -> &str {
        &self.description().name
    }

    /// The way it is driven.
    #[doc(alias = "get_backend")]
    pub fn backend(&self) -> Backend {
        self.description().backend
    }

    /// Whether it has an aspect.
    pub fn has(&self, aspect: Aspect) -> bool {
        self.description().aspects.contains(&aspect)
    }

    /// The sub-group sizes that it offers, in ascending order.
    #[doc(alias = "warpSize")]
    pub fn sub_group_sizes(&self) -> &[u32] {
        &self.description().sub_group_sizes
    }

    /// The sub-group size of kernels that do not require one.
    pub fn sub_group_size(&self) -> u32 {
        self.width
    }

    /// The same device, with another sub-group size for kernels that do not require one.
    ///
    /// # Errors
    /// If the device does not offer that size.
    pub fn with_sub_group_size(&self, size: u32) -> Result<Self> {
        Ok(Self { physical: self.physical, width: self.offered_width(size as usize)? })
    }

    pub(crate) fn offered_width(&self, size: usize) -> Result<u32> {
        let sizes = self.sub_group_sizes();
        let found = sizes.iter().copied().find(|&offered| offered as usize == size);
        found.ok_or_else(|| Error::launch(format!("{self} has no sub-groups of {size}; its sizes are {sizes:?}")))
    }

    /// The number of work-groups that it can run on separate processors.
    #[doc(alias = "multiProcessorCount")]
    pub fn max_compute_units(&self) -> usize {
        self.description().compute_units
    }

    /// The most items in a work-group.
    #[doc(alias = "maxThreadsPerBlock")]
    pub fn max_work_group_size(&self) -> usize {
        self.description().max_work_group_size
    }

    /// The most local memory that a work-group can use, in bytes.
    #[doc(alias = "local_mem_size", alias = "sharedMemPerBlockOptin")]
    pub fn local_memory_size(&self) -> usize {
        self.description().local_memory
    }

    /// The size of its memory, in bytes.
    #[doc(alias = "global_mem_size", alias = "totalGlobalMem")]
    pub fn global_memory_size(&self) -> usize {
        self.description().global_memory
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Cuda => "cuda",
            Self::Check => "check",
        })
    }
}

/// The name, and the back end in parentheses.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.name(), self.backend())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut device = f.debug_struct("Device");
        device
            .field("name", &self.name())
            .field("backend", &self.backend())
            .field("sub_group_size", &self.width)
            .finish()
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.physical, other.physical) && self.width == other.width
    }
}

impl Eq for Device {}
