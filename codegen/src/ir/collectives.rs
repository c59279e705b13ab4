//! Builds collectives from simpler instructions, for the targets that lack them.

use super::{BinaryOp, Builder, CompareOp, Emit, Id, Op, Scalar, Scope, Shuffle, Storage, Value};

impl Builder<'_> {
    /// A `u32` that is not zero if the predicate holds for any item of the work-group. All votes of a kernel go through
    /// one `word` of local memory, which the first allocates.
    pub(crate) fn vote(&mut self, word: &mut Option<Value>, predicate: Value) -> Value {
        let word = *word.get_or_insert_with(|| self.kernel.allocate(4, 4, Storage::Local));
        let barrier = |ir: &mut Builder| ir.effect(Op::Barrier(Scope::WorkGroup), &[]);
        let local = self.id(Id::Local);
        let is_first = self.compare(CompareOp::Eq, local, 0_u32);
        self.when(is_first, |ir| ir.store(word, 0_u32));
        barrier(self);
        self.when(predicate, |ir| ir.effect(Op::AtomicStore, &[word, 1_u32.into()]));
        barrier(self);
        let verdict = self.load(Scalar::U32, word);
        barrier(self);
        verdict
    }

    /// The lane that a shuffle reads.
    pub(crate) fn source_lane(&mut self, kind: Shuffle, n: Value) -> Value {
        let lane = self.id(Id::Lane);
        let source = match kind {
            Shuffle::Index => return n,
            Shuffle::Xor => return self.binary(BinaryOp::Xor, lane, n),
            Shuffle::Down => self.binary(BinaryOp::Add, lane, n),
            Shuffle::Up => self.binary(BinaryOp::Sub, lane, n),
        };
        let is_inside = self.compare(CompareOp::Lt, source, self.kernel.shape.width);
        self.value(Op::Select, &[is_inside, source, lane])
    }
}
