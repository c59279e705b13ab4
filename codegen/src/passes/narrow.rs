//! Does index arithmetic in 32 bits where a launch's numbers allow. No GPU has a 64-bit multiplier or divider.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{BinaryOp, Builder, Emit, Exit, Kernel, Op, Scalar, Value, Var};

/// Computes the results among `vars` from the low halves of their operands.
pub(super) fn narrow_operations(kernel: &mut Kernel, vars: &[Var]) {
    let vars = FxHashSet::<&Var>::from_iter(vars);
    kernel.replace_insts(|ir, inst| {
        let Some(result) = inst.result.filter(|result| vars.contains(result)) else { return false };
        ir.at = inst.at;
        if inst.op == Op::Binary(BinaryOp::Mul) {
            let factors = Vec::from_iter(inst.args.iter().map(|&factor| low_half(ir, factor)));
            ir.inst(Some(result), inst.op, &factors);
            return true;
        }
        let operands = Vec::from_iter(inst.args.iter().map(|&operand| ir.convert(operand, Scalar::U32)));
        if inst.op.result(&operands) == Some(result.ty) {
            ir.inst(Some(result), inst.op, &operands);
        } else {
            let narrow = ir.value(inst.op, &operands);
            ir.inst(Some(result), Op::Convert(result.ty), &[narrow]);
        }
        true
    });
}

/// Shows the target that the parameters among `vars` fit a `u32`.
pub(super) fn narrow_params(kernel: &mut Kernel, vars: &[Var]) {
    let params = Vec::from_iter(kernel.params.iter().map(|param| param.var).filter(|param| vars.contains(param)));
    let halves = |ir: &mut Builder| params.into_iter().map(|param| (param, low_half(ir, param.into()))).collect();
    let (start, halves) = Builder::new(kernel).capture(halves);
    kernel.body.substitute(&halves);
    kernel.body.stmts.splice(..0, start);
}

/// Makes the parameters of loops among `vars` into `u32`s. A CPU is better off without this, since it would not see that its
/// lanes are neighbours.
pub(super) fn narrow_counters(kernel: &mut Kernel, vars: &[Var]) {
    let (mut body, mut narrowed) = (std::mem::take(&mut kernel.body), FxHashMap::default());
    body.visit_mut(&mut |region| {
        let Exit::Loop(node, _) = &mut region.exit else { return };
        let positions = Vec::from_iter((0..node.params.len()).filter(|&index| vars.contains(&node.params[index])));
        let (start, ()) = Builder::new(kernel).capture(|ir| {
            for &index in &positions {
                let wide = std::mem::replace(&mut node.params[index], ir.kernel.var(Scalar::U32));
                ir.inst(Some(wide), Op::Convert(wide.ty), &[node.params[index].into()]);
            }
        });
        node.body.stmts.splice(..0, start);
        narrowed.insert(node.label, positions);
    });
    body.visit_mut(&mut |region| {
        let (label, args) = match &mut region.exit {
            Exit::Jump(label, args) => (*label, args),
            Exit::Loop(node, first) => (node.label, first),
            Exit::Return | Exit::Abort => return,
        };
        let positions = narrowed.get(&label).into_iter().flatten();
        let convert =
            |ir: &mut Builder| positions.for_each(|&index| args[index] = ir.convert(args[index], Scalar::U32));
        region.stmts.extend(Builder::new(kernel).capture(convert).0);
    });
    kernel.body = body;
}

/// Emits a number that fits a `u32` in a way that shows a target that its upper half is zero.
fn low_half(ir: &mut Builder, wide: Value) -> Value {
    let half = ir.convert(wide, Scalar::U32);
    ir.convert(half, wide.ty())
}
