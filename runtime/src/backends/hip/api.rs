//! Opens ROCm's libraries, and calls into HIP.

use std::env;
use std::path::Path;

use libloading::Library;

use super::sys;
use crate::backends::cuda_like::Wording;
use crate::driver::library::why_not_opened;
use crate::driver::{Obstacle, library};
use crate::os::drivers;

pub(super) static WORDING: Wording =
    Wording { driver: "HIP", text: sys::hipDrvGetErrorString, name: sys::hipDrvGetErrorName };

/// Calls a function of HIP and checks its result. It needs an `unsafe` block around it.
macro_rules! call {
    ($function:ident($($arg:expr),* $(,)?)) => {
        $crate::backends::hip::api::WORDING.check(stringify!($function), $crate::backends::hip::sys::$function($($arg),*))
    };
}
pub(super) use call;

/// Opens the first of some libraries that is in ROCm's folder or the usual places, and gives its position among them.
pub(super) fn open(names: [&str; 2]) -> Result<(&'static Library, usize), String> {
    let (variable, libraries) = drivers::ROCM;
    let chosen = env::var_os(variable).filter(|path| !path.is_empty()).map(|path| Path::new(&path).join(libraries));
    // The empty folder stands for the usual places.
    let folders = chosen.into_iter().chain(["".into()]);
    let mut reasons = Vec::new();
    for (position, path) in folders.flat_map(|folder| (0..).zip(names.map(|name| folder.join(name)))) {
        // SAFETY: this runs the initialisers of a library of ROCm.
        match unsafe { library::open(&path.to_string_lossy()) } {
            Ok(library) => return Ok((Box::leak(Box::new(library)), position)),
            Err(error) => reasons.push((path.exists(), why_not_opened(&error))),
        }
    }
    // A file that is there but does not open says more than one that is missing.
    Err(reasons.swap_remove(reasons.iter().position(|&(is_there, _)| is_there).unwrap_or(0)).1)
}

/// Opens and starts the runtime.
pub(super) fn start() -> Result<(), Obstacle> {
    let missing = |why: &str| Obstacle::new(format!("no HIP runtime was found ({why})"), drivers::GET_HIP);
    let (runtime, _) = open(drivers::HIP).map_err(|why| missing(&why))?;
    sys::runtime::find(runtime).map_err(|function| missing(&format!("the library of that name lacks {function}")))?;
    // SAFETY: 0 is its only flag.
    match unsafe { sys::hipInit(0) } {
        sys::hipSuccess => Ok(()),
        sys::hipErrorNoDevice | sys::hipErrorInvalidDevice => Err(no_gpu()),
        status => Err(Obstacle::new(format!("HIP does not start: {}", WORDING.describe(status)), drivers::CHECK_HIP)),
    }
}

pub(super) fn no_gpu() -> Obstacle {
    Obstacle::new("HIP sees no GPU", drivers::CHECK_HIP)
}
