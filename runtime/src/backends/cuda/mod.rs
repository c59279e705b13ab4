//! NVIDIA GPUs, through the driver alone. It is opened at run time, and compiles our PTX.

mod api;
mod blocks;
mod event;
mod graph;
mod memory;
mod module;
mod pageable;
mod stream;
mod sys;

use std::ffi::CStr;
use std::sync::{Arc, Mutex};

use sycl_rs_codegen::ir::Kernel;
use sycl_rs_codegen::ptx::{self, Architecture};

use api::{Context, call};
use module::Card;

use crate::base::{Aspect, Result, present};
use crate::driver::{
    Allocator, Backend, Candidate, Candidates, Description, Driver, Dump, Executable, Identity, Limits, Memory,
    MemoryKind, MemoryRange, NativeGraph, Obstacle, Stream, get_or_try_init,
};

/// The compute capability is CUDA's query for these, and every one that we support has them.
const EVERY_GENERATION: [Aspect; 8] = [
    Aspect::Gpu,
    Aspect::Fp16,
    Aspect::Fp64,
    Aspect::Atomic64,
    Aspect::NativeAtomicAddF32,
    Aspect::NativeAtomicAddF64,
    Aspect::SubGroups,
    Aspect::QueueProfiling,
];

pub(super) fn discover() -> Result<Candidates, Obstacle> {
    api::start()?;
    let (mut count, mut version) = (0, 0);
    // SAFETY: the driver has started, and each call writes one integer.
    unsafe { call!(cuDeviceGetCount(&raw mut count)).and(call!(cuDriverGetVersion(&raw mut version))) }?;
    let driver = format!("CUDA {}.{}", version / 1000, version % 1000 / 10);
    if count == 0 { Err(api::no_gpu()) } else { Ok((0..count).map(|ordinal| describe(ordinal, &driver)).collect()) }
}

fn describe(ordinal: i32, driver: &str) -> Result<Candidate, Obstacle> {
    use sys::*;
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
        let reason = format!("{name} has compute capability {major}.{minor}");
        return Err(Obstacle::new(reason, "Use a GPU with 7.0 or later"));
    }
    let has = |attribute| ask(attribute).map(|value| value != 0);
    let (unified, host_atomics) =
        (has(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING)?, has(CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED)?);
    let mut aspects = EVERY_GENERATION.to_vec();
    aspects.extend(present([
        (Aspect::UsmDeviceAllocations, unified),
        (Aspect::UsmHostAllocations, unified && has(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY)?),
        (Aspect::UsmAtomicHostAllocations, unified && host_atomics),
        (Aspect::UsmSharedAllocations, has(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY)?),
        (Aspect::UsmAtomicSharedAllocations, has(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)?),
        (Aspect::UsmSystemAllocations, has(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS)?),
        (Aspect::IntegratedGpu, has(CU_DEVICE_ATTRIBUTE_INTEGRATED)?),
    ]));
    let card = Card {
        processors: ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        threads: ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
        local_memory: ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
    };
    let description = Description {
        identity: Identity { name, vendor: "NVIDIA".into(), driver: driver.into(), backend: Backend::Cuda },
        aspects,
        advice: Vec::new(),
        unmet: Vec::new(),
        sub_group_sizes: vec![ptx::WARP],
        limits: Limits {
            compute_units: card.processors as usize,
            resident_items: (card.processors * card.threads) as usize,
            work_group_size: ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as usize,
            local_memory: card.local_memory as usize,
            global_memory,
            buffer_size: global_memory,
            parameters: 4096,
            groups: [
                ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
                ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
                ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            ],
            items: isize::MAX as usize,
        },
        // A smaller launch is over in about the time that the analysis takes.
        analysed_from: 1 << 18,
        target: &sycl_rs_codegen::TargetInfo::PTX,
    };
    let (context, collector, staging) = (Mutex::new(None), Mutex::new(None), Arc::default());
    Ok(Candidate::new(description, Gpu { device, architecture, card, context, collector, staging }))
}

struct Gpu {
    device: sys::CUdevice,
    architecture: Architecture,
    card: Card,
    context: Mutex<Option<Context>>,
    collector: Mutex<Option<module::Function>>,
    staging: Arc<pageable::Staging>,
}

impl Gpu {
    fn context(&self) -> Result<Context> {
        get_or_try_init(&self.context, || Context::retain(self.device))
    }
}

impl Driver for Gpu {
    fn load(&self, kernel: &mut Kernel, dump: Option<&Dump>) -> Result<Box<Executable>> {
        let plain = module::ptx(kernel, self.architecture)?;
        let early = ptx::starting_early(kernel, &plain, self.architecture).filter(|_| api::has_dependent_launch());
        let (starts_early, text) = (early.is_some(), early.unwrap_or(plain));
        if let Some(dump) = dump {
            dump.write_ptx(self.architecture, &text);
        }
        let mut function = module::Function::load(self.context()?, kernel, &text, self.card)?;
        function.starts_early = starts_early;
        Ok(Box::new(function))
    }

    fn allocator(&self) -> Option<&dyn Allocator> {
        Some(self)
    }

    fn stream(&self, is_timed: bool) -> Result<Box<dyn Stream>> {
        Ok(Box::new(stream::CudaStream::new(self.context()?, is_timed, self.staging.clone())?))
    }

    fn has_native_graphs(&self) -> bool {
        api::has_graphs()
    }

    fn native_graph(&self) -> Result<Box<dyn NativeGraph>> {
        let context = self.context()?;
        let collector = get_or_try_init(&self.collector, || graph::collector(context))?;
        Ok(Box::new(graph::CudaGraph::new(context, collector)))
    }
}

impl Allocator for Gpu {
    fn allocate(&self, size: usize, kind: MemoryKind) -> Result<Memory> {
        memory::allocate(self.context()?, size, kind)
    }

    fn copy(&self, to: MemoryRange, from: MemoryRange) -> Result<()> {
        let context = self.context()?;
        if let Some(threads) = pageable::threads_for(to, from) {
            return self.staging.copy(context, to, from, threads);
        }
        let small = self.staging.download_small(context, memory::THIS_THREADS_STREAM, to, from);
        small.unwrap_or_else(|| memory::copy(context, to, from))
    }
}
