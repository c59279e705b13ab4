//! Declares the function that each item of a GPU runs.

use inkwell::AddressSpace;
use inkwell::attributes::AttributeLoc;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::types::BasicMetadataTypeEnum;
use inkwell::values::FunctionValue;

use super::{attribute, scalar_type};
use crate::ir::{Kernel, Param, Scalar, Source};

/// The address space of buffers, on every GPU.
pub(crate) const GLOBAL: u16 = 1;

pub(crate) fn declare_kernel<'c>(
    context: &'c Context,
    module: &Module<'c>,
    kernel: &Kernel,
    symbol: &str,
    convention: u32,
) -> FunctionValue<'c> {
    let types: Vec<_> = kernel.params.iter().map(|param| param_type(context, param)).collect();
    let function = module.add_function(symbol, context.void_type().fn_type(&types, false), None);
    function.set_call_conventions(convention);
    describe_buffers(context, function, kernel);
    function
}

fn param_type<'c>(context: &'c Context, param: &Param) -> BasicMetadataTypeEnum<'c> {
    match (param.source, param.var.ty) {
        (Source::Local(_), _) => context.i64_type().into(),
        (_, Scalar::Ptr) => context.ptr_type(AddressSpace::from(GLOBAL)).into(),
        (_, Scalar::Bool) => context.i8_type().into(),
        (_, ty) => scalar_type(context, ty).into(),
    }
}

fn describe_buffers(context: &Context, function: FunctionValue, kernel: &Kernel) {
    for ((index, param), is_unaliased) in (0..).zip(&kernel.params).zip(kernel.unaliased_params()) {
        let facts = [("noalias", is_unaliased), ("readonly", matches!(param.source, Source::ReadBuffer(_)))];
        for (name, _) in facts.into_iter().filter(|&(_, holds)| holds) {
            function.add_attribute(AttributeLoc::Param(index), attribute(context, name, 0));
        }
    }
}
