//! Which checks cannot fail in one launch, whether any of its items lie past the range, and what fits 32 bits.

use super::interval::is_tracked;
use super::{Given, Interval, Ranges};
use crate::ir::{BinaryOp, CompareOp, Exit, Inst, Kernel, Op, Param, Scalar, Source, Stmt, Value, Var};
use crate::target::TargetInfo;

/// What follows from the numbers of a launch. By default nothing is known, but that the launch is in one part.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LaunchFacts {
    /// The sites of the checks that cannot fail, in ascending order.
    pub(crate) checks: Vec<u32>,
    /// The tests for an item past the range that are always false. Without them a CPU's vectors need no mask.
    pub(crate) within_range: Vec<Var>,
    /// The parameters that fit 32 bits, and the products, quotients, remainders and floats whose operands do.
    pub(crate) narrow: Vec<Var>,
    /// The comparisons, minima and maxima whose operands fit 32 bits.
    pub(crate) comparisons: Vec<Var>,
    /// The parameters of loops that fit 32 bits.
    pub(crate) counters: Vec<Var>,
    /// Whether the driver may be given the range in several parts.
    pub split: bool,
}

/// The parameters on which a kernel's [`LaunchFacts`] depend.
pub(crate) fn deciding_params(kernel: &Kernel) -> impl Iterator<Item = &Param> {
    kernel.params.iter().filter(|param| is_tracked(param.var.ty))
}

impl LaunchFacts {
    /// The facts of a launch of which nothing is known but whether it is split.
    pub const fn nothing(split: bool) -> Self {
        Self {
            checks: Vec::new(),
            within_range: Vec::new(),
            narrow: Vec::new(),
            comparisons: Vec::new(),
            counters: Vec::new(),
            split,
        }
    }

    /// The facts that intervals show.
    pub(crate) fn of(kernel: &Kernel, given: Given) -> Self {
        let (ranges, mut facts) = (Ranges::of(kernel, given), Self::default());
        let is_small = |value: Value| value.ty() == Scalar::U64 && ranges.interval(value).fits(Scalar::U32);
        let is_range = |value: Value| {
            kernel.params.iter().any(|param| matches!(param.source, Source::Range(_)) && value == param.var.into())
        };
        facts.narrow.extend(kernel.params.iter().map(|param| param.var).filter(|&var| is_small(var.into())));
        kernel.body.visit(&mut |region| {
            for stmt in &region.stmts {
                match stmt {
                    Stmt::If(_, body) if ranges.decided(body) == Some(false) => facts.checks.extend(stmt.check_site()),
                    Stmt::Inst(inst @ Inst { result: Some(result), .. }) => {
                        let never_holds = ranges.interval((*result).into()).only() == Some(0);
                        if inst.op == Op::Compare(CompareOp::Le) && never_holds && is_range(inst.args[0]) {
                            facts.within_range.push(*result);
                        }
                        let is_wide = inst.args.first().is_some_and(|x| matches!(x.ty(), Scalar::U64 | Scalar::I64));
                        let operands = ranges.operands(*result).filter(|_| is_wide);
                        let fits = |(&arg, known): (&Value, Interval)| {
                            known.fits(Scalar::U32) || ranges.form_fits(arg, Scalar::U32)
                        };
                        if operands.is_some_and(|operands| inst.args.iter().zip(operands).all(fits)) {
                            let compares =
                                matches!(inst.op, Op::Compare(_) | Op::Binary(BinaryOp::Min | BinaryOp::Max));
                            facts.narrow.extend(gains_by_narrowing(inst).then_some(result));
                            facts.comparisons.extend(compares.then_some(result));
                        }
                    }
                    _ => {}
                }
            }
            if let Exit::Loop(node, _) = &region.exit {
                facts.counters.extend(node.params.iter().filter(|&&param| is_small(param.into())));
            }
        });
        facts.checks.sort_unstable();
        facts
    }

    /// Drops the facts that a target has no use for, so that they cause no new version.
    pub fn for_target(self, target: &TargetInfo) -> Self {
        if target.prefers_32_bits { self } else { Self { comparisons: Vec::new(), counters: Vec::new(), ..self } }
    }

    /// Whether the check at a site may fail.
    pub(crate) fn may_fail(&self, site: u32) -> bool {
        self.checks.binary_search(&site).is_err()
    }
}

/// Sums, shifts and constant multiples cost little more in 64 bits, and in them a target sees which addresses are
/// neighbours.
fn gains_by_narrowing(inst: &Inst) -> bool {
    match (inst.op, &inst.args[..]) {
        (Op::Convert(to), _) => to.is_float(),
        (Op::Binary(BinaryOp::Mul), [x, y]) => x.bits().is_none() && y.bits().is_none(),
        (Op::Binary(BinaryOp::Div | BinaryOp::Rem), [_, y]) => !y.bits().is_some_and(u64::is_power_of_two),
        _ => false,
    }
}
