//! Arithmetic on intervals of integers.

use crate::ir::{BinaryOp, CompareOp, Op, Scalar, UnaryOp, number};

/// The numbers from `low` to `high`, both included. A `bool` is 0 or 1, and a float or an address is always [`ANY`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub low: i128,
    pub high: i128,
}

const ANY: Interval = Interval { low: i64::MIN as i128, high: u64::MAX as i128 };

pub(super) fn is_tracked(ty: Scalar) -> bool {
    ty.is_integer() || ty == Scalar::Bool
}

impl Interval {
    pub(crate) fn exactly(value: impl Into<i128>) -> Self {
        let value = value.into();
        Self { low: value, high: value }
    }

    pub(crate) fn of_bits(ty: Scalar, bits: u64) -> Self {
        if is_tracked(ty) { Self::exactly(number(ty, bits & ty.mask())) } else { ANY }
    }

    pub(crate) fn of_type(ty: Scalar) -> Self {
        let high = i128::from(ty.greatest());
        if is_tracked(ty) { Self { low: if ty.is_signed() { !high } else { 0 }, high } } else { ANY }
    }

    /// From 0 to one less than `count`.
    pub(crate) fn below(count: u32) -> Self {
        Self { low: 0, high: i128::from(count) - 1 }
    }

    /// The interval's number, if it has just one.
    pub(crate) fn only(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    /// This interval, narrowed by another that holds the same value. The two can be apart only on a path that no item takes.
    pub(crate) fn refined(self, other: Self) -> Self {
        Some(self.meet(other)).filter(|both| !both.is_empty()).unwrap_or(self)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub(crate) fn meet(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub(crate) fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub(crate) fn fits(self, ty: Scalar) -> bool {
        self.meet(Self::of_type(ty)) == self
    }

    /// What is left of `x` and `y` where `x op y` holds.
    pub(crate) fn where_holds(op: CompareOp, x: Self, y: Self) -> [Self; 2] {
        let without = |x: Self, y: Self| Self {
            low: x.low + i128::from(y == Self::exactly(x.low)),
            high: x.high - i128::from(y == Self::exactly(x.high)),
        };
        let gap = i128::from(op == CompareOp::Lt);
        match op {
            CompareOp::Eq => [x.meet(y); 2],
            CompareOp::Ne => [without(x, y), without(y, x)],
            CompareOp::Lt | CompareOp::Le => {
                [Self { high: x.high.min(y.high - gap), ..x }, Self { low: y.low.max(x.low + gap), ..y }]
            }
        }
    }

    /// An interval that contains every result of an arithmetic operation on operands of type `from`.
    pub(crate) fn apply(op: Op, from: Scalar, operands: &[Self], to: Scalar) -> Self {
        Self::unwrapped(op, from, operands, to).unwrap_or(Self::of_type(to))
    }

    /// As [`apply`](Self::apply), if anything is known and no result wraps.
    pub(crate) fn unwrapped(op: Op, from: Scalar, operands: &[Self], to: Scalar) -> Option<Self> {
        let unwrapped = || match (op, operands) {
            _ if !is_tracked(from) || !is_tracked(to) => None,
            (Op::Convert(_) | Op::Bitcast(_) | Op::Expect(_), &[x]) => Some(x),
            (Op::Unary(UnaryOp::Not), &[x]) if from == Scalar::Bool => Some(Self { low: 1 - x.high, high: 1 - x.low }),
            (Op::Binary(op), &[x, y]) => binary(op, from, x, y),
            (Op::Overflows(op), &[x, y]) => binary(op, from, x, y)?.fits(from).then_some(Self::exactly(false)),
            (Op::Compare(op), &[x, y]) => {
                let can_hold = |op, x, y| !Self::where_holds(op, x, y)[0].is_empty();
                let (opposite, [a, b]) = op.opposite([x, y]);
                Some(Self { low: (!can_hold(opposite, a, b)).into(), high: can_hold(op, x, y).into() })
            }
            (Op::Select, &[condition, x, y]) => {
                Some(condition.only().map_or(x.join(y), |it| if it == 0 { y } else { x }))
            }
            _ => None,
        };
        unwrapped().filter(|result| !result.is_empty() && result.fits(to))
    }
}

/// The results before any wrapping.
fn binary(op: BinaryOp, ty: Scalar, x: Interval, y: Interval) -> Option<Interval> {
    // For an operation that is monotonic in each operand.
    let corners = |apply: fn(i128, i128) -> Option<i128>| {
        let [a, b, c, d] =
            [(x.low, y.low), (x.low, y.high), (x.high, y.low), (x.high, y.high)].map(|(x, y)| apply(x, y));
        [a?, b?, c?, d?].map(Interval::exactly).into_iter().reduce(Interval::join)
    };
    let natural = x.low >= 0 && y.low >= 0;
    let is_shift = y.low >= 0 && y.high < ty.bits().into();
    let all_bits = || (x.high.max(y.high) as u128 + 1).next_power_of_two() as i128 - 1;
    match op {
        BinaryOp::Add => corners(i128::checked_add),
        BinaryOp::Sub => corners(i128::checked_sub),
        BinaryOp::Mul => corners(i128::checked_mul),
        BinaryOp::Min => corners(|x, y| Some(x.min(y))),
        BinaryOp::Max => corners(|x, y| Some(x.max(y))),
        BinaryOp::Div if y.low > 0 => corners(i128::checked_div),
        BinaryOp::Shl if is_shift => corners(|x, y| x.checked_mul(1 << y)),
        BinaryOp::Shr if is_shift => corners(|x, y| Some(x >> y)),
        BinaryOp::Rem if natural => Some(Interval { low: 0, high: x.high.min(y.high - 1) }),
        BinaryOp::And if ty == Scalar::Bool => corners(|x, y| Some(x & y)),
        BinaryOp::And if natural => Some(Interval { low: 0, high: x.high.min(y.high) }),
        BinaryOp::And if x.low >= 0 || y.low >= 0 => {
            Some(Interval { low: 0, high: if x.low >= 0 { x.high } else { y.high } })
        }
        BinaryOp::Or if natural => Some(Interval { low: x.low.max(y.low), high: all_bits() }),
        BinaryOp::Xor if natural => Some(Interval { low: 0, high: all_bits() }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::evaluate;

    /// Checks are removed on the word of these intervals, so each is held against the interpreter's arithmetic.
    #[test]
    fn intervals_contain_every_result() {
        use {BinaryOp::*, Scalar::*};
        let (mut random, types) = (fastrand::Rng::with_seed(1), [I8, U8, I32, U32, I64, U64]);
        let mut ops = [Add, Sub, Mul, Div, Rem, Min, Max, And, Or, Xor, Shl, Shr].map(Op::Binary).to_vec();
        ops.extend([Add, Sub, Mul].map(Op::Overflows).into_iter().chain(types.map(Op::Convert)));
        ops.extend([CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le].map(Op::Compare));
        for _ in 0..200_000 {
            let (op, ty) = (*random.choice(&ops).unwrap(), random.choice(types).unwrap());
            // An interval, and the bits of a member.
            let [(x, a), (y, b)] = [(); 2].map(|()| {
                let scale = random.choice([2, 4, 8, 31, 32, 64]).unwrap();
                let mut points =
                    [(); 3].map(|()| (random.u64(..) >> (64 - scale)).wrapping_sub(random.u64(..3)) & ty.mask());
                points.sort_by_key(|&bits| number(ty, bits));
                (Interval::of_bits(ty, points[0]).join(Interval::of_bits(ty, points[2])), points[random.usize(..3)])
            });
            let Some(bits) = evaluate(op, ty, [a, b, 0]) else { continue };
            let (operands, to) = match op {
                Op::Convert(to) => (vec![x], to),
                _ => (vec![x, y], if matches!(op, Op::Binary(_)) { ty } else { Bool }),
            };
            let contains = |interval: Interval, ty, bits| !interval.meet(Interval::of_bits(ty, bits)).is_empty();
            assert!(
                contains(Interval::apply(op, ty, &operands, to), to, bits),
                "{op} on {ty} {a} in {x:?}, {b} in {y:?}"
            );
            if let (Op::Compare(op), 1) = (op, bits) {
                let [x, y] = Interval::where_holds(op, x, y);
                assert!(contains(x, ty, a) && contains(y, ty, b), "{op:?} on {ty} {a}, {b}");
            }
        }
    }
}
