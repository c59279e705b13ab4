//! Compiles a kernel to a code object or finds that in the cache, and loads it.

use std::ffi::CString;
use std::hash::Hash;
use std::ptr;

use sycl_rs_codegen::amdgpu::{self, Observer, Processor};
use sycl_rs_codegen::ir::Kernel;
use sycl_rs_codegen::llvm_version;

use super::api::call;
use super::linker::Linker;
use super::{sys, table};
use crate::backends::cuda_like::{Context, Function, Owned, Vendor, cached};
use crate::base::{Result, compile_error};
use crate::driver::Dump;
use crate::driver::cache::CacheEntry;

pub(super) struct Amd {
    pub context: Context,
    pub processor: Processor,
    pub linker: Linker,
    /// The bytes of local memory that a work-group can have.
    pub local_memory: usize,
}

impl Vendor for Amd {
    fn context(&self) -> Result<Context> {
        Ok(self.context)
    }

    fn load(&self, kernel: &mut Kernel, dump: Option<&Dump>) -> Result<Function> {
        let processor = self.processor;
        let staged = amdgpu::prepare(kernel);
        let image =
            self.code_object(&kernel.name, &*kernel, dump, &|observer| amdgpu::emit(kernel, processor, observer))?;
        let mut function = self.function(image, &kernel.symbol(), kernel.shape.items())?;
        function.staged = staged.into();
        Ok(function)
    }

    fn has_graphs(&self) -> bool {
        true
    }

    fn collector(&self) -> Result<Function> {
        let (name, text) = ("collect", include_str!("collect.ll"));
        let compile = &|observer: Observer| amdgpu::assemble(name, text, self.processor, observer);
        self.function(self.code_object(name, text, Dump::of(name, "ll", text).as_ref(), compile)?, name, 1)
    }

    fn needs_probing(&self) -> bool {
        true
    }
}

impl Amd {
    /// The cache has no LLVM IR, so a kernel that is dumped is compiled if there is an LLVM.
    fn code_object(
        &self,
        name: &str,
        source: impl Hash,
        dump: Option<&Dump>,
        compile: &dyn Fn(Observer) -> Result<Vec<u8>, sycl_rs_codegen::Error>,
    ) -> Result<Vec<u8>> {
        let processor = self.processor;
        let write =
            |extension, bytes: &[u8]| _ = dump.inspect(|it| it.write(&format!("{processor}.{extension}"), bytes));
        let restore = |image: &[u8]| (dump.is_none() || llvm_version().is_err()).then(|| image.into());
        let image = cached(CacheEntry::new("hsaco", (source, processor)), name, restore, || {
            let observer = |ir: &str| write("ll", ir.as_bytes());
            let object = compile(dump.and(Some(&observer))).map_err(compile_error)?;
            self.linker.link(&object, processor).map_err(|error| error.noting(&format!("linking `{name}`")))
        })?;
        write("hsaco", &image);
        Ok(image)
    }

    fn function(&self, image: Vec<u8>, name: &str, items: u32) -> Result<Function> {
        let symbol = CString::new(name).expect("a symbol is letters and digits");
        let (_entered, mut handle, mut fixed) = (self.context.enter()?, ptr::null_mut(), 0);
        // SAFETY: the module is loaded on the current device, and outlives the handle. HIP goes on reading the image,
        // which is dropped after the module.
        let module = unsafe {
            let load = |module| call!(hipModuleLoadData(module, image.as_ptr().cast()));
            let module = Owned::new(self.context, load, |module| table::when_idle(sys::hipModuleUnload, module));
            let module = module.map_err(|error| error.noting(&format!("loading `{name}`")))?;
            call!(hipModuleGetFunction(&raw mut handle, module.handle, symbol.as_ptr()))?;
            call!(hipFuncGetAttribute(&raw mut fixed, sys::HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, handle))?;
            module
        };
        let mut function = Function::new((module, image), handle, items);
        // LLVM may put private arrays into local memory, if the kernel turns out to use none of its own.
        function.most_local_memory = self.local_memory.saturating_sub(fixed as usize);
        Ok(function)
    }
}
