//! Branches, loops, and the points where their paths meet.

use std::collections::BTreeMap;

use sycl_rs_syntax::{self as syntax, Expr, ExprKind};

use super::memory::{Place, Rvalue};
use super::pattern::{Otherwise, access_for};
use super::{Abandon, Flow, Lowerer, Stop};
use crate::ir::{Emit, Exit, Label, Labelled, Region, Stmt, Storage, Value};

/// The point where the paths through an expression meet, each with a value.
pub(super) struct Join {
    label: Label,
    /// The result. References coerce to the shallowest among them, which is not known until the last path has arrived,
    /// so each leaves its own at every depth down to one.
    slots: BTreeMap<usize, Place>,
    depth: usize,
}

/// An index into the lowerer's joins.
#[derive(Clone, Copy)]
pub(super) struct JoinId(usize);

/// The targets of a loop's `break` and `continue`.
pub(super) struct Target {
    pub join: JoinId,
    pub next_round: Exit,
}

impl Lowerer<'_> {
    pub(super) fn try_region(&mut self, build: impl FnOnce(&mut Self) -> Flow<Exit>) -> Result<Region, Abandon> {
        match self.capture(build) {
            (stmts, Ok(exit) | Err(Stop::Exit(exit))) => Ok(Region { stmts, exit }),
            (_, Err(Stop::Abandon(abandon))) => Err(abandon),
        }
    }

    /// Emits an `If`. Code that a constant condition rules out is not lowered at all.
    pub(super) fn branch(&mut self, condition: Value, build: impl FnOnce(&mut Self) -> Flow<Exit>) -> Flow<()> {
        match condition.bits() {
            Some(0) => {}
            Some(_) => return Err(Stop::Exit(build(self)?)),
            None => {
                let body = self.try_region(build)?;
                self.ir.push(Stmt::If(condition, body));
            }
        }
        Ok(())
    }

    /// Emits a block. What follows is lowered only if something jumps to its label.
    pub(super) fn skippable(&mut self, build: impl FnOnce(&mut Self, Label) -> Flow<Exit>) -> Flow<()> {
        let label = self.ir.kernel.label();
        let body = self.try_region(|this| build(this, label))?;
        if body.jumps_to(label).is_empty() {
            self.ir.extend(body.stmts);
            return Err(Stop::Exit(body.exit));
        }
        self.ir.push(Stmt::Block(Labelled { label, params: vec![], body }));
        Ok(())
    }

    /// Lowers an expression whose paths end by [arriving](Self::arrive) at the join that `build` is given.
    pub(super) fn join(&mut self, build: impl FnOnce(&mut Self, JoinId) -> Flow<Exit>) -> Flow<Rvalue> {
        let id = JoinId(self.joins.len());
        let reached = self.skippable(|this, label| {
            this.joins.push(Join { label, slots: BTreeMap::new(), depth: usize::MAX });
            build(this, id)
        });
        let join = self.joins.pop().expect("it was pushed above");
        reached.map(|()| self.load(&join.slots[&join.depth]))
    }

    pub(super) fn arrive(&mut self, JoinId(id): JoinId, mut value: Rvalue) -> Flow<Exit> {
        let deepest = value.ty.peel().0;
        self.joins[id].depth = self.joins[id].depth.min(deepest);
        for depth in (deepest.min(1)..=deepest).rev() {
            value = self.dereference_to(value, depth)?;
            let slot =
                self.joins[id].slots.remove(&depth).unwrap_or_else(|| self.allocate(&value.ty, Storage::Private));
            self.store(&slot, &value)?;
            self.joins[id].slots.insert(depth, slot);
        }
        Ok(Exit::jump(self.joins[id].label))
    }

    pub(super) fn arrive_with(&mut self, join: JoinId, expr: Option<&Expr>) -> Flow<Exit> {
        self.optional(expr).and_then(|value| self.arrive(join, value))
    }

    /// `break`
    pub(super) fn leave(&mut self, join: JoinId, value: Option<&Expr>) -> Flow<Rvalue> {
        Err(Stop::Exit(self.arrive_with(join, value)?))
    }

    /// Goes on if the condition holds, and else jumps to `otherwise`.
    pub(super) fn test(&mut self, condition: &Expr, otherwise: Label) -> Flow<()> {
        self.at(condition.at, |this| match &condition.kind {
            ExprKind::And(left, right) => this.test(left, otherwise).and_then(|()| this.test(right, otherwise)),
            ExprKind::Let(pat, scrutinee) => {
                let place = this.place(scrutinee, access_for(pat))?;
                this.pattern(pat, &place, Otherwise::Jump(otherwise))
            }
            _ => {
                let holds = this.value(condition).and_then(|value| this.scalar(value))?;
                this.require(holds, otherwise)
            }
        })
    }

    pub(super) fn require(&mut self, holds: Value, otherwise: Label) -> Flow<()> {
        let fails = self.ir.not(holds);
        self.branch(fails, |_| Ok(Exit::jump(otherwise)))
    }

    /// Whether `test` goes on rather than jumping to the label that it is given.
    pub(super) fn truth(&mut self, test: impl FnOnce(&mut Self, Label) -> Flow<()>) -> Flow<Rvalue> {
        self.join(|this, join| {
            this.skippable(|this, otherwise| {
                test(this, otherwise)?;
                this.arrive(join, Value::from(true).into())
            })?;
            this.arrive(join, Value::from(false).into())
        })
    }

    /// `&&` or `||`, whose result is `decisive` if its left operand is.
    pub(super) fn short_circuit(&mut self, left: &Expr, decisive: bool, right: &Expr) -> Flow<Rvalue> {
        self.join(|this, join| {
            let left = this.value(left).and_then(|value| this.scalar(value))?;
            let decides = if decisive { left } else { this.ir.not(left) };
            this.branch(decides, |this| this.arrive(join, Value::from(decisive).into()))?;
            this.arrive_with(join, Some(right))
        })
    }

    pub(super) fn conditional(&mut self, condition: &Expr, then: &Expr, otherwise: Option<&Expr>) -> Flow<Rvalue> {
        self.join(|this, join| {
            this.skippable(|this, fails| {
                this.test(condition, fails)?;
                this.arrive_with(join, Some(then))
            })?;
            this.arrive_with(join, otherwise)
        })
    }

    pub(super) fn labelled(&mut self, label: syntax::Label, body: &Expr) -> Flow<Rvalue> {
        self.join(|this, join| {
            // rustc allows no `continue` here.
            this.frame_mut().targets.insert(label, Target { join, next_round: Exit::Abort });
            this.arrive_with(join, Some(body))
        })
    }

    pub(super) fn looped(&mut self, name: syntax::Label, condition: Option<&Expr>, body: &Expr) -> Flow<Rvalue> {
        self.join(|this, join| {
            let label = this.ir.kernel.label();
            this.loops.push(label);
            let round = this.try_region(|this| {
                this.loop_round(name, join, body, |this| {
                    let Some(condition) = condition else { return Ok(()) };
                    this.skippable(|this, holds| {
                        this.skippable(|this, fails| {
                            this.consuming(name, join, condition, body, |this| this.test(condition, fails))?;
                            Ok(Exit::jump(holds))
                        })?;
                        this.arrive_with(join, None)
                    })
                })?;
                Ok(Exit::jump(label))
            });
            this.loops.pop();
            let round = round?;
            if round.jumps_to(label).is_empty() {
                this.ir.extend(round.stmts);
                return Ok(round.exit);
            }
            Ok(Exit::Loop(Box::new(Labelled { label, params: vec![], body: round }), vec![]))
        })
    }

    /// Lowers what `start` emits and then a loop's body. Items that `continue` are reunited at its end.
    pub(super) fn loop_round(
        &mut self,
        name: syntax::Label,
        join: JoinId,
        body: &Expr,
        start: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        self.skippable(|this, end| {
            this.frame_mut().targets.insert(name, Target { join, next_round: Exit::jump(end) });
            start(this)?;
            this.value(body).map(|_| Exit::jump(end))
        })
    }
}
