//! Compiles a kernel to PTX or finds that in the cache, and hands it to the driver's compiler.
//!
//! The machine code is left to the driver's own cache. Only its linker would give us a copy, and that compiles PTX as
//! relocatable code, which is slower.

use std::borrow::Cow;
use std::ffi::{CStr, CString};
use std::ptr;

use sycl_rs_codegen::ir::Kernel;
use sycl_rs_codegen::ptx::{self, Architecture};

use super::api::{call, has_lazy_libraries};
use super::sys;
use crate::backends::cuda_like::{Blocks, Context, Function, Owned, cached};
use crate::base::{Result, compile_error};
use crate::driver::cache::CacheEntry;

pub(super) fn ptx(kernel: &Kernel, architecture: Architecture) -> Result<String> {
    let entry = CacheEntry::new("ptx", ptx::inputs(kernel, architecture));
    let restore = |text: &[u8]| String::from_utf8(text.into()).ok();
    cached(entry, &kernel.name, restore, || ptx::emit(kernel, architecture).map_err(compile_error))
}

/// What a GPU has room for.
#[derive(Clone, Copy)]
pub(super) struct Card {
    pub processors: u32,
    /// The threads that one multiprocessor holds.
    pub threads: u32,
    /// The bytes of local memory that a work-group can have.
    pub local_memory: u32,
}

/// A multiprocessor with few groups idles at their barriers. So if it has threads for another, the kernel is
/// assembled again with fewer registers, and that version is taken if it needs no more memory to spill into.
pub(super) fn load(context: Context, kernel: &Kernel, ptx: &str, card: Card) -> Result<Function> {
    const FEW: u32 = 3;
    let (_entered, items) = (context.enter()?, kernel.shape.items());
    let assemble = |ptx: &str| assemble(context, ptx, &ptx::symbol(kernel), items, card.local_memory);
    let mut free = assemble(ptx)?;
    if ptx::is_divisible(kernel) {
        free.blocks = Blocks::by_occupancy(items, card.processors, |size| resident(&free, size, 0))?;
        return Ok(free);
    }
    let groups = resident(&free, items, 0)?;
    // Inline PTX may have an instruction that needs more registers, which the driver would report as an error.
    if !kernel.has_barriers() || kernel.has_inline_ptx() || groups > FEW || (groups + 1) * items > card.threads {
        return Ok(free);
    }
    let Ok(tight) = assemble(&ptx::for_groups(ptx, groups + 1)) else { return Ok(free) };
    let has_more = resident(&tight, items, kernel.local_memory() as usize)? > groups;
    Ok(if has_more && stack(&tight)? <= stack(&free)? { tight } else { free })
}

/// The blocks that one multiprocessor holds, if each has so many threads and bytes of local memory.
fn resident(function: &Function, threads: u32, local_memory: usize) -> Result<u32> {
    let (mut blocks, threads) = (0, threads as i32);
    // SAFETY: the function is loaded, and the driver writes one integer.
    unsafe {
        call!(cuOccupancyMaxActiveBlocksPerMultiprocessor(&raw mut blocks, function.handle, threads, local_memory))
    }?;
    Ok(blocks as u32)
}

/// The bytes that each item has in memory, spilled registers included.
fn stack(function: &Function) -> Result<i32> {
    let (mut bytes, attribute) = (0, sys::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    // SAFETY: as above.
    unsafe { call!(cuFuncGetAttribute(&raw mut bytes, attribute, function.handle)) }.map(|()| bytes)
}

pub(super) fn assemble(context: Context, ptx: &str, name: &str, items: u32, local_memory: u32) -> Result<Function> {
    let _span = tracing::info_span!("assemble").entered();
    let [ptx, symbol] = [ptx, name].map(|text| CString::new(text).expect("PTX is plain text"));
    let (_entered, mut options, mut handle) = (context.enter()?, Options::new(), ptr::null_mut());
    // SAFETY: the module is loaded in the current context. The options outlive its owner, and that outlives the handle.
    let owner = unsafe {
        load_module(context, &ptx, &mut options).and_then(|(module, owner)| {
            call!(cuModuleGetFunction(&raw mut handle, module, symbol.as_ptr())).map(|()| owner)
        })
    };
    let owner = owner.map_err(|error| error.noting(format!("loading `{name}` {}", options.log()).trim_end()))?;
    let owner = Box::new((owner, options));
    // Without this a launch can have only 48 KiB. It does not reserve any.
    let limit = sys::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    // SAFETY: the function is loaded.
    unsafe { call!(cuFuncSetAttribute(handle, limit, local_memory as i32)) }?;
    Ok(Function::new(owner, handle, items))
}

/// What the driver's compiler is told. A library may be compiled again for another context, with the same addresses.
struct Options {
    names: Vec<u32>,
    /// Each value is a number or an address.
    values: Vec<usize>,
    log: Vec<u8>,
}

impl Options {
    fn new() -> Self {
        use sys::{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_GENERATE_LINE_INFO};
        let mut log = vec![0; 4096];
        let names = vec![CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_GENERATE_LINE_INFO];
        Self { names, values: vec![log.as_mut_ptr().expose_provenance(), log.len(), 1], log }
    }

    fn log(&self) -> Cow<'_, str> {
        CStr::from_bytes_until_nul(&self.log).unwrap_or_default().to_string_lossy()
    }
}

/// Gives a module, and what keeps it loaded. While the driver compiles a module of its own, it holds up every other call
/// in the context, launches included. It does not while it compiles a library.
///
/// # Safety
/// The context must be current, and the options must outlive the module.
unsafe fn load_module(
    context: Context,
    ptx: &CStr,
    Options { names, values, .. }: &mut Options,
) -> Result<(sys::CUmodule, Box<dyn Send + Sync>)> {
    let (ptx, count, options, values) =
        (ptx.as_ptr().cast(), names.len() as u32, names.as_mut_ptr(), values.as_mut_ptr().cast());
    // SAFETY: by the contract. A lazy library is compiled at the latest for its module, and for no other context.
    unsafe {
        if !has_lazy_libraries() {
            let load = |module| call!(cuModuleLoadDataEx(module, ptx, count, options, values));
            let module = Owned::new(context, load, sys::cuModuleUnload)?;
            return Ok((module.handle, Box::new(module)));
        }
        let load = |library| {
            call!(cuLibraryLoadData(library, ptx, options, values, count, ptr::null_mut(), ptr::null_mut(), 0))
        };
        let (library, mut module) = (Owned::new(context, load, sys::cuLibraryUnload)?, ptr::null_mut());
        call!(cuLibraryGetModule(&raw mut module, library.handle))?;
        Ok((module, Box::new(library)))
    }
}
