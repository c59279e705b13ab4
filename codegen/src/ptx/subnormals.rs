//! Keeps subnormals in atomic additions. NVIDIA's instruction for an `f32` in a buffer flushes them to zero.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use crate::analysis::{Space, Spaces};
use crate::ir::{AtomicOp, BinaryOp, CompareOp, Emit, Exit, Kernel, Op, Scalar, Stmt, UnaryOp, Value};

/// From here up, adding a subnormal changes nothing and no sum is subnormal, so the instruction is exact.
const LEAST_NATIVE: f32 = f32::MIN_POSITIVE * (1 << 26) as f32;

/// Makes the kernel add numbers below [`LEAST_NATIVE`] by a compare-exchange loop.
pub(super) fn keep(kernel: &Kernel) -> Cow<'_, Kernel> {
    let (spaces, mut flushing) = (Spaces::of(kernel), FxHashSet::default());
    kernel.body.for_each_inst(|inst| {
        if inst.op == Op::Atomic(AtomicOp::Fetch(BinaryOp::Add)) && spaces.may_be(inst.args[0], Space::WriteGlobal) {
            flushing.extend(inst.result.filter(|result| result.ty == Scalar::F32));
        }
    });
    if flushing.is_empty() {
        return Cow::Borrowed(kernel);
    }
    let mut kernel = kernel.clone();
    kernel.replace_insts(|ir, inst| {
        let Some(result) = inst.result.filter(|result| flushing.contains(result)) else { return false };
        let (address, x) = (inst.args[0], inst.args[1]);
        (ir.at, ir.math) = (inst.at, inst.math);
        ir.block(vec![result], |ir, done| {
            let size = ir.value(Op::Unary(UnaryOp::Abs), &[x]);
            let is_tiny = ir.compare(CompareOp::Lt, size, Value::constant(Scalar::F32, LEAST_NATIVE.to_bits().into()));
            let by_loop = ir.region(|ir| {
                let old = ir.update_by_exchange(BinaryOp::Add, address, x);
                Exit::Jump(done, vec![ir.value(Op::Bitcast(Scalar::F32), &[old])])
            });
            ir.push(Stmt::If(is_tiny, by_loop));
            Exit::Jump(done, vec![ir.value(inst.op, &inst.args)])
        });
        true
    });
    Cow::Owned(kernel)
}
