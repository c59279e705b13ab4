//! Lets each work-group that a driver launches stand in for many of the range's, one after another.
//!
//! That is what makes a reducer cheap: its working memory is joined to the buffer once for all of them.

use std::ops::Range;

use super::{Flow, Lowerer};
use crate::ir::{BinaryOp, CompareOp, Exit, Labelled, Note, Op, Scalar, Scope, Source, Storage, Value};
use crate::quote::Indexing;

type Body<'a, 'k> = &'a dyn Fn(&mut Lowerer<'k>) -> Flow<()>;

impl<'k> Lowerer<'k> {
    /// Emits a loop for each axis, over a stretch of consecutive groups.
    pub(super) fn many_groups(&mut self, mut axes: Range<usize>, body: Body<'_, 'k>) -> Flow<()> {
        let Some(axis) = axes.next() else { return body(self) };
        let (launched, [all, each]) = (self.group[axis], self.group_counts(axis));
        let first = self.ir.binary(BinaryOp::Mul, launched, each);
        let end = self.ir.binary(BinaryOp::Add, first, each);
        let end = self.ir.binary(BinaryOp::Min, end, all);
        self.skippable(|this, done| {
            let (label, id) = (this.ir.kernel.label(), this.ir.kernel.var(Scalar::U64));
            this.group[axis] = id.into();
            let round = this.try_region(|this| {
                let is_done = this.ir.compare(CompareOp::Le, end, id);
                this.ir.exit_if(is_done, Exit::jump(done));
                this.many_groups(axes, body)?;
                Ok(Exit::Jump(label, vec![this.ir.binary(BinaryOp::Add, id.into(), 1_u64)]))
            });
            this.group[axis] = launched;
            Ok(Exit::Loop(Box::new(Labelled { label, params: vec![id], body: round? }), vec![first]))
        })
    }

    /// The range's groups along an axis, and how many each launched group stands in for.
    fn group_counts(&mut self, axis: usize) -> [Value; 2] {
        [Source::Groups(axis), Source::GroupsEach(axis)].map(|source| self.ir.kernel.param(source, Scalar::U64))
    }

    /// The position of the launched group when those are counted through.
    pub(super) fn launched_id(&mut self) -> Value {
        self.linear_id(Source::Launched)
    }

    fn linear_id(&mut self, count: fn(usize) -> Source) -> Value {
        (1..3).fold(self.group[0], |id, axis| {
            let count = self.ir.kernel.param(count(axis), Scalar::U64);
            let start = self.ir.binary(BinaryOp::Mul, id, count);
            self.ir.binary(BinaryOp::Add, start, self.group[axis])
        })
    }

    /// Tells fusion that the thread starts on another item, if the range is a plain one.
    pub(super) fn mark_visit(&mut self, indexing: Indexing) {
        if !self.ir.kernel.is_plain {
            return;
        }
        let operands = [0, 1, 2].map(|axis| {
            indexing.axes().contains(&axis).then(|| [self.ir.global_id(self.group, axis), self.ir.global_range(axis)])
        });
        self.visited = [0, 1, 2].map(|axis| Some(self.ir.value(Op::Visit(axis), &operands[axis]?)));
    }

    /// Emits one of the range's groups, and keeps the next from local memory until all items have finished with it.
    /// The sanitizer follows one group at a time, and so always needs that barrier.
    pub(super) fn round(&mut self, body: Body<'_, 'k>) -> Flow<()> {
        let (earlier, sanitizes) = (self.ir.kernel.allocations.len(), self.ir.kernel.sanitizer_info.is_some());
        if sanitizes {
            let position = self.linear_id(Source::Groups);
            self.ir.effect(Op::Note(Note::NextGroup), &[position]);
        }
        body(self)?;
        let kernel = &self.ir.kernel;
        if sanitizes
            || kernel.allocations[earlier..].iter().any(|allocation| allocation.storage == Storage::Local)
            || kernel.params.iter().any(|param| matches!(param.source, Source::Local(_)))
        {
            self.ir.effect(Op::Barrier(Scope::WorkGroup), &[]);
        }
        Ok(())
    }
}
