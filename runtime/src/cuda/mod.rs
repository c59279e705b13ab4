//! NVIDIA GPUs, through the driver alone. It is opened at run time, and compiles our PTX.

mod api;
mod memory;
mod module;
mod stream;

use std::ffi::CStr;
use std::sync::OnceLock;

use cudarc::driver::sys::{CUdevice, CUdevice_attribute};
use sycl_rs_codegen::ir::Kernel;
use sycl_rs_codegen::ptx::{self, Architecture};

use crate::device::{Description, Physical};
use crate::discovery::Found;
use crate::driver::{Driver, Executable, Memory, Stream};
use crate::dump::Dump;
use crate::error::compile_error;
use crate::{Aspect, Backend, Error, ErrorKind, Result};
use api::{Context, call};

pub(crate) fn discover() -> Found {
    let mut found = Found::default();
    let mut count = 0;
    // SAFETY: the driver has started, and writes one integer.
    let started =
        api::start().and_then(|()| unsafe { call!(cuDeviceGetCount(&raw mut count)) }.map_err(|e| e.to_string()));
    match started {
        Err(why) => found.left_out.push(why),
        Ok(()) if count == 0 => found.left_out.push(api::NO_GPU.into()),
        Ok(()) => {}
    }
    for ordinal in 0..count {
        match describe(ordinal) {
            Ok(device) => found.devices.push(device),
            Err(why) => found.left_out.push(why.to_string()),
        }
    }
    found
}

fn describe(ordinal: i32) -> Result<Physical> {
    use CUdevice_attribute::*;
    let (mut device, mut name, mut global_memory) = (0, [0_u8; 256], 0);
    // SAFETY: each call writes no more than the room that it is given.
    unsafe {
        call!(cuDeviceGet(&raw mut device, ordinal))?;
        call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device))?;
        call!(cuDeviceTotalMem_v2(&raw mut global_memory, device))?;
    }
    let name = CStr::from_bytes_until_nul(&name).unwrap_or(c"NVIDIA GPU").to_string_lossy().into_owned();
    let ask = |attribute| {
        let mut value = 0;
        // SAFETY: the driver writes one integer.
        unsafe { call!(cuDeviceGetAttribute(&raw mut value, attribute, device)) }.map(|()| value as u32)
    };

    let major = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let architecture = Architecture(10 * major + minor);
    if architecture < Architecture::OLDEST {
        let why = format!("{name} has compute capability {major}.{minor}; a GPU with 7.0 or later is needed");
        return Err(Error::new(ErrorKind::NoDevice, why));
    }
    let local_memory = ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
    let description = Description {
        name,
        backend: Backend::Cuda,
        // Every supported generation has all of these.
        aspects: vec![Aspect::Gpu, Aspect::Fp64, Aspect::Atomic64, Aspect::SubGroups],
        sub_group_sizes: vec![ptx::WARP],
        default_width: ptx::WARP,
        compute_units: ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
        max_work_group_size: ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as usize,
        local_memory: local_memory as usize,
        global_memory,
        max_groups: [
            ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
            ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
        ],
        max_items: isize::MAX as usize,
        // A smaller launch is over in about the time that the analysis takes.
        settle_from: 1 << 18,
    };
    Ok(Physical::new(description, Gpu { device, architecture, local_memory, context: OnceLock::new() }))
}

struct Gpu {
    device: CUdevice,
    architecture: Architecture,
    local_memory: u32,
    /// A context takes time and memory, so a device that is only listed gets none.
    context: OnceLock<Context>,
}

impl Gpu {
    fn context(&self) -> Result<Context> {
        match self.context.get() {
            Some(&context) => Ok(context),
            None => Context::retain(self.device).map(|context| *self.context.get_or_init(|| context)),
        }
    }
}

impl Driver for Gpu {
    fn load(&self, kernel: &Kernel, dump: Option<&Dump>) -> Result<Box<Executable>> {
        let text = ptx::emit(kernel, self.architecture).map_err(compile_error)?;
        dump.inspect(|dump| dump.write_ptx(self.architecture, &text));
        Ok(Box::new(module::Function::load(self.context()?, kernel, text, self.local_memory)?))
    }

    fn allocate(&self, size: usize, contents: Option<&[u8]>) -> Result<Box<dyn Memory>> {
        Ok(Box::new(memory::Allocation::new(self.context()?, size, contents)?))
    }

    fn stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(stream::CudaStream::new(self.context()?)?))
    }
}
