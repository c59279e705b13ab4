//! Builds the scheduler of a span, and gives the span its yield points.
//!
//! An item yields at the top of a spin loop. A collective still has to involve the same items as before. So an item
//! also yields before one that others may be late for, and is *parked* there until none of its group is behind it.

use std::ops::Range;

use super::resume::{Coroutine, RUNNING, enclose};
use super::{Spins, scope_of, widest_scope};
use crate::ir::{BinaryOp, Builder, CompareOp, Emit, Exit, Inst, Labelled, Note, Op, Region, Scalar, Scope, Stmt};
use crate::ir::{Storage, Value};

/// How many rounds a loop does in one turn, if it has variables of its own. Most such loops, as the search for a free
/// slot in a hash table, wait for nobody. A loop that has none can only be waiting, and yields after each round.
const PATIENCE: u32 = if cfg!(test) { 2 } else { 32 };
/// The state of an item that has come to the end of the span.
const DONE: u32 = u32::MAX;

/// Emits a span under a scheduler in which the items of `scope` take turns.
pub(super) fn take_turns(ir: &mut Builder, spins: &Spins, span: Vec<Stmt>, scope: Scope) {
    let mut coroutine = Coroutine::new(ir);
    enclose(ir, span, |ir, span| {
        let mut yields = Yields { ir, spins, coroutine: &mut coroutine, behind: Vec::new(), parks: Vec::new() };
        let span = yields.stmts(span, Some(Scope::WorkGroup));
        let parks = yields.parks;
        let (state, again) = (coroutine.state, ir.kernel.label());
        ir.store(state, RUNNING);
        ir.block(vec![], |ir, end| {
            let body = ir.region(|ir| {
                let is_held = is_held(ir, state, &parks);
                let turn = ir.region(|ir| {
                    ir.exit_if(is_held, Exit::jump(coroutine.yielded));
                    coroutine.resume(ir, span, false);
                    ir.store(state, DONE);
                    Exit::jump(coroutine.yielded)
                });
                ir.push(Stmt::Block(Labelled { label: coroutine.yielded, params: vec![], body: turn }));
                let now = ir.load(Scalar::U32, state);
                let is_busy = ir.compare(CompareOp::Ne, now, DONE);
                let any_is_busy = ir.value(Op::Any(scope), &[is_busy]);
                ir.exit_unless(any_is_busy, Exit::jump(end));
                Exit::jump(again)
            });
            Exit::Loop(Box::new(Labelled { label: again, params: vec![], body }), vec![])
        });
    });
}

/// A yield point before a collective.
struct Park {
    point: u32,
    scope: Scope,
    /// The yield points from which an item may yet come to this one.
    behind: Vec<Range<u32>>,
}

/// Whether the item has to sit this turn out.
fn is_held(ir: &mut Builder, state: Value, parks: &[Park]) -> Value {
    let state = ir.load(Scalar::U32, state);
    let mut reasons = vec![ir.compare(CompareOp::Eq, state, DONE)];
    for Park { point, scope, behind } in parks {
        let is_in = |points: &Range<u32>| {
            let offset = ir.binary(BinaryOp::Sub, state, points.start);
            ir.compare(CompareOp::Lt, offset, points.end - points.start)
        };
        let places = behind.iter().map(is_in).collect();
        let is_behind = ir.any_of(places);
        let (is_parked, any_is_behind) =
            (ir.compare(CompareOp::Eq, state, *point), ir.value(Op::Any(*scope), &[is_behind]));
        reasons.push(ir.binary(BinaryOp::And, is_parked, any_is_behind));
    }
    ir.any_of(reasons)
}

/// Adds the yield points to a span. The methods take `together`, which is the widest scope whose items cannot have been parted by a yield.
struct Yields<'a, 'k> {
    ir: &'a mut Builder<'k>,
    spins: &'a Spins,
    coroutine: &'a mut Coroutine,
    /// The yield points from which an item may come to the current statement.
    behind: Vec<Range<u32>>,
    parks: Vec<Park>,
}

impl Yields<'_, '_> {
    fn stmts(&mut self, stmts: Vec<Stmt>, mut together: Option<Scope>) -> Vec<Stmt> {
        let (mut done, outer) = (Vec::new(), self.behind.len());
        for mut stmt in stmts {
            let (first, scope) = (self.coroutine.next_point(), scope_of(&stmt));
            let needs_point = scope > together || self.spins.are_in(&stmt);
            match &mut stmt {
                _ if !needs_point => {}
                Stmt::If(_, body) => self.region(body, together),
                Stmt::Block(block) => {
                    self.region(&mut block.body, together);
                    together = None;
                }
                Stmt::Inst(_) => {
                    self.park(&mut done, scope);
                    together = scope;
                }
            }
            if needs_point && !matches!(stmt, Stmt::If(..)) {
                self.behind.push(first..self.coroutine.next_point());
            }
            done.push(stmt);
        }
        self.behind.truncate(outer);
        done
    }

    fn region(&mut self, region: &mut Region, together: Option<Scope>) {
        let (is_spin, has_spin) = (self.spins.starts(&region.exit), region.any_exit(|exit| self.spins.starts(exit)));
        let Exit::Loop(node, _) = &mut region.exit else {
            region.stmts = self.stmts(std::mem::take(&mut region.stmts), together);
            return;
        };
        match widest_scope(&node.body) {
            scope if !has_spin => self.park(&mut region.stmts, scope),
            None => {
                let patience = if node.params.is_empty() { 1 } else { PATIENCE };
                let top = if is_spin { self.spin(&mut region.stmts, patience) } else { Vec::new() };
                self.region(&mut node.body, None);
                node.body.stmts.splice(..0, top);
            }
            scope => self.rounds(node, scope),
        }
    }

    /// The collectives of one round must not meet those of the next. So each round has a park that waits for the whole
    /// loop, as late as can be: before the first collective, or the first way to skip that.
    fn rounds(&mut self, Labelled { label, body, .. }: &mut Labelled, scope: Option<Scope>) {
        let repeats = |stmt: &Stmt| stmt.inner().is_some_and(|inner| !inner.jumps_to(*label).is_empty());
        let place = body.stmts.iter().position(|stmt| scope_of(stmt).is_some() || repeats(stmt));
        let tail = body.stmts.split_off(place.expect("the loop has a collective"));

        let first = self.coroutine.next_point();
        body.stmts = self.stmts(std::mem::take(&mut body.stmts), None);
        let (index, point) = (self.parks.len(), self.coroutine.next_point());
        self.park(&mut body.stmts, scope);
        body.stmts.extend(self.stmts(tail, scope));
        self.parks[index].behind.extend([first..point, point + 1..self.coroutine.next_point()]);
    }

    /// Appends a park for collectives of this scope.
    fn park(&mut self, stmts: &mut Vec<Stmt>, scope: Option<Scope>) {
        let (point, behind) = (self.coroutine.next_point(), self.behind.clone());
        self.parks.push(Park { point, scope: scope.expect("a collective follows"), behind });
        // The sanitizer's notes stay with their barrier.
        let is_note =
            |stmt: &&Stmt| matches!(stmt, Stmt::Inst(Inst { op: Op::Note(Note::Arrive | Note::ExpectAll), .. }));
        let place = stmts.len() - stmts.iter().rev().take_while(is_note).count();
        stmts.splice(place..place, self.ir.capture(|ir| self.coroutine.yield_if(ir, |_| true.into())).0);
    }

    /// The code for the top of a spin loop. The rounds are counted from the end of `before`.
    fn spin(&mut self, before: &mut Vec<Stmt>, patience: u32) -> Vec<Stmt> {
        let rounds = self.ir.kernel.allocate(4, 4, Storage::Private);
        before.extend(self.ir.capture(|ir| ir.store(rounds, 0_u32)).0);
        let is_impatient = |ir: &mut Builder| {
            let so_far = ir.load(Scalar::U32, rounds);
            let (is_due, next) = (ir.compare(CompareOp::Eq, so_far, patience), ir.binary(BinaryOp::Add, so_far, 1_u32));
            let next = ir.value(Op::Select, &[is_due, 1_u32.into(), next]);
            ir.store(rounds, next);
            is_due
        };
        self.ir.capture(|ir| self.coroutine.yield_if(ir, is_impatient)).0
    }
}
