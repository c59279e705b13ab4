//! Asks a Rust compiler where its LLVM is. The build script has this module too.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The libLLVM that a compiler loads. rustup's is in the sysroot, and Nix's or a distribution's is not.
pub(crate) fn llvm_of(rustc: &OsStr) -> Option<PathBuf> {
    let output = |command: &mut Command| String::from_utf8(command.output().ok()?.stdout).ok();
    // `rustc` may be a script or rustup's proxy, and the program in the sysroot is the compiler itself.
    let sysroot = output(Command::new(rustc).args(["--print", "sysroot"]))?;
    let compiler = Some(Path::new(sysroot.trim()).join("bin/rustc")).filter(|path| path.is_absolute())?;
    if !cfg!(target_os = "linux") {
        // macOS has the library from Rust 1.98 on. On Windows, LLVM is a part of the compiler.
        return Some(Path::new(sysroot.trim()).join("lib/libLLVM.dylib")).filter(|path| path.exists());
    }
    // With this variable the dynamic linker lists a program's libraries, as `NAME => PATH (ADDRESS)`, and stops.
    let libraries = output(Command::new(compiler).env("LD_TRACE_LOADED_OBJECTS", "1").env_remove("LD_LIBRARY_PATH"))?;
    let line = libraries.lines().find(|line| line.trim_start().starts_with("libLLVM"))?;
    Path::new(line.split_once(" => ")?.1.rsplit_once(" (")?.0).canonicalize().ok()
}
