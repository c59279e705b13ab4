//! Finds and opens a libLLVM.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::stubs;
use crate::{Error, os};

const OLDEST: u32 = 19;
/// The last version that is looked for among the system's libraries.
const NEWEST: u32 = 30;
/// LLVM's names for the targets that we use. A library may have been built without any of them.
const TARGETS: [&str; 3] = [if cfg!(target_arch = "x86_64") { "X86" } else { "AArch64" }, "NVPTX", "AMDGPU"];

/// Proof that LLVM is loaded.
#[derive(Clone, Copy)]
pub(crate) struct Llvm {
    pub major: u32,
    /// Whether the library has each of [`TARGETS`].
    has_target: [bool; TARGETS.len()],
}

/// Opens LLVM on first use: the library that `SYCL_RS_LLVM` names, or else the Rust toolchain's, or else the system's.
pub(crate) fn load() -> Result<Llvm, Error> {
    static LOADED: OnceLock<Result<Llvm, String>> = OnceLock::new();
    let loaded = LOADED.get_or_init(|| match env::var_os("SYCL_RS_LLVM").filter(|path| !path.is_empty()) {
        Some(path) => open(Path::new(&path)).map_err(|why| {
            format!(
                "SYCL_RS_LLVM names no usable LLVM: {why}. Set it to the path of a libLLVM of version {OLDEST} or \
                 later, or unset it to use the Rust toolchain's or the system's"
            )
        }),
        None => search(),
    });
    loaded.clone().map_err(Error::NoLlvm)
}

/// As [`load`], to compile for a GPU. `target` is one of [`TARGETS`].
pub(crate) fn load_for(target: &str) -> Result<Llvm, Error> {
    let llvm = load()?;
    if TARGETS.into_iter().zip(llvm.has_target).any(|entry| entry == (target, true)) {
        return Ok(llvm);
    }
    Err(Error::NoLlvm(format!(
        "the LLVM {} that was found has been built without its {target} target. Set SYCL_RS_LLVM to the path of one \
         that has it, such as conda-forge's",
        llvm.major
    )))
}

fn search() -> Result<Llvm, String> {
    let building = std::iter::once(PathBuf::from(env!("SYCL_RS_TOOLCHAIN_LLVM")));
    let on_path = std::iter::once_with(|| os::llvm_of("rustc".as_ref())).flatten();
    let mut rejected = String::new();
    for path in building.chain(on_path).chain(os::installed_llvms(OLDEST..=NEWEST)) {
        let is_there = path.is_absolute() && path.exists();
        if is_there || path.parent() == Some(Path::new("")) {
            match open(&path) {
                Ok(llvm) => return Ok(llvm),
                Err(why) if is_there => rejected = format!(" ({why})"),
                Err(_) => {}
            }
        }
    }
    Err(format!(
        "compiling for a CPU, an NVIDIA GPU or an AMD GPU needs LLVM {OLDEST} or later, and none was found{rejected}. {}",
        os::GET_LLVM
    ))
}

fn open(path: &Path) -> Result<Llvm, String> {
    // SAFETY: opening runs the library's initialisers. It is one that the user or the toolchain has put there.
    let library = unsafe { os::open_library(path) }?;
    // LLVM registers handlers that outlive it, so even a rejected copy is never closed.
    let library = Box::leak(Box::new(library));
    // SAFETY: the address is only copied here. It is called with the signature that llvm-sys declares.
    let find = |name: &str| unsafe { library.get::<usize>(name) }.ok().map(|address| *address);
    stubs::bind(find).map_err(|function| format!("{} lacks {function}", path.display()))?;
    let (major, ..) = inkwell::support::get_llvm_version();
    if major < OLDEST {
        return Err(format!("{} is version {major}", path.display()));
    }
    let initialise = |target: &str, part: &str| {
        // SAFETY: each of these functions has that type, and no other thread can use the library yet.
        let function = unsafe { library.get::<extern "C" fn()>(format!("LLVMInitialize{target}{part}")) };
        function.map(|function| function()).is_ok()
    };
    let parts = ["TargetInfo", "Target", "TargetMC", "AsmPrinter"];
    Ok(Llvm { major, has_target: TARGETS.map(|target| parts.iter().all(|part| initialise(target, part))) })
}
