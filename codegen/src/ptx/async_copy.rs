//! Copies from buffers to local memory that do not pass through registers.

use inkwell::values::InstructionOpcode;

use super::entry::SHARED;
use crate::analysis::Space;
use crate::ir::{AsyncOp, BinaryOp, CompareOp, Inst, Scalar, Value};
use crate::llvm::{GLOBAL, Operand, Translator};

pub(super) fn emit<'c>(llvm: &Translator<'c, '_>, op: AsyncOp, inst: &Inst) -> Option<Operand<'c>> {
    match op {
        AsyncOp::CanCopy => return Some(can_copy(llvm, inst.args[0], inst.args[1])),
        AsyncOp::Copy => {
            let addresses = [(0, SHARED), (1, GLOBAL)].map(|(arg, space)| in_space(llvm, inst.args[arg], space));
            llvm.call("llvm.nvvm.cp.async.cg.shared.global.16", None, &addresses)
        }
        AsyncOp::Wait => llvm.call("llvm.nvvm.cp.async.wait.all", None, &[]),
    };
    None
}

/// An address that is known to lie in a space, as that space has it.
pub(super) fn in_space<'c>(llvm: &Translator<'c, '_>, address: Value, space: u16) -> Operand<'c> {
    llvm.cast(InstructionOpcode::AddrSpaceCast, llvm.operand(address), llvm.context.ptr_type(space.into()).into())
}

/// The spaces are known by now. The alignments may take a test.
fn can_copy<'c>(llvm: &Translator<'c, '_>, to: Value, from: Value) -> Operand<'c> {
    let is_in = |address, spaces: &[Space]| llvm.spaces.of_address(address).all(|space| spaces.contains(&space));
    let has_spaces = is_in(to, &[Space::Local]) && is_in(from, &[Space::ReadGlobal, Space::WriteGlobal]);
    let doubtful = [to, from].into_iter().filter(|&address| llvm.alignments.access(address, Scalar::U8) < 16);
    doubtful.fold(llvm.operand(has_spaces.into()), |so_far, address| {
        let bits = llvm.cast(InstructionOpcode::PtrToInt, llvm.operand(address), llvm.ty(Scalar::U32));
        let rest = llvm.combine(BinaryOp::And, Scalar::U32, bits, llvm.word(15));
        llvm.combine(BinaryOp::And, Scalar::Bool, so_far, llvm.compare(CompareOp::Eq, Scalar::U32, rest, llvm.word(0)))
    })
}
