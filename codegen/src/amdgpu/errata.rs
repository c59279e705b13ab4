//! Steers clear of instructions that LLVM picks although they give other bits.

use crate::ir::{BinaryOp, Inst, Op};

/// Whether LLVM must not know how an instruction's first operand was computed.
pub(super) fn hides_operand(inst: &Inst) -> bool {
    match inst.op {
        // Where LLVM sees that both integers have few significant bits, it divides them as floats. Up to version 22
        // that is off by one for some of 23 and 24 bits, and takes a large unsigned one for a small negative one. It
        // multiplies for a constant divisor, unless that has 64 bits.
        Op::Binary(BinaryOp::Div | BinaryOp::Rem) => {
            let (ty, divisor) = (inst.args[0].ty(), inst.args[1].bits());
            ty.is_integer() && ty.size() >= 4 && !divisor.is_some_and(|it| ty.size() == 4 || it.is_power_of_two())
        }
        // LLVM would merge a multiplication into the conversion, as `v_fma_mixlo_f16`. That adds a zero, which loses
        // the sign of another, and need not round the product to an `f32` first.
        Op::ToHalf => true,
        _ => false,
    }
}
