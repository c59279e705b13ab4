//! Machine code for AMD GPUs, through LLVM.
//!
//! A work-group is launched as a block whose threads lie along `y`, and the last axis of the range is the grid's `x`.
//! The hardware counts the threads along each axis in 32 bits, so with both along `x` a launch would end at 2³² items.
//! All local memory is dynamic.
//!
//! The code is right only if its atomics act on the device's own memory. Across the bus, some of them do nothing.

mod entry;
mod errata;
mod native;
mod processor;
#[cfg(test)]
mod tests;

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::targets::{CodeModel, FileType, RelocMode, Target, TargetMachine, TargetTriple};

pub use self::processor::Processor;
use crate::ir::{CompareOp, Kernel, Op, Scope, Shuffle};
use crate::llvm::Llvm;
use crate::{Error, llvm};

/// The target triple of all code for HIP.
pub const TRIPLE: &str = "amdgcn-amd-amdhsa";

/// Is shown the optimised LLVM IR from which the instructions are selected.
pub type Observer<'a> = Option<&'a dyn Fn(&str)>;

/// Rewrites what the hardware has no instruction for, which may add to the kernel's local memory. Returns the numbers
/// of the parameters that have to be in the device's own memory.
pub fn prepare(kernel: &mut Kernel) -> Vec<usize> {
    let mut word = None;
    kernel.replace_insts(|ir, inst| {
        ir.at = inst.at;
        let (op, args) = match (inst.op, &inst.args[..]) {
            (Op::Shuffle(kind), &[x, n]) => (Op::Shuffle(Shuffle::Index), [x, ir.source_lane(kind, n)]),
            (Op::Any(Scope::WorkGroup), &[predicate]) => {
                (Op::Compare(CompareOp::Ne), [ir.vote(&mut word, predicate), 0_u32.into()])
            }
            _ => return false,
        };
        ir.inst(inst.result, op, &args);
        true
    });
    kernel.atomic_params()
}

/// Compiles a [prepared](prepare) kernel to a relocatable object, in which its name is its [symbol](Kernel::symbol).
pub fn emit(kernel: &Kernel, processor: Processor, observer: Observer) -> Result<Vec<u8>, Error> {
    emit_as(FileType::Object, kernel, processor, observer)
}

/// Compiles the text of some LLVM IR to a relocatable object.
pub fn assemble(name: &str, text: &str, processor: Processor, observer: Observer) -> Result<Vec<u8>, Error> {
    compile(FileType::Object, name, text, processor, observer, &|_, _, _| {})
}

fn emit_as(kind: FileType, kernel: &Kernel, processor: Processor, observer: Observer) -> Result<Vec<u8>, Error> {
    assert_eq!(kernel.shape.width, processor.width(), "the device offers no other sub-group size");
    let define: Definer = &|llvm, context, module| entry::define(llvm, context, module, kernel);
    compile(kind, &kernel.name, "", processor, observer, define)
}

type Definer<'a> = &'a dyn for<'c> Fn(Llvm, &'c Context, &Module<'c>);

/// Compiles a module that has the prelude, some more text, and what `define` adds.
fn compile(
    kind: FileType,
    name: &str,
    text: &str,
    processor: Processor,
    observer: Observer,
    define: Definer,
) -> Result<Vec<u8>, Error> {
    let (llvm, context) = (llvm::load_for("AMDGPU")?, Context::create());
    let machine = target_machine(llvm, processor)?;
    let code = llvm::watched(&context, || {
        let module = llvm::parse(llvm, &context, &machine, &[include_str!("prelude.ll"), text].concat())?;
        define(llvm, &context, &module);
        module.verify().map_err(|why| why.to_string())?;
        llvm::optimise(&machine, &module, "function(infer-address-spaces),default<O3>")?;
        observer.inspect(|observer| observer(&module.to_string()));
        llvm::write(&machine, &module, kind)
    });
    code.map(|code| code.as_slice().into()).map_err(|why| Error::Bug(format!("LLVM refuses `{name}`: {why}")))
}

fn target_machine(llvm: Llvm, processor: Processor) -> Result<TargetMachine, Error> {
    let (major, oldest) = (llvm.major, processor.oldest_llvm());
    let lacking = || {
        Error::NoLlvm(format!(
            "LLVM {major} cannot compile for {processor}, which needs version {oldest} or later. \
             Use the Rust toolchain's, or set SYCL_RS_LLVM to the path of another"
        ))
    };
    let triple = TargetTriple::create(TRIPLE);
    let target = Target::from_triple(&triple).ok().filter(|_| major >= oldest).ok_or_else(lacking)?;
    let (name, level) = (processor.to_string(), OptimizationLevel::Aggressive);
    target.create_target_machine(&triple, &name, "", level, RelocMode::PIC, CodeModel::Default).ok_or_else(lacking)
}
