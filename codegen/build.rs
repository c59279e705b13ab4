//! Notes where the toolchain's LLVM is, so that a program finds it without running `rustc`, and hashes the compiler's
//! sources, so that it takes no cached kernel from another revision. Writes the labels for `os/assembly.rs`.

#[path = "src/os/toolchain.rs"]
mod toolchain;

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    println!("cargo::rustc-env=SYCL_RS_TOOLCHAIN_LLVM={}", toolchain::llvm_of(&rustc).unwrap_or_default().display());

    let mut hasher = DefaultHasher::new();
    hash_sources(Path::new("src"), &mut hasher)?;
    println!("cargo::rustc-env=SYCL_RS_IDENTITY={:016x}", hasher.finish());
    println!("cargo::rerun-if-changed=src");

    fs::write(Path::new(&env::var_os("OUT_DIR").expect("Cargo sets it")).join("unreached.s"), unreached_labels())
}

/// A label for each function of LLVM that inkwell mentions and that has no stub.
fn unreached_labels() -> String {
    let stubs = BTreeSet::from_iter(include_str!("src/llvm/stubs.rs").split_whitespace());
    let prefix = if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "macos") { "_" } else { "" };
    let names = include_str!("src/os/llvm_imports.txt").split_whitespace().filter(|name| !stubs.contains(name));
    names.map(|name| format!(".globl {prefix}{name}\n{prefix}{name}:\n")).collect()
}

fn hash_sources(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        return paths.iter().try_for_each(|path| hash_sources(path, hasher));
    }
    // An editor's lock on a source file is a link that leads nowhere.
    if path.is_file() && path.extension().is_some_and(|extension| extension == "rs") {
        (path, fs::read(path)?).hash(hasher);
    }
    Ok(())
}
