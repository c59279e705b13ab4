//! Machine code for the processor that the program runs on, through LLVM.
//!
//! One thread runs a whole work-group, and the items of a sub-group are the lanes of its vectors.
//!
//! 1. `arrange` rewrites the kernel as the work of a single sub-group,
//!    which loops over the others and meets no barrier.
//! 2. `analysis::shapes` finds the values that are the same in all lanes, or step evenly through them.
//! 3. `vectorise` translates the rest to vectors, under a mask of the lanes that are running.
//! 4. LLVM compiles that to an object file, which `jit` links into the process.

mod arrange;
mod host;
mod jit;
#[cfg(test)]
mod tests;
mod vectorise;

use inkwell::context::Context;
use inkwell::targets::FileType;

pub use host::Host;
pub use jit::LinkedKernel;

use crate::ir::Kernel;
use crate::{Error, llvm};

/// What the scratch memory of a [`LinkedKernel`], and each allocation in it, is aligned to.
pub const ALIGN: usize = 64;

/// The passes for a provisional kernel. None hoists code out of a loop, since the register allocator would then carry
/// thousands of values past thousands of branches.
const QUICK_PASSES: &str = "function(lower-expect,sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg)";

/// Takes a file's extension and its contents.
pub type Listing<'a> = &'a dyn Fn(&str, &[u8]);

/// Compiles a kernel to an image for [`LinkedKernel::link`]. `listing` is given its optimised LLVM IR and its assembly code,
/// which takes as long again.
pub fn compile(kernel: &Kernel, host: &Host, listing: Option<Listing>) -> Result<Vec<u8>, Error> {
    let bug = |why: String| llvm::refusal(kernel, why);
    let arranged = arrange::arrange(kernel, host.lanes)?;
    let kernel = &arranged.kernel;
    let (context, machine) = (Context::create(), host.machine().map_err(bug)?);
    let module = llvm::module(&context, &machine, kernel);
    let frame = vectorise::define(host, &context, &module, &arranged);
    module.verify().map_err(|why| bug(why.to_string()))?;

    let object = llvm::watched(&context, || {
        let run = |passes| llvm::optimise(&machine, &module, passes);
        let write = |module, kind| llvm::write(&machine, module, kind);
        run(if kernel.is_provisional { QUICK_PASSES } else { "default<O3>" })?;
        if vectorise::resolve_shuffles(host, &context, &module) {
            run("function(instcombine<no-verify-fixpoint>,early-cse,loop-mssa(licm))")?;
        }
        vectorise::unguard_plain_loads(&context, &module);
        vectorise::prefetch_masked_streams(&context, &module);
        if kernel.is_provisional {
            vectorise::hurry(&context, &module, kernel);
        }
        let copy = listing.map(|listing| (listing, module.clone()));
        if let Some((listing, copy)) = &copy {
            listing("ll", copy.print_to_string().to_bytes());
            listing("s", write(copy, FileType::Assembly)?.as_slice());
        }
        write(&module, FileType::Object)
    });
    Ok([&frame.to_le_bytes(), object.map_err(bug)?.as_slice()].concat())
}
