//! AMD GPUs, through the HIP runtime. It is opened at run time, and loads the machine code that we make.

mod api;
mod linker;
mod module;
mod sys;
mod table;

use std::ffi::CStr;

use sycl_rs_codegen::amdgpu::Processor;
use sycl_rs_codegen::{Need, TargetInfo};

use api::call;
use linker::Linker;
use module::Amd;

use crate::backends::cuda_like::Gpu;
use crate::base::{Aspect, Result, present};
use crate::driver::{Backend, Candidate, Candidates, Description, Identity, Limits, Obstacle};

/// Every processor that we compile for has these.
const EVERY_GENERATION: [Aspect; 7] = [
    Aspect::Gpu,
    Aspect::Fp16,
    Aspect::Fp64,
    Aspect::Atomic64,
    Aspect::SubGroups,
    Aspect::QueueProfiling,
    Aspect::UsmDeviceAllocations,
];

pub(super) fn discover() -> Result<Candidates, Obstacle> {
    api::start()?;
    let (mut count, mut version) = (0, 0);
    // SAFETY: the runtime has started, and each call writes one integer.
    unsafe { call!(hipGetDeviceCount(&raw mut count)).and(call!(hipRuntimeGetVersion(&raw mut version))) }?;
    if count == 0 {
        return Err(api::no_gpu());
    }
    let driver = format!("HIP {}.{}.{}", version / 10_000_000, version / 100_000 % 100, version % 100_000);
    let linker = Linker::open()?;
    Ok((0..count).map(|device| describe(device, &driver, linker)).collect())
}

fn describe(device: i32, driver: &str, linker: Linker) -> Result<Candidate, Obstacle> {
    use sys::*;
    // SAFETY: the record has only numbers, and the runtime fills in one.
    let properties = unsafe {
        let mut properties = std::mem::zeroed();
        call!(hipGetDevicePropertiesR0600(&raw mut properties, device)).map(|()| properties)
    }?;
    let text = |bytes| CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into_owned();
    let (name, target_id) = (text(&properties.name), text(&properties.gcnArchName));
    let name = if name.is_empty() { "AMD GPU".into() } else { name };
    let Some(processor) = Processor::named(&target_id) else {
        let remedy = "Use a GPU of CDNA 2 to 4 (gfx90a, gfx942, gfx950) or of RDNA 2 to 4 (gfx1030 to gfx1201)";
        return Err(Obstacle::new(format!("{name} is a {target_id}, which sycl-rs does not compile for"), remedy));
    };
    let ask = |attribute| {
        let mut value = 0;
        // SAFETY: the runtime writes one integer.
        unsafe { call!(hipDeviceGetAttribute(&raw mut value, attribute, device)) }.map(|()| value as usize)
    };

    let has = |attribute| ask(attribute).map(|value| value != 0);
    let mut aspects = EVERY_GENERATION.to_vec();
    aspects.extend(present([
        (Aspect::NativeAtomicAddF32, processor.adds_f32_atomically()),
        (Aspect::NativeAtomicAddF64, processor.adds_f64_atomically()),
        (Aspect::UsmHostAllocations, has(hipDeviceAttributeCanMapHostMemory)?),
        (Aspect::UsmSharedAllocations, has(hipDeviceAttributeManagedMemory)?),
        (Aspect::UsmSystemAllocations, has(hipDeviceAttributePageableMemoryAccess)?),
        (Aspect::IntegratedGpu, has(hipDeviceAttributeIntegrated)?),
    ]));
    let copied = "Some of AMD's atomics do nothing outside the device's memory, so a kernel updates a copy there";
    let advice = [Aspect::UsmAtomicHostAllocations, Aspect::UsmAtomicSharedAllocations].map(|it| (it, copied.into()));
    let compute_units = ask(hipDeviceAttributeMultiprocessorCount)?;
    let local_memory = ask(hipDeviceAttributeMaxSharedMemoryPerBlock)?;
    let driver = format!("{driver} for {target_id}");
    let description = Description {
        identity: Identity { name, vendor: "AMD".into(), driver, backend: Backend::Hip },
        aspects,
        advice: advice.into(),
        unmet: vec![Need::Ptx],
        sub_group_sizes: vec![processor.width()],
        limits: Limits {
            compute_units,
            resident_items: compute_units * ask(hipDeviceAttributeMaxThreadsPerMultiProcessor)?,
            work_group_size: ask(hipDeviceAttributeMaxThreadsPerBlock)?,
            local_memory,
            private_memory: processor.private_memory().min(Limits::PRIVATE_MEMORY),
            global_memory: properties.totalGlobalMem,
            buffer_size: properties.totalGlobalMem,
            parameters: 4096,
            // RDNA 4 has 16 bits for a group's y and z.
            groups: [u16::MAX.into(), u16::MAX.into(), i32::MAX as u32],
            items: isize::MAX as usize,
        },
        analysed_from: 1 << 18,
        target: &TargetInfo::AMDGPU,
    };
    Ok(Candidate::new(description, Gpu::new(Amd { context: table::context(device), processor, linker, local_memory })))
}
