//! Loops that their iterators run.
//!
//! While the condition of a `while let Some(item)` is lowered, the loop is a [`Consumer`]. The library may then call a
//! *generator*, which has loops of its own and yields items from inside them. Each yield is lowered as a round of the
//! consumer, in the consumer's frame, so every jump in the body means what it did.

use std::any::TypeId;

use rustc_hash::{FxHashMap, FxHashSet};
use sycl_rs_syntax::{self as syntax, Expr, ExprKind, Pat};

use super::control::JoinId;
use super::memory::Rvalue;
use super::{Abandon, Flow, Lowerer, Stop};
use crate::ir::{Location, Math, Op, Unroll};
use crate::quote::{Callee, Witness};

/// The most variables and labels that the further copies of a loop's body may have, as for the rest of a `chain`.
const MAX_COPIED_NAMES: u32 = 1000;

/// A loop that is waiting for an item.
pub(super) struct Consumer {
    name: syntax::Label,
    join: JoinId,
    item: Pat,
    body: Expr,
    /// The numbers of frames and of loops at the body.
    frames: usize,
    loops: usize,
    at: Location,
    math: Math,
    /// The size of all rounds but the first, once that has been lowered.
    copied_names: Option<u32>,
}

/// Facts about the whole kernel. Lowering starts again when it finds that it has assumed otherwise.
#[derive(Default)]
pub(super) struct Findings {
    /// The loops that have to call `next` and cannot use a generator, each with its enclosing function.
    stepped: FxHashSet<(TypeId, syntax::Label)>,
    /// Whether each type is marked, for those that are or have been asked about.
    marks: FxHashMap<TypeId, bool>,
}

impl Lowerer<'_> {
    /// Runs `test`, which lowers a loop's condition.
    pub(super) fn consuming(
        &mut self,
        name: syntax::Label,
        join: JoinId,
        condition: &Expr,
        body: &Expr,
        test: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let ExprKind::Let(Pat::Tuple { items, .. }, _) = &condition.kind else { return test(self) };
        let [item] = &items.before[..] else { return test(self) };
        self.consumers.push(Consumer {
            name,
            join,
            item: item.clone(),
            body: body.clone(),
            frames: self.frames.len(),
            loops: self.loops.len(),
            at: self.ir.at,
            math: self.ir.math,
            copied_names: None,
        });
        let outcome = test(self);
        self.consumers.pop();
        outcome
    }

    /// Runs the innermost consumer to its end, or returns if that has to go by `next`.
    pub(super) fn generate(&mut self, generator: Callee, args: Vec<Rvalue>) -> Flow<()> {
        let consumer = self.consumers.last().ok_or_else(|| self.bug("a generator has no loop"))?;
        if self.findings.stepped.contains(&self.identify(consumer)) {
            return Ok(());
        }
        let join = consumer.join;
        let all = self.try_region(|this| this.call(generator, args).and_then(|_| this.arrive_with(join, None)))?;
        // The items of a group are together for the n-th round of the source's loop, wherever their generators are.
        if all.any_inst(|inst| inst.op.scope().is_some() || matches!(inst.op, Op::Ptx(_))) {
            return Err(self.step_instead());
        }
        self.ir.extend(all.stmts);
        Err(Stop::Exit(all.exit))
    }

    /// Lowers a round of the innermost consumer.
    pub(super) fn yield_item(&mut self, item: Rvalue, ty: Witness) -> Flow<()> {
        let (item, names) = (self.coerce(item, ty)?, self.ir.kernel.names);
        let mut consumer = self.consumers.pop().ok_or_else(|| self.bug("an item is yielded to no loop"))?;
        let outcome = self.resume(&consumer, item);
        let copied_names = consumer.copied_names.map_or(0, |earlier| earlier + self.ir.kernel.names - names);
        consumer.copied_names = Some(copied_names);
        self.consumers.push(consumer);
        if copied_names > MAX_COPIED_NAMES && !matches!(outcome, Err(Stop::Abandon(_))) {
            return Err(self.step_instead());
        }
        outcome
    }

    /// Sets the generator's calls aside, and lowers the consumer's body.
    fn resume(&mut self, consumer: &Consumer, item: Rvalue) -> Flow<()> {
        let (calls, at, math) = (self.frames.split_off(consumer.frames), self.ir.at, self.ir.math);
        (self.ir.at, self.ir.math) = (consumer.at, consumer.math);
        let label = self.loops[consumer.loops - 1];
        self.loops.push(label);
        let outcome =
            self.loop_round(consumer.name, consumer.join, &consumer.body, |this| this.bind(&consumer.item, item));
        self.loops.pop();
        (self.ir.at, self.ir.math) = (at, math);
        self.frames.extend(calls);

        // All rounds are in a row if each of the generator's loops is unrolled, and some if the innermost is.
        if let Some(hint) = self.ir.kernel.unroll.remove(&label) {
            let count = if hint == Unroll::Fully { usize::MAX } else { 1 };
            let loops = self.loops[consumer.loops..].iter().rev().take(count);
            self.ir.kernel.unroll.extend(loops.map(|&label| (label, hint)));
        }
        outcome
    }

    fn identify(&self, consumer: &Consumer) -> (TypeId, syntax::Label) {
        (self.frames[consumer.frames - 1].function.quoted.id, consumer.name)
    }

    /// Starts again, to have the innermost consumer go by `next`.
    fn step_instead(&mut self) -> Stop {
        let consumer = self.identify(self.consumers.last().expect("a generator is running"));
        self.findings.stepped.insert(consumer);
        Abandon::Restart.into()
    }

    pub(super) fn mark(&mut self, ty: Witness) -> Flow<()> {
        if self.findings.marks.insert(ty.id, true) == Some(false) { Err(Abandon::Restart.into()) } else { Ok(()) }
    }

    pub(super) fn is_marked(&mut self, ty: Witness) -> bool {
        *self.findings.marks.entry(ty.id).or_default()
    }
}
