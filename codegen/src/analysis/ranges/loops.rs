//! Induction variables and trip counts.

use std::ops::RangeInclusive;

use super::Form;
use super::walk::Walk;
use crate::analysis::affine::Affine;
use crate::ir::{CompareOp, Inst, Labelled, Op, Stmt, Value};

/// A loop with a test that every round makes, on numbers that step evenly.
#[derive(Clone, Debug)]
pub(crate) struct Counted {
    /// The position of that `If` among the statements of the body. It leaves the loop.
    pub test: usize,
    /// The test holds once this is no longer negative. Its atoms are the loop's parameters, and values from outside.
    pub distance: Affine,
    /// What each round adds to the distance, which is positive.
    pub step: i128,
    /// How many rounds get past the test, unless the loop is left in another way.
    pub trips: RangeInclusive<u64>,
}

impl Walk<'_, '_> {
    /// After a walk through the loop. `outside` is the rank of the last definition before it.
    pub(super) fn count(&self, node: &Labelled, first: &[Value], outside: u32) -> Option<Counted> {
        let jumps = node.body.jumps_to(node.label);
        let exact = |value: Value| match (self.found.form(value), value) {
            (Form { is_exact: false, .. }, Value::Var(atom)) => atom.into(),
            (Form { affine, .. }, _) => affine,
        };
        let step = |index: usize| {
            let steps = jumps.iter().map(|args| exact(args[index]).plus(-1, &node.params[index].into())?.as_constant());
            steps.reduce(|one, other| one.filter(|_| one == other))?
        };
        let count = |(test, stmt): (usize, &Stmt)| {
            let Stmt::If(condition, _) = stmt else { return None };
            let Inst { op: Op::Compare(op @ (CompareOp::Lt | CompareOp::Le)), args, .. } =
                self.definition(*condition)?
            else {
                return None;
            };
            let distance = args[0].ty().is_integer().then(|| exact(args[1]).plus(-1, &exact(args[0])))??;
            let distance = distance.offset(-i128::from(*op == CompareOp::Lt));

            let (mut start, mut total) = (distance.clone(), 0_i128);
            for &(atom, factor) in distance.terms.iter().filter(|&&(atom, _)| self.found.rank(atom) > outside) {
                let (index, factor) = (node.params.iter().position(|&param| param == atom)?, i128::from(factor));
                start = start.plus(-factor, &atom.into())?.plus(factor, &exact(first[index]))?;
                total = total.checked_add(factor.checked_mul(step(index)?)?)?;
            }
            let span = self.span(&start);
            let trips = |start: i128| u64::try_from((-start).max(0).cast_unsigned().div_ceil(total.cast_unsigned()));
            let trips = || trips(span.high).unwrap_or(u64::MAX)..=trips(span.low).unwrap_or(u64::MAX);
            (total > 0).then(|| Counted { test, distance, step: total, trips: trips() })
        };
        let stays = |stmt: &Stmt| stmt.inner().is_none_or(|inner| inner.jumps_to(node.label).is_empty());
        let tests = node.body.stmts.iter().take_while(|stmt| stays(stmt)).enumerate();
        tests.filter(|(_, stmt)| stmt.check_site().is_none()).filter_map(count).min_by_key(|it| *it.trips.end())
    }
}
