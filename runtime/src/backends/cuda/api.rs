//! Calls into the CUDA driver, and owns what they make.

use std::ffi::{CStr, c_char};
use std::ops::Deref;
use std::ptr;
use std::sync::LazyLock;

use libloading::Library;

use super::sys::{self, CUresult};
use crate::base::{Error, ErrorKind, Result};
use crate::driver::library::why_not_opened;
use crate::driver::{Obstacle, library};
use crate::os::drivers;

// SAFETY: this runs the initialisers of the system's CUDA driver.
static DRIVER: LazyLock<Result<Library, libloading::Error>> = LazyLock::new(|| unsafe { library::open(drivers::CUDA) });

/// Calls a driver function and checks its result. It needs an `unsafe` block around it.
macro_rules! call {
    ($function:ident($($arg:expr),* $(,)?)) => {
        $crate::backends::cuda::api::check(stringify!($function), $crate::backends::cuda::sys::$function($($arg),*))
    };
}
pub(super) use call;

/// Opens and starts the driver.
pub(super) fn start() -> Result<(), Obstacle> {
    let stub = |detail: &str| {
        let reason = format!("the `{}` that was found is not a working driver ({detail})", drivers::CUDA);
        Obstacle::new(reason, drivers::REPAIR_CUDA)
    };
    let driver = DRIVER.as_ref().map_err(|error| {
        Obstacle::new(format!("no NVIDIA driver was found ({})", why_not_opened(error)), drivers::GET_CUDA)
    })?;
    sys::essentials::find(driver).map_err(|function| stub(&format!("it lacks {function}")))?;
    // SAFETY: 0 is its only flag.
    match unsafe { sys::cuInit(0) } {
        sys::CUDA_SUCCESS => Ok(()),
        sys::CUDA_ERROR_STUB_LIBRARY => Err(stub("it says so")),
        sys::CUDA_ERROR_NO_DEVICE => Err(no_gpu()),
        status => {
            Err(Obstacle::new(format!("NVIDIA's driver does not start: {}", describe(status)), "Check `nvidia-smi`"))
        }
    }
}

pub(super) fn has_graphs() -> bool {
    DRIVER.as_ref().is_ok_and(|driver| sys::graphs::find(driver).is_ok())
}

pub(super) fn has_dependent_launch() -> bool {
    DRIVER.as_ref().is_ok_and(|driver| sys::dependent_launch::find(driver).is_ok())
}

pub(super) fn no_gpu() -> Obstacle {
    Obstacle::new("NVIDIA's driver sees no GPU", "Check `nvidia-smi` and CUDA_VISIBLE_DEVICES")
}

#[inline]
pub(super) fn check(function: &str, status: CUresult) -> Result<()> {
    if status == sys::CUDA_SUCCESS { Ok(()) } else { Err(failure(function, status)) }
}

#[cold]
fn failure(function: &str, status: CUresult) -> Error {
    let kind = if status == sys::CUDA_ERROR_OUT_OF_MEMORY { ErrorKind::OutOfMemory } else { ErrorKind::Driver };
    Error::new(kind, format!("the CUDA driver failed in {function}: {}", describe(status)))
}

fn describe(status: CUresult) -> String {
    let ask = |function: unsafe fn(CUresult, *mut *const c_char) -> CUresult| {
        let mut text = ptr::null();
        // SAFETY: the driver writes a pointer to a static string, or leaves it null.
        unsafe {
            function(status, &raw mut text);
            (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
        }
    };
    match (ask(sys::cuGetErrorString), ask(sys::cuGetErrorName)) {
        (Some(text), Some(name)) => format!("{text} ({name})"),
        _ => format!("error {status}"),
    }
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

    /// Makes the context current on this thread, as most calls need, for as long as the result lives.
    pub(super) fn enter(self) -> Result<Entered<()>> {
        let mut current = ptr::null_mut();
        // SAFETY: the context is alive for good. Asking is cheaper than setting, and is mostly enough.
        unsafe {
            call!(cuCtxGetCurrent(&raw mut current))?;
            if current == self.0 {
                return Ok(Entered { handle: (), _displaced: None });
            }
            call!(cuCtxSetCurrent(self.0))?;
        }
        Ok(Entered { handle: (), _displaced: (!current.is_null()).then(|| Displaced(current)) })
    }
}

/// A handle whose context is current. On a thread that had no context, ours stays, which makes later calls cheaper.
#[must_use]
pub(super) struct Entered<H> {
    handle: H,
    _displaced: Option<Displaced>,
}

impl<H> Deref for Entered<H> {
    type Target = H;

    fn deref(&self) -> &H {
        &self.handle
    }
}

/// The context that a thread had. Dropping this makes it current again, since other libraries go by it.
struct Displaced(sys::CUcontext);

impl Drop for Displaced {
    fn drop(&mut self) {
        // SAFETY: the context was current on this thread. A failure means that its owner has destroyed it since.
        unsafe { sys::cuCtxSetCurrent(self.0) };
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
        let _entered = context.enter()?;
        create(&raw mut handle)?;
        Ok(Self { context, handle, destroy })
    }
}

impl<H: Copy> Owned<H> {
    /// The handle, with its context made current.
    pub(super) fn enter(&self) -> Result<Entered<H>> {
        self.context.enter().map(|Entered { _displaced, .. }| Entered { handle: self.handle, _displaced })
    }
}

impl<H: Copy> Drop for Owned<H> {
    fn drop(&mut self) {
        // A failure means that the context is lost or the process is ending, and either frees the handle.
        if let Ok(handle) = self.enter() {
            // SAFETY: by the contract of `new`.
            unsafe { (self.destroy)(*handle) };
        }
    }
}
