//! Works around wrong results of LLVM's.
//!
//! LLVM 22 can move a masked load past a store (llvm/llvm-project#215453). InstCombine folds
//! `select(mask, masked.load(p, mask), x)` into `masked.load(p, mask, x)`, and puts the new load where the `select` was.
//! A conditional swap then reads what it has just stored. The loop vectoriser makes masked loads out of scalar ones, so
//! every load from memory that the kernel can write needs a guard.
//!
//! The guard is a `freeze`, which the fold does not look through. A `freeze` also keeps a plain load from becoming the
//! operand of a broadcast or of arithmetic, so those loads lose their guards once the optimiser has finished.

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::{BasicValue, InstructionOpcode};

use super::code::tagged;
use crate::ir::{BinaryOp, CompareOp, Scalar};
use crate::llvm::{Code, Operand};

/// The metadata that tells a guard from a `freeze` that has to stay. If LLVM drops the metadata, the guard stays too.
const GUARD: &str = "sycl-rs.guard";

impl<'c> Code<'c, '_> {
    pub(super) fn guard(&self, loaded: Operand<'c>) -> Operand<'c> {
        let guarded = self.freeze(loaded);
        self.tag(guarded, GUARD);
        guarded
    }

    /// Shortens a 64-bit integer to what an `f64` holds, and leaves the `f32` that is nearest to it the same. The last bit
    /// that is kept stands for all that are dropped.
    pub(super) fn round_to_odd(&self, ty: Scalar, x: Operand<'c>) -> Operand<'c> {
        const EXACT: u64 = 1 << f64::MANTISSA_DIGITS;
        const DROPPED: u64 = (1 << (u64::BITS - f64::MANTISSA_DIGITS)) - 1;
        let with = |op, x, y| self.combine(op, Scalar::U64, x, self.constant_like(x, Scalar::U64, y));
        let sticky = with(BinaryOp::Add, with(BinaryOp::And, x, DROPPED), DROPPED);
        let odd = with(BinaryOp::And, self.combine(BinaryOp::Or, Scalar::U64, x, sticky), !DROPPED);
        let from_least = with(BinaryOp::Add, x, if ty.is_signed() { EXACT / 2 } else { 0 });
        self.select(
            self.compare(CompareOp::Lt, Scalar::U64, from_least, self.constant_like(x, Scalar::U64, EXACT)),
            x,
            odd,
        )
    }
}

/// InstCombine must not run after this.
pub(in crate::cpu) fn unguard_plain_loads<'c>(context: &'c Context, module: &Module<'c>) {
    for guard in tagged(context, module, GUARD, InstructionOpcode::Freeze) {
        let loaded = guard.get_operand(0).and_then(|operand| operand.value()?.as_instruction_value());
        if let Some(load) = loaded.filter(|loaded| loaded.get_opcode() == InstructionOpcode::Load) {
            guard.replace_all_uses_with(&load);
            guard.erase_from_basic_block();
        }
    }
}
