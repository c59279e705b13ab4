//! Does index arithmetic in 32 bits where a launch's numbers allow. No GPU has a 64-bit multiplier or divider.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{BinaryOp, Builder, Emit, Kernel, Op, Scalar, Value, Var};

/// Those with a result among `vars` have operands that fit a `u32`.
pub(super) fn narrow_operations(kernel: &mut Kernel, vars: &[Var]) {
    let vars = FxHashSet::<&Var>::from_iter(vars);
    kernel.replace_insts(|ir, inst| {
        let Some(result) = inst.result.filter(|result| vars.contains(result)) else { return false };
        ir.at = inst.at;
        let operands = [0, 1].map(|index| inst.args[index]);
        if inst.op == Op::Binary(BinaryOp::Mul) {
            let factors = operands.map(|factor| low_half(ir, factor));
            ir.inst(Some(result), inst.op, &factors);
        } else {
            let operands = operands.map(|operand| ir.convert(operand, Scalar::U32));
            let narrow = ir.value(inst.op, &operands);
            ir.inst(Some(result), Op::Convert(result.ty), &[narrow]);
        }
        true
    });
}

/// Those among `vars` fit a `u32`.
pub(super) fn narrow_params(kernel: &mut Kernel, vars: &[Var]) {
    let params = Vec::from_iter(kernel.params.iter().map(|param| param.var).filter(|var| vars.contains(var)));
    let (start, halves) = Builder::new(kernel)
        .capture(|ir| FxHashMap::from_iter(params.into_iter().map(|param| (param, low_half(ir, param.into())))));
    kernel.body.substitute(&halves);
    kernel.body.stmts.splice(..0, start);
}

/// The same number, of which a target can see that its upper half is zero.
fn low_half(ir: &mut Builder, wide: Value) -> Value {
    let half = ir.convert(wide, Scalar::U32);
    ir.convert(half, wide.ty())
}
