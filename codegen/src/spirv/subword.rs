//! Builds an atomic of 16 bits from those of the aligned word around it.
//!
//! A compare-exchange writes the word's other half only with the bits that it has, so that half may belong to anyone.
//! The runtime rounds each allocation up to whole words.

use crate::ir::{BinaryOp, Builder, CompareOp, Emit, Exit, Inst, Op, Scalar, Value};

pub(super) fn is_atomic(inst: &Inst) -> bool {
    inst.op.is_atomic() && inst.result.map_or_else(|| inst.args[1].ty(), |result| result.ty) == Scalar::U16
}

/// Where 16 bits lie in their word.
#[derive(Clone, Copy)]
struct Subword {
    /// The word's address.
    address: Value,
    shift: Value,
}

impl Subword {
    fn at(ir: &mut Builder, address: Value) -> Self {
        let bits = ir.convert(address, Scalar::U64);
        let bytes = ir.binary(BinaryOp::And, bits, 2_u64);
        let back = ir.binary(BinaryOp::Sub, 0_u64.into(), bytes);
        let shift = ir.binary(BinaryOp::Mul, bytes, 8_u64);
        Self { address: ir.value(Op::Offset(1), &[address, back]), shift: ir.convert(shift, Scalar::U32) }
    }

    fn extract(self, ir: &mut Builder, word: Value) -> Value {
        let shifted = ir.binary(BinaryOp::Shr, word, self.shift);
        ir.convert(shifted, Scalar::U16)
    }

    /// Writes `new`, unless the memory holds other bits than any that are `expected`. Returns the word as it was.
    fn exchange(self, ir: &mut Builder, first: Value, expected: Option<Value>, new: Value) -> Value {
        let last = ir.kernel.var(Scalar::U32);
        ir.block(vec![last], |ir, done| {
            ir.looped(vec![first], |ir, again, params| {
                let (word, old) = (params[0], self.extract(ir, params[0]));
                if let Some(expected) = expected {
                    let differs = ir.compare(CompareOp::Ne, old, expected);
                    ir.exit_if(differs, Exit::Jump(done, vec![word]));
                }
                let flipped = ir.binary(BinaryOp::Xor, old, new);
                let flipped = ir.convert(flipped, Scalar::U32);
                let flipped = ir.binary(BinaryOp::Shl, flipped, self.shift);
                let changed = ir.binary(BinaryOp::Xor, word, flipped);
                let found = ir.value(Op::CompareExchange, &[self.address, word, changed]);
                let is_written = ir.compare(CompareOp::Eq, found, word);
                ir.exit_if(is_written, Exit::Jump(done, vec![word]));
                Exit::Jump(again, vec![found])
            })
        });
        last.into()
    }
}

pub(super) fn expand(ir: &mut Builder, inst: &Inst) {
    let subword = Subword::at(ir, inst.args[0]);
    let mut word = ir.value(Op::AtomicLoad(Scalar::U32), &[subword.address]);
    if let [_, expected @ .., new] = &inst.args[..] {
        word = subword.exchange(ir, word, expected.first().copied(), *new);
    }
    if inst.result.is_some() {
        let old = subword.extract(ir, word);
        ir.inst(inst.result, Op::Bitcast(Scalar::U16), &[old]);
    }
}
