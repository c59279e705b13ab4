//! The devices, and what they say of themselves.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

use crate::{Status, require, status, violation};

pub(crate) const LOCAL_MEMORY: u32 = 64 << 10;
pub(crate) const GLOBAL_MEMORY: usize = 8 << 30;
pub(crate) const MOST_THREADS: u32 = 1024;

static PROCESSORS: LazyLock<Vec<String>> =
    LazyLock::new(|| std::env::var("TEST_DRIVER_POSE").unwrap().split(',').map(Into::into).collect());

thread_local! {
    static CURRENT: Cell<usize> = const { Cell::new(0) };
}

pub(crate) fn current() -> usize {
    CURRENT.get()
}

pub(crate) fn processor(device: usize) -> &'static str {
    &PROCESSORS[device]
}

pub(crate) fn width(device: usize) -> usize {
    if processor(device).starts_with("gfx9") { 64 } else { 32 }
}

fn numbered(device: i32) -> Result<usize, Status> {
    usize::try_from(device).ok().filter(|&device| device < PROCESSORS.len()).ok_or(Status::InvalidDevice)
}

#[unsafe(no_mangle)]
extern "C" fn hipInit(flags: u32) -> Status {
    status(|| require(flags == 0, Status::InvalidValue))
}

#[unsafe(no_mangle)]
extern "C" fn hipRuntimeGetVersion(version: &mut i32) -> Status {
    *version = 60_241_134;
    Status::Success
}

fn describe(error: Status, text: &mut *const c_char) -> Status {
    *text = CStr::from_bytes_with_nul(format!("{error:?}\0").leak().as_bytes()).unwrap().as_ptr();
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn hipDrvGetErrorName(error: Status, name: &mut *const c_char) -> Status {
    describe(error, name)
}

#[unsafe(no_mangle)]
extern "C" fn hipDrvGetErrorString(error: Status, text: &mut *const c_char) -> Status {
    describe(error, text)
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDeviceCount(count: &mut i32) -> Status {
    *count = PROCESSORS.len() as i32;
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDevice(device: &mut i32) -> Status {
    *device = current() as i32;
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn hipSetDevice(device: i32) -> Status {
    status(|| numbered(device).map(|device| CURRENT.set(device)))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDevicePropertiesR0600(properties: &mut [u8; 1472], device: i32) -> Status {
    status(|| {
        let device = numbered(device)?;
        let features = if width(device) == 64 { ":sramecc+:xnack-" } else { "" };
        let (name, target_id) =
            (format!("Posed {}\0", processor(device)), format!("{}{features}\0", processor(device)));
        properties.fill(0xa5);
        for (offset, bytes) in [(0, name.as_bytes()), (288, &GLOBAL_MEMORY.to_ne_bytes()), (1160, target_id.as_bytes())]
        {
            properties[offset..][..bytes.len()].copy_from_slice(bytes);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetAttribute(value: &mut u32, attribute: u32, device: i32) -> Status {
    const MAPS_HOST_MEMORY: u32 = 3;
    const IS_INTEGRATED: u32 = 16;
    const HAS_MANAGED_MEMORY: u32 = 24;
    const THREADS_OF_BLOCK: u32 = 56;
    const THREADS_OF_UNIT: u32 = 57;
    const UNITS: u32 = 63;
    const REACHES_PAGEABLE_MEMORY: u32 = 65;
    const LOCAL_MEMORY_OF_BLOCK: u32 = 74;
    *value = match attribute {
        MAPS_HOST_MEMORY | HAS_MANAGED_MEMORY => 1,
        IS_INTEGRATED | REACHES_PAGEABLE_MEMORY => 0,
        THREADS_OF_BLOCK => MOST_THREADS,
        THREADS_OF_UNIT => 2048,
        UNITS => 4,
        LOCAL_MEMORY_OF_BLOCK => LOCAL_MEMORY,
        _ => violation(format!("the answer for attribute {attribute} is unknown")),
    };
    status(|| numbered(device).map(drop))
}
