//! What is written as inline assembly: the user's own, and instructions whose intrinsics change names from one LLVM to
//! the next.

use inkwell::attributes::AttributeLoc;
use inkwell::types::{BasicMetadataTypeEnum, BasicType};
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, InstructionOpcode};

use crate::ir::{Approximation, Assembly, BinaryOp, CompareOp, Estimate, Fence, Inst, Op, Scalar};
use crate::llvm::{Code, GLOBAL, Translator, attribute, built};

type Operand<'c> = (Scalar, BasicValueEnum<'c>);

fn register(ty: Scalar) -> char {
    match (ty, ty.size()) {
        (Scalar::Bool, _) => 'b',
        (Scalar::F32, _) => 'f',
        (Scalar::F64, _) => 'd',
        (_, 2) => 'h',
        (_, 4) => 'r',
        _ => 'l',
    }
}

/// What some assembly may do besides giving its outputs.
#[derive(Clone, Copy, PartialEq)]
enum Effects {
    None,
    /// The outputs also depend on the inputs of other threads.
    Collective,
    Memory,
    /// The assembly may also involve other threads.
    Any,
}

fn call<'c>(
    llvm: &Code<'c, '_>,
    code: &str,
    effects: Effects,
    outputs: &[Scalar],
    inputs: &[Operand<'c>],
) -> Vec<BasicValueEnum<'c>> {
    let is_pure = matches!(effects, Effects::None | Effects::Collective);
    let params = Vec::from_iter(inputs.iter().map(|(_, value)| BasicMetadataTypeEnum::from(value.get_type())));
    let args = Vec::from_iter(inputs.iter().map(|&(_, value)| BasicMetadataValueEnum::from(value)));
    let ty = match &Vec::from_iter(outputs.iter().map(|&ty| llvm.ty(ty)))[..] {
        [] => llvm.context.void_type().fn_type(&params, false),
        [one] => one.fn_type(&params, false),
        several => llvm.context.struct_type(several, false).fn_type(&params, false),
    };
    // An output must not share a register with an input, which several instructions may still need.
    let mut constraints = Vec::from_iter(outputs.iter().map(|&ty| format!("=&{}", register(ty))));
    constraints.extend(inputs.iter().map(|&(ty, _)| register(ty).into()).chain((!is_pure).then(|| "~{memory}".into())));
    let assembly = llvm.context.create_inline_asm(ty, code.into(), constraints.join(","), !is_pure, false, None, false);
    let call = built(llvm.builder.build_indirect_call(ty, assembly, &args, ""));
    // With the value 0, `memory` says that it accesses none.
    let attributes: &[_] = match effects {
        Effects::None => &["nounwind", "memory", "willreturn"],
        Effects::Collective => &["nounwind", "memory", "willreturn", "convergent"],
        Effects::Memory => &["nounwind", "willreturn"],
        Effects::Any => &["nounwind", "convergent"],
    };
    for name in attributes {
        call.add_attribute(AttributeLoc::Function, attribute(llvm.context, name, 0));
    }
    match call.try_as_basic_value().basic() {
        Some(BasicValueEnum::StructValue(all)) => {
            (0..outputs.len() as u32).map(|index| built(llvm.builder.build_extract_value(all, index, ""))).collect()
        }
        result => Vec::from_iter(result),
    }
}

/// A barrier or a fence, with at most one `u32` in and one out.
pub(super) fn synchronise<'c>(
    llvm: &Code<'c, '_>,
    code: &str,
    outputs: &[Scalar],
    input: Option<BasicValueEnum<'c>>,
) -> Option<BasicValueEnum<'c>> {
    call(llvm, code, Effects::Any, outputs, input.map(|input| (Scalar::U32, input)).as_slice()).pop()
}

/// An instruction that all lanes run together, and that only computes.
pub(super) fn collective<'c>(
    llvm: &Code<'c, '_>,
    code: &str,
    outputs: &[Scalar],
    inputs: &[Operand<'c>],
) -> Vec<BasicValueEnum<'c>> {
    call(llvm, code, Effects::Collective, outputs, inputs)
}

pub(super) fn fence<'c>(
    llvm: &Code<'c, '_>,
    Fence { is_sequential, is_device_wide }: Fence,
) -> Option<BasicValueEnum<'c>> {
    let (order, scope) = (if is_sequential { "sc" } else { "acq_rel" }, if is_device_wide { "gpu" } else { "cta" });
    synchronise(llvm, &format!("fence.{order}.{scope};"), &[], None)
}

/// Adds to an `f32`, and gives the old one. Unless the address `is_global`, the GPU has to find out where it leads.
pub(super) fn atomic_float_add<'c>(
    llvm: &Code<'c, '_>,
    mut address: BasicValueEnum<'c>,
    is_global: bool,
    x: BasicValueEnum<'c>,
) -> BasicValueEnum<'c> {
    if is_global {
        address = llvm.cast(InstructionOpcode::AddrSpaceCast, address, llvm.context.ptr_type(GLOBAL.into()).into());
    }
    let code = format!("atom.relaxed.gpu{}.add.f32 $0, [$1], $2;", if is_global { ".global" } else { "" });
    call(llvm, &code, Effects::Memory, &[Scalar::F32], &[(Scalar::Ptr, address), (Scalar::F32, x)])[0]
}

/// Emits an approximate function. Without `.ftz`, it would take several more instructions to scale a subnormal.
pub(super) fn approximate<'c>(
    llvm: &Code<'c, '_>,
    function: Approximation,
    x: BasicValueEnum<'c>,
) -> BasicValueEnum<'c> {
    let name = match function {
        Approximation::Recip => "rcp",
        Approximation::Sqrt => "sqrt",
        Approximation::Rsqrt => "rsqrt",
        Approximation::Exp2 => "ex2",
        Approximation::Log2 => "lg2",
        Approximation::Sin => "sin",
        Approximation::Cos => "cos",
    };
    call(llvm, &format!("{name}.approx.ftz.f32 $0, $1;"), Effects::None, &[Scalar::F32], &[(Scalar::F32, x)])[0]
}

pub(super) fn estimate<'c>(
    llvm: &Code<'c, '_>,
    function: Estimate,
    ty: Scalar,
    x: BasicValueEnum<'c>,
) -> BasicValueEnum<'c> {
    let name = match function {
        Estimate::Recip => "rcp",
        Estimate::Rsqrt => "rsqrt",
    };
    call(llvm, &format!("{name}.approx.ftz.{ty} $0, $1;"), Effects::None, &[ty], &[(ty, x)])[0]
}

/// Converts a float to an integer of 32 or 64 bits. The instruction saturates as Rust does, but gives zero for a NaN
/// only from 32 bits to 32 bits. LLVM's own conversion makes all the tests again.
pub(super) fn truncate<'c>(llvm: &Code<'c, '_>, x: BasicValueEnum<'c>, from: Scalar, to: Scalar) -> BasicValueEnum<'c> {
    let code = format!("cvt.rzi.{}{}.{from} $0, $1;", to.by_kind('f', 's', 'u'), to.bits());
    let convert = |x| call(llvm, &code, Effects::None, &[to], &[(from, x)])[0];
    if (from.size(), to.size()) == (4, 4) {
        return convert(x);
    }
    convert(llvm.select(llvm.compare(CompareOp::Eq, from, x, x), x, llvm.constant(from, 0)))
}

/// `And` or `Or` of two `bool`s, which LLVM cannot look into.
pub(super) fn opaque_logic<'c>(
    llvm: &Code<'c, '_>,
    op: BinaryOp,
    operands: [BasicValueEnum<'c>; 2],
) -> BasicValueEnum<'c> {
    let code = format!("{}.pred $0, $1, $2;", Op::Binary(op));
    call(llvm, &code, Effects::None, &[Scalar::Bool], &operands.map(|operand| (Scalar::Bool, operand)))[0]
}

pub(super) fn users_own(llvm: &Translator, Assembly { code, outputs }: &Assembly, inst: &Inst) {
    let operands = Vec::from_iter(inst.args.iter().map(|&arg| (arg.ty(), llvm.operand(arg))));
    let results = call(llvm, code, Effects::Any, &Vec::from_iter(outputs.iter().map(|&(_, ty)| ty)), &operands[1..]);
    for (&(offset, ty), result) in outputs.iter().zip(results) {
        llvm.store(llvm.advance(operands[0].1, offset), result, ty.size());
    }
}
