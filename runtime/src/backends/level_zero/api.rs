//! Calls into the Level Zero loader, and owns what they make.

use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::OnceLock;

use level_zero_sys as ze;

use crate::base::{Error, ErrorKind, Result};
use crate::driver::library::why_not_opened;
use crate::driver::{Obstacle, library};
use crate::os::drivers::{GET_LEVEL_ZERO, LEVEL_ZERO};

static LOADER: OnceLock<ze::Loader> = OnceLock::new();

/// Calls a Level Zero function and checks its result. The call needs an `unsafe` block around it.
macro_rules! call {
    ($function:ident($($arg:expr),* $(,)?)) => {
        $crate::backends::level_zero::api::check(stringify!($function), $crate::backends::level_zero::api::loader().$function($($arg),*))
    };
}
pub(super) use call;

/// Opens the loader and starts its drivers.
pub(super) fn start() -> Result<(), Obstacle> {
    // SAFETY: this runs the initialisers of the system's loader, whose functions have the types in Intel's header.
    let opened = unsafe { library::open(LEVEL_ZERO).and_then(|library| ze::Loader::from_library(library)) };
    let opened = opened.map_err(|error| {
        Obstacle::new(format!("no usable Level Zero loader was found ({})", why_not_opened(&error)), GET_LEVEL_ZERO)
    })?;
    LOADER.get_or_init(|| opened);
    // SAFETY: the flag is valid.
    match unsafe { loader().zeInit(ze::ZE_INIT_FLAG_GPU_ONLY) } {
        ze::ZE_RESULT_ERROR_UNINITIALIZED => {
            Err(Obstacle::new("the loader finds no driver that has a GPU", GET_LEVEL_ZERO))
        }
        result => Ok(check("zeInit", result)?),
    }
}

pub(super) fn loader() -> &'static ze::Loader {
    LOADER.get().expect("nothing is called before the loader is open")
}

pub(super) fn check(function: &str, result: ze::ze_result_t) -> Result<()> {
    let kind = match result {
        ze::ZE_RESULT_SUCCESS => return Ok(()),
        ze::ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY | ze::ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY => ErrorKind::OutOfMemory,
        ze::ZE_RESULT_ERROR_UNSUPPORTED_SIZE if function.starts_with("zeMemAlloc") => ErrorKind::OutOfMemory,
        ze::ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION => ErrorKind::InvalidLaunch,
        _ => ErrorKind::Driver,
    };
    let name = ze::result_name(result).map_or_else(|| format!("error {result:#x}"), str::to_owned);
    Err(Error::new(kind, format!("the Level Zero driver failed in {function}: {name}")))
}

/// The elements from a function that is first asked for their number. Each starts as `blank`.
pub(super) fn list<T: Clone>(blank: T, ask: impl Fn(*mut u32, *mut T) -> Result<()>) -> Result<Vec<T>> {
    let mut count = 0;
    ask(&raw mut count, ptr::null_mut())?;
    let mut elements = vec![blank; count as usize];
    if count > 0 {
        ask(&raw mut count, elements.as_mut_ptr())?;
    }
    elements.truncate(count as usize);
    Ok(elements)
}

/// The text in an array of C characters.
pub(super) fn text(characters: &[c_char]) -> String {
    let bytes: Vec<u8> = characters.iter().map(|character| character.to_ne_bytes()[0]).chain([0]).collect();
    CStr::from_bytes_until_nul(&bytes).expect("a zero was added").to_string_lossy().into_owned()
}

/// A handle that is never destroyed.
pub(super) struct Lasting<T>(pub *mut T);

impl<T> Clone for Lasting<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Lasting<T> {}

// SAFETY: a handle can be used from any thread. Those of command lists and kernels, which take one at a time, are kept
// behind locks.
unsafe impl<T> Send for Lasting<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Lasting<T> {}

type Destroy<T> = unsafe fn(&ze::Loader, *mut T) -> ze::ze_result_t;

/// A handle that one of our objects owns.
pub(super) struct Owned<T> {
    handle: Lasting<T>,
    destroy: Destroy<T>,
}

impl<T> Owned<T> {
    /// # Safety
    /// If `create` succeeds, it must have written a handle that `destroy` can be called with once.
    pub(super) unsafe fn new(create: impl FnOnce(*mut *mut T) -> Result<()>, destroy: Destroy<T>) -> Result<Self> {
        let mut handle = ptr::null_mut();
        create(&raw mut handle).map(|()| Self { handle: Lasting(handle), destroy })
    }

    pub(super) fn get(&self) -> *mut T {
        self.handle.0
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: by the contract of `new`. A failure means that the device is lost, which frees the handle.
        unsafe { (self.destroy)(loader(), self.get()) };
    }
}
