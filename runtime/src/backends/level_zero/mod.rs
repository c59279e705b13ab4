//! Intel GPUs, through the Level Zero loader. It is opened at run time.

mod api;
mod event;
mod kernel;
mod lists;
mod memory;
mod stream;
mod survey;

use std::ptr;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex};

use level_zero_sys::{self as ze, Tagged};
use sycl_rs_codegen::ir::Kernel;
use sycl_rs_codegen::spirv::Target;

use api::{Lasting, Owned, call, list};
use lists::{Lists, QueueGroup};

use crate::base::{Result, lock};
use crate::driver::{
    Allocator, Candidate, Candidates, Driver, Dump, Executable, Memory, MemoryKind, MemoryRange, Obstacle, Stream,
    get_or_try_init,
};
use crate::os::drivers::GET_LEVEL_ZERO;

pub(super) fn discover() -> Result<Candidates, Obstacle> {
    api::start()?;
    let mut candidates = Vec::new();
    // SAFETY: the loader writes as many handles as it has said that there are.
    for driver in list(ptr::null_mut(), |count, all| unsafe { call!(zeDriverGet(count, all)) })? {
        // SAFETY: as above.
        for device in list(ptr::null_mut(), |count, all| unsafe { call!(zeDeviceGet(driver, count, all)) })? {
            candidates.push(survey::survey(driver, device).and_then(|(survey, gpu)| {
                let (description, target) = survey.conclude()?;
                Ok(Candidate::new(description, LevelZero { gpu, target, context: Mutex::new(None) }))
            }));
        }
    }
    if candidates.is_empty() { Err(Obstacle::new("no driver has a GPU", GET_LEVEL_ZERO)) } else { Ok(candidates) }
}

/// What the calls to a device have to know of it.
#[derive(Clone, Copy)]
struct Gpu {
    driver: Lasting<ze::_ze_driver_handle_t>,
    device: Lasting<ze::_ze_device_handle_t>,
    compute: QueueGroup,
    copy: Option<QueueGroup>,
    /// Whether a list can keep its commands in order without barriers.
    has_ordered_lists: bool,
    /// An allocation past this size is *huge*. It has to ask for the limit to be relaxed, and may be too large for the
    /// 32-bit offsets that kernels use by default.
    plain_allocation: usize,
    timer: event::Timer,
}

/// A context has one device, since allocations can fail in one that spans several.
struct Context {
    gpu: Gpu,
    /// The lists for copies that wait for no stream. They are synchronous, so a copy has finished once it is appended.
    transfers: Mutex<Lists>,
    /// How many lists have been made for each kind of engine.
    lists_made: [AtomicU32; 2],
    /// The addresses of the huge allocations.
    huge: Mutex<Vec<usize>>,
    handle: Owned<ze::_ze_context_handle_t>,
}

struct LevelZero {
    gpu: Gpu,
    target: Target,
    context: Mutex<Option<Arc<Context>>>,
}

impl LevelZero {
    fn context(&self) -> Result<Arc<Context>> {
        get_or_try_init(&self.context, || {
            let (gpu, description, mut device) = (self.gpu, Tagged::tagged(), self.gpu.device.0);
            // SAFETY: these are a matching pair, and the device is the driver's.
            let handle = unsafe {
                let create = |new| call!(zeContextCreateEx(gpu.driver.0, &description, 1, &raw mut device, new));
                Owned::new(create, ze::Loader::zeContextDestroy)
            }?;
            let transfers = Mutex::new(Lists::new(ze::ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS));
            Ok(Arc::new(Context { gpu, transfers, lists_made: Default::default(), huge: Mutex::default(), handle }))
        })
    }
}

impl Driver for LevelZero {
    fn load(&self, kernel: &mut Kernel, dump: Option<&Dump>) -> Result<Box<Executable>> {
        Ok(Box::new(kernel::Function::load(&*self.context()?, kernel, &self.target, dump)?))
    }

    fn allocator(&self) -> Option<&dyn Allocator> {
        Some(self)
    }

    fn takes_offsets(&self) -> bool {
        true
    }

    fn must_finish_before_exit(&self) -> bool {
        true
    }

    fn stream(&self, is_timed: bool) -> Result<Box<dyn Stream>> {
        Ok(Box::new(stream::LevelZeroStream::new(self.context()?, is_timed)?))
    }
}

impl Allocator for LevelZero {
    fn allocate(&self, size: usize, kind: MemoryKind) -> Result<Memory> {
        memory::Allocation::new(self.context()?, size, kind).map(Memory::from)
    }

    fn copy(&self, to: MemoryRange, from: MemoryRange) -> Result<()> {
        let context = self.context()?;
        memory::copy(lock(&context.transfers).on(&context, context.engine_for(&[to, from]))?, to, from)
    }
}
