//! Runs LLVM's optimiser and its code generator.

use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{FileType, TargetMachine};

use crate::Error;
use crate::ir::Kernel;

pub(crate) fn optimise(machine: &TargetMachine, module: &Module, passes: &str) -> Result<(), String> {
    module.run_passes(passes, machine, PassBuilderOptions::create()).map_err(|why| why.to_string())
}

pub(crate) fn write(machine: &TargetMachine, module: &Module, kind: FileType) -> Result<MemoryBuffer<'static>, String> {
    machine.write_to_memory_buffer(module, kind).map_err(|why| why.to_string())
}

pub(crate) fn refusal(kernel: &Kernel, why: impl std::fmt::Display) -> Error {
    Error::Bug(format!("LLVM refuses `{}`: {why}", kernel.name))
}
