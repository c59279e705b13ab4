//! The kernel function: its attributes and its memory.

use inkwell::attributes::AttributeLoc;
use inkwell::context::Context;
use inkwell::module::Module;

use super::native::Native;
use crate::ir::Kernel;
use crate::llvm::{Code, Llvm, Translator, declare_kernel};

const CONSTANT: u16 = 4;
const AMDGPU_KERNEL_CONVENTION: u32 = 91;

pub(super) fn define<'c>(llvm: Llvm, context: &'c Context, module: &Module<'c>, kernel: &Kernel) {
    let function = declare_kernel(context, module, kernel, &kernel.symbol(), AMDGPU_KERNEL_CONVENTION);
    // LLVM then keeps to the registers with which a group of this size can be launched.
    let sizes = format!("{0},{0}", kernel.shape.items());
    let sizes = context.create_string_attribute("amdgpu-flat-work-group-size", &sizes);
    function.add_attribute(AttributeLoc::Function, sizes);

    let mut translator = Translator::new(Code::new(context, module, function).with_atomic_scope(llvm, "agent"), kernel);
    let local = module.get_global("local_memory").expect("the prelude has it");
    translator.begin(local.as_pointer_value(), CONSTANT.into());
    translator.region(&kernel.body, &|translator, inst| Native(translator).inst(inst));
}
