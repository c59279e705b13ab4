//! Expands `Fault` into the code that fills the [fault record](crate::fault).
//!
//! Faults that go on to the same place share one copy of that code, so a check costs a comparison and a jump.

use crate::ir::{AtomicOp, Builder, CompareOp, Emit, Exit, Id, Inst, Kernel, Label, Op, Region, Scalar, Source};
use crate::ir::{Stmt, Value, Var};

pub(super) fn expand_faults(kernel: &mut Kernel) {
    let mut body = std::mem::take(&mut kernel.body);
    let ir = &mut Builder::new(kernel);
    body.visit_mut(&mut |region| {
        for stmt in &mut region.stmts {
            if let Stmt::Block(block) = stmt {
                share(ir, &mut block.body, Some((block.label, &block.params)));
            }
        }
    });

    // `Return` has to stay at the very end.
    let (stmts, ()) = ir.capture(|ir| {
        ir.block(vec![], |ir, end| {
            if matches!(body.exit, Exit::Return) {
                body.exit = Exit::jump(end);
            }
            share(ir, &mut body, None);
            ir.extend(body.stmts);
            body.exit
        });
    });
    let mut body = Region { stmts, exit: Exit::Return };

    // What is left has no twin to share with.
    body.visit_mut(&mut |region| {
        while let Some(index) = region.stmts.iter().position(|stmt| fault(stmt).is_some()) {
            let (code, ()) = ir.capture(|ir| {
                let words = words(ir, fault(&region.stmts[index]).expect("it was just found"));
                record(ir, &words);
            });
            region.stmts.splice(index..=index, code);
        }
    });
    kernel.body = body;
}

fn fault(stmt: &Stmt) -> Option<&Inst> {
    match stmt {
        Stmt::Inst(inst) if matches!(inst.op, Op::Fault(_)) => Some(inst),
        _ => None,
    }
}

/// Gives one handler to the faults in `body` that are followed by a jump to `target`, or without one by `Abort`.
fn share(ir: &mut Builder, body: &mut Region, target: Option<(Label, &[Var])>) {
    let joins = |region: &Region| {
        let operands = fault(region.stmts.last()?)?.args.len();
        match (&region.exit, target) {
            (Exit::Abort, None) => Some(operands),
            (Exit::Jump(label, _), Some((target, _))) if *label == target => Some(operands),
            _ => None,
        }
    };
    let mut most = None;
    body.visit(&mut |region| most = most.max(joins(region)));
    let Some(most) = most else { return };

    let passed: Vec<_> = target.iter().flat_map(|(_, params)| *params).map(|param| ir.kernel.var(param.ty)).collect();
    let reported: Vec<_> = (0..=most).map(|_| ir.kernel.var(Scalar::U64)).collect();
    let values = |vars: &[Var]| vars.iter().map(|&var| var.into()).collect::<Vec<_>>();
    let mut inner = std::mem::take(body);
    *body = ir.region(|ir| {
        ir.block([&passed[..], &reported].concat(), |ir, handler| {
            inner.visit_mut(&mut |region| {
                if joins(region).is_none() {
                    return;
                }
                let last = region.stmts.pop();
                let (code, mut words) = ir.capture(|ir| words(ir, last.as_ref().and_then(fault).expect("it joins")));
                region.stmts.extend(code);
                words.resize(reported.len(), Value::zero(Scalar::U64));
                let args = if let Exit::Jump(_, args) = &region.exit { &args[..] } else { &[] };
                region.exit = Exit::Jump(handler, [args, &words].concat());
            });
            ir.extend(inner.stmts);
            inner.exit
        });
        record(ir, &values(&reported));
        target.map_or(Exit::Abort, |(label, _)| Exit::Jump(label, values(&passed)))
    });
}

/// The site's number and the operands, as `u64`s.
fn words(ir: &mut Builder, fault: &Inst) -> Vec<Value> {
    let Op::Fault(site) = fault.op else { unreachable!("only faults are passed") };
    ir.at = fault.at;
    let operands = fault.args.iter().map(|&operand| {
        let ty = operand.ty();
        let bits = if ty == Scalar::Bool { operand } else { ir.value(Op::Bitcast(ty.unsigned()), &[operand]) };
        ir.convert(bits, Scalar::U64)
    });
    std::iter::once((u64::from(site) + 1).into()).chain(operands).collect()
}

fn record(ir: &mut Builder, words: &[Value]) {
    ir.at = Default::default();
    let flag = ir.kernel.param(Source::FaultFlag, Scalar::Ptr);
    let raised = ir.value(Op::Atomic(AtomicOp::Swap), &[flag, 1_u32.into()]);
    let first = ir.compare(CompareOp::Eq, raised, 0_u32);
    ir.when(first, |ir| {
        let record = ir.kernel.param(Source::FaultRecord, Scalar::Ptr);
        let local = ir.id(Id::Local);
        let head = [words[0], ir.convert(local, Scalar::U64), ir.group_id(0), ir.group_id(1), ir.group_id(2)];
        for (index, &word) in (0..).zip(head.iter().chain(&words[1..])) {
            let address = ir.advance(record, 8 * index);
            ir.store(address, word);
        }
    });
}
