//! Hands SPIR-V to the driver's compiler.

use std::ffi::CString;
use std::ptr;
use std::sync::{Arc, Mutex};

use level_zero_sys::{self as ze, Tagged};
use sycl_rs_codegen::ir::Kernel;
use sycl_rs_codegen::spirv::Target;

use super::Context;
use super::api::{Owned, call, text};
use crate::backends::spirv::{self, Signature};
use crate::base::{Result, exit};
use crate::driver::cache::CacheEntry;
use crate::driver::{Dispatch, Dump, Param, get_or_try_init};

/// A kernel, and what the driver has built of it.
pub(super) struct Function {
    pub signature: Signature,
    name: String,
    spirv: Vec<u8>,
    options: &'static str,
    plain: Arc<Built>,
    /// The version with 64-bit offsets, which has more instructions. The first launch with a huge buffer builds it.
    for_huge_buffers: Mutex<Option<Arc<Built>>>,
}

pub(super) struct Built {
    /// The kernel's handle, which holds the arguments of a launch until that launch is appended.
    pub handle: Mutex<Owned<ze::_ze_kernel_handle_t>>,
    _module: Module,
}

type Module = Owned<ze::_ze_module_handle_t>;

impl Function {
    pub(super) fn load(context: &Context, kernel: &mut Kernel, target: &Target, dump: Option<&Dump>) -> Result<Self> {
        let (spirv, signature) = spirv::compile(kernel, target, dump);
        let options = if target.rounded_division { "-ze-fp32-correctly-rounded-divide-sqrt" } else { "" };
        let (name, for_huge_buffers) = (kernel.name.to_string(), Mutex::default());
        let plain = Built::new(context, &name, &signature, &spirv, options)?;
        Ok(Self { signature, name, spirv, options, plain, for_huge_buffers })
    }

    /// The version that can reach all of a launch's buffers.
    pub(super) fn built_for(&self, context: &Context, launch: &Dispatch) -> Result<Arc<Built>> {
        let buffers = launch.params.iter().filter_map(|param| match *param {
            Param::Read(memory) | Param::Write(memory) => Some(memory),
            _ => None,
        });
        if !context.any_is_huge(buffers) {
            return Ok(self.plain.clone());
        }
        get_or_try_init(&self.for_huge_buffers, || {
            let options = format!("{} -ze-opt-greater-than-4GB-buffer-required", self.options);
            exit::postpone(|| Built::new(context, &self.name, &self.signature, &self.spirv, options.trim_start()))
        })
    }
}

impl Built {
    fn new(context: &Context, name: &str, signature: &Signature, spirv: &[u8], options: &str) -> Result<Arc<Self>> {
        let module = build(context, name, spirv, options)?;
        let description = ze::ze_kernel_desc_t { pKernelName: signature.symbol.as_ptr(), ..Tagged::tagged() };
        let ([x, y, z], mut properties) = (signature.group_size, ze::ze_kernel_properties_t::tagged());
        let items = x * y * z;
        // SAFETY: the kernel is destroyed by its own function, and before its module.
        let handle = unsafe {
            let create = |new| call!(zeKernelCreate(module.get(), &description, new));
            let handle = Owned::new(create, ze::Loader::zeKernelDestroy)?;
            call!(zeKernelSetGroupSize(handle.get(), x, y, z))
                .map_err(|error| error.noting(&format!("`{name}` cannot run in work-groups of {items} items")))?;
            call!(zeKernelGetProperties(handle.get(), &raw mut properties))?;
            handle
        };
        signature.confirm_width(name, || Ok(properties.maxSubgroupSize))?;
        Ok(Arc::new(Self { handle: Mutex::new(handle), _module: module }))
    }
}

/// Builds a module from the cache's native binary, or else from SPIR-V.
fn build(context: &Context, name: &str, spirv: &[u8], options: &str) -> Result<Module> {
    let (mut driver, mut device) = (ze::ze_driver_properties_t::tagged(), ze::ze_device_properties_t::tagged());
    // SAFETY: each call fills in a structure of its own type.
    unsafe {
        call!(zeDriverGetProperties(context.gpu.driver.0, &raw mut driver))?;
        call!(zeDeviceGetProperties(context.gpu.device.0, &raw mut device))?;
    }
    let entry = CacheEntry::new(
        "native",
        (spirv, options, driver.driverVersion, device.vendorId, device.deviceId, device.name),
    );
    if let Some(module) = entry.load(|native| create(context, name, ze::ZE_MODULE_FORMAT_NATIVE, native, options).ok())
    {
        return Ok(module);
    }
    let module = create(context, name, ze::ZE_MODULE_FORMAT_IL_SPIRV, spirv, options)?;
    entry.store(format_args!("Level Zero driver {:#x}", driver.driverVersion), || native_binary(&module).ok());
    Ok(module)
}

fn native_binary(module: &Module) -> Result<Vec<u8>> {
    let mut size = 0;
    // SAFETY: the driver writes no more than the size that it has given.
    unsafe {
        call!(zeModuleGetNativeBinary(module.get(), &raw mut size, ptr::null_mut()))?;
        let mut bytes = vec![0; size];
        call!(zeModuleGetNativeBinary(module.get(), &raw mut size, bytes.as_mut_ptr())).map(|()| bytes)
    }
}

fn create(
    context: &Context,
    name: &str,
    format: ze::ze_module_format_t,
    bytes: &[u8],
    options: &str,
) -> Result<Module> {
    let (options, mut log) = (CString::new(options).expect("the options are plain text"), ptr::null_mut());
    let description = ze::ze_module_desc_t {
        format,
        inputSize: bytes.len(),
        pInputModule: bytes.as_ptr(),
        pBuildFlags: options.as_ptr(),
        ..Tagged::tagged()
    };
    let (device, context) = (context.gpu.device.0, context.handle.get());
    // SAFETY: the description's pointers outlive the call, and the log is new.
    let (module, log) = unsafe {
        let create = |new| call!(zeModuleCreate(context, device, &description, new, &raw mut log));
        (Owned::new(create, ze::Loader::zeModuleDestroy), take_log(log))
    };
    module.map_err(|error| spirv::build_failure(name, &error, &log))
}

/// # Safety
/// `log` is null, or a build log that nothing else will use.
unsafe fn take_log(log: ze::ze_module_build_log_handle_t) -> String {
    if log.is_null() {
        return String::new();
    }
    // SAFETY: the driver writes no more than the size that it has given. Without the text, the error still stands.
    unsafe {
        let mut size = 0;
        let _ = call!(zeModuleBuildLogGetString(log, &raw mut size, ptr::null_mut()));
        let mut characters = vec![0; size];
        let _ = call!(zeModuleBuildLogGetString(log, &raw mut size, characters.as_mut_ptr()));
        let _ = call!(zeModuleBuildLogDestroy(log));
        text(&characters)
    }
}
