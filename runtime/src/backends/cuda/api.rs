//! Opens the CUDA driver, and calls into it.

use std::sync::LazyLock;

use libloading::Library;

use super::sys;
use crate::backends::cuda_like::Wording;
use crate::base::Result;
use crate::driver::library::why_not_opened;
use crate::driver::{Obstacle, library};
use crate::os::drivers;

// SAFETY: this runs the initialisers of the system's CUDA driver.
static DRIVER: LazyLock<Result<Library, libloading::Error>> = LazyLock::new(|| unsafe { library::open(drivers::CUDA) });

pub(super) static WORDING: Wording = Wording { driver: "CUDA", text: sys::cuGetErrorString, name: sys::cuGetErrorName };

/// Calls a driver function and checks its result. It needs an `unsafe` block around it.
macro_rules! call {
    ($function:ident($($arg:expr),* $(,)?)) => {
        $crate::backends::cuda::api::WORDING.check(stringify!($function), $crate::backends::cuda::sys::$function($($arg),*))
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
        status => Err(Obstacle::new(
            format!("NVIDIA's driver does not start: {}", WORDING.describe(status)),
            "Check `nvidia-smi`",
        )),
    }
}

pub(super) fn has_graphs() -> bool {
    DRIVER.as_ref().is_ok_and(|driver| sys::graphs::find(driver).is_ok())
}

/// Whether the driver has libraries, and loads each only into the contexts that ask for it.
pub(super) fn has_lazy_libraries() -> bool {
    let mut mode = 0;
    DRIVER.as_ref().is_ok_and(|driver| sys::libraries::find(driver).is_ok())
        // SAFETY: the driver writes one integer.
        && unsafe { sys::cuModuleGetLoadingMode(&raw mut mode) } == sys::CUDA_SUCCESS
        && mode == sys::CU_MODULE_LAZY_LOADING
}

pub(super) fn has_dependent_launch() -> bool {
    DRIVER.as_ref().is_ok_and(|driver| sys::dependent_launch::find(driver).is_ok())
}

pub(super) fn no_gpu() -> Obstacle {
    Obstacle::new("NVIDIA's driver sees no GPU", "Check `nvidia-smi` and CUDA_VISIBLE_DEVICES")
}
