//! The kernel function: its attributes and its memory.

use inkwell::attributes::AttributeLoc;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::FunctionValue;

use super::Architecture;
use super::lines::Lines;
use super::native::{Native, double_tests};
use crate::ir::Kernel;
use crate::llvm::{Code, GLOBAL, Llvm, Translator, declare_kernel};

pub(super) const SHARED: u16 = 3;
const PTX_KERNEL_CONVENTION: u32 = 71;

pub(super) fn define<'c>(
    llvm: Llvm,
    context: &'c Context,
    module: &Module<'c>,
    kernel: &Kernel,
    architecture: Architecture,
) {
    let function = declare_kernel(context, module, kernel, &super::symbol(kernel), PTX_KERNEL_CONVENTION);
    declare_block_size(llvm, context, module, function, kernel);

    let code = Code::new(context, module, function).with_atomic_scope(llvm, "device");
    let lines = Lines::new(&code, kernel);
    lines.enter(&code, kernel.at);
    let mut translator = Translator::new(code, kernel);
    let local = module.add_global(context.i8_type().array_type(0), Some(SHARED.into()), "local_memory");
    local.set_alignment(16);
    translator.begin(local.as_pointer_value(), GLOBAL.into());
    let (is_divisible, double_tests) = (super::is_divisible(kernel), &double_tests(kernel));
    translator.region(&kernel.body, &|translator, inst| {
        lines.enter(translator, inst.at);
        Native { translator, llvm, architecture, is_divisible, double_tests }.inst(inst)
    });
}

/// The driver then picks a register count with which a block of this size can be launched.
fn declare_block_size<'c>(
    llvm: Llvm,
    context: &'c Context,
    module: &Module<'c>,
    function: FunctionValue<'c>,
    kernel: &Kernel,
) {
    let (directive, items) = (if super::is_divisible(kernel) { "maxntid" } else { "reqntid" }, kernel.shape.items());
    if llvm.major >= 21 {
        let size = context.create_string_attribute(&format!("nvvm.{directive}"), &items.to_string());
        return function.add_attribute(AttributeLoc::Function, size);
    }
    let note = context.metadata_node(&[
        function.as_global_value().as_pointer_value().into(),
        context.metadata_string(&format!("{directive}x")).into(),
        context.i32_type().const_int(items.into(), false).into(),
    ]);
    module.add_global_metadata("nvvm.annotations", &note).expect("the note is a node");
}
