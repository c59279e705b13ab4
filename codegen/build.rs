//! Notes where the toolchain is, so that a program finds its LLVM without running `rustc`.

use std::env;
use std::process::Command;

fn main() {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let output = Command::new(rustc).args(["--print", "sysroot"]).output();
    let sysroot = output.ok().and_then(|output| String::from_utf8(output.stdout).ok()).unwrap_or_default();
    println!("cargo::rustc-env=SYCL_RS_SYSROOT={}", sysroot.trim());
    println!("cargo::rerun-if-changed=build.rs");
}
