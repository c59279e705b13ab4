//! Calls into the CUDA driver, with errors where cudarc would panic.

use std::ffi::CStr;
use std::ptr;

use cudarc::driver::sys::{self, CUresult};

use crate::discovery::Obstacle;
use crate::{Error, ErrorKind, Result};

/// Every function that this back end cannot do without. cudarc panics when it reaches one that the library lacks.
const FUNCTIONS: &str = "cuInit cuDriverGetVersion cuGetErrorString cuDeviceGetCount cuDeviceGet cuDeviceGetName \
    cuDeviceGetAttribute cuDeviceTotalMem_v2 cuDevicePrimaryCtxRetain cuCtxGetCurrent cuCtxSetCurrent \
    cuModuleLoadDataEx cuModuleGetFunction cuModuleUnload cuFuncSetAttribute cuLaunchKernel cuMemAlloc_v2 \
    cuMemAllocManaged cuMemFree_v2 cuMemcpyAsync cuMemsetD8Async cuMemHostAlloc cuMemHostGetDevicePointer_v2 \
    cuMemFreeHost cuStreamCreate cuStreamDestroy_v2 cuStreamSynchronize cuStreamWaitEvent cuEventCreate cuEventRecord \
    cuEventQuery cuEventSynchronize cuEventElapsedTime cuEventDestroy_v2 cuFuncGetAttribute \
    cuOccupancyMaxActiveBlocksPerMultiprocessor";

/// Calls a driver function and checks its result. It needs an `unsafe` block around it.
macro_rules! call {
    ($function:ident($($arg:expr),* $(,)?)) => {
        $crate::cuda::api::check(stringify!($function), cudarc::driver::sys::$function($($arg),*))
    };
}
pub(super) use call;

/// Opens and starts the driver.
pub(super) fn start() -> Result<(), Obstacle> {
    let stub = |detail: &str| {
        let remedy = "If it is the CUDA toolkit's stub, take its `stubs` folder out of LD_LIBRARY_PATH; otherwise \
            update NVIDIA's driver";
        Obstacle::new(format!("the `libcuda.so` that was found is not a working driver ({detail})"), remedy)
    };
    // SAFETY: this runs the initialisers of the system's CUDA driver.
    if !unsafe { sys::is_culib_present() } {
        let remedy = "To use an NVIDIA GPU, install its driver; no CUDA toolkit is needed";
        return Err(Obstacle::new("no NVIDIA driver was found (libcuda.so.1)", remedy));
    }
    if let Some(function) = first_missing(FUNCTIONS) {
        return Err(stub(&format!("it lacks {function}")));
    }
    // SAFETY: the function is there, and 0 is its only flag.
    match unsafe { sys::cuInit(0) } {
        CUresult::CUDA_SUCCESS => Ok(()),
        CUresult::CUDA_ERROR_STUB_LIBRARY => Err(stub("it says so")),
        CUresult::CUDA_ERROR_NO_DEVICE => Err(no_gpu()),
        status => {
            Err(Obstacle::new(format!("NVIDIA's driver does not start: {}", describe(status)), "Check `nvidia-smi`"))
        }
    }
}

pub(super) fn first_missing(functions: &str) -> Option<&str> {
    // SAFETY: the library has been found, and the symbols are looked up and never used.
    functions.split_whitespace().find(|&function| unsafe { sys::culib().get::<*const ()>(function) }.is_err())
}

/// The bindings have only its successor, which drivers before CUDA 12.8 lack.
pub(super) fn elapsed_time() -> unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> CUresult {
    // SAFETY: that is its type, and the library is never closed.
    unsafe { *sys::culib().get("cuEventElapsedTime").expect("it was there when the driver was opened") }
}

pub(super) fn no_gpu() -> Obstacle {
    Obstacle::new("NVIDIA's driver sees no GPU", "Check `nvidia-smi` and CUDA_VISIBLE_DEVICES")
}

#[inline]
pub(super) fn check(function: &str, status: CUresult) -> Result<()> {
    let kind = match status {
        CUresult::CUDA_SUCCESS => return Ok(()),
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
        _ => ErrorKind::Driver,
    };
    Err(Error::new(kind, format!("the CUDA driver failed in {function}: {}", describe(status))))
}

fn describe(status: CUresult) -> String {
    let mut text = ptr::null();
    // SAFETY: the driver writes a pointer to a static string, or leaves it null.
    let text = unsafe {
        let _ = sys::cuGetErrorString(status, &raw mut text);
        (!text.is_null()).then(|| CStr::from_ptr(text))
    };
    format!("{} ({status:?})", text.unwrap_or(c"unknown error").to_string_lossy())
}

/// A device's primary context, which other CUDA libraries in the process share. It is never released.
#[derive(Clone, Copy)]
pub(super) struct Context(pub sys::CUcontext);

// SAFETY: the driver's handles can be used from any thread.
unsafe impl Send for Context {}
// SAFETY: as above, and the driver does its own locking.
unsafe impl Sync for Context {}

impl Context {
    pub(super) fn retain(device: sys::CUdevice) -> Result<Self> {
        let mut context = ptr::null_mut();
        // SAFETY: the driver writes one handle.
        unsafe { call!(cuDevicePrimaryCtxRetain(&raw mut context, device)) }.map(|()| Self(context))
    }

    /// Makes it this thread's context, as most calls need.
    pub(super) fn enter(self) -> Result<()> {
        let mut current = ptr::null_mut();
        // SAFETY: the context is alive for good. Asking is cheaper than setting, and is mostly enough.
        unsafe {
            call!(cuCtxGetCurrent(&raw mut current))?;
            if current == self.0 { Ok(()) } else { call!(cuCtxSetCurrent(self.0)) }
        }
    }
}

/// A handle that one of our objects owns, in the context that made it.
pub(super) struct Owned<H: Copy> {
    pub context: Context,
    pub handle: H,
    destroy: unsafe fn(H) -> CUresult,
}

// SAFETY: as for `Context`.
unsafe impl<H: Copy> Send for Owned<H> {}
// SAFETY: as for `Context`.
unsafe impl<H: Copy> Sync for Owned<H> {}

impl<H: Copy + Default> Owned<H> {
    /// # Safety
    /// If `create` succeeds, it must have written a handle that `destroy` can be called with once.
    pub(super) unsafe fn new(
        context: Context,
        create: impl FnOnce(*mut H) -> Result<()>,
        destroy: unsafe fn(H) -> CUresult,
    ) -> Result<Self> {
        let mut handle = H::default();
        context.enter()?;
        create(&raw mut handle)?;
        Ok(Self { context, handle, destroy })
    }
}

impl<H: Copy> Owned<H> {
    /// The handle, with its context made current.
    pub(super) fn enter(&self) -> Result<H> {
        self.context.enter().map(|()| self.handle)
    }
}

impl<H: Copy> Drop for Owned<H> {
    fn drop(&mut self) {
        // A failure means that the context is lost or the process is ending, and either frees the handle.
        if let Ok(handle) = self.enter() {
            // SAFETY: by the contract of `new`.
            let _ = unsafe { (self.destroy)(handle) };
        }
    }
}
