//! Expands `Print` into the code that appends to the [log](crate::log).

use super::lower_faults::{store_words, words};
use crate::ir::{AtomicOp, BinaryOp, Builder, CompareOp, Emit, Kernel, Op, Scalar, Source, Value};
use crate::log::CAPACITY;

pub(super) fn lower_prints(kernel: &mut Kernel) {
    kernel.replace_insts(|ir, inst| {
        let Op::Print(_) = inst.op else { return false };
        let words = words(ir, inst);
        append(ir, &words);
        true
    });
}

fn append(ir: &mut Builder, words: &[Value]) {
    let (log, len) = (ir.kernel.param(Source::Log, Scalar::Ptr), words.len() as u32);
    // Once the log has overflowed the count is left alone, or it would wrap in the end.
    let claimed = ir.value(Op::AtomicLoad(Scalar::U32), &[log]);
    let may_fit = ir.compare(CompareOp::Le, claimed, CAPACITY);
    ir.when(may_fit, |ir| {
        let start = ir.value(Op::Atomic(AtomicOp::Fetch(BinaryOp::Add)), &[log, len.into()]);
        let fits = ir.compare(CompareOp::Le, start, CAPACITY - len);
        ir.when(fits, |ir| {
            let (entries, start) = (ir.advance(log, 8), ir.convert(start, Scalar::U64));
            let entry = ir.value(Op::Offset(8), &[entries, start]);
            store_words(ir, entry, words);
        });
    });
}
