//! Notes where the toolchain's LLVM is, so that a program finds it without running `rustc`, and hashes the compiler's
//! sources, so that it takes no cached kernel from another revision.

#[path = "src/llvm/toolchain.rs"]
mod toolchain;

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
    Ok(())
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
