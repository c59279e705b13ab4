//! Devices: finding them, choosing among them, and asking what they can do.

mod check;
pub(crate) mod discovery;
mod per_device;
mod probing;
mod requirements;

use std::fmt;
use std::sync::atomic::AtomicBool;

pub use discovery::LeftOut;
pub(crate) use per_device::PerDevice;

use crate::base::{Aspect, Error, ErrorKind, Process, Result};
use crate::driver::{Allocator, Backend, Candidate, Description, Driver};

/// Something that runs kernels.
#[doc(alias = "cudaDeviceProp")]
#[derive(Clone)]
pub struct Device {
    pub(crate) physical: &'static PhysicalDevice,
    /// The sub-group size of kernels that require none.
    pub(crate) width: u32,
}

/// A device with its driver, which lasts as long as the process. The layers above keep their own state for it in a
/// [`PerDevice`].
pub(crate) struct PhysicalDevice {
    pub description: Description,
    pub driver: Box<dyn Driver>,
    /// Whether the device runs on the host, in the host's memory.
    pub is_on_host: bool,
    /// The process that opened the driver.
    pub process: Process,
    /// Whether the next launch that can is to run its work-groups from last to first.
    pub goes_backwards: AtomicBool,
}

impl PhysicalDevice {
    fn new(Candidate { description, driver }: Candidate) -> Self {
        let is_on_host = driver.allocator().is_none();
        Self { description, is_on_host, driver, process: Process::current(), goes_backwards: AtomicBool::new(false) }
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

impl From<&'static PhysicalDevice> for Device {
    fn from(physical: &'static PhysicalDevice) -> Self {
        // Every device that offers a width of 32 gets it, since the bits of a float reduction depend on the width.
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

    /// The name that the driver gives the device.
    pub fn name(&self) -> &str {
        &self.description().identity.name
    }

    /// The device's maker, or for a CPU the maker of the driver.
    pub fn vendor(&self) -> &str {
        &self.description().identity.vendor
    }

    /// The name and version of the driver, for people to read. Use [`has`](Self::has) to find what the device can do.
    #[doc(alias = "cudaDriverGetVersion")]
    pub fn driver_version(&self) -> &str {
        &self.description().identity.driver
    }

    /// The back end that drives the device.
    #[doc(alias = "get_backend")]
    pub fn backend(&self) -> Backend {
        self.description().identity.backend
    }

    /// Whether the device has an aspect.
    pub fn has(&self, aspect: Aspect) -> bool {
        self.description().aspects.contains(&aspect)
    }

    /// Why the device lacks an aspect that one might expect, or how to turn the aspect on.
    pub fn advice(&self, aspect: Aspect) -> Option<&str> {
        self.description().advice.iter().find(|(about, _)| *about == aspect).map(|(_, advice)| advice.as_str())
    }

    /// The sub-group sizes that the device offers, in ascending order. Without [`Aspect::SubGroups`] there is only 1.
    #[doc(alias = "warpSize")]
    pub fn sub_group_sizes(&self) -> &[u32] {
        &self.description().sub_group_sizes
    }

    /// The sub-group size of kernels that do not require one.
    pub fn sub_group_size(&self) -> u32 {
        self.width
    }

    /// Returns this device with another sub-group size for kernels that do not require one.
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

    /// The size of the device's memory, in bytes.
    #[doc(alias = "global_mem_size", alias = "totalGlobalMem")]
    pub fn global_memory_size(&self) -> usize {
        self.description().limits.global_memory
    }

    /// The size of the largest buffer, in bytes.
    #[doc(alias = "max_mem_alloc_size")]
    pub fn max_buffer_size(&self) -> usize {
        self.description().limits.buffer_size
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
