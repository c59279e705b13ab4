//! Integers as sums of multiples of other integers.

use smallvec::SmallVec;

use super::Interval;
use crate::ir::{BinaryOp, Builder, Scalar, Value, Var};

/// A longer sum is taken for a number of which nothing is known.
const MAX_TERMS: usize = 8;
/// No factor is larger, so that a product with any number of any type fits an `i128`, and so does a sum of those.
const MAX_FACTOR: i128 = 1 << 56;

/// A constant, plus multiples of *atoms*: variables that are not affine themselves. An atom stands for its number,
/// which is negative only if its type is signed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Affine {
    /// Each atom with its factor, in the order of the atoms' ids. No factor is zero.
    pub terms: SmallVec<[(Var, i64); 3]>,
    pub constant: i128,
}

impl From<Var> for Affine {
    fn from(atom: Var) -> Self {
        Self { terms: [(atom, 1)][..].into(), constant: 0 }
    }
}

impl From<i128> for Affine {
    fn from(constant: i128) -> Self {
        Self { terms: SmallVec::new(), constant }
    }
}

impl Affine {
    pub(crate) fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + factor * other`, unless that is too long or too large.
    pub(crate) fn plus(&self, factor: i128, other: &Self) -> Option<Self> {
        let mut sum = self.clone();
        sum.constant =
            sum.constant.checked_add(other.constant.checked_mul(factor)?).filter(|it| it.abs() < 1 << 100)?;
        for &(atom, multiple) in &other.terms {
            let place = sum.terms.binary_search_by_key(&atom.id, |(atom, _)| atom.id);
            let before = place.map_or(0, |place| sum.terms.remove(place).1);
            let total = factor.checked_mul(multiple.into())?.checked_add(before.into())?;
            if total != 0 {
                let total = Some(total).filter(|total| total.abs() <= MAX_FACTOR)?;
                sum.terms.insert(place.unwrap_or_else(|place| place), (atom, total as i64));
            }
        }
        (sum.terms.len() <= MAX_TERMS).then_some(sum)
    }

    pub(crate) fn times(&self, factor: i128) -> Option<Self> {
        if factor == 1 { Some(self.clone()) } else { Self::default().plus(factor, self) }
    }

    /// The least and the greatest sum, given the interval of each atom.
    pub(crate) fn span(&self, interval: impl Fn(Value) -> Interval) -> Interval {
        self.terms.iter().fold(Interval::exactly(self.constant), |sum, &(atom, factor)| {
            let Interval { low, high } = interval(atom.into());
            let [one, other] = [low, high].map(|end| end * i128::from(factor));
            Interval { low: sum.low + one.min(other), high: sum.high + one.max(other) }
        })
    }

    pub(crate) fn offset(&self, constant: i128) -> Self {
        Self { terms: self.terms.clone(), constant: self.constant + constant }
    }

    /// The form with the numbers nearest to zero that has the same bits in an integer type.
    pub(crate) fn wrapped(&self, ty: Scalar) -> Self {
        let terms = self.terms.iter().map(|&(atom, factor)| (atom, wrap(factor.into(), ty) as i64));
        Self { terms: terms.filter(|&(_, factor)| factor != 0).collect(), constant: wrap(self.constant, ty) }
    }

    /// A quotient and a remainder. The remainder has the terms that `divisor` does not divide, and a constant below it.
    pub(crate) fn split(&self, divisor: i128) -> [Self; 2] {
        let mut parts = [self.constant.div_euclid(divisor), self.constant.rem_euclid(divisor)].map(Self::from);
        for &(atom, factor) in &self.terms {
            match i128::from(factor) % divisor {
                0 => parts[0].terms.push((atom, (i128::from(factor) / divisor) as i64)),
                _ => parts[1].terms.push((atom, factor)),
            }
        }
        parts
    }

    /// The greatest number that divides `multiple` and every factor.
    pub(crate) fn common_factor(&self, multiple: i128) -> i128 {
        let gcd = |mut x: i128, mut y: i128| {
            while y != 0 {
                (x, y) = (y, x % y);
            }
            x.abs()
        };
        self.terms.iter().fold(multiple, |common, &(_, factor)| gcd(common, factor.into()))
    }

    /// Emits the sum in an integer type, wrapping. `place` gives each atom's rank among the terms, and the value for it.
    pub(crate) fn emit(&self, ir: &mut Builder, ty: Scalar, place: impl Fn(Var) -> (u32, Value)) -> Value {
        let mut terms = Vec::from_iter(self.terms.iter().map(|&(atom, factor)| (place(atom), factor)));
        terms.sort_by_key(|&((rank, _), _)| rank);
        let sum = terms.into_iter().fold(Value::zero(ty), |sum, ((_, atom), factor)| {
            let atom = ir.convert(atom, ty);
            let term = ir.binary(BinaryOp::Mul, atom, Value::constant(ty, factor as u64));
            ir.binary(BinaryOp::Add, sum, term)
        });
        ir.binary(BinaryOp::Add, sum, Value::constant(ty, self.constant as u64))
    }
}

/// The factors with which an integer operation sums its operands, if it is linear. It is told those that are constants.
pub(crate) fn linear_factors(op: BinaryOp, ty: Scalar, constants: [Option<i128>; 2]) -> Option<[i128; 2]> {
    match (op, constants) {
        (BinaryOp::Add, _) => Some([1, 1]),
        (BinaryOp::Sub, _) => Some([1, -1]),
        (BinaryOp::Mul, [_, Some(factor)]) => Some([factor, 0]),
        (BinaryOp::Mul, [Some(factor), _]) => Some([0, factor]),
        (BinaryOp::Shl, [_, Some(bits)]) => Some([1 << bits.rem_euclid(ty.bits().into()), 0]),
        _ => None,
    }
}

/// The number nearest to zero that has the same low bits.
pub(crate) fn wrap(number: i128, ty: Scalar) -> i128 {
    let spare = i128::BITS - ty.bits();
    number << spare >> spare
}
