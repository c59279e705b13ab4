//! Derives the affine form of an instruction's result, and sharpens its interval by that.

use rustc_hash::FxHashMap;

use super::Form;
use super::walk::Walk;
use crate::analysis::affine::{Affine, linear_factors, wrap};
use crate::analysis::interval::Interval;
use crate::ir::{BinaryOp, Inst, Op, Scalar, Value, Var};

/// The quotients and remainders by constants that dominate the current statement.
#[derive(Default)]
pub(super) struct Divisions {
    /// The form of each division's result.
    results: FxHashMap<Division, Affine>,
    /// The keys, oldest first.
    order: Vec<Division>,
}

/// `Div` or `Rem`, a dividend, and a divisor. The quotient is rounded down.
type Division = (BinaryOp, Affine, i128);

impl Divisions {
    pub(super) fn mark(&self) -> usize {
        self.order.len()
    }

    pub(super) fn forget(&mut self, mark: usize) {
        for division in self.order.drain(mark..) {
            self.results.remove(&division);
        }
    }
}

impl Walk<'_, '_> {
    /// The interval and the form of the result of arithmetic on operands with these intervals.
    pub(super) fn derive(&mut self, inst: &Inst, result: Var, operands: &[Interval]) -> (Interval, Option<Form>) {
        let (from, whole) = (inst.args[0].ty(), Interval::of_type(result.ty));
        let unwrapped = Interval::unwrapped(inst.op, from, operands, result.ty);
        let interval = unwrapped.unwrap_or(whole);
        if from.is_float() && inst.op == Op::Convert(result.ty) {
            return (self.converted(inst.args[0], result.ty), None);
        }
        if !from.is_integer() {
            return (interval, None);
        }
        let form = |index: usize| match operands[index].only() {
            Some(number) => Form { affine: number.into(), is_exact: true },
            None => self.exact_if_fitting(self.found.form(inst.args[index]), from),
        };
        let derived = match inst.op {
            Op::Compare(op) => {
                let gap = combine(BinaryOp::Sub, form(0), form(1), from).filter(|gap| gap.is_exact);
                let by_gap = |gap: Form| {
                    let operands = [self.related_span(&gap.affine), Interval::exactly(0)];
                    interval.refined(Interval::apply(Op::Compare(op), from, &operands, result.ty))
                };
                return (gap.map_or(interval, by_gap), None);
            }
            Op::Overflows(op) => {
                let fits = |sum: Form| sum.is_exact && self.related_span(&sum.affine).fits(from);
                let never = combine(op, form(0), form(1), from).is_some_and(fits);
                return (if never { Interval::exactly(false) } else { interval }, None);
            }
            Op::Convert(_) | Op::Bitcast(_) if result.ty.is_integer() => {
                let source = form(0);
                let is_kept = source.is_exact || result.ty.size() <= from.size();
                // The extension of a sum that may have wrapped is a multiple of that sum, at least.
                let atom = || if let Value::Var(var) = inst.args[0] { Some(var.into()) } else { None };
                if is_kept { Some(source) } else { atom().map(|affine| Form { affine, is_exact: true }) }
            }
            Op::Binary(op @ (BinaryOp::Min | BinaryOp::Max)) => {
                let gap = combine(BinaryOp::Sub, form(0), form(1), from).filter(|gap| gap.is_exact);
                let order = gap.map(|gap| self.related_span(&gap.affine));
                let is_below = |x: Interval, y: Interval| x.high <= y.low;
                let lesser = match () {
                    () if is_below(operands[0], operands[1]) || order.is_some_and(|gap| gap.high <= 0) => Some(0),
                    () if is_below(operands[1], operands[0]) || order.is_some_and(|gap| gap.low >= 0) => Some(1),
                    () => None,
                };
                lesser.map(|lesser| form(lesser ^ usize::from(op == BinaryOp::Max)))
            }
            Op::Binary(op) => match as_division(op, operands, from.bits()) {
                Some((op, divisor)) if form(0).is_exact => {
                    let (bound, affine) = self.divide(op, form(0).affine, divisor, result);
                    return (interval.refined(bound), affine.map(|affine| Form { affine, is_exact: true }));
                }
                _ => combine(op, form(0), form(1), from),
            },
            _ => None,
        };
        let Some(Form { affine, is_exact }) = derived else { return (interval, None) };
        let form = self.exact_if_fitting(Form { affine, is_exact: is_exact && unwrapped.is_some() }, result.ty);
        (if form.is_exact { interval.refined(self.related_span(&form.affine)) } else { interval }, Some(form))
    }

    /// Of the numbers that have a value's bits, the value is the one inside its type.
    fn exact_if_fitting(&self, form: Form, ty: Scalar) -> Form {
        if form.is_exact {
            return form;
        }
        let (affine, whole) = (form.affine.wrapped(ty), Interval::of_type(ty));
        let span = self.related_span(&affine);
        let shift = whole.low + (span.low - whole.low).rem_euclid(1 << ty.bits()) - span.low;
        if span.high + shift <= whole.high {
            Form { affine: affine.offset(shift), is_exact: true }
        } else {
            Form { affine, is_exact: false }
        }
    }

    /// A bound on a quotient or a remainder, and its form unless it is an atom.
    fn divide(&mut self, op: BinaryOp, dividend: Affine, divisor: i128, result: Var) -> (Interval, Option<Affine>) {
        let [quotient, rest] = dividend.split(divisor);
        let span = self.span(&rest);
        let carry = span.low.div_euclid(divisor);
        if carry == span.high.div_euclid(divisor) {
            let form = if op == BinaryOp::Div { quotient.offset(carry) } else { rest.offset(-carry * divisor) };
            return (self.span(&form), Some(form));
        }

        // `4 * i` and `4 * i + 3` have one quotient by any multiple of four, and remainders that are three apart.
        let step = dividend.common_factor(divisor);
        let excess = dividend.constant.rem_euclid(step);
        // `i` and `i + divisor` have one remainder, and quotients that are one apart.
        let whole = dividend.constant.div_euclid(divisor);
        let (rounded, extra) =
            (dividend.offset(-excess - whole * divisor), if op == BinaryOp::Rem { excess } else { whole });
        let bound = match op {
            BinaryOp::Rem => Interval { low: excess, high: divisor - step + excess },
            _ => Interval::of_type(result.ty),
        };
        let earlier = |op| self.divisions.results.get(&(op, rounded.clone(), divisor));
        let by_quotient = earlier(BinaryOp::Div).filter(|_| op == BinaryOp::Rem);
        let form = by_quotient.and_then(|quotient| dividend.plus(-divisor, &quotient.offset(whole)));
        let form = form.or_else(|| Some(earlier(op)?.offset(extra)));
        if form.is_none() {
            self.divisions.order.push((op, rounded.clone(), divisor));
            self.divisions.results.insert((op, rounded, divisor), Affine::from(result).offset(-extra));
        }
        (bound, form)
    }
}

/// The `Div` or `Rem` by a constant that an operation is, if it is one of a number that is not negative.
fn as_division(op: BinaryOp, operands: &[Interval], bits: u32) -> Option<(BinaryOp, i128)> {
    let constant = operands[1].only().filter(|&constant| constant > 0 && operands[0].low >= 0)?;
    match op {
        BinaryOp::Div | BinaryOp::Rem => Some((op, constant)),
        BinaryOp::Shr if constant < bits.into() => Some((BinaryOp::Div, 1 << constant)),
        BinaryOp::And if (constant as u128 + 1).is_power_of_two() => Some((BinaryOp::Rem, constant + 1)),
        _ => None,
    }
}

/// The form of a sum, a difference or a multiple. It is exact if it is the result before any wrapping.
fn combine(op: BinaryOp, x: Form, y: Form, ty: Scalar) -> Option<Form> {
    let factors = linear_factors(op, ty, [x.affine.as_constant(), y.affine.as_constant()])?;
    let sum = |[a, b]: [i128; 2]| x.affine.times(a)?.plus(b, &y.affine);
    let wrapping = || Some(Form { affine: sum(factors.map(|factor| wrap(factor, ty)))?, is_exact: false });
    sum(factors).map(|affine| Form { affine, is_exact: x.is_exact && y.is_exact }).or_else(wrapping)
}
