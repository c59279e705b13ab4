//! Does index arithmetic in 32 bits where a launch's numbers allow. No GPU has a 64-bit multiplier or divider.

use rustc_hash::FxHashSet;

use crate::ir::{BinaryOp, Builder, Emit, Exit, Kernel, Op, Region, Scalar, Value, Var};

/// Those with a result among `vars` give it from the low halves of their operands.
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
    let params = Vec::from_iter(kernel.params.iter().map(|param| param.var));
    let mut body = std::mem::take(&mut kernel.body);
    use_low_halves(kernel, &params, vars, &mut body);
    kernel.body = body;
}

/// The same for the parameters of loops, and their steps. A CPU is better off without, since it would not see that its
/// lanes are neighbours.
pub(super) fn narrow_counters(kernel: &mut Kernel, vars: &[Var]) {
    narrow_operations(kernel, vars);
    let mut body = std::mem::take(&mut kernel.body);
    body.visit_mut(&mut |region| {
        if let Exit::Loop(node, _) = &mut region.exit {
            use_low_halves(kernel, &node.params, vars, &mut node.body);
        }
    });
    kernel.body = body;
}

fn use_low_halves(kernel: &mut Kernel, params: &[Var], narrow: &[Var], region: &mut Region) {
    let params = params.iter().filter(|param| narrow.contains(param));
    let (start, halves) = Builder::new(kernel).capture(|ir| params.map(|&it| (it, low_half(ir, it.into()))).collect());
    region.substitute(&halves);
    region.stmts.splice(..0, start);
}

/// The same number, of which a target can see that its upper half is zero.
fn low_half(ir: &mut Builder, wide: Value) -> Value {
    let half = ir.convert(wide, Scalar::U32);
    ir.convert(half, wide.ty())
}
