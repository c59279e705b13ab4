//! Devices, and what they can do.

use std::fmt;
use std::sync::{Mutex, Weak};

use sycl_rs_codegen::{Need, Processor};

use crate::driver::{Allocator, Driver};
use crate::fork::Process;
use crate::memory::{Place, Pool};
use crate::program::Families;
use crate::timeline::{Clock, Timeline};
use crate::{Aspect, Error, ErrorKind, LeftOut, Result, discovery};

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
    /// An Intel GPU, through Level Zero.
    LevelZero,
    /// The host's processor, with no driver.
    Cpu,
    /// A GPU or a CPU whose OpenCL driver takes SPIR-V.
    OpenCl,
    /// An interpreter on the host, which is always there. It is slow, and meant for tests.
    Check,
}

impl Backend {
    /// Every back end, the best first.
    pub const ALL: &[Self] = &[Self::Cuda, Self::LevelZero, Self::Cpu, Self::OpenCl, Self::Check];
}

/// What a driver says of a device.
pub(crate) struct Description {
    pub identity: Identity,
    pub aspects: Vec<Aspect>,
    /// Why some aspects are missing, or how to get them.
    pub advice: Vec<(Aspect, String)>,
    /// What it cannot do, of the needs that have no aspect.
    pub unmet: Vec<Need>,
    /// In ascending order. A device without sub-groups has only 1.
    pub sub_group_sizes: Vec<u32>,
    pub limits: Limits,
    /// From how many items on it pays to find the checks that a launch cannot fail.
    pub settle_from: usize,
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
    /// About how many items keep it busy.
    pub resident_items: usize,
    pub work_group_size: usize,
    pub local_memory: usize,
    pub global_memory: usize,
    pub buffer_size: usize,
    /// The size of all parameters of a launch.
    pub parameters: usize,
    /// The groups along each axis of one launch by the driver. Along the first two, the runtime makes several.
    pub groups: [u32; 3],
    /// The items in a range.
    pub items: usize,
}

/// A device's state, which lasts as long as the process.
pub(crate) struct Physical {
    pub description: Description,
    pub driver: Box<dyn Driver>,
    /// Whether it runs on the host, in the host's memory.
    pub is_on_host: bool,
    pub families: Families,
    pub pool: Pool,
    pub clock: Clock,
    /// Those of its queues.
    pub timelines: Mutex<Vec<Weak<Timeline>>>,
    /// Where its driver was opened.
    pub process: Process,
}

impl Physical {
    pub(crate) fn new(description: Description, driver: impl Driver + 'static) -> Self {
        let (is_on_host, (families, clock, timelines)) = (driver.allocator().is_none(), Default::default());
        let (driver, pool, process) = (Box::new(driver), Pool::new(), Process::current());
        Self { description, driver, is_on_host, families, pool, clock, timelines, process }
    }

    pub(crate) fn processor(&self) -> Processor {
        match self.description.identity.backend {
            Backend::Cpu => Processor::Host,
            _ if self.description.aspects.contains(&Aspect::Cpu) => Processor::Cpu,
            Backend::Cuda | Backend::Check => Processor::Gpu,
            _ => Processor::LockstepGpu,
        }
    }

    /// Fails in a child of `fork`, unless the device needs no driver.
    pub(crate) fn confirm_usable(&self) -> Result<()> {
        if self.is_on_host { Ok(()) } else { self.process.confirm("the device's driver was opened") }
    }

    pub(crate) fn allocator(&self) -> Result<&dyn Allocator> {
        self.confirm_usable()?;
        Ok(self.driver.allocator().expect("only a device with memory of its own is a place"))
    }
}

impl From<&'static Physical> for Device {
    fn from(physical: &'static Physical) -> Self {
        // One width wherever it is offered, since the bits of a float reduction depend on it.
        let widths = physical.description.sub_group_sizes.iter().copied();
        Self { physical, width: widths.min_by_key(|width| width.abs_diff(32)).expect("every device has a width") }
    }
}

impl Device {
    /// Every device on this machine, the best first: GPUs, then the others, and last `check`. A GPU that two back ends
    /// can drive is there twice.
    #[doc(alias = "get_devices", alias = "cudaGetDeviceCount")]
    pub fn all() -> Vec<Self> {
        discovery::all().collect()
    }

    /// The drivers and devices that are not among [`all`](Self::all), each with the reason and the remedy.
    pub fn left_out() -> Vec<LeftOut> {
        discovery::left_out().cloned().collect()
    }

    pub(crate) fn description(&self) -> &'static Description {
        &self.physical.description
    }

    /// The name that its driver gives it.
    pub fn name(&self) -> &str {
        &self.description().identity.name
    }

    /// Its maker, or for a CPU that of its driver.
    pub fn vendor(&self) -> &str {
        &self.description().identity.vendor
    }

    /// The name and version of its driver, for people to read. Use [`has`](Self::has) to find what it can do.
    #[doc(alias = "cudaDriverGetVersion")]
    pub fn driver_version(&self) -> &str {
        &self.description().identity.driver
    }

    /// The way it is driven.
    #[doc(alias = "get_backend")]
    pub fn backend(&self) -> Backend {
        self.description().identity.backend
    }

    /// Whether it has an aspect.
    pub fn has(&self, aspect: Aspect) -> bool {
        self.description().aspects.contains(&aspect)
    }

    /// Why it lacks an aspect that one might expect, or how to turn that on.
    pub fn advice(&self, aspect: Aspect) -> Option<&str> {
        self.description().advice.iter().find(|(about, _)| *about == aspect).map(|(_, advice)| advice.as_str())
    }

    /// The sub-group sizes that it offers, in ascending order. Without [`Aspect::SubGroups`] there is only 1.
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
        if found.is_none() {
            self.require(Aspect::SubGroups, || format!("sub-groups of {size} are required"))?;
        }
        let text = || format!("{self} has no sub-groups of {size}; its sizes are {sizes:?}");
        found.ok_or_else(|| Error::new(ErrorKind::Unsupported, text()))
    }

    /// The number of work-groups that it can run on separate processors.
    #[doc(alias = "multiProcessorCount")]
    pub fn max_compute_units(&self) -> usize {
        self.description().limits.compute_units
    }

    /// The most items in a work-group.
    #[doc(alias = "maxThreadsPerBlock")]
    pub fn max_work_group_size(&self) -> usize {
        self.description().limits.work_group_size
    }

    /// The most local memory that a work-group can use, in bytes.
    #[doc(alias = "local_mem_size", alias = "sharedMemPerBlockOptin")]
    pub fn local_memory_size(&self) -> usize {
        self.description().limits.local_memory
    }

    /// The size of its memory, in bytes.
    #[doc(alias = "global_mem_size", alias = "totalGlobalMem")]
    pub fn global_memory_size(&self) -> usize {
        self.description().limits.global_memory
    }

    /// The size of the largest buffer, in bytes.
    #[doc(alias = "max_mem_alloc_size")]
    pub fn max_buffer_size(&self) -> usize {
        self.description().limits.buffer_size
    }

    /// Frees the memory of dropped buffers, which is otherwise kept for new ones. That is of use before another library
    /// or program needs the room; a buffer that would not fit does it by itself.
    #[doc(alias = "cudaMemPoolTrimTo", alias = "empty_cache")]
    pub fn trim_memory_pool(&self) {
        Pool::trim(Place::of(self.physical));
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Cuda => "cuda",
            Self::LevelZero => "level-zero",
            Self::Cpu => "cpu",
            Self::OpenCl => "opencl",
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
