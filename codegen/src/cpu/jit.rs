//! Links an object file into the process, with LLVM's ORC, and calls it.

use std::ffi::{CStr, CString};
use std::ops::Range;
use std::{mem, ptr};

use inkwell::llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use inkwell::llvm_sys::orc2::lljit::*;
use inkwell::llvm_sys::orc2::*;
use inkwell::memory_buffer::MemoryBuffer;

use crate::ir::Kernel;
use crate::{Error, llvm, os};

/// The arguments are those of [`LinkedKernel::run`].
type Entry = unsafe extern "C" fn(*const u64, *mut u8, u32, u32, u32, u32);

/// A kernel in machine code.
pub struct LinkedKernel {
    entry: Entry,
    /// The bytes of scratch memory that come before the local memory that is sized at launch.
    frame: usize,
    /// The linker owns the code.
    _linker: Linker,
}

impl LinkedKernel {
    /// An image is the size of the frame, in eight bytes, and then an object file.
    ///
    /// # Safety
    /// [`compile`](super::compile) has made the image, from this kernel and for this processor.
    pub unsafe fn link(kernel: &Kernel, image: &[u8]) -> Result<Self, Error> {
        let (frame, object) = image.split_first_chunk().expect("an image starts with a size");
        let object = llvm::load().map(|_| MemoryBuffer::create_from_memory_range_copy(object, "kernel"))?;
        let linked = Self::link_object(object, &kernel.symbol(), u64::from_le_bytes(*frame));
        linked.map_err(|why| Error::Bug(format!("LLVM cannot link `{}`: {why}", kernel.name)))
    }

    fn link_object(object: MemoryBuffer, symbol: &str, frame: u64) -> Result<Self, String> {
        let (linker, symbol) = (Linker::new()?, CString::new(symbol).expect("a symbol is letters and digits"));
        let mut address = 0;
        // SAFETY: the linker is alive, and takes the buffer over. `vectorise` has given the function this signature.
        let entry = unsafe {
            let object = mem::ManuallyDrop::new(object).as_mut_ptr();
            checked(LLVMOrcLLJITAddObjectFile(linker.0, LLVMOrcLLJITGetMainJITDylib(linker.0), object))?;
            checked(LLVMOrcLLJITLookup(linker.0, &mut address, symbol.as_ptr()))?;
            mem::transmute::<usize, Entry>(address as usize)
        };
        Ok(Self { entry, frame: frame as usize, _linker: linker })
    }

    /// The bytes of scratch memory that each thread needs, for a launch with this much local memory.
    pub fn scratch(&self, local_memory: usize) -> usize {
        self.frame + local_memory
    }

    /// Runs some consecutive work-groups along the last axis, at the position `row` along the first two.
    ///
    /// # Safety
    /// `params` has the bits of each of the kernel's parameters, for a launch that it was compiled for and that has
    /// these groups. Their addresses stay valid. `scratch` has [that](Self::scratch) size, is aligned to
    /// [`ALIGN`](super::ALIGN), and is used by nothing else meanwhile.
    pub unsafe fn run(&self, params: &[u64], scratch: *mut u8, row: [u32; 2], groups: Range<u32>) {
        // SAFETY: the code checks every access against the lengths among the parameters, unless the launch cannot fail the check.
        unsafe { (self.entry)(params.as_ptr(), scratch, row[0], row[1], groups.start, groups.end) }
    }
}

struct Linker(LLVMOrcLLJITRef);

// SAFETY: ORC is made for use from several threads, and this is only kept to be dropped.
unsafe impl Send for Linker {}
// SAFETY: as above.
unsafe impl Sync for Linker {}

impl Linker {
    fn new() -> Result<Self, String> {
        let mut jit = ptr::null_mut();
        // SAFETY: no builder means the default one.
        // The unit of symbols takes over their names, and the library takes it.
        unsafe {
            checked(LLVMOrcCreateLLJIT(&mut jit, ptr::null_mut()))?;
            let linker = Self(jit);
            let mut symbols = Vec::from_iter(os::support().into_iter().map(|(name, address)| LLVMOrcCSymbolMapPair {
                Name: LLVMOrcLLJITMangleAndIntern(jit, CString::new(name).expect("it is a name in C").as_ptr()),
                Sym: LLVMJITEvaluatedSymbol {
                    Address: address as u64,
                    Flags: LLVMJITSymbolFlags { GenericFlags: 0, TargetFlags: 0 },
                },
            }));
            let unit = LLVMOrcAbsoluteSymbols(symbols.as_mut_ptr(), symbols.len());
            checked(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit), unit)).map(|()| linker)
        }
    }
}

impl Drop for Linker {
    fn drop(&mut self) {
        // SAFETY: its code cannot be running, since that borrows the program.
        let _ = unsafe { checked(LLVMOrcDisposeLLJIT(self.0)) };
    }
}

/// # Safety
/// `error` is null, or an error that nothing else handles.
unsafe fn checked(error: LLVMErrorRef) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the message consumes the error, and is ours to dispose of.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into();
        LLVMDisposeErrorMessage(message);
        Err(text)
    }
}
