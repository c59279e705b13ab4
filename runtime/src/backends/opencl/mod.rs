//! OpenCL devices that take SPIR-V. The ICD loader is opened at run time.

mod kernel;
mod memory;
mod stream;
mod survey;
mod usm;

use std::sync::{Arc, Mutex};

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, Device};
use opencl3::error_codes::{self as codes, ClError};
use opencl3::platform::{Platform, get_platforms};
use sycl_rs_codegen::ir::Kernel;
use sycl_rs_codegen::spirv::Target;

use crate::base::{Error, ErrorKind, Result};
use crate::driver::{
    Allocator, Candidate, Candidates, Driver, Dump, Executable, Memory, MemoryKind, MemoryRange, Obstacle, Stream,
    get_or_try_init,
};
use crate::os::drivers::{GET_OPENCL, OPENCL};

pub(super) fn discover() -> Result<Candidates, Obstacle> {
    /// The loader's answer if no driver is installed.
    const PLATFORM_NOT_FOUND: i32 = -1001;
    let platforms = match get_platforms() {
        Err(ClError(codes::DLOPEN_RUNTIME_LOAD_FAILED)) => {
            return Err(Obstacle::new(format!("no OpenCL loader was found ({OPENCL})"), GET_OPENCL));
        }
        Err(ClError(PLATFORM_NOT_FOUND)) => Vec::new(),
        platforms => platforms.during("listing platforms")?,
    };
    if platforms.is_empty() {
        return Err(Obstacle::new("the OpenCL loader finds no driver that has a device", GET_OPENCL));
    }
    Ok(platforms.iter().flat_map(|platform| candidates(platform).unwrap_or_else(|why| vec![Err(why)])).collect())
}

fn candidates(platform: &Platform) -> Result<Candidates, Obstacle> {
    let name = platform.name().during("naming a platform")?;
    let devices = platform.get_devices(CL_DEVICE_TYPE_ALL).during("listing devices")?;
    if devices.is_empty() {
        return Err(Obstacle::new(format!("the platform {name} has no device"), "Check it with `clinfo`"));
    }
    let candidate = |device| {
        let (description, target) = survey::survey(&name, &device)?.conclude()?;
        Ok(Candidate::new(description, OpenCl { device, target, context: Mutex::new(None) }))
    };
    Ok(devices.into_iter().map(Device::new).map(candidate).collect())
}

const ALLOCATING: &str = "allocating memory";

/// Turns OpenCL's errors into ours.
trait During<T> {
    fn during(self, step: &str) -> Result<T>;
}

impl<T, E: Into<ClError>> During<T> for Result<T, E> {
    fn during(self, step: &str) -> Result<T> {
        self.map_err(|error| {
            let error = error.into();
            let kind = match error.0 {
                codes::CL_MEM_OBJECT_ALLOCATION_FAILURE | codes::CL_OUT_OF_HOST_MEMORY => ErrorKind::OutOfMemory,
                codes::CL_OUT_OF_RESOURCES if step == ALLOCATING => ErrorKind::OutOfMemory,
                _ => ErrorKind::Driver,
            };
            Error::new(kind, format!("the OpenCL driver failed in {step}: {error}"))
        })
    }
}

struct OpenCl {
    device: Device,
    target: Target,
    context: Mutex<Option<Arc<Context>>>,
}

struct Context {
    handle: opencl3::context::Context,
    /// The queue for copies that wait for no stream.
    transfers: CommandQueue,
    usm: Option<usm::Usm>,
    /// Whether the device is a CPU, whose buffers are ordinary memory of this process.
    is_cpu: bool,
}

fn new_queue(context: &opencl3::context::Context, is_timed: bool) -> Result<CommandQueue> {
    let properties = if is_timed { CL_QUEUE_PROFILING_ENABLE } else { 0 };
    CommandQueue::create_default_with_properties(context, properties, 0).during("making a queue")
}

impl OpenCl {
    fn context(&self) -> Result<Arc<Context>> {
        get_or_try_init(&self.context, || {
            let handle = opencl3::context::Context::from_device(&self.device).during("making a context")?;
            let usm = usm::Usm::of(self.device.platform().during("a device query")?);
            let is_cpu = self.device.dev_type().during("a device query")? & CL_DEVICE_TYPE_CPU != 0;
            Ok(Arc::new(Context { transfers: new_queue(&handle, false)?, handle, usm, is_cpu }))
        })
    }
}

impl Driver for OpenCl {
    fn load(&self, kernel: &mut Kernel, dump: Option<&Dump>) -> Result<Box<Executable>> {
        Ok(Box::new(kernel::Function::load(&*self.context()?, kernel, &self.target, dump)?))
    }

    fn allocator(&self) -> Option<&dyn Allocator> {
        Some(self)
    }

    fn takes_offsets(&self) -> bool {
        true
    }

    fn buffers_have_addresses(&self) -> bool {
        false
    }

    fn must_finish_before_exit(&self) -> bool {
        true
    }

    fn stream(&self, is_timed: bool) -> Result<Box<dyn Stream>> {
        Ok(Box::new(stream::OpenClStream::new(self.context()?, is_timed)?))
    }
}

impl Allocator for OpenCl {
    fn allocate(&self, size: usize, kind: MemoryKind) -> Result<Memory> {
        self.context()?.allocate(size, kind)
    }

    fn copy(&self, to: MemoryRange, from: MemoryRange) -> Result<()> {
        let context = self.context()?;
        context.copy(&context.transfers, to, from)?;
        context.transfers.finish().during("a copy")
    }
}
