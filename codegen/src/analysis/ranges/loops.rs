//! Loop analysis: induction variables, their steps, and trip counts.

use std::ops::RangeInclusive;

use super::Form;
use super::walk::Walk;
use crate::analysis::affine::Affine;
use crate::ir::{CompareOp, Inst, Labelled, Op, Stmt, Value, Var};

/// What is known of a loop.
#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub inductions: Vec<Induction>,
    pub counted: Option<Counted>,
}

/// An induction variable: a parameter of a loop to which every round adds the same.
#[derive(Clone, Debug)]
pub(crate) struct Induction {
    pub param: Var,
    /// The argument of the first round.
    pub first: Value,
    /// What each round adds. Its atoms are defined before the loop.
    pub step: Affine,
    /// Whether the addition is known not to wrap.
    pub is_exact: bool,
}

/// A test that every round makes, on induction variables with constant steps, and that ends the loop.
#[derive(Clone, Debug)]
pub(crate) struct Counted {
    /// The position of that `If` among the statements of the body.
    pub test: usize,
    /// The test holds once this is no longer negative. Its atoms are the loop's parameters, and values from outside.
    pub distance: Affine,
    /// What each round adds to the distance, which is positive.
    pub step: i128,
    /// How many rounds get past the test, unless the loop is left in another way.
    pub trips: RangeInclusive<u64>,
}

impl Walk<'_, '_> {
    /// Sums up a loop that has been walked through. `outside` is the rank of the last definition before it.
    pub(super) fn describe(&self, node: &Labelled, first: &[Value], outside: u32) -> Loop {
        let jumps = node.body.jumps_to(node.label);
        let induction = |(index, &param): (usize, &Var)| {
            let mut forms = jumps.iter().map(|args| self.found.form(args[index]));
            let mut next = forms.next().filter(|_| param.ty.is_integer())?;
            for other in forms {
                next.is_exact &= (other.affine == next.affine).then_some(other.is_exact)?;
            }
            let step = next.affine.plus(-1, &param.into())?;
            let is_invariant = step.terms.iter().all(|&(atom, _)| self.found.rank(atom) <= outside);
            is_invariant.then_some(Induction { param, first: first[index], step, is_exact: next.is_exact })
        };
        let inductions = Vec::from_iter(node.params.iter().enumerate().filter_map(induction));

        // Once the analysis has been applied to a loop of one round, the loop passes a constant in place of a sum. These steps
        // hold for the first round only, so they can only show that there is no second.
        let first_step = |(index, &param): (usize, &Var)| {
            let next = jumps.first()?[index];
            let step = self.exact(next).plus(-1, &self.exact(first[index]))?;
            let is_fixed =
                param.ty.is_integer() && next.bits().is_some() && jumps.iter().all(|args| args[index] == next);
            is_fixed.then_some(Induction { param, first: first[index], step, is_exact: true })
        };
        let first_steps = Vec::from_iter(node.params.iter().enumerate().filter_map(first_step));

        let stays = |stmt: &Stmt| stmt.inner().is_none_or(|inner| inner.jumps_to(node.label).is_empty());
        let tests = node.body.stmts.iter().take_while(|stmt| stays(stmt)).enumerate();
        let counts = tests.filter_map(|(position, stmt)| match stmt {
            Stmt::If(condition, _) if stmt.check_site().is_none() => {
                let count = |inductions| self.count(position, self.definition(*condition)?, inductions, outside);
                count(&inductions).or_else(|| count(&first_steps).filter(|counted| *counted.trips.end() <= 1))
            }
            _ => None,
        });
        Loop { counted: counts.min_by_key(|counted| *counted.trips.end()), inductions }
    }

    /// A form that has a value's number, and not only its bits.
    pub(super) fn exact(&self, value: Value) -> Affine {
        match (self.found.form(value), value) {
            (Form { is_exact: false, .. }, Value::Var(atom)) => atom.into(),
            (Form { affine, .. }, _) => affine,
        }
    }

    /// Counts the rounds until the condition of the `If` at `test` holds.
    fn count(&self, test: usize, condition: &Inst, inductions: &[Induction], outside: u32) -> Option<Counted> {
        let (Op::Compare(op @ (CompareOp::Lt | CompareOp::Le)), &[x, y]) = (condition.op, &condition.args[..]) else {
            return None;
        };
        let distance = x.ty().is_integer().then(|| self.exact(y).plus(-1, &self.exact(x)))??;
        let distance = distance.offset(-i128::from(op == CompareOp::Lt));

        let (mut start, mut step) = (distance.clone(), 0_i128);
        for &(atom, factor) in distance.terms.iter().filter(|&&(atom, _)| self.found.rank(atom) > outside) {
            let (induction, factor) =
                (inductions.iter().find(|it| it.param == atom && it.is_exact)?, i128::from(factor));
            start = start.plus(-factor, &atom.into())?.plus(factor, &self.exact(induction.first))?;
            step = step.checked_add(induction.step.as_constant()?.checked_mul(factor)?)?;
        }
        let span = self.span(&start);
        let trips = |start: i128| u64::try_from((-start).max(0).cast_unsigned().div_ceil(step.cast_unsigned()));
        let trips = || trips(span.high).unwrap_or(u64::MAX)..=trips(span.low).unwrap_or(u64::MAX);
        (step > 0).then(|| Counted { test, distance, step, trips: trips() })
    }
}
