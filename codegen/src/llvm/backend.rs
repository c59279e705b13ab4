//! Runs LLVM's parser, its optimiser and its code generator.

use std::ffi::CStr;
use std::{mem, ptr};

use inkwell::context::Context;
use inkwell::llvm_sys::core::LLVMDisposeMessage;
use inkwell::llvm_sys::ir_reader;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{FileType, TargetMachine};

use super::Llvm;
use crate::Error;
use crate::ir::Kernel;

/// Makes a module for a machine from the text of its functions.
pub(crate) fn parse<'c>(
    llvm: Llvm,
    context: &'c Context,
    machine: &TargetMachine,
    text: &str,
) -> Result<Module<'c>, String> {
    let (triple, layout) = (machine.get_triple(), machine.get_target_data().get_data_layout());
    let text = format!("target triple = {:?}\ntarget datalayout = {:?}\n{text}", triple.as_str(), layout.as_str());
    let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "text");
    let (mut module, mut message) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: this version has the function, of which only the older one takes the buffer over. Either gives a module
    // of this context, or else a message that is ours to dispose of.
    unsafe {
        if llvm.major >= 22 {
            ir_reader::LLVMParseIRInContext2(context.raw(), buffer.as_mut_ptr(), &mut module, &mut message);
        } else {
            #[expect(deprecated)]
            let parse = ir_reader::LLVMParseIRInContext;
            parse(context.raw(), mem::ManuallyDrop::new(buffer).as_mut_ptr(), &mut module, &mut message);
        }
        if !module.is_null() {
            return Ok(Module::new(module));
        }
        let why = CStr::from_ptr(message).to_string_lossy().into();
        LLVMDisposeMessage(message);
        Err(why)
    }
}

pub(crate) fn optimise(machine: &TargetMachine, module: &Module, passes: &str) -> Result<(), String> {
    module.run_passes(passes, machine, PassBuilderOptions::create()).map_err(|why| why.to_string())
}

pub(crate) fn write(machine: &TargetMachine, module: &Module, kind: FileType) -> Result<MemoryBuffer<'static>, String> {
    machine.write_to_memory_buffer(module, kind).map_err(|why| why.to_string())
}

pub(crate) fn refusal(kernel: &Kernel, why: impl std::fmt::Display) -> Error {
    Error::Bug(format!("LLVM refuses `{}`: {why}", kernel.name))
}
