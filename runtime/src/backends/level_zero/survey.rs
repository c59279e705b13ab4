//! Asks a device what it can do.

use std::ffi::CStr;

use level_zero_sys::{self as ze, Tagged};
use sycl_rs_codegen::spirv::{FloatAtomics, SubGroups};

use super::Gpu;
use super::api::{Lasting, call, list, text};
use super::event::Timer;
use super::lists::QueueGroup;
use crate::backends::spirv::{Floats, INTEL, ITEMS_PER_UNIT, Survey};
use crate::base::{Aspect, Result};
use crate::driver::{Backend, Identity, Limits, Obstacle};

/// All of a device's properties that we use.
struct Answers {
    api: ze::ze_api_version_t,
    driver: ze::ze_driver_properties_t,
    extensions: Vec<String>,
    device: ze::ze_device_properties_t,
    compute: ze::ze_device_compute_properties_t,
    module: ze::ze_device_module_properties_t,
    float_atomics: ze::ze_float_atomic_ext_properties_t,
    access: ze::ze_device_memory_access_properties_t,
    memories: Vec<ze::ze_device_memory_properties_t>,
    engines: Vec<ze::ze_command_queue_group_properties_t>,
}

impl Answers {
    fn of(driver: ze::ze_driver_handle_t, device: ze::ze_device_handle_t) -> Result<Self> {
        // SAFETY: the handles are the loader's, each structure has its tag,
        // and each list has the room that it is said to.
        unsafe {
            let extensions = list(Default::default(), |n, all| call!(zeDriverGetExtensionProperties(driver, n, all)))?;
            let mut this = Self {
                api: 0,
                driver: Tagged::tagged(),
                extensions: extensions.iter().map(|extension| text(&extension.name)).collect(),
                device: Tagged::tagged(),
                compute: Tagged::tagged(),
                module: Tagged::tagged(),
                float_atomics: Tagged::tagged(),
                access: Tagged::tagged(),
                memories: list(Tagged::tagged(), |n, all| call!(zeDeviceGetMemoryProperties(device, n, all)))?,
                engines: list(Tagged::tagged(), |n, all| {
                    call!(zeDeviceGetCommandQueueGroupProperties(device, n, all))
                })?,
            };
            call!(zeDriverGetApiVersion(driver, &raw mut this.api))?;
            if this.api >= ze::ZE_API_VERSION_1_2 {
                this.device.stype = ze::ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
            }
            if this.has(ze::ZE_FLOAT_ATOMICS_EXT_NAME) {
                this.module.pNext = (&raw mut this.float_atomics).cast();
            }
            call!(zeDriverGetProperties(driver, &raw mut this.driver))?;
            call!(zeDeviceGetProperties(device, &raw mut this.device))?;
            call!(zeDeviceGetComputeProperties(device, &raw mut this.compute))?;
            call!(zeDeviceGetModuleProperties(device, &raw mut this.module))?;
            call!(zeDeviceGetMemoryAccessProperties(device, &raw mut this.access))?;
            Ok(this)
        }
    }

    fn has(&self, extension: &CStr) -> bool {
        self.extensions.iter().any(|listed| listed.as_bytes() == extension.to_bytes())
    }

    /// The first group of engines that run kernels, or that only copy.
    fn queue_group(&self, computes: bool) -> Option<QueueGroup> {
        const COMPUTE: u32 = ze::ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
        const COPY: u32 = ze::ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
        let suits = |flags: u32| if computes { flags & COMPUTE != 0 } else { flags & (COMPUTE | COPY) == COPY };
        let (ordinal, group) = (0..).zip(&self.engines).find(|(_, it)| suits(it.flags) && it.numQueues > 0)?;
        Some(QueueGroup { ordinal, engines: group.numQueues })
    }

    /// The resolution is a frequency from version 1.2 on, and before that a whole number of nanoseconds.
    fn timer(&self) -> Timer {
        let resolution = self.device.timerResolution as f64;
        let tick = if self.api >= ze::ZE_API_VERSION_1_2 { resolution.recip() } else { resolution / 1e9 };
        Timer { tick, bits: self.device.kernelTimestampValidBits }
    }

    fn limits(&self) -> Limits {
        let Self { device, compute, .. } = self;
        let global_memory = self.memories.iter().map(|memory| memory.totalSize as usize).sum();
        // Where kernels have 32-bit offsets, only a copy engine reaches every part of a huge allocation.
        let can_relax = self.has(ze::ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME)
            && (device.maxMemAllocSize > u32::MAX.into() || self.queue_group(false).is_some());
        let groups = [compute.maxGroupCountZ, compute.maxGroupCountY, compute.maxGroupCountX];
        let compute_units = (device.numSlices * device.numSubslicesPerSlice * device.numEUsPerSubslice) as usize;
        Limits {
            compute_units,
            resident_items: compute_units * ITEMS_PER_UNIT,
            work_group_size: compute.maxTotalGroupSize.min(compute.maxGroupSizeX) as usize,
            local_memory: compute.maxSharedLocalMemory as usize,
            private_memory: Limits::PRIVATE_MEMORY,
            global_memory,
            buffer_size: if can_relax { global_memory } else { device.maxMemAllocSize as usize },
            parameters: self.module.maxArgumentsSize as usize,
            groups: groups.map(|count| count.min(i32::MAX as u32)),
            items: isize::MAX as usize,
        }
    }
}

fn floats(flags: u32, atomics: u32) -> Floats {
    let has = |bits| flags & bits == bits;
    Floats {
        is_ieee: has(ze::ZE_DEVICE_FP_FLAG_DENORM
            | ze::ZE_DEVICE_FP_FLAG_INF_NAN
            | ze::ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST),
        is_soft: has(ze::ZE_DEVICE_FP_FLAG_SOFT_FLOAT),
        rounded_division: has(ze::ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT),
        atomics: FloatAtomics(atomics),
    }
}

pub(super) fn survey(
    driver: ze::ze_driver_handle_t,
    handle: ze::ze_device_handle_t,
) -> Result<(Survey, Gpu), Obstacle> {
    const SPIRV_1_3: u32 = 1 << 16 | 3;
    let answers = Answers::of(driver, handle)?;
    let Answers { device, compute, module, float_atomics, access, .. } = &answers;
    let name = text(&device.name);
    let Some(engines) = answers.queue_group(true).filter(|_| module.spirvVersionSupported != 0) else {
        return Err(Obstacle::new(format!("{name} runs no SPIR-V kernels"), "Use another device"));
    };

    let (limits, version) = (answers.limits(), answers.driver.driverVersion);
    let gpu = Gpu {
        driver: Lasting(driver),
        device: Lasting(handle),
        compute: engines,
        copy: answers.queue_group(false),
        has_ordered_lists: answers.api >= ze::ZE_API_VERSION_1_7,
        plain_allocation: device.maxMemAllocSize as usize,
        timer: answers.timer(),
    };
    let has_khronos = answers.has(ze::ZE_SUBGROUPS_EXT_NAME) && module.spirvVersionSupported >= SPIRV_1_3;
    let sizes = compute.subGroupSizes.into_iter().take(compute.numSubGroupSizes as usize).collect();
    let survey = Survey {
        identity: Identity {
            name,
            vendor: if device.vendorId == INTEL { "Intel".into() } else { format!("{:#06x}", device.vendorId) },
            driver: format!("Level Zero {}.{}.{}", version >> 24, version >> 16 & 0xff, version & 0xffff),
            backend: Backend::LevelZero,
        },
        limits,
        vendor_id: device.vendorId,
        kind: match device.type_ {
            ze::ZE_DEVICE_TYPE_GPU => Aspect::Gpu,
            ze::ZE_DEVICE_TYPE_CPU => Aspect::Cpu,
            _ => Aspect::Accelerator,
        },
        is_integrated: device.flags & ze::ZE_DEVICE_PROPERTY_FLAG_INTEGRATED != 0,
        fp16: module.flags & ze::ZE_DEVICE_MODULE_FLAG_FP16 != 0,
        fp32: floats(module.fp32flags, float_atomics.fp32Flags),
        // Emulated `f64` may show only in its own flags.
        fp64: Some(floats(module.fp64flags, float_atomics.fp64Flags))
            .filter(|fp64| fp64.is_soft || module.flags & ze::ZE_DEVICE_MODULE_FLAG_FP64 != 0),
        atomic64: module.flags & ze::ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS != 0,
        profiling: device.kernelTimestampValidBits > 0 && device.timerResolution > 0,
        sub_groups: Ok((if has_khronos { SubGroups::Khronos } else { SubGroups::Intel }, sizes)),
        // The specification requires generic pointers.
        generic_pointers: true,
        unified_memory: [
            access.hostAllocCapabilities,
            access.deviceAllocCapabilities,
            access.sharedSingleDeviceAllocCapabilities,
            access.sharedSystemAllocCapabilities,
        ]
        .map(u64::from),
    };
    Ok((survey, gpu))
}
