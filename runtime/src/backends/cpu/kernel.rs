//! Compiles a kernel or finds it in the cache, and links it into the process.

use sycl_rs_codegen::Error;
use sycl_rs_codegen::cpu::{self, Host, LinkedKernel};
use sycl_rs_codegen::ir::Kernel;

use crate::base::Result;
use crate::driver::Dump;
use crate::driver::cache::CacheEntry;

pub(super) fn load(kernel: &Kernel, host: &Host, dump: Option<&Dump>) -> Result<LinkedKernel, Error> {
    let entry = CacheEntry::new("object", (kernel, host));
    // SAFETY: the image is new, or from an entry whose key has this kernel and this processor.
    let link = |image: &[u8]| unsafe { LinkedKernel::link(kernel, image) };
    // A dump's listings come only from compiling.
    if let Some(program) = entry.load(|image| dump.is_none().then(|| link(image).ok())?) {
        return Ok(program);
    }
    let listing = dump.map(|dump| |extension: &str, text: &[u8]| dump.write(extension, text));
    let image = cpu::compile(kernel, host, listing.as_ref().map(|listing| listing as _))?;
    let program = link(&image)?;
    entry.store(format_args!("LLVM {}", host.llvm_version()), || Some(&image));
    Ok(program)
}
