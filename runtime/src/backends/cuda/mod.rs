//! NVIDIA GPUs, through the driver alone. It is opened at run time, and compiles our PTX.

mod api;
mod module;
mod sys;
mod table;

use std::ffi::CStr;
use std::ptr;
use std::sync::Mutex;

use sycl_rs_codegen::ir::{Kernel, MatrixType};
use sycl_rs_codegen::ptx::{self, Architecture, Dialect};

use api::call;
use module::Card;

use crate::backends::cuda_like::{Context, Function, Gpu, Vendor};
use crate::base::{Aspect, Result, present};
use crate::driver::{Backend, Candidate, Candidates, Description, Dump, Identity, Limits, Obstacle, get_or_try_init};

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
    if count == 0 {
        Err(api::no_gpu())
    } else {
        Ok((0..count).map(|ordinal| describe(ordinal, version as u32)).collect())
    }
}

fn describe(ordinal: i32, version: u32) -> Result<Candidate, Obstacle> {
    use sys::*;
    let driver = format!("CUDA {}.{}", version / 1000, version % 1000 / 10);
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
    let dialect = Dialect::new(architecture, version);
    let mut aspects = EVERY_GENERATION.to_vec();
    aspects.extend(present([
        (Aspect::UsmDeviceAllocations, unified),
        (Aspect::UsmHostAllocations, unified && has(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY)?),
        (Aspect::UsmAtomicHostAllocations, unified && host_atomics),
        (Aspect::UsmSharedAllocations, has(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY)?),
        (Aspect::UsmAtomicSharedAllocations, has(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)?),
        (Aspect::UsmSystemAllocations, has(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS)?),
        (Aspect::IntegratedGpu, has(CU_DEVICE_ATTRIBUTE_INTEGRATED)?),
        (Aspect::MatrixF16, architecture.multiplies(MatrixType::F16)),
        (Aspect::MatrixBf16, architecture.multiplies(MatrixType::Bf16)),
        (Aspect::MatrixTf32, architecture.multiplies(MatrixType::Tf32)),
        (Aspect::MatrixI8, architecture.multiplies(MatrixType::I8)),
        (Aspect::MatrixF64, architecture.multiplies(MatrixType::F64)),
        (Aspect::WarpGroupMatrix, dialect.has_warp_groups()),
        (Aspect::AsyncCopy, architecture >= Architecture(80)),
    ]));
    let card = Card {
        processors: ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        threads: ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
        local_memory: ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
    };
    let description = Description {
        identity: Identity { name, vendor: "NVIDIA".into(), driver, backend: Backend::Cuda },
        aspects,
        advice: Vec::new(),
        unmet: Vec::new(),
        sub_group_sizes: vec![ptx::WARP],
        limits: Limits {
            compute_units: card.processors as usize,
            resident_items: (card.processors * card.threads) as usize,
            work_group_size: ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as usize,
            local_memory: card.local_memory as usize,
            private_memory: Limits::PRIVATE_MEMORY,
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
    Ok(Candidate::new(description, Gpu::new(Nvidia { device, architecture, dialect, card, context: Mutex::new(None) })))
}

struct Nvidia {
    device: sys::CUdevice,
    architecture: Architecture,
    dialect: Dialect,
    card: Card,
    context: Mutex<Option<Context>>,
}

impl Vendor for Nvidia {
    /// The device's primary context.
    fn context(&self) -> Result<Context> {
        get_or_try_init(&self.context, || {
            let mut handle = ptr::null_mut();
            // SAFETY: the driver writes one handle.
            unsafe { call!(cuDevicePrimaryCtxRetain(&raw mut handle, self.device)) }?;
            Ok(Context { api: &table::CUDA, handle })
        })
    }

    fn load(&self, kernel: &mut Kernel, dump: Option<&Dump>) -> Result<Function> {
        let plain = module::ptx(kernel, self.architecture)?;
        let plain = if kernel.has_inline_ptx() { self.dialect.apply(&plain) } else { plain };
        let early = ptx::starting_early(kernel, &plain, self.architecture).filter(|_| api::has_dependent_launch());
        let (starts_early, text) = (early.is_some(), early.unwrap_or(plain));
        if let Some(dump) = dump {
            dump.write_ptx(self.architecture, &text);
        }
        let mut function = module::load(self.context()?, kernel, &text, self.card)?;
        function.starts_early = starts_early;
        Ok(function)
    }

    fn has_graphs(&self) -> bool {
        api::has_graphs()
    }

    fn collector(&self) -> Result<Function> {
        module::assemble(self.context()?, include_str!("collect.ptx"), "collect", 1, 0)
    }
}
