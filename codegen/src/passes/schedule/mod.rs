//! Lets the other items of a work-group go on while one spins, which prevents *SIMT-induced deadlock*.
//!
//! Lanes that run in step meet again after a loop. So the lane that has won a lock would wait there for those that spin
//! on it, and never come to release it. A CPU also runs one sub-group to its next barrier before it starts another, and
//! on any device [`converge`](super::converge) puts items in step around collectives.
//!
//! The remedy is to delay that meeting. A *span* is a run of statements from a [spin loop](spin) to the last *signal*,
//! or atomic write, that another item could reach meanwhile. It becomes a coroutine, which [yields] in its spin
//! loops and is [resumed](resume) by a scheduler:
//!
//! ```text
//! loop {
//!     if may go on { go to where the item was; …; yield in a spin loop; …; done = true }
//!     if !any(!done) { break }
//! }
//! ```
//!
//! The vote keeps a driver's compiler from undoing that, and makes a CPU turn to the other sub-groups. This file
//! chooses the spans. It leaves a spin loop alone if no other item of its work-group could be held up by it.

mod resume;
mod spin;
mod yields;

use rustc_hash::FxHashSet;

pub(crate) use spin::may_spin;
use spin::spin_loops;

use crate::analysis::{Items, Presence, Spread, Uniformity};
use crate::ir::{Builder, Emit, Exit, Inst, Kernel, Label, Labelled, Op, Region, Scope, Stmt};

/// `is_in_step` says whether the device itself makes items wait for each other, and not only at collectives.
pub(super) fn schedule(kernel: &mut Kernel, is_in_step: bool) {
    let spins = Spins(spin_loops(kernel));
    if spins.0.is_empty() {
        return;
    }
    let mut scheduled = kernel.clone();
    scheduled.body.visit_mut(&mut make_loop_a_statement);
    let (uniformity, presence, items) = (Uniformity::of(&scheduled), Presence::of(&scheduled), Items::all(kernel));
    let mut body = std::mem::take(&mut scheduled.body);
    let mut pass = Schedule { ir: Builder::new(&mut scheduled), is_in_step, spins, uniformity, presence };
    pass.region(&mut body, items, Items::default());
    if scheduled.has_coroutines {
        *kernel = Kernel { body, ..scheduled };
        super::clean_up(kernel, super::Converged::NotYet);
    }
}

/// Puts a region's loop in an `If` that is always taken, so that a span can hold it.
fn make_loop_a_statement(region: &mut Region) {
    if let Exit::Loop(..) = region.exit {
        let looped = std::mem::replace(&mut region.exit, Exit::Abort);
        region.stmts.push(Stmt::If(true.into(), looped.into()));
    }
}

fn as_loop(stmt: &Stmt) -> Option<&Labelled> {
    if let Exit::Loop(node, _) = &stmt.inner()?.exit { Some(node) } else { None }
}

/// The scope of the widest collective in a region.
fn widest_scope(region: &Region) -> Option<Scope> {
    let mut widest = None;
    region.for_each_inst(|inst| widest = widest.max(inst.op.scope()));
    widest
}

/// The scope of the widest collective in a statement.
fn scope_of(stmt: &Stmt) -> Option<Scope> {
    if let Stmt::Inst(inst) = stmt { inst.op.scope() } else { stmt.inner().and_then(widest_scope) }
}

/// Whether the statement is a collective that no item of the scope gets past while an earlier one spins.
fn is_meeting(stmt: &Stmt, scope: Scope) -> bool {
    matches!(stmt, Stmt::Inst(inst) if inst.op.scope() >= Some(scope))
}

/// The labels of the spin loops.
struct Spins(FxHashSet<Label>);

impl Spins {
    fn starts(&self, exit: &Exit) -> bool {
        matches!(exit, Exit::Loop(node, _) if self.0.contains(&node.label))
    }

    fn are_in(&self, stmt: &Stmt) -> bool {
        stmt.inner().is_some_and(|inner| inner.any_exit(|exit| self.starts(exit)))
    }
}

/// Which items do what in some statements.
#[derive(Default)]
struct Roles {
    spinning: Items,
    signalling: Items,
}

struct Schedule<'k> {
    ir: Builder<'k>,
    is_in_step: bool,
    spins: Spins,
    uniformity: Uniformity,
    presence: Presence,
}

impl Schedule<'_> {
    /// `items` may enter the region. The `late` ones may not have sent their earlier signals yet.
    fn region(&mut self, region: &mut Region, mut items: Items, mut late: Items) {
        if let Exit::Loop(node, _) = &mut region.exit {
            late.include(&self.roles(&node.body.stmts, &mut items.clone()).signalling);
            return self.region(&mut node.body, items, late);
        }
        let mut rest = std::mem::take(&mut region.stmts).into_iter();
        while let Some(first) = rest.as_slice().first() {
            let has_spin = self.spins.are_in(first);
            let choose = |scope| Some((self.span(rest.as_slice(), scope, &items, &late)?, scope));
            let span = [Scope::WorkGroup, Scope::SubGroup].into_iter().filter(|_| has_spin).find_map(choose);
            let mut stmts = Vec::from_iter(rest.by_ref().take(span.map_or(1, |(len, _)| len)));
            let entering = items.clone();
            let roles = self.roles(&stmts, &mut items);
            match (span, &mut stmts[0]) {
                (Some((_, scope)), _) => {
                    stmts = self.ir.capture(|ir| yields::take_turns(ir, &self.spins, stmts, scope)).0;
                }
                (None, Stmt::If(condition, body)) if has_spin => {
                    self.region(body, self.presence.among(&entering, *condition, true), late.clone());
                }
                (None, Stmt::Block(block)) if has_spin => self.region(&mut block.body, entering, late.clone()),
                (None, stmt) if is_meeting(stmt, Scope::WorkGroup) => late = Items::default(),
                _ => {}
            }
            late.include(&roles.signalling);
            region.stmts.extend(stmts);
        }
    }

    /// The length of the span that starts with the first statement, if it needs a scheduler of this scope.
    fn span(&self, stmts: &[Stmt], scope: Scope, items: &Items, late: &Items) -> Option<usize> {
        let span = &stmts[..self.reach(stmts, scope)];
        let widest = span.iter().filter_map(scope_of).max();
        // A smaller span inside the first statement is better, unless an item has to go round its loop to signal.
        let is_smallest = match span {
            [only] => as_loop(only).is_some_and(|Labelled { body, .. }| {
                let mut head = body.stmts.iter().take_while(|stmt| !is_meeting(stmt, scope));
                widest < Some(scope) || head.any(signals) && self.ends_early(&body.stmts, scope)
            }),
            _ => self.is_left_early(&span[0], scope),
        };
        let Roles { spinning: mut involved, mut signalling } = self.roles(span, &mut items.clone());
        signalling.include(late);
        involved.include(&signalling);
        let can_starve = match scope {
            _ if widest > Some(scope) => false,
            _ if widest == Some(scope) => involved.straddle(1),
            Scope::WorkGroup => self.is_in_step && involved.straddle(self.ir.kernel.shape.width),
            Scope::SubGroup => self.is_in_step && involved.straddle(1),
        };
        (is_smallest && can_starve && !signalling.is_empty()).then_some(span.len())
    }

    /// The number of statements up to the last signal that an item can reach while another spins in the first.
    fn reach(&self, stmts: &[Stmt], scope: Scope) -> usize {
        // An item that spins in an `If` never comes to the later statements, and so they do not wait for it.
        let mut has_branched = false;
        let len = stmts.iter().position(|stmt| {
            has_branched |= matches!(stmt, Stmt::If(..)) && self.spins.are_in(stmt);
            !has_branched && is_meeting(stmt, scope)
        });
        stmts[..len.unwrap_or(stmts.len())].iter().rposition(signals).map_or(1, |last| last + 1)
    }

    /// Whether an item may be finished with a statement while another of the scope spins in it.
    fn is_left_early(&self, stmt: &Stmt, scope: Scope) -> bool {
        let Some(inner) = stmt.inner().filter(|_| self.spins.are_in(stmt)) else { return false };
        inner.escapes().into_iter().any(|label| self.uniformity.label(label) > Spread::of(scope))
            || self.ends_early(&as_loop(stmt).map_or(inner, |node| &node.body).stmts, scope)
    }

    /// Whether an item may jump out of some statements, or come to their end, while another spins in them.
    fn ends_early(&self, stmts: &[Stmt], scope: Scope) -> bool {
        let mut is_spinning = false;
        for stmt in stmts {
            is_spinning = !is_meeting(stmt, scope) && (is_spinning || self.is_left_early(stmt, scope));
            let is_own = |label| matches!(stmt, Stmt::Block(block) if block.label == label);
            if is_spinning && stmt.inner().is_some_and(|inner| !inner.escapes().into_iter().all(is_own)) {
                return true;
            }
        }
        is_spinning
    }

    /// `items` come to the statements, and are left as those that may get past them.
    fn roles(&self, stmts: &[Stmt], items: &mut Items) -> Roles {
        let mut roles = Roles::default();
        for stmt in stmts {
            let mut entering = items.clone();
            match stmt {
                Stmt::Inst(_) if signals(stmt) => roles.signalling.include(items),
                Stmt::If(condition, _) => {
                    [entering, *items] = [true, false].map(|holds| self.presence.among(items, *condition, holds));
                }
                _ => {}
            }
            let Some(inner) = stmt.inner() else { continue };
            if self.spins.starts(&inner.exit) {
                roles.spinning.include(&entering);
            }
            let inside = self.roles(&as_loop(stmt).map_or(inner, |node| &node.body).stmts, &mut entering);
            roles.spinning.include(&inside.spinning);
            roles.signalling.include(&inside.signalling);
        }
        roles
    }
}

/// Whether a statement has an atomic write. Waiting for a plain one would be a race.
fn signals(stmt: &Stmt) -> bool {
    let is_signal = |inst: &Inst| inst.op == Op::AtomicStore || inst.op.is_atomic_update();
    if let Stmt::Inst(inst) = stmt { is_signal(inst) } else { stmt.inner().is_some_and(|it| it.any_inst(is_signal)) }
}

/// Makes a whole kernel one span, in which every loop counts as a spin loop. That must not change what it computes.
#[cfg(test)]
pub(super) fn schedule_all(kernel: &mut Kernel) {
    let (mut body, mut spins) = (std::mem::take(&mut kernel.body), Spins(FxHashSet::default()));
    body.visit_mut(&mut make_loop_a_statement);
    body.visit(&mut |region| spins.0.extend(region.stmts.iter().filter_map(as_loop).map(|node| node.label)));
    let (stmts, ()) = Builder::new(kernel).capture(|ir| yields::take_turns(ir, &spins, body.stmts, Scope::WorkGroup));
    kernel.body = Region { stmts, exit: body.exit };
}
