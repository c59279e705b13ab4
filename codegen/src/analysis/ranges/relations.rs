//! Relations between variables, which intervals alone cannot hold.
//!
//! After the check `start <= end` of a slice, `end - start` is not negative, although the two intervals overlap. So each
//! comparison on the way to a statement is kept as a sum that is not negative there.

use super::walk::Walk;
use crate::analysis::affine::Affine;
use crate::analysis::interval::Interval;
use crate::ir::{CompareOp, Value};

/// Only this many of the latest relations are consulted, which keeps the time linear.
const LATEST: usize = 8;
/// The most relations that bound one sum together, as those of a row and a column do for an index.
const COMBINED: usize = 2;

impl Walk<'_, '_> {
    /// Notes that `x op y` holds from here on.
    pub(super) fn relate(&mut self, op: CompareOp, x: Value, y: Value) {
        if matches!(op, CompareOp::Lt | CompareOp::Le)
            && let Some(gap) = self.exact(y).plus(-1, &self.exact(x)).filter(|gap| gap.terms.len() > 1)
        {
            self.relations.push(gap.offset(-i128::from(op == CompareOp::Lt)));
        }
    }

    /// As [`span`](Self::span), but narrowed by the relations that have the sum's atoms.
    pub(super) fn related_span(&self, sum: &Affine) -> Interval {
        self.span_under(sum, &self.relations[self.relations.len().saturating_sub(LATEST)..], COMBINED)
    }

    /// The span of a sum, from which `count` of the relations may be taken out.
    fn span_under(&self, sum: &Affine, relations: &[Affine], count: usize) -> Interval {
        let mut span = self.span(sum);
        for (position, relation) in relations.iter().enumerate().filter(|_| count > 0) {
            let shared = sum.terms.iter().find_map(|&(atom, own)| {
                let &(_, factor) = relation.terms.iter().find(|&&(other, _)| other == atom)?;
                (own % factor == 0).then(|| i128::from(own / factor))
            });
            // The sum is a multiple of the relation, whose sign is known, plus a rest that lacks the shared atom.
            if let Some(multiple) = shared
                && let Some(rest) = sum.plus(-multiple, relation)
            {
                let Interval { low, high } = self.span_under(&rest, &relations[..position], count - 1);
                span = span.refined(if multiple > 0 { Interval { low, ..span } } else { Interval { high, ..span } });
            }
        }
        span
    }
}
