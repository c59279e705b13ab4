//! Finds and opens a libLLVM.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use inkwell::targets::{InitializationConfig, Target};
use libloading::Library;

use super::{stubs, toolchain};
use crate::Error;

const OLDEST: u32 = 19;
/// The last version that is looked for among the system's libraries.
const NEWEST: u32 = 30;

/// Proof that LLVM is loaded.
#[derive(Clone, Copy)]
pub(crate) struct Llvm {
    pub major: u32,
}

/// Opens LLVM on first use: the library that `SYCL_RS_LLVM` names, or else the Rust toolchain's, or else the system's.
pub(crate) fn load() -> Result<Llvm, Error> {
    static LOADED: OnceLock<Result<Llvm, String>> = OnceLock::new();
    let loaded = LOADED.get_or_init(|| match env::var_os("SYCL_RS_LLVM").filter(|path| !path.is_empty()) {
        Some(path) => open(Path::new(&path)).map_err(|why| {
            format!(
                "SYCL_RS_LLVM names no usable LLVM: {why}. Set it to the path of a libLLVM of version {OLDEST} or \
                 later, or unset it to use the Rust toolchain's"
            )
        }),
        None => search(),
    });
    loaded.clone().map_err(Error::NoLlvm)
}

fn search() -> Result<Llvm, String> {
    let building = std::iter::once(PathBuf::from(env!("SYCL_RS_TOOLCHAIN_LLVM")));
    let installed = std::iter::once_with(|| toolchain::llvm_of("rustc".as_ref())).flatten();
    let mut rejected = String::new();
    for path in building.chain(installed).filter(|path| path.exists()) {
        match open(&path) {
            Ok(llvm) => return Ok(llvm),
            Err(why) => rejected = format!(" ({why})"),
        }
    }
    let system = (OLDEST..=NEWEST).rev().flat_map(|n| [format!("libLLVM.so.{n}.1"), format!("libLLVM-{n}.so")]);
    system.into_iter().find_map(|name| open(Path::new(&name)).ok()).ok_or_else(|| {
        format!(
            "compiling for a CPU or an NVIDIA GPU needs LLVM {OLDEST} or later, and none was found{rejected}. Install \
             Rust with rustup, which includes it, or your system's libllvm package, or set SYCL_RS_LLVM to the path of \
             a libLLVM"
        )
    })
}

fn open(path: &Path) -> Result<Llvm, String> {
    if cfg!(target_feature = "crt-static") {
        return Err("a program that is linked statically cannot open it".into());
    }
    // SAFETY: opening runs the library's initialisers. It is one that the user or the toolchain has put there.
    let library = unsafe { Library::new(path) }.map_err(|error| {
        std::error::Error::source(&error).map_or_else(|| format!("{}: {error}", path.display()), ToString::to_string)
    })?;
    // LLVM registers handlers that outlive it, so even a rejected copy is never closed.
    stubs::bind(Box::leak(Box::new(library))).map_err(|function| format!("{} lacks {function}", path.display()))?;
    let (major, ..) = inkwell::support::get_llvm_version();
    if major < OLDEST {
        return Err(format!("{} is version {major}", path.display()));
    }
    let parts = InitializationConfig { asm_parser: false, disassembler: false, ..Default::default() };
    Target::initialize_nvptx(&parts);
    #[cfg(target_arch = "x86_64")]
    Target::initialize_x86(&parts);
    #[cfg(target_arch = "aarch64")]
    Target::initialize_aarch64(&parts);
    Ok(Llvm { major })
}
