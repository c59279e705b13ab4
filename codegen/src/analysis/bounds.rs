//! Which checks cannot fail in one launch, whether any of its items lie past the range, and what fits 32 bits.

use super::interval::is_tracked;
use super::{Given, Ranges};
use crate::Settled;
use crate::ir::{BinaryOp, CompareOp, Exit, Inst, Kernel, Op, Param, Scalar, Source, Stmt, Value};

/// The parameters on which [`settle`] depends.
pub(crate) fn deciding_params(kernel: &Kernel) -> impl Iterator<Item = &Param> {
    kernel.params.iter().filter(|param| is_tracked(param.var.ty))
}

pub(crate) fn settle(kernel: &Kernel, given: Given) -> Settled {
    let (ranges, mut settled) = (Ranges::of(kernel, given), Settled::default());
    let is_small = |value: Value| value.ty() == Scalar::U64 && ranges.interval(value).fits(Scalar::U32);
    let is_range = |value: Value| {
        kernel.params.iter().any(|param| matches!(param.source, Source::Range(_)) && value == param.var.into())
    };
    settled.narrow.extend(kernel.params.iter().map(|param| param.var).filter(|&var| is_small(var.into())));
    kernel.body.visit(&mut |region| {
        for stmt in &region.stmts {
            match stmt {
                Stmt::If(_, body) if ranges.decided(body) == Some(false) => settled.checks.extend(stmt.check_site()),
                Stmt::Inst(inst @ Inst { result: Some(result), .. }) => {
                    let never_holds = ranges.interval((*result).into()).only() == Some(0);
                    if inst.op == Op::Compare(CompareOp::Le) && never_holds && is_range(inst.args[0]) {
                        settled.within_range.push(*result);
                    }
                    let operands = ranges.operands(*result).filter(|_| gains_by_narrowing(inst));
                    if operands.is_some_and(|operands| operands.iter().all(|it| it.fits(Scalar::U32))) {
                        settled.narrow.push(*result);
                    }
                }
                _ => {}
            }
        }
        if let Exit::Loop(node, _) = &region.exit {
            settled.counters.extend(node.params.iter().filter(|&&param| is_small(param.into())));
        }
    });
    settled.checks.sort_unstable();
    settled
}

/// Sums, shifts and constant multiples cost little more in 64 bits,
/// and in them a target sees which addresses are neighbours.
fn gains_by_narrowing(inst: &Inst) -> bool {
    let (Op::Binary(op), &[x, y]) = (inst.op, &inst.args[..]) else { return false };
    matches!(x.ty(), Scalar::U64 | Scalar::I64)
        && match op {
            BinaryOp::Mul => x.bits().is_none() && y.bits().is_none(),
            BinaryOp::Div | BinaryOp::Rem => !y.bits().is_some_and(u64::is_power_of_two),
            _ => false,
        }
}
