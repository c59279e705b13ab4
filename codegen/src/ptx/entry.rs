//! The kernel function: its parameters, its attributes and its memory.

use inkwell::AddressSpace;
use inkwell::attributes::AttributeLoc;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::types::BasicMetadataTypeEnum;
use inkwell::values::FunctionValue;

use super::lines::Lines;
use super::native::{Native, double_tests};
use crate::ir::{Kernel, Param, Scalar, Source};
use crate::llvm::{Code, Llvm, Translator, attribute, scalar_type};

pub(super) const GLOBAL: u16 = 1;
const SHARED: u16 = 3;
const PTX_KERNEL_CONVENTION: u32 = 71;

pub(super) fn define<'c>(llvm: Llvm, context: &'c Context, module: &Module<'c>, kernel: &Kernel) {
    let types: Vec<_> = kernel.params.iter().map(|param| param_type(context, param)).collect();
    let function = module.add_function(&super::symbol(kernel), context.void_type().fn_type(&types, false), None);
    function.set_call_conventions(PTX_KERNEL_CONVENTION);
    declare_block_size(llvm, context, module, function, kernel);
    describe_buffers(context, function, kernel);

    let code = Code::new(context, module, function).with_atomic_scope(llvm, "device");
    let lines = Lines::new(&code, kernel);
    lines.enter(&code, kernel.at);
    let mut translator = Translator::new(code, kernel);
    let local = module.add_global(context.i8_type().array_type(0), Some(SHARED.into()), "local_memory");
    local.set_alignment(16);
    let local = translator.generic(local.as_pointer_value());
    translator.allocate(local, GLOBAL.into());

    for (param, given) in kernel.params.iter().zip(function.get_param_iter()) {
        let value = match (param.source, param.var.ty) {
            (Source::Local(_), _) => translator.offset(local, 1, given),
            (_, Scalar::Ptr) => translator.generic(given.into_pointer_value()),
            (_, Scalar::Bool) => translator.truth(given),
            _ => given,
        };
        translator.define(param.var, value);
    }
    let (is_divisible, double_tests) = (super::is_divisible(kernel), &double_tests(kernel));
    translator.region(&kernel.body, &|translator, inst| {
        lines.enter(translator, inst.at);
        Native { translator, llvm, is_divisible, double_tests }.inst(inst)
    });
}

fn param_type<'c>(context: &'c Context, param: &Param) -> BasicMetadataTypeEnum<'c> {
    match (param.source, param.var.ty) {
        (Source::Local(_), _) => context.i64_type().into(),
        (_, Scalar::Ptr) => context.ptr_type(AddressSpace::from(GLOBAL)).into(),
        (_, Scalar::Bool) => context.i8_type().into(),
        (_, ty) => scalar_type(context, ty).into(),
    }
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

fn describe_buffers(context: &Context, function: FunctionValue, kernel: &Kernel) {
    for ((index, param), is_unaliased) in (0..).zip(&kernel.params).zip(kernel.unaliased_params()) {
        let facts = [("noalias", is_unaliased), ("readonly", matches!(param.source, Source::ReadBuffer(_)))];
        for (name, _) in facts.into_iter().filter(|&(_, holds)| holds) {
            function.add_attribute(AttributeLoc::Param(index), attribute(context, name, 0));
        }
    }
}
