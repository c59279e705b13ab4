//! Bounds on the floats that are converted to integers, as a coordinate is once it has been tested or clamped.
//!
//! Only comparisons with constants and operations that do not round are followed, so the bounds hold on every device and
//! under every option for floats.

use super::walk::Walk;
use crate::analysis::interval::Interval;
use crate::ir::{BinaryOp, CompareOp, Inst, Op, Scalar, UnaryOp, Value, evaluate};

/// How many instructions back a float is followed.
const DEPTH: u32 = 4;
/// Only this many of the latest tests are consulted, which keeps the time linear.
const LATEST: usize = 32;

/// The least and the greatest value of a float, unless that is a NaN.
pub(super) type Bounds = [f64; 2];

const UNBOUNDED: Bounds = [f64::NEG_INFINITY, f64::INFINITY];

impl Walk<'_, '_> {
    /// The interval of `x as to`.
    pub(super) fn converted(&self, x: Value, to: Scalar) -> Interval {
        let convert = |end: f64| evaluate(Op::Convert(to), Scalar::F64, [end.to_bits(), 0, 0]).unwrap_or_default();
        let ends = self.bounds(x, DEPTH).map(|end| Interval::of_bits(to, convert(end)));
        // A NaN becomes zero.
        ends.into_iter().fold(Interval::exactly(0), Interval::join)
    }

    fn bounds(&self, x: Value, depth: u32) -> Bounds {
        let computed = || self.computed(self.definition(x).filter(|_| depth > 0)?, depth - 1);
        let own = constant(x).map(|number| [number; 2]).or_else(computed).unwrap_or(UNBOUNDED);
        self.float_tests.iter().rev().take(LATEST).fold(own, |bounds, &test| under(test, x, bounds))
    }

    fn computed(&self, inst: &Inst, depth: u32) -> Option<Bounds> {
        Some(match (inst.op, &inst.args[..]) {
            (Op::Unary(UnaryOp::Floor), &[x]) => self.bounds(x, depth).map(f64::floor),
            (Op::Unary(UnaryOp::Trunc), &[x]) => self.bounds(x, depth).map(f64::trunc),
            // Each gives the constant in place of a NaN.
            (Op::Binary(BinaryOp::Min), &[x, y]) => {
                constant(y).map(|most| [self.bounds(x, depth)[0].min(most), most])?
            }
            (Op::Binary(BinaryOp::Max), &[x, y]) => {
                constant(y).map(|least| [least, self.bounds(x, depth)[1].max(least)])?
            }
            (Op::Select, &[condition, x, y]) => {
                let [then, otherwise] = [(x, true), (y, false)].map(|(side, holds)| {
                    let test = self.definition(condition).and_then(|condition| tested(condition, holds));
                    test.into_iter().fold(self.bounds(side, depth), |bounds, test| under(test, side, bounds))
                });
                [then[0].min(otherwise[0]), then[1].max(otherwise[1])]
            }
            _ => return None,
        })
    }
}

/// The float that an instruction compares with a constant, and its bounds where the comparison `holds` or does not.
pub(super) fn tested(inst: &Inst, holds: bool) -> Option<(Value, Bounds)> {
    let (Op::Compare(op @ (CompareOp::Lt | CompareOp::Le)), &[x, y]) = (inst.op, &inst.args[..]) else { return None };
    let (op, [x, y]) = if holds { (op, [x, y]) } else { op.opposite([x, y]) };
    let is_strict = op == CompareOp::Lt;
    match (constant(x), constant(y)) {
        (Some(least), _) => Some((y, [if is_strict { least.next_up() } else { least }, f64::INFINITY])),
        (_, most) => most.map(|most| (x, [f64::NEG_INFINITY, if is_strict { most.next_down() } else { most }])),
    }
}

/// The bounds of `x`, narrowed by a test if that is of `x`.
fn under((subject, [least, most]): (Value, Bounds), x: Value, [low, high]: Bounds) -> Bounds {
    if subject == x { [low.max(least), high.min(most)] } else { [low, high] }
}

/// The number that a value stands for, if it is a constant float other than a NaN.
fn constant(x: Value) -> Option<f64> {
    let bits = evaluate(Op::Convert(Scalar::F64), x.ty(), [x.bits().filter(|_| x.ty().is_float())?, 0, 0])?;
    Some(f64::from_bits(bits)).filter(|number| !number.is_nan())
}
