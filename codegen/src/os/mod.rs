//! All that the compiler needs to know of the operating system.

mod assembly;
mod support;
mod toolchain;

use std::env;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

pub(crate) use assembly::jump_through;
use inkwell::targets::{CodeModel, TargetMachine, TargetTriple};
use libloading::Library;
pub(crate) use support::support;
pub(crate) use toolchain::llvm_of;

#[cfg(not(any(
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")),
    all(windows, target_env = "msvc", target_arch = "x86_64"),
    all(target_os = "macos", target_arch = "aarch64"),
)))]
compile_error!("sycl-rs supports Linux on x86-64 and AArch64, Windows with MSVC on x86-64, and macOS on AArch64");

/// How a user gets an LLVM, as the start of a sentence.
pub(crate) const GET_LLVM: &str = if cfg!(windows) {
    "Rust includes none on Windows. Run `winget install LLVM.LLVM`, or put LLVM-C.dll from LLVM's installer beside the \
     program, or set SYCL_RS_LLVM to its path"
} else if cfg!(target_os = "macos") {
    "Install Rust 1.98 or later with rustup, which includes it, or run `brew install llvm`, or set SYCL_RS_LLVM to the \
     path of a libLLVM.dylib"
} else {
    "Install Rust with rustup, which includes it, or your system's libllvm package, or set SYCL_RS_LLVM to the path of \
     a libLLVM"
};

/// Where an LLVM of one of these versions may have been installed, the best first. The system looks for a bare name.
pub(crate) fn installed_llvms(versions: RangeInclusive<u32>) -> Vec<PathBuf> {
    let versions = versions.rev();
    if cfg!(windows) {
        // A bare name would also be looked for in the working directory, where anyone may have left a library.
        let own = env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
        let path = env::var_os("PATH").unwrap_or_default();
        let installers = env::var_os("ProgramFiles").map(|folder| Path::new(&folder).join(r"LLVM\bin"));
        let folders = own.into_iter().chain(env::split_paths(&path)).chain(installers);
        folders.filter(|folder| folder.is_absolute()).map(|folder| folder.join("LLVM-C.dll")).collect()
    } else if cfg!(target_os = "macos") {
        let homebrew = PathBuf::from(env::var_os("HOMEBREW_PREFIX").unwrap_or_else(|| "/opt/homebrew".into()));
        let formulas = ["llvm".into()].into_iter().chain(versions.map(|n| format!("llvm@{n}")));
        formulas.map(|formula| homebrew.join(format!("opt/{formula}/lib/libLLVM.dylib"))).collect()
    } else {
        versions.flat_map(|n| [format!("libLLVM.so.{n}.1"), format!("libLLVM-{n}.so")]).map(PathBuf::from).collect()
    }
}

/// The error has the system's own words, and names the file.
///
/// # Safety
/// This runs the library's initialisers.
pub(crate) unsafe fn open_library(path: &Path) -> Result<Library, String> {
    if cfg!(all(target_os = "linux", target_feature = "crt-static")) {
        return Err("a program that is linked statically cannot open it".into());
    }
    #[cfg(unix)]
    // SAFETY: by this function's contract.
    let opened = unsafe { Library::new(path) };
    #[cfg(windows)]
    // SAFETY: by this function's contract.
    let opened = unsafe {
        use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library as Dll};
        // With the flag and a full path, the libraries that this one needs are found beside it.
        let path = std::path::absolute(path).map_err(|why| format!("{}: {why}", path.display()))?;
        Dll::load_with_flags(path, LOAD_WITH_ALTERED_SEARCH_PATH).map(Library::from)
    };
    opened.map_err(|error| {
        let (name, why) = (path.to_string_lossy(), std::error::Error::source(&error).unwrap_or(&error).to_string());
        if why.contains(&*name) { why } else { format!("{name}: {why}") }
    })
}

/// The target of code for this process. An LLVM for Windows may have been built with MinGW, and then assumes that.
pub(crate) fn triple() -> TargetTriple {
    if cfg!(windows) { TargetTriple::create("x86_64-pc-windows-msvc") } else { TargetMachine::get_default_triple() }
}

/// ORC links COFF with RuntimeDyld, which allocates each section on its own. A large buffer may lie between them, and
/// a kernel's constants are then out of reach of an offset of 32 bits.
pub(crate) const CODE_MODEL: CodeModel = if cfg!(windows) { CodeModel::Large } else { CodeModel::Small };

/// The attribute that makes a large frame touch each of its pages in turn. For Windows LLVM does that unasked, with
/// `__chkstk`, and takes the attribute's value for another function's name.
pub(crate) const STACK_PROBES: Option<(&str, &str)> =
    if cfg!(windows) { None } else { Some(("probe-stack", "inline-asm")) };
