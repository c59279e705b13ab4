//! Takes a GPU's code from the kernel cache, which needs no LLVM, or else has LLVM compile it.

use sycl_rs_codegen::llvm_version;

use crate::base::{Result, compile_error};
use crate::driver::cache::CacheEntry;

/// What `restore` makes of the entry for the kernel `name`, or else what `compile` makes, which is then stored there.
pub(in crate::backends) fn cached<C: AsRef<[u8]>>(
    entry: CacheEntry,
    name: &str,
    restore: impl FnOnce(&[u8]) -> Option<C>,
    compile: impl FnOnce() -> Result<C>,
) -> Result<C> {
    if let Some(code) = entry.load(restore) {
        return Ok(code);
    }
    let missing = |why| compile_error(why).noting(&format!("`{name}` is not in the kernel cache"));
    let (llvm, code) = (llvm_version().map_err(missing)?, compile()?);
    entry.store(format_args!("LLVM {llvm}"), || Some(&code));
    Ok(code)
}
