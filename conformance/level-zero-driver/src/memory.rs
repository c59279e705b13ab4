//! Unified shared memory, as memory of the process. The OpenCL device must be able to access such memory.

use std::alloc::{Layout, alloc, dealloc};
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use level_zero_sys::*;

use crate::commands::Users;
use crate::device::Context;
use crate::{SUCCESS, Status, limit, object};

const GARBAGE: u8 = 0xa5;

pub(crate) struct Allocation {
    pub layout: Layout,
    pub users: Users,
    pub place: Place,
    /// Whether 32-bit offsets cannot reach all of the allocation.
    pub is_huge: bool,
    is_resident: AtomicBool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    Host,
    Shared,
    Device,
}

impl Allocation {
    pub(crate) fn is_backed(&self) -> bool {
        self.place != Place::Device || self.is_resident.load(Ordering::Relaxed)
    }
}

/// The live allocations, by address.
static ALLOCATIONS: Mutex<BTreeMap<usize, Arc<Allocation>>> = Mutex::new(BTreeMap::new());

/// The allocation that starts at an address.
pub(crate) fn find(address: *mut c_void) -> Option<Arc<Allocation>> {
    ALLOCATIONS.lock().unwrap().get(&address.addr()).cloned()
}

/// The allocation in which a range of bytes starts. The range must end there too.
pub(crate) fn around(start: *const c_void, size: usize) -> Option<Arc<Allocation>> {
    let allocations = ALLOCATIONS.lock().unwrap();
    let (base, allocation) = allocations.range(..=start.addr()).next_back()?;
    let room = (base + allocation.layout.size()).checked_sub(start.addr()).filter(|&room| room > 0)?;
    assert!(size <= room, "a transfer runs past the end of an allocation");
    Some(allocation.clone())
}

unsafe fn allocate(
    (context, place): (ze_context_handle_t, Place),
    extension: *const c_void,
    size: usize,
    align: usize,
    new: *mut *mut c_void,
) -> Status {
    let &Context(pose) = object(context);
    let is_relaxed = extension.cast::<ze_relaxed_allocation_limits_exp_desc_t>().as_ref().is_some_and(|it| {
        it.stype == ze_relaxed_allocation_limits_exp_desc_t::TAG
            && it.flags == ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE
    });
    let is_allowed = (1..=if is_relaxed { pose.get("totalSize") } else { pose.plain_allocation() }).contains(&size);
    let Some(layout) = Layout::from_size_align(size, align.max(1)).ok().filter(|_| is_allowed) else {
        return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
    };
    let address = alloc(layout);
    if address.is_null() {
        return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    address.write_bytes(GARBAGE, size.min(1 << 20));
    let (users, is_resident) = Default::default();
    let allocation = Allocation { layout, users, place, is_huge: size > pose.plain_allocation(), is_resident };
    ALLOCATIONS.lock().unwrap().insert(address.addr(), Arc::new(allocation));
    *new = address.cast();
    SUCCESS
}

pub(crate) unsafe extern "C" fn allocate_on_device(
    context: ze_context_handle_t,
    description: *const ze_device_mem_alloc_desc_t,
    size: usize,
    align: usize,
    _: ze_device_handle_t,
    new: *mut *mut c_void,
) -> Status {
    allocate((context, Place::Device), (*description).pNext, size, align, new)
}

pub(crate) unsafe extern "C" fn allocate_on_host(
    context: ze_context_handle_t,
    description: *const ze_host_mem_alloc_desc_t,
    size: usize,
    align: usize,
    new: *mut *mut c_void,
) -> Status {
    allocate((context, Place::Host), (*description).pNext, size, align, new)
}

pub(crate) unsafe extern "C" fn allocate_shared(
    context: ze_context_handle_t,
    description: *const ze_device_mem_alloc_desc_t,
    _: *const ze_host_mem_alloc_desc_t,
    size: usize,
    align: usize,
    _: ze_device_handle_t,
    new: *mut *mut c_void,
) -> Status {
    allocate((context, Place::Shared), (*description).pNext, size, align, new)
}

/// Makes an allocation resident. As on a Battlemage GPU, it takes no device memory until then.
pub(crate) unsafe extern "C" fn make_resident(
    _: ze_context_handle_t,
    _: ze_device_handle_t,
    address: *mut c_void,
    size: usize,
) -> Status {
    let allocations = ALLOCATIONS.lock().unwrap();
    let resident = allocations.values().filter(|other| other.is_resident.load(Ordering::Relaxed));
    if resident.map(|other| other.layout.size()).sum::<usize>() + size > limit("ROOM") {
        return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    allocations[&address.addr()].is_resident.store(true, Ordering::Relaxed);
    SUCCESS
}

pub(crate) unsafe extern "C" fn free(_: ze_context_handle_t, address: *mut c_void) -> Status {
    let allocation = ALLOCATIONS.lock().unwrap().remove(&address.addr()).expect("only an allocation can be freed");
    assert!(allocation.users.have_finished(), "memory was freed under a command");
    dealloc(address.cast(), allocation.layout);
    SUCCESS
}
