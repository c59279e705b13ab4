//! Modules, build logs and kernels.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::slice;
use std::sync::{Arc, Mutex};

use level_zero_sys::*;
use opencl3::kernel::{CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, get_kernel_sub_group_info, set_kernel_arg};
use opencl3::program::Program;

use crate::memory::{self, Allocation};
use crate::pose::Pose;
use crate::{OPENCL, SUCCESS, Status, create, limit, object, setting, trace};

pub(crate) struct Module {
    program: Program,
    takes_huge_buffers: bool,
}

pub(crate) struct Kernel {
    takes_huge_buffers: bool,
    state: Mutex<Arguments>,
}

pub(crate) struct Arguments {
    pub kernel: opencl3::kernel::Kernel,
    pub group: [usize; 3],
    pub memory: BTreeMap<u32, Arc<Allocation>>,
}

impl Kernel {
    pub(crate) fn arguments(&self) -> std::sync::MutexGuard<'_, Arguments> {
        self.state.try_lock().expect("a kernel is for one thread at a time")
    }
}

pub(crate) unsafe extern "C" fn build(
    _: ze_context_handle_t,
    device: ze_device_handle_t,
    description: *const ze_module_desc_t,
    new: *mut ze_module_handle_t,
    log: *mut ze_module_build_log_handle_t,
) -> Status {
    let description = &*description;
    let bytes = slice::from_raw_parts(description.pInputModule, description.inputSize);
    let options = CStr::from_ptr(description.pBuildFlags).to_str().unwrap();
    if description.format == ZE_MODULE_FORMAT_NATIVE {
        return restore(bytes).map_or(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, |module| create(module, new));
    }
    assert_eq!(description.format, ZE_MODULE_FORMAT_IL_SPIRV);
    trace(format_args!("build with `{options}`"));
    let pose = Pose::of(device);
    let header = rspirv::dr::load_bytes(bytes).expect("the module is SPIR-V").header.expect("it has a header");
    let (_, minor) = header.version();
    assert!(minor <= pose.get::<u32>("spirvVersionSupported") as u8, "the module's version is above the device's");
    // A CPU rounds correctly anyway, and a GPU would not.
    let rounds_division = pose.has("fp32flags", ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT);
    assert_eq!(options.contains("-ze-fp32-correctly-rounded-divide-sqrt"), rounds_division);

    let mut program = Program::create_from_il(&OPENCL, bytes).unwrap();
    let failure = setting("BUILD_LOG").or_else(|| {
        program.build(OPENCL.devices(), "").err().map(|_| program.get_build_log(OPENCL.default_device()).unwrap())
    });
    if !log.is_null() {
        create(failure.clone().unwrap_or_default() + "\0", log);
    }
    let takes_huge_buffers = options.contains("-ze-opt-greater-than-4GB-buffer-required");
    if failure.is_some() {
        ZE_RESULT_ERROR_MODULE_BUILD_FAILURE
    } else {
        create(Module { program, takes_huge_buffers }, new)
    }
}

/// Gives OpenCL's binary, after one byte that says whether the module was built for buffers over 4 GiB.
pub(crate) unsafe extern "C" fn native_binary(module: ze_module_handle_t, size: *mut usize, into: *mut u8) -> Status {
    let module: &Module = object(module);
    let bytes = [vec![module.takes_huge_buffers.into()], module.program.get_binaries().unwrap().remove(0)].concat();
    if into.is_null() {
        *size = bytes.len();
    } else {
        assert_eq!(*size, bytes.len());
        into.copy_from(bytes.as_ptr(), bytes.len());
    }
    SUCCESS
}

/// Loads a native binary. `TEST_DRIVER_REFUSES_BINARIES` makes that fail, as a real driver does for a binary that was
/// built for another stepping of its GPU.
unsafe fn restore(native: &[u8]) -> Option<Module> {
    let (&flag, binary) = native.split_first().filter(|_| setting("REFUSES_BINARIES").is_none())?;
    let mut program = Program::create_from_binary(&OPENCL, OPENCL.devices(), &[binary]).ok()?;
    program.build(OPENCL.devices(), "").ok()?;
    Some(Module { program, takes_huge_buffers: flag != 0 })
}

pub(crate) unsafe extern "C" fn log_text(
    log: ze_module_build_log_handle_t,
    size: *mut usize,
    into: *mut c_char,
) -> Status {
    let log: &String = object(log);
    if into.is_null() {
        *size = log.len();
    } else {
        into.copy_from(log.as_ptr().cast(), log.len().min(*size));
    }
    SUCCESS
}

pub(crate) unsafe extern "C" fn create_kernel(
    module: ze_module_handle_t,
    description: *const ze_kernel_desc_t,
    new: *mut ze_kernel_handle_t,
) -> Status {
    let &Module { ref program, takes_huge_buffers } = object(module);
    let Ok(kernel) =
        opencl3::kernel::Kernel::create(program, CStr::from_ptr((*description).pKernelName).to_str().unwrap())
    else {
        return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
    };
    let state = Mutex::new(Arguments { kernel, group: [1; 3], memory: BTreeMap::new() });
    create(Kernel { takes_huge_buffers, state }, new)
}

pub(crate) unsafe extern "C" fn set_group_size(kernel: ze_kernel_handle_t, x: u32, y: u32, z: u32) -> Status {
    if (x * y * z) as usize > limit("GROUP_SIZE") {
        return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
    }
    object::<Kernel, _>(kernel).arguments().group = [x, y, z].map(|items| items as usize);
    SUCCESS
}

pub(crate) unsafe extern "C" fn kernel_properties(
    kernel: ze_kernel_handle_t,
    it: *mut ze_kernel_properties_t,
) -> Status {
    let Arguments { kernel, group, .. } = &*object::<Kernel, _>(kernel).arguments();
    let (device, query) = (OPENCL.default_device(), CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE);
    let width = get_kernel_sub_group_info(kernel.get(), device, query, size_of_val(group), group.as_ptr().cast());
    (*it).maxSubgroupSize = usize::from(width.unwrap()) as u32;
    SUCCESS
}

/// Sets a kernel's argument. OpenCL has a separate call for pointers, so a value that is the address of an allocation
/// is taken for a pointer.
pub(crate) unsafe extern "C" fn set_argument(
    kernel: ze_kernel_handle_t,
    index: u32,
    size: usize,
    value: *const c_void,
) -> Status {
    let kernel: &Kernel = object(kernel);
    let mut arguments = kernel.arguments();
    let address = (size == 8 && !value.is_null()).then(|| value.cast::<*mut c_void>().read_unaligned());
    let is_set = match address.and_then(|address| Some((address, memory::find(address)?))) {
        Some((address, allocation)) => {
            assert!(!allocation.is_huge || kernel.takes_huge_buffers, "offsets would wrap");
            arguments.memory.insert(index, allocation);
            arguments.kernel.set_arg_svm_pointer(index, address).is_ok()
        }
        None => set_kernel_arg(arguments.kernel.get(), index, size, value).is_ok(),
    };
    if is_set { SUCCESS } else { ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE }
}
