//! A kernel that a driver has loaded.

use sycl_rs_codegen::ir::{Kernel, Source};

use crate::base::exit::Foreign;
use crate::base::{Error, Result};
use crate::device::PhysicalDevice;
use crate::driver::{Dump, Executable};
use crate::timeline::shut_down_at_exit;

/// One version of a kernel, ready to be launched on its device.
pub(crate) struct CompiledKernel {
    pub ir: Kernel,
    pub executable: Foreign<Box<Executable>>,
    /// The bytes of local memory that the kernel declares.
    pub local_memory: usize,
    /// Whether a launch may end early, by a panic or a hazard.
    pub can_fail: bool,
    /// The groups to launch, if the version divides its range in a way of its own.
    pub groups: Option<[u32; 3]>,
    /// The number of the launch that the version is for, if the tuner tries that in place of the program's own.
    pub alternative: Option<usize>,
}

impl CompiledKernel {
    /// Checks the finished IR against the limits of the device, and has the driver load it.
    pub(super) fn load(device: &'static PhysicalDevice, mut kernel: Kernel, groups: Option<[u32; 3]>) -> Result<Self> {
        let sizes = kernel.params.iter().map(|param| param.var.ty.size());
        let has_offset = |source: Source| source.is_buffer() && device.driver.takes_offsets();
        let offsets = kernel.params.iter().filter(|param| has_offset(param.source)).map(|_| 8);
        let bytes = sizes.chain(offsets).fold(0, |end: u64, size| end.next_multiple_of(size) + size);
        let most = device.description.limits.parameters as u64;
        if bytes > most {
            return Err(Error::launch(format!(
                "the arguments of `{}` take {bytes} bytes, and the most is {most}; \
                 pass large ones in a buffer",
                kernel.name
            )));
        }
        let (private, most) = (kernel.private_memory(), device.description.limits.private_memory);
        if private > most {
            return Err(Error::launch(format!(
                "each item of `{}` needs {private} bytes for its variables, and the most is {most}; use a buffer",
                kernel.name
            )));
        }
        let dump = Dump::start(&kernel);
        let executable = Foreign::new(device.driver.load(&mut kernel, dump.as_ref())?);
        shut_down_at_exit(device);
        let can_fail = kernel.can_panic() || device.driver.sanitizes();
        let local_memory = kernel.local_memory() as usize;
        Ok(Self { executable, local_memory, can_fail, groups, alternative: None, ir: kernel })
    }
}
