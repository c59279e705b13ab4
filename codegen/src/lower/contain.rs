//! Keeps an item in its kernel after a panic, for inline PTX that cannot do without any item.

use super::memory::Rvalue;
use super::{Flow, Lowerer, messages};
use crate::ir::{CompareOp, Emit, Exit, Op, Region, Scalar, Source};

impl Lowerer<'_> {
    /// Calls a closure that a panic only ends.
    pub(super) fn contain(&mut self, closure: Rvalue) -> Flow<()> {
        let closure = self.spill(closure);
        self.ir.kernel.never_polls = true;
        self.skippable(|this, end| {
            let outer = std::mem::replace(&mut this.after_panic, Exit::jump(end));
            let body = this.try_region(|this| this.call_place(&closure, vec![]).map(|_| Exit::jump(end)));
            let body = body.map(|body| this.giving_up(body));
            this.after_panic = outer;
            Ok(this.ir.inline(body?))
        })
    }

    /// Has each loop that may wait for another item panic once any item has. Only the first panic is reported.
    fn giving_up(&mut self, mut body: Region) -> Region {
        body.visit_mut(&mut |region| {
            let Exit::Loop(node, _) = &mut region.exit else { return };
            if node.body.any_inst(|inst| inst.op.is_atomic()) {
                let (poll, _) = self.capture(|this| {
                    let flag = this.ir.kernel.param(Source::FaultFlag, Scalar::Ptr);
                    let flag = this.ir.value(Op::AtomicLoad(Scalar::U32), &[flag]);
                    let is_raised = this.ir.compare(CompareOp::Ne, flag, 0_u32);
                    this.panic_if(is_raised, messages::GAVE_UP, &[])
                });
                node.body.stmts.splice(..0, poll);
            }
        });
        body
    }
}
