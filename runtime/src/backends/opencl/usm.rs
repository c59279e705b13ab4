//! `cl_intel_unified_shared_memory`, whose functions the loader has only by asking a platform.

use std::ffi::{CStr, c_void};
use std::{mem, ptr};

use opencl3::error_codes::{CL_SUCCESS, ClError};
use opencl3::types::{cl_command_queue, cl_context, cl_device_id, cl_event, cl_kernel, cl_platform_id};

use crate::base::Result;
use crate::driver::{MemoryKind, MemoryRange};

type Properties = *const u64;
type AllocateOnHost = unsafe extern "C" fn(cl_context, Properties, usize, u32, *mut i32) -> *mut c_void;
type Allocate = unsafe extern "C" fn(cl_context, cl_device_id, Properties, usize, u32, *mut i32) -> *mut c_void;
type Events = (u32, *const cl_event, *mut cl_event);

/// The lists of events that a command waits for and signals, which we leave empty.
const NO_EVENTS: Events = (0, ptr::null(), ptr::null_mut());

#[rustfmt::skip]
pub(super) struct Usm {
    on_host: AllocateOnHost,
    on_device: Allocate,
    shared: Allocate,
    free: unsafe extern "C" fn(cl_context, *mut c_void) -> i32,
    set_argument: unsafe extern "C" fn(cl_kernel, u32, *const c_void) -> i32,
    copy: unsafe extern "C" fn(
        cl_command_queue, u32, *mut c_void, *const c_void, usize, u32, *const cl_event, *mut cl_event,
    ) -> i32,
    fill: unsafe extern "C" fn(
        cl_command_queue, *mut c_void, *const c_void, usize, usize, u32, *const cl_event, *mut cl_event,
    ) -> i32,
}

fn check(status: i32) -> Result<(), ClError> {
    if status == CL_SUCCESS { Ok(()) } else { Err(ClError(status)) }
}

/// # Safety
/// `F` is the type of the function.
unsafe fn find<F>(platform: cl_platform_id, name: &CStr) -> Option<F> {
    let address =
        cl3::load_library().as_ref().ok()?.clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr())?;
    // SAFETY: the caller vouches for the type.
    (!address.is_null()).then(|| unsafe { mem::transmute_copy(&address) })
}

impl Usm {
    pub(super) fn of(platform: cl_platform_id) -> Option<Self> {
        // SAFETY: the types are those of the extension's specification.
        unsafe {
            Some(Self {
                on_host: find(platform, c"clHostMemAllocINTEL")?,
                on_device: find(platform, c"clDeviceMemAllocINTEL")?,
                shared: find(platform, c"clSharedMemAllocINTEL")?,
                free: find(platform, c"clMemFreeINTEL")?,
                set_argument: find(platform, c"clSetKernelArgMemPointerINTEL")?,
                copy: find(platform, c"clEnqueueMemcpyINTEL")?,
                fill: find(platform, c"clEnqueueMemFillINTEL")?,
            })
        }
    }

    /// Allocates memory that is aligned for the device's largest type.
    pub(super) fn allocate(
        &self,
        context: &opencl3::context::Context,
        size: usize,
        kind: MemoryKind,
    ) -> Result<*mut c_void, ClError> {
        let (context, device, mut status) = (context.get(), context.default_device(), CL_SUCCESS);
        // SAFETY: the handles are alive, and the driver writes one status.
        let address = unsafe {
            match kind {
                MemoryKind::Pinned => (self.on_host)(context, ptr::null(), size, 0, &raw mut status),
                MemoryKind::Shared => (self.shared)(context, device, ptr::null(), size, 0, &raw mut status),
                _ => (self.on_device)(context, device, ptr::null(), size, 0, &raw mut status),
            }
        };
        check(status).map(|()| address)
    }

    /// # Safety
    /// The address is from `allocate` with this context, and nothing will use it.
    pub(super) unsafe fn free(&self, context: cl_context, address: *mut c_void) -> Result<(), ClError> {
        // SAFETY: as the caller says.
        check(unsafe { (self.free)(context, address) })
    }

    /// # Safety
    /// The kernel is alive, and that argument of it is a pointer.
    pub(super) unsafe fn set_argument(&self, kernel: cl_kernel, index: u32, address: usize) -> Result<(), ClError> {
        // SAFETY: as the caller says.
        check(unsafe { (self.set_argument)(kernel, index, ptr::with_exposed_provenance(address)) })
    }

    /// # Safety
    /// The queue is alive, and the two have one size.
    pub(super) unsafe fn copy(
        &self,
        queue: cl_command_queue,
        to: MemoryRange,
        from: MemoryRange,
    ) -> Result<(), ClError> {
        let (count, awaited, signalled) = NO_EVENTS;
        // SAFETY: as the caller says, and both are kept as a `MemoryRange` has to be.
        check(unsafe { (self.copy)(queue, 0, to.start(), from.start(), to.size, count, awaited, signalled) })
    }

    /// # Safety
    /// The queue is alive.
    pub(super) unsafe fn zero(&self, queue: cl_command_queue, range: MemoryRange) -> Result<(), ClError> {
        let ((count, awaited, signalled), zero) = (NO_EVENTS, ptr::from_ref(&0_u8).cast());
        // SAFETY: as the caller says. The pattern is one byte long, and the rest is kept as a `MemoryRange` has to be.
        check(unsafe { (self.fill)(queue, range.start(), zero, 1, range.size, count, awaited, signalled) })
    }
}
