//! Lets a loop that waits for other items give up once one of them has panicked.

use rustc_hash::FxHashSet;

use crate::analysis::{Rules, Spaces, Spread, Uniformity};
use crate::ir::{BinaryOp, Builder, CompareOp, Emit, Exit, Inst, Kernel, Label, Op, Scalar, Source, Storage, Value};

pub(super) fn poll_faults(kernel: &mut Kernel) {
    if kernel.never_polls || !kernel.body.any_inst(|inst| matches!(inst.op, Op::Fault(_))) {
        return;
    }
    let waiting = waiting_loops(kernel);
    let mut body = std::mem::take(&mut kernel.body);
    let mut ir = Builder::new(kernel);
    body.visit_mut(&mut |region| {
        let Exit::Loop(node, _) = &mut region.exit else { return };
        if !waiting.contains(&node.label) {
            return;
        }
        let (start, timer) = ir.capture(Timer::start);
        let (check, ()) = ir.capture(|ir| {
            timer.when_due(ir, |ir| {
                let flag = ir.kernel.param(Source::FaultFlag, Scalar::Ptr);
                let flag = ir.value(Op::AtomicLoad(Scalar::U32), &[flag]);
                let raised = ir.compare(CompareOp::Ne, flag, 0_u32);
                ir.exit_if(raised, Exit::Abort);
            });
        });
        node.body.stmts.splice(..0, check);
        region.stmts.extend(start);
    });
    kernel.body = body;
}

/// The loops whose end other items may decide.
pub(crate) fn waiting_loops(kernel: &Kernel) -> FxHashSet<Label> {
    let (influence, mut waiting) = (Uniformity::by(kernel, &FromOthers(Spaces::of(kernel))), FxHashSet::default());
    kernel.body.visit(&mut |region| {
        if let Exit::Loop(node, _) = &region.exit
            && node.body.any_inst(|inst| communicates(inst.op))
            && node.body.escapes().into_iter().any(|label| influence.label(label) != Spread::Uniform)
        {
            waiting.insert(node.label);
        }
    });
    waiting
}

fn communicates(op: Op) -> bool {
    op.is_atomic() || op.scope().is_some()
}

/// Whether the result of an instruction may depend on what other items do.
pub(super) fn hears_from_others(inst: &Inst, spaces: &Spaces) -> bool {
    inst.op.scope().is_some() || spaces.reads_what_may_change(inst)
}

/// Marks what other items can influence, rather than what differs between items.
struct FromOthers<'k>(Spaces<'k>);

impl Rules for FromOthers<'_> {
    fn result(&self, inst: &Inst, operands: Spread) -> Spread {
        if hears_from_others(inst, &self.0) { Spread::ByItem } else { operands }
    }
}

/// Counts a loop's rounds, so that a check that is rarely needed is rarely paid for.
#[derive(Clone, Copy)]
pub(super) struct Timer(Value);

impl Timer {
    const PERIOD: u32 = 64;

    /// To be emitted before the loop.
    pub(super) fn start(ir: &mut Builder) -> Self {
        let rounds = ir.kernel.allocate(4, 4, Storage::Private);
        ir.store(rounds, 0_u32);
        Self(rounds)
    }

    /// To be emitted once in the loop.
    pub(super) fn when_due<'k, E: Emit<'k>>(self, emitter: &mut E, check: impl FnOnce(&mut E)) {
        let ir = emitter.ir();
        let rounds = ir.load(Scalar::U32, self.0);
        let rounds = ir.binary(BinaryOp::Add, rounds, 1_u32);
        // The count wraps, so that the sanitizer sees an item that spins come back to the same state.
        let phase = ir.binary(BinaryOp::And, rounds, Self::PERIOD - 1);
        ir.store(self.0, phase);
        let due = ir.compare(CompareOp::Eq, phase, 0_u32);
        emitter.when(due, check);
    }
}
