//! The one driver, its devices, and their properties.

use std::ffi::c_char;
use std::ptr;

use level_zero_sys::*;

use crate::pose::{POSES, Pose};
use crate::{SUCCESS, Status, create};

/// Fills in fields with the answers of the same names.
macro_rules! answer {
    ($device:expr, $it:expr, $($field:ident)*) => {
        $((*$it).$field = Pose::of($device).get(stringify!($field));)*
    };
}

/// Gives the number of elements, or else lets `fill` write as many as there is room for.
unsafe fn answer<T>(len: usize, count: *mut u32, elements: *mut T, fill: impl Fn(usize, &mut T)) -> Status {
    if *count == 0 || elements.is_null() {
        *count = len as u32;
    } else {
        *count = (*count).min(len as u32);
        (0..*count as usize).for_each(|index| fill(index, &mut *elements.add(index)));
    }
    SUCCESS
}

fn write_text(text: &[u8], into: &mut [c_char]) {
    into.iter_mut().zip(text.iter().chain(&[0])).for_each(|(to, &byte)| *to = byte as c_char);
}

pub(crate) extern "C" fn init(_: ze_init_flags_t) -> Status {
    SUCCESS
}

pub(crate) unsafe extern "C" fn drivers(count: *mut u32, all: *mut ze_driver_handle_t) -> Status {
    // The handle is only compared. The loader reads none of it.
    static HANDLE: [usize; 8] = [0; 8];
    answer(1, count, all, |_, driver| *driver = ptr::from_ref(&HANDLE).cast_mut().cast())
}

pub(crate) unsafe extern "C" fn api_version(_: ze_driver_handle_t, version: *mut ze_api_version_t) -> Status {
    *version = POSES[0].get("apiVersion");
    SUCCESS
}

pub(crate) unsafe extern "C" fn driver_properties(_: ze_driver_handle_t, it: *mut ze_driver_properties_t) -> Status {
    (*it).driverVersion = 1 << 24 | 3 << 16;
    SUCCESS
}

pub(crate) unsafe extern "C" fn extensions(
    _: ze_driver_handle_t,
    count: *mut u32,
    all: *mut ze_driver_extension_properties_t,
) -> Status {
    let mut names = vec![ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, ZE_FLOAT_ATOMICS_EXT_NAME, ZE_SUBGROUPS_EXT_NAME];
    names.retain(|name| POSES[0].has(name.to_str().unwrap(), 1));
    answer(names.len(), count, all, |index, it| write_text(names[index].to_bytes(), &mut it.name))
}

pub(crate) unsafe extern "C" fn devices(
    _: ze_driver_handle_t,
    count: *mut u32,
    all: *mut ze_device_handle_t,
) -> Status {
    answer(POSES.len(), count, all, |index, device| *device = ptr::from_ref(&POSES[index]).cast_mut().cast())
}

pub(crate) unsafe extern "C" fn properties(device: ze_device_handle_t, it: *mut ze_device_properties_t) -> Status {
    answer!(device, it, type_ vendorId flags maxMemAllocSize numSlices numSubslicesPerSlice numEUsPerSubslice);
    answer!(device, it, timerResolution kernelTimestampValidBits);
    if (*it).stype != ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 {
        (*it).timerResolution = 1_000_000_000 / (*it).timerResolution;
    }
    write_text(Pose::of(device).name.as_bytes(), &mut (*it).name);
    SUCCESS
}

pub(crate) unsafe extern "C" fn compute_properties(
    device: ze_device_handle_t,
    it: *mut ze_device_compute_properties_t,
) -> Status {
    answer!(device, it, maxTotalGroupSize maxGroupSizeX maxGroupCountX maxGroupCountY maxGroupCountZ);
    answer!(device, it, maxSharedLocalMemory);
    let widths = Pose::of(device).all("subGroupSizes");
    (*it).numSubGroupSizes = widths.len() as u32;
    (*it).subGroupSizes.iter_mut().zip(widths).for_each(|(to, &width)| *to = width as u32);
    SUCCESS
}

pub(crate) unsafe extern "C" fn module_properties(
    device: ze_device_handle_t,
    it: *mut ze_device_module_properties_t,
) -> Status {
    answer!(device, it, spirvVersionSupported fp32flags fp64flags maxArgumentsSize);
    (*it).flags = Pose::of(device).get("moduleFlags");
    if let Some(atomics) = (*it).pNext.cast::<ze_float_atomic_ext_properties_t>().as_mut() {
        assert_eq!(atomics.stype, ze_float_atomic_ext_properties_t::TAG);
        answer!(device, atomics, fp32Flags fp64Flags);
    }
    SUCCESS
}

pub(crate) unsafe extern "C" fn engines(
    device: ze_device_handle_t,
    count: *mut u32,
    all: *mut ze_command_queue_group_properties_t,
) -> Status {
    let [flags, queues] = ["queueFlags", "numQueues"].map(|question| Pose::of(device).all(question));
    answer(flags.len(), count, all, |index, it| {
        (it.flags, it.numQueues, it.maxMemoryFillPatternSize) = (flags[index] as u32, queues[index] as u32, 1);
    })
}

pub(crate) unsafe extern "C" fn memories(
    device: ze_device_handle_t,
    count: *mut u32,
    all: *mut ze_device_memory_properties_t,
) -> Status {
    let sizes = Pose::of(device).all("totalSize");
    answer(sizes.len(), count, all, |index, it| it.totalSize = sizes[index])
}

pub(crate) unsafe extern "C" fn memory_access(
    device: ze_device_handle_t,
    it: *mut ze_device_memory_access_properties_t,
) -> Status {
    answer!(device, it, hostAllocCapabilities deviceAllocCapabilities);
    answer!(device, it, sharedSingleDeviceAllocCapabilities sharedSystemAllocCapabilities);
    SUCCESS
}

pub(crate) struct Context(pub &'static Pose);

pub(crate) unsafe extern "C" fn create_context(
    _: ze_driver_handle_t,
    _: *const ze_context_desc_t,
    count: u32,
    devices: *mut ze_device_handle_t,
    new: *mut ze_context_handle_t,
) -> Status {
    assert_eq!(count, 1, "allocations can fail in a context of several GPUs");
    create(Context(Pose::of(*devices)), new)
}
