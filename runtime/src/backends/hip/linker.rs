//! Makes a code object of LLVM's output, with comgr. That library has a linker, and comes with every HIP runtime.

use std::ffi::CString;
use std::ptr;
use std::sync::Mutex;

use sycl_rs_codegen::amdgpu::{Processor, TRIPLE};

use super::api;
use super::sys::{self, *};
use crate::backends::cuda_like::{SUCCESS, Status};
use crate::base::{Error, ErrorKind, Result, lock};
use crate::driver::Obstacle;
use crate::os::drivers;

/// Proof that comgr is open.
#[derive(Clone, Copy)]
pub(super) struct Linker {
    action: u32,
}

macro_rules! call {
    ($function:ident($($arg:expr),*)) => {
        check(stringify!($function), $function($($arg),*))
    };
}

fn check(function: &str, status: Status) -> Result<()> {
    let remedy = "set AMD_COMGR_REDIRECT_LOGS=stderr to see why; it needs a folder for temporary files";
    let failure =
        || Error::new(ErrorKind::Driver, format!("the HIP driver failed in {function}: error {status} ({remedy})"));
    if status == SUCCESS { Ok(()) } else { Err(failure()) }
}

/// One of comgr's objects, with the function that destroys it.
struct Object(u64, unsafe fn(u64) -> Status);

impl Object {
    /// # Safety
    /// If `create` succeeds, it must have written a handle that `destroy` can be called with once.
    unsafe fn new(create: impl FnOnce(*mut u64) -> Result<()>, destroy: unsafe fn(u64) -> Status) -> Result<Self> {
        let mut handle = 0;
        create(&raw mut handle).map(|()| Self(handle, destroy))
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: by the contract of `new`.
        unsafe { self.1(self.0) };
    }
}

impl Linker {
    pub(super) fn open() -> Result<Self, Obstacle> {
        let missing =
            |why: &str| Obstacle::new(format!("HIP's linker, comgr, was not found ({why})"), drivers::GET_HIP);
        let (library, position) = api::open(drivers::COMGR).map_err(|why| missing(&why))?;
        sys::comgr::find(library).map_err(|function| missing(&format!("the library of that name lacks {function}")))?;
        let in_version_2 = AMD_COMGR_ACTION_LINK_RELOCATABLE_TO_EXECUTABLE;
        Ok(Self { action: [in_version_2 - 2, in_version_2][position] })
    }

    pub(super) fn link(self, object: &[u8], processor: Processor) -> Result<Vec<u8>> {
        // The linker inside has global state.
        static TURN: Mutex<()> = Mutex::new(());
        let (_span, _turn) = (tracing::info_span!("link").entered(), lock(&TURN));
        let isa = CString::new(format!("{TRIPLE}--{processor}")).expect("the name is letters and digits");
        let (relocatable, executable) = (AMD_COMGR_DATA_KIND_RELOCATABLE, AMD_COMGR_DATA_KIND_EXECUTABLE);
        // SAFETY: each object is destroyed by its own function, and each buffer has the size that goes with it.
        unsafe {
            let new_set = || Object::new(|set| call!(amd_comgr_create_data_set(set)), amd_comgr_destroy_data_set);
            let (inputs, outputs) = (new_set()?, new_set()?);
            let input = Object::new(|data| call!(amd_comgr_create_data(relocatable, data)), amd_comgr_release_data)?;
            call!(amd_comgr_set_data(input.0, object.len(), object.as_ptr().cast()))?;
            call!(amd_comgr_set_data_name(input.0, c"kernel.o".as_ptr()))?;
            call!(amd_comgr_data_set_add(inputs.0, input.0))?;

            let info = Object::new(|info| call!(amd_comgr_create_action_info(info)), amd_comgr_destroy_action_info)?;
            call!(amd_comgr_action_info_set_isa_name(info.0, isa.as_ptr()))?;
            call!(amd_comgr_do_action(self.action, info.0, inputs.0, outputs.0))?;

            let first = |data| call!(amd_comgr_action_data_get_data(outputs.0, executable, 0, data));
            let (output, mut size) = (Object::new(first, amd_comgr_release_data)?, 0);
            call!(amd_comgr_get_data(output.0, &raw mut size, ptr::null_mut()))?;
            let mut image = vec![0_u8; size];
            call!(amd_comgr_get_data(output.0, &raw mut size, image.as_mut_ptr().cast())).map(|()| image)
        }
    }
}
