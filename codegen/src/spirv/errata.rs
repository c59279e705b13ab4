//! Keeps the vectoriser of Intel's CPU runtime from taking a value for the same in all lanes when it is not.
//!
//! Where lanes part ways, run a loop each, and meet again, it can miss that they meet. Every lane then gets the first
//! one's `r`. This is OpenCL C, and is wrong from 2025.1 to 2026.2:
//!
//! ```c
//! if (in[i] & 1) { do … while (…); r = 11; } else { do … while (…); r = 22; }
//! ```
//!
//! It does not miss that if there is a way around each loop. But its optimiser also makes this shape,
//! by copying a loop for both outcomes of a condition that stays the same throughout. It copies no loop that has a
//! collective. So we add both, under conditions that never hold.

use rustc_hash::FxHashSet;

use crate::analysis::{Spread, Uniformity};
use crate::ir::{Builder, CompareOp, Emit, Exit, Id, Kernel, Labelled, Op, Region, Scalar, Scope, Stmt, Value};

pub(super) fn expose_joins(kernel: &mut Kernel) {
    let uniformity = Uniformity::of(kernel);
    let mut body = std::mem::take(&mut kernel.body);
    let mut ir = Builder::new(kernel);
    // No group has these ids. The optimiser would see through a condition that it has met before.
    let mut unused_id = u32::MAX;
    let mut never = |ir: &mut Builder| {
        unused_id -= 1;
        let group = ir.id(Id::Group(2));
        ir.compare(CompareOp::Eq, group, unused_id)
    };
    let mut copyable = FxHashSet::default();
    body.visit(&mut |region| match &region.exit {
        Exit::Loop(node, _) if has_settled_choice(node, &uniformity) => _ = copyable.insert(node.label),
        _ => {}
    });
    body.visit_mut(&mut |region| {
        let Exit::Loop(node, _) = &mut region.exit else { return };
        for exit in node.body.escapes().into_iter().filter(|&label| label != node.label) {
            let args = node.body.jumps_to(exit)[0].iter().map(|arg| Value::zero(arg.ty())).collect();
            let (bypass, ()) = ir.capture(|ir| {
                let condition = never(ir);
                ir.exit_if(condition, Exit::Jump(exit, args));
            });
            region.stmts.extend(bypass);
        }
        if copyable.contains(&node.label) {
            let (barrier, ()) = ir.capture(|ir| {
                let condition = never(ir);
                ir.when(condition, |ir| ir.effect(Op::Barrier(Scope::SubGroup), &[]));
            });
            node.body.stmts.splice(..0, barrier);
        }
    });
    kernel.body = body;
}

/// Whether a loop uses a `bool` that differs between lanes, and may be the same in every round.
fn has_settled_choice(node: &Labelled, uniformity: &Uniformity) -> bool {
    let mut changing = node.params.iter().map(|&param| param.into()).collect();
    follow(&node.body, &mut changing);
    let mut found = false;
    node.body.for_each_operand(|value| {
        found |= value.ty() == Scalar::Bool && uniformity.value(value) == Spread::ByItem && !changing.contains(&value);
    });
    found
}

/// Adds what is computed from the `changing` values, or comes from other items.
fn follow(region: &Region, changing: &mut FxHashSet<Value>) {
    for stmt in &region.stmts {
        stmt.inner().inspect(|inner| follow(inner, changing));
        match stmt {
            Stmt::Inst(inst) if inst.op.is_atomic() || inst.args.iter().any(|arg| changing.contains(arg)) => {
                changing.extend(inst.result.map(Value::from));
            }
            Stmt::Block(block) => {
                for (&param, arg) in
                    block.body.jumps_to(block.label).into_iter().flat_map(|args| block.params.iter().zip(args))
                {
                    if changing.contains(arg) {
                        changing.insert(param.into());
                    }
                }
            }
            _ => {}
        }
    }
    if let Exit::Loop(inner, _) = &region.exit {
        changing.extend(inner.params.iter().map(|&param| Value::from(param)));
        follow(&inner.body, changing);
    }
}
