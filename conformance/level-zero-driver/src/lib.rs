//! A Level Zero driver for tests. It poses as an Intel GPU, and runs kernels on the first OpenCL device.
//!
//! Intel's loader takes it from `ZE_ENABLE_ALT_DRIVERS`. These variables steer it:
//!
//! | `TEST_DRIVER_…` | effect |
//! |---|---|
//! | `POSE` | the GPUs, with commas between them |
//! | `BUILD_LOG` | Every build fails with this text. |
//! | `GROUP_SIZE` | the largest work-group that a kernel can have |
//! | `ROOM` | the bytes that can be resident on the device |
//! | `HANGS` | The device hangs at its first launch. |
//! | `TRACE` | Lists, builds, transfers and launches are printed. |
//!
//! This driver shows that our calls follow the specification, and nothing about Intel's driver. It is therefore as
//! strict as the specification allows: only barriers order the commands of a list, new memory is full of garbage, and
//! a misuse that a real driver would accept in silence ends the process.
//!
//! Every function here is called by the loader only, with the pointers that the specification requires.
#![allow(clippy::missing_safety_doc, unsafe_op_in_unsafe_fn)]

mod commands;
mod device;
mod memory;
mod module;
mod pose;
#[rustfmt::skip]
#[allow(warnings, clippy::all, reason = "it is generated")]
mod tables;

use std::sync::LazyLock;

use level_zero_sys::{ZE_RESULT_SUCCESS as SUCCESS, ze_result_t as Status};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};

static OPENCL: LazyLock<Context> = LazyLock::new(|| {
    let devices = get_all_devices(CL_DEVICE_TYPE_ALL).expect("there is an OpenCL driver");
    Context::from_device(&Device::new(devices[0])).unwrap()
});

fn setting(name: &str) -> Option<String> {
    std::env::var(format!("TEST_DRIVER_{name}")).ok()
}

fn limit(name: &str) -> usize {
    setting(name).map_or(usize::MAX, |value| value.parse().unwrap())
}

fn trace(event: std::fmt::Arguments) {
    if setting("TRACE").is_some() {
        println!("driver: {event}");
    }
}

/// Moves an object to the heap, and gives out its address as a handle.
unsafe fn create<T, H>(object: T, handle: *mut *mut H) -> Status {
    *handle = Box::into_raw(Box::new(object)).cast();
    SUCCESS
}

unsafe fn object<'a, T, H>(handle: *mut H) -> &'a T {
    &*handle.cast()
}

unsafe extern "C" fn destroy<T, H>(handle: *mut H) -> Status {
    drop(Box::from_raw(handle.cast::<T>()));
    SUCCESS
}

macro_rules! exports {
    ($($getter:ident: $table:ident { $($entry:ident: $function:expr),* $(,)? })*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $getter(_version: u32, table: *mut tables::$table) -> Status {
            $((*table).$entry = Some($function);)*
            SUCCESS
        }
    )*};
}

exports! {
    zeGetGlobalProcAddrTable: ze_global_dditable_t { pfnInit: device::init }
    zeGetDriverProcAddrTable: ze_driver_dditable_t {
        pfnGet: device::drivers,
        pfnGetApiVersion: device::api_version,
        pfnGetProperties: device::driver_properties,
        pfnGetExtensionProperties: device::extensions,
    }
    zeGetDeviceProcAddrTable: ze_device_dditable_t {
        pfnGet: device::devices,
        pfnGetProperties: device::properties,
        pfnGetStatus: commands::device_status,
        pfnGetComputeProperties: device::compute_properties,
        pfnGetModuleProperties: device::module_properties,
        pfnGetCommandQueueGroupProperties: device::engines,
        pfnGetMemoryProperties: device::memories,
        pfnGetMemoryAccessProperties: device::memory_access,
    }
    zeGetContextProcAddrTable: ze_context_dditable_t {
        pfnCreateEx: device::create_context,
        pfnDestroy: destroy::<device::Context, _>,
        pfnMakeMemoryResident: memory::make_resident,
    }
    zeGetMemProcAddrTable: ze_mem_dditable_t {
        pfnAllocDevice: memory::allocate_on_device,
        pfnAllocHost: memory::allocate_on_host,
        pfnAllocShared: memory::allocate_shared,
        pfnFree: memory::free,
    }
    zeGetModuleProcAddrTable: ze_module_dditable_t {
        pfnCreate: module::build,
        pfnDestroy: destroy::<module::Module, _>,
        pfnGetNativeBinary: module::native_binary,
    }
    zeGetModuleBuildLogProcAddrTable: ze_module_build_log_dditable_t {
        pfnGetString: module::log_text,
        pfnDestroy: destroy::<String, _>,
    }
    zeGetKernelProcAddrTable: ze_kernel_dditable_t {
        pfnCreate: module::create_kernel,
        pfnDestroy: destroy::<module::Kernel, _>,
        pfnSetGroupSize: module::set_group_size,
        pfnSetArgumentValue: module::set_argument,
        pfnGetProperties: module::kernel_properties,
    }
    zeGetCommandListProcAddrTable: ze_command_list_dditable_t {
        pfnCreateImmediate: commands::create_list,
        pfnDestroy: destroy::<commands::List, _>,
        pfnAppendBarrier: commands::barrier,
        pfnAppendMemoryCopy: commands::copy,
        pfnAppendMemoryFill: commands::fill,
        pfnAppendLaunchKernel: commands::launch,
    }
    zeGetEventPoolProcAddrTable: ze_event_pool_dditable_t {
        pfnCreate: commands::create_pool,
        pfnDestroy: destroy::<level_zero_sys::ze_event_pool_desc_t, _>,
    }
    zeGetEventProcAddrTable: ze_event_dditable_t {
        pfnCreate: commands::create_event,
        pfnDestroy: destroy::<commands::Event, _>,
        pfnHostSynchronize: commands::wait,
        pfnQueryStatus: commands::status,
        pfnHostReset: commands::reset,
        pfnQueryKernelTimestamp: commands::timestamp,
    }
}

/// The loader wants every table, even if it stays empty.
macro_rules! empty_exports {
    ($($getter:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $getter() -> Status {
            SUCCESS
        }
    )*};
}

empty_exports! {
    zeGetCommandQueueProcAddrTable zeGetFenceProcAddrTable zeGetImageProcAddrTable zeGetPhysicalMemProcAddrTable
    zeGetSamplerProcAddrTable zeGetVirtualMemProcAddrTable
}
