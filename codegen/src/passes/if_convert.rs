//! If-conversion: turns short branches into selects. Where items run side by side, asking whether any takes one costs more than
//! taking it.

use crate::ir::{BinaryOp, Builder, Exit, Inst, Kernel, Label, Op, Region, Scalar, Stmt, UnaryOp, Value};

/// The most instructions of all sides together.
const MAX_INSTRUCTIONS: usize = 8;

/// Converts the blocks whose labels it `is_meant` for.
pub(crate) fn if_convert(kernel: &mut Kernel, is_meant: impl Fn(Label) -> bool) {
    kernel.rewrite(|ir, stmts| {
        for stmt in stmts {
            match stmt {
                Stmt::Block(block)
                    if is_meant(block.label)
                        && block.params.iter().all(|param| param.ty != Scalar::Ptr)
                        && cost(&block.body, block.label).is_some_and(|cost| cost <= MAX_INSTRUCTIONS) =>
                {
                    for (param, value) in block.params.into_iter().zip(emit(ir, block.body)) {
                        ir.copy(Some(param), value);
                    }
                }
                _ => ir.push(stmt),
            }
        }
    });
}

/// The number of instructions, if all lanes can run them all, and every path leads to `end`.
fn cost(region: &Region, end: Label) -> Option<usize> {
    let is_slow = |op| matches!(op, Op::Binary(BinaryOp::Div | BinaryOp::Rem) | Op::Unary(UnaryOp::Sqrt));
    let costs = region.stmts.iter().map(|stmt| match stmt {
        Stmt::Inst(Inst { op, args, .. }) => (op.is_speculatable(args) && !is_slow(*op)).then_some(1),
        Stmt::If(_, body) => Some(cost(body, end)? + 1),
        Stmt::Block(_) => None,
    });
    costs.sum::<Option<_>>().filter(|_| matches!(region.exit, Exit::Jump(label, _) if label == end))
}

/// Emits all sides of a region that has a [`cost`], and returns what each lane would have passed to its end.
fn emit(ir: &mut Builder, Region { stmts, exit }: Region) -> Vec<Value> {
    let mut ways_out = Vec::new();
    for stmt in stmts {
        match stmt {
            Stmt::If(condition, body) => ways_out.push((condition, emit(ir, body))),
            _ => ir.push(stmt),
        }
    }
    let Exit::Jump(_, last) = exit else { unreachable!("it has a cost") };
    ways_out.into_iter().rev().fold(last, |later, (condition, taken)| {
        taken.into_iter().zip(later).map(|(x, y)| ir.value(Op::Select, &[condition, x, y])).collect()
    })
}
