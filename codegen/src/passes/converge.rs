//! Makes every item of a group reach each of the group's collectives.
//!
//! In Rust an item may miss a barrier or a shuffle: it has returned, panicked or taken another branch. Hardware hangs
//! or misbehaves when that happens. So around collectives, an item that would go its own way is *switched off*
//! instead, and comes along with its group until the label that it wanted to reach.
//!
//! - A label is **real** if the group agrees on every jump to it. Such jumps stay, and switched-off items follow.
//! - Any other label is **masked**. A jump to it saves its arguments, notes that the item is waiting there, and
//!   switches the item off. A panic switches it off for good.
//! - Code between collectives runs under a **guard**, which switched-off items skip. Inside a guard nothing changes,
//!   so a loop without collectives costs what it did.
//! - What the group's decisions depend on is computed outside guards, by everyone.
//!
//! The pass handles one scope at a time, work-groups first, and keeps its state in private memory for
//! [`mem2reg`](super::mem2reg) to turn into SSA.

use rustc_hash::FxHashSet;

use super::poll_faults::Timer;
use crate::analysis::{Rules, Spread, Uniformity};
use crate::ir::{BinaryOp, Builder, CompareOp, Emit, Exit, Id, Inst, Kernel, Label, Labelled, Op, Region, Scalar};
use crate::ir::{MatrixOp, Scope, Stmt, Storage, Value, Var};
use crate::target::TargetInfo;

/// Whether the work-group collectives of a kernel need the pass. `may_finish` says that they go ahead without the items
/// that have finished.
pub(super) fn diverges(kernel: &Kernel, may_finish: bool) -> bool {
    let uniformity = || Uniformity::of(kernel).divergent_collective(may_finish);
    kernel.body.any_inst(|inst| matches!(inst.op, Op::PresenceBarrier | Op::AnyAbsent))
        || kernel.has_barriers() && uniformity().is_some()
}

/// Whether an item that panics may simply finish. The lanes of a sub-group would still read from it, and the sanitizer
/// and coroutines have to follow it.
pub(super) fn may_finish_early(kernel: &Kernel, target: &TargetInfo) -> bool {
    let needs_lanes = |inst: &Inst| {
        inst.op.scope() == Some(Scope::SubGroup) || matches!(inst.op, Op::Ptx(_) | Op::Matrix(_) | Op::Async(_))
    };
    let is_followed = kernel.sanitizer_info.is_some() || kernel.has_coroutines;
    target.barriers_skip_finished && !is_followed && !kernel.body.any_inst(needs_lanes)
}

pub(super) fn converge(kernel: &mut Kernel, scope: Scope) {
    let group = Group(scope);
    let uniformity = Uniformity::by(kernel, &group);
    let mut body = std::mem::take(&mut kernel.body);
    let active = kernel.allocate(1, 1, Storage::Private);
    let mut pass =
        Converge { ir: Builder::new(kernel), group, uniformity, active, around: vec![], run: Run::default() };
    kernel.body = pass.region(|pass| {
        pass.ir.store(active, true);
        pass.block(vec![], |pass, end| {
            if matches!(body.exit, Exit::Return) {
                body.exit = Exit::jump(end);
            }
            pass.inside(Open { label: end, onward: Exit::jump(end), mask: None }, body)
        });
        Exit::Return
    });
}

/// The scope being handled.
struct Group(Scope);

impl Group {
    fn takes_part_in(&self, op: Op) -> bool {
        op.scope() >= Some(self.0)
    }

    fn meets_in(&self, region: &Region) -> bool {
        region.any_inst(|inst| self.takes_part_in(inst.op))
    }
}

/// A value counts as uniform only if switched-off items can compute it too.
impl Rules for Group {
    fn result(&self, inst: &Inst, operands: Spread) -> Spread {
        let unguarded = self.takes_part_in(inst.op) || inst.op.is_speculatable(&inst.args);
        if unguarded { Spread::of_result(inst.op, operands) } else { Spread::ByItem }
    }

    fn is_opaque(&self, node: &Labelled) -> bool {
        !self.meets_in(&node.body)
    }
}

/// A label around the current statement, outside any guard.
struct Open {
    label: Label,
    /// Where the group goes when none of its items is left running: the block's end, or the loop's next round.
    onward: Exit,
    mask: Option<Mask>,
}

/// The private memory of a masked label.
#[derive(Clone)]
struct Mask {
    waiting: Value,
    args: Vec<Value>,
}

/// Statements that are waiting to be put under one guard.
#[derive(Default)]
struct Run {
    stmts: Vec<Stmt>,
    results: FxHashSet<Value>,
}

struct Converge<'k> {
    ir: Builder<'k>,
    group: Group,
    uniformity: Uniformity,
    /// The address of the `bool` that is false while the item is switched off.
    active: Value,
    around: Vec<Open>,
    run: Run,
}

impl<'k> Emit<'k> for Converge<'k> {
    fn ir(&mut self) -> &mut Builder<'k> {
        &mut self.ir
    }
}

impl Converge<'_> {
    fn agrees_on(&self, spread: Spread) -> bool {
        spread <= Spread::of(self.group.0)
    }

    fn open(&self, label: Label) -> Option<&Open> {
        self.around.iter().find(|open| open.label == label)
    }

    fn is_masked(&self, label: Label) -> bool {
        self.open(label).is_some_and(|open| open.mask.is_some())
    }

    fn onward(&self) -> Exit {
        self.around.last().expect("the kernel's end is always open").onward.clone()
    }

    fn is_active(&mut self) -> Value {
        self.ir.load(Scalar::Bool, self.active)
    }

    fn inside(&mut self, open: Open, body: Region) -> Exit {
        self.around.push(open);
        let exit = self.together(body);
        self.around.pop();
        exit
    }

    /// Emits a region that the whole group goes through.
    fn together(&mut self, region: Region) -> Exit {
        for stmt in region.stmts {
            if self.needs_group(&stmt) {
                self.guard(None);
                match stmt {
                    Stmt::Inst(inst) => self.collective(inst),
                    Stmt::If(condition, body) => self.branch(condition, body),
                    Stmt::Block(block) => self.labelled_block(block),
                }
            } else if self.can_skip_guard(&stmt) {
                self.ir.push(stmt);
            } else {
                self.run.results.extend(stmt.results().iter().map(|&result| Value::from(result)));
                self.run.stmts.push(stmt);
            }
        }
        match region.exit {
            Exit::Jump(label, args) if !self.is_masked(label) => {
                self.guard(None);
                Exit::Jump(label, args)
            }
            Exit::Loop(node, first) if self.group.meets_in(&node.body) => {
                self.guard(None);
                self.looped(*node, first)
            }
            exit => {
                self.guard(Some(exit));
                self.onward()
            }
        }
    }

    fn needs_group(&self, stmt: &Stmt) -> bool {
        let Some(body) = stmt.inner() else {
            return matches!(stmt, Stmt::Inst(inst) if self.group.takes_part_in(inst.op));
        };
        self.group.meets_in(body)
            || body.escapes().iter().any(|&label| self.open(label).is_some_and(|open| open.mask.is_none()))
            || stmt.results().iter().any(|&result| self.agrees_on(self.uniformity.value(result.into())))
    }

    /// Whether switched-off items can run the statement too, and before those that are waiting.
    fn can_skip_guard(&self, stmt: &Stmt) -> bool {
        let is_harmless = |inst: &Inst| inst.op.is_speculatable(&inst.args);
        let mut waits = false;
        stmt.for_each_operand(|operand| waits |= self.run.results.contains(&operand));
        let harmless = match stmt {
            Stmt::Inst(inst) => is_harmless(inst),
            Stmt::Block(block) => block.falls_through() && !block.body.any_inst(|inst| !is_harmless(inst)),
            Stmt::If(..) => false,
        };
        harmless && !waits
    }

    /// Emits the waiting statements, and then `exit` if given, for the items that are switched on.
    fn guard(&mut self, exit: Option<Exit>) {
        let stmts = std::mem::take(&mut self.run).stmts;
        if stmts.is_empty() && exit.is_none() {
            return;
        }
        // The guard's results take over the names of the variables defined in it.
        let results = Vec::from_iter(stmts.iter().flat_map(Stmt::results).copied());
        self.block(results.clone(), |this, end| {
            let skip = Exit::Jump(end, zeros(&results));
            let active = this.is_active();
            this.ir.exit_unless(active, skip.clone());

            let exit = exit.unwrap_or_else(|| Exit::Jump(end, results.iter().map(|&var| var.into()).collect()));
            let mut body = Region { stmts, exit };
            body.rename_results(this.ir.kernel);
            body.visit_mut(&mut |region| {
                let (code, switched_off) = this.capture(|this| this.switch_off(&region.exit));
                if switched_off {
                    region.stmts.extend(code);
                    region.exit = skip.clone();
                }
            });
            this.ir.inline(body)
        });
    }

    /// Emits what an item does instead of taking `exit`, and returns whether that exit leaves the guard.
    fn switch_off(&mut self, exit: &Exit) -> bool {
        match exit {
            Exit::Jump(label, args) => {
                let Some(mask) = self.open(*label).and_then(|open| open.mask.clone()) else { return false };
                self.save(&mask, args, true);
            }
            Exit::Loop(..) => return false,
            Exit::Return | Exit::Abort => {}
        }
        self.ir.store(self.active, false);
        true
    }

    fn mask(&mut self, params: &[Var], args: &[Value]) -> Mask {
        let mut slot = |ty: Scalar| self.ir.kernel.allocate(ty.size(), ty.size(), Storage::Private);
        let mask = Mask { waiting: slot(Scalar::Bool), args: params.iter().map(|param| slot(param.ty)).collect() };
        self.save(&mask, args, false);
        mask
    }

    fn save(&mut self, mask: &Mask, args: &[Value], waiting: bool) {
        mask.args.iter().zip(args).for_each(|(&slot, &arg)| self.ir.store(slot, arg));
        self.ir.store(mask.waiting, waiting);
    }

    /// Switches on the items that wait at a label, and gives its parameters their values.
    fn resume(&mut self, mask: &Mask, params: &[Var]) {
        let (active, waiting) = (self.is_active(), self.ir.load(Scalar::Bool, mask.waiting));
        let active = self.ir.binary(BinaryOp::Or, active, waiting);
        self.ir.store(self.active, active);
        self.ir.store(mask.waiting, false);
        for (&param, &slot) in params.iter().zip(&mask.args) {
            self.ir.inst(Some(param), Op::Load(param.ty), &[slot]);
        }
    }

    fn collective(&mut self, mut inst: Inst) {
        self.ir.at = inst.at;
        let active = self.is_active();
        match inst.op {
            Op::Any(_) | Op::Ballot => inst.args[0] = self.ir.binary(BinaryOp::And, inst.args[0], active),
            Op::AnyAbsent => (inst.op, inst.args) = (Op::Any(Scope::WorkGroup), [self.ir.not(active)][..].into()),
            Op::Matrix(MatrixOp::MulAdd(_)) => {
                for factor in &mut inst.args[..2] {
                    *factor = self.ir.value(Op::Select, &[active, *factor, Value::zero(factor.ty())]);
                }
            }
            Op::PresenceBarrier => {
                let is_alone = self.ir.kernel.shape.width == 1;
                let present = if is_alone { active } else { self.ir.value(Op::Any(Scope::SubGroup), &[active]) };
                let lane = self.ir.id(Id::Lane);
                let is_first = self.ir.compare(CompareOp::Eq, lane, 0_u32);
                self.ir.when(is_first, |ir| {
                    let sub_group = ir.id(Id::SubGroup);
                    let sub_group = ir.convert(sub_group, Scalar::U64);
                    let entry = ir.value(Op::Offset(1), &[inst.args[0], sub_group]);
                    ir.store(entry, present);
                });
                return self.ir.effect(Op::Barrier(Scope::WorkGroup), &[]);
            }
            _ => {}
        }
        self.ir.push(Stmt::Inst(inst));
    }

    fn branch(&mut self, condition: Value, body: Region) {
        if self.agrees_on(self.uniformity.value(condition)) {
            let body = self.region(|this| this.together(body));
            return self.ir.push(Stmt::If(condition, body));
        }
        let (active, otherwise) = (self.is_active(), self.ir.not(condition));
        let [enters, passes] = [condition, otherwise].map(|side| self.ir.binary(BinaryOp::And, active, side));
        self.ir.store(self.active, enters);
        self.block(vec![], |this, label| this.inside(Open { label, onward: Exit::jump(label), mask: None }, body));
        self.ir.store(self.active, passes);
    }

    fn labelled_block(&mut self, Labelled { label, params, body }: Labelled) {
        if self.agrees_on(self.uniformity.label(label)) {
            let open = Open { label, onward: Exit::Jump(label, zeros(&params)), mask: None };
            let body = self.region(|this| this.inside(open, body));
            return self.ir.push(Stmt::Block(Labelled { label, params, body }));
        }
        let all_return = !self.jumps_to_masked(&body) && !body.any_exit(|exit| matches!(exit, Exit::Abort));
        let (before, mask) = (self.is_active(), self.mask(&params, &zeros(&params)));
        let open = Open { label, onward: Exit::jump(label), mask: Some(mask.clone()) };
        let body = self.region(|this| this.inside(open, body));
        self.ir.push(Stmt::Block(Labelled { label, params: vec![], body }));
        self.resume(&mask, &params);
        if all_return {
            // The same value, but one that later passes can often see to be true.
            self.ir.store(self.active, before);
        }
    }

    fn jumps_to_masked(&self, region: &Region) -> bool {
        region.escapes().into_iter().any(|label| self.is_masked(label))
    }

    fn looped(&mut self, Labelled { label, params, body }: Labelled, first: Vec<Value>) -> Exit {
        let mask = (!self.agrees_on(self.uniformity.label(label))).then(|| self.mask(&params, &first));
        let (kept, first) = if mask.is_some() { (vec![], vec![]) } else { (params.clone(), first) };

        // Items may leave one by one, and then the group has to ask in every round whether any is left. If they leave
        // together, the question only matters after a panic, when the loop's own test may never come true.
        let timer = (mask.is_none() && !self.jumps_to_masked(&body)).then(|| Timer::start(&mut self.ir));
        let (scope, done) = (self.group.0, self.onward());
        let leave_if_empty = |this: &mut Self| {
            let active = this.is_active();
            let any = this.ir.value(Op::Any(scope), &[active]);
            this.ir.exit_unless(any, done);
        };

        let onward = Exit::Jump(label, kept.iter().map(|&param| param.into()).collect());
        let body = self.region(|this| {
            mask.iter().for_each(|mask| this.resume(mask, &params));
            match timer {
                Some(timer) => timer.when_due(this, leave_if_empty),
                None => leave_if_empty(this),
            }
            this.inside(Open { label, onward, mask }, body)
        });
        Exit::Loop(Box::new(Labelled { label, params: kept, body }), first)
    }
}

fn zeros(params: &[Var]) -> Vec<Value> {
    params.iter().map(|param| Value::zero(param.ty)).collect()
}
