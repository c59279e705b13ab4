//! Speculation: gives a run of arithmetic one branch for all its rare cases, in place of one for each.
//!
//! The math library branches on whether its argument is extreme, and so does a GPU's code for a division or a root. A
//! target can neither overlap nor share the work on the two sides of such a branch. So a run of statements that only
//! compute first takes the usual side of every one, and notes whether it was right to. If not, the original statements
//! compute the run's results again.

use rustc_hash::{FxHashMap, FxHashSet};

use super::estimates::{is_estimable, refine};
use crate::analysis::Spaces;
use crate::ir::{BinaryOp, Builder, Copier, Emit, Exit, Inst, Kernel, Op, Region, Scalar, Stmt, Storage, UnaryOp};
use crate::ir::{Value, values};
use crate::target::TargetInfo;

/// A run ends once it has this many bets, since its operands stay in registers until its end.
const MAX_BETS: usize = 16;

/// Whether [`speculate`] may change a kernel.
pub(crate) fn has_rare_cases(kernel: &Kernel, target: &TargetInfo) -> bool {
    kernel.body.any_inst(|inst| matches!(inst.op, Op::Expect(_)) || target.has_estimates && is_estimable(inst))
}

pub(super) fn speculate(kernel: &mut Kernel, target: &TargetInfo) {
    let source = kernel.clone();
    let pass = Speculate { spaces: Spaces::of(&source), usual: usual_values(&source), target };
    let mut body = std::mem::take(&mut kernel.body);
    pass.region(&mut Builder::new(kernel), &mut body);
    kernel.body = body;
}

/// Removes the hints, which no back end takes.
pub(super) fn drop_hints(kernel: &mut Kernel) {
    kernel.replace_insts(|ir, inst| {
        let Op::Expect(_) = inst.op else { return false };
        ir.copy(inst.result, inst.args[0]);
        true
    });
}

/// The value that each condition nearly always has, where a hint says so.
fn usual_values(kernel: &Kernel) -> FxHashMap<Value, bool> {
    let mut usual = FxHashMap::<Value, bool>::default();
    kernel.body.for_each_inst(|inst| {
        let value = match inst.op {
            Op::Expect(value) => Some(value),
            Op::Unary(UnaryOp::Not) => usual.get(&inst.args[0]).map(|value| !value),
            _ => None,
        };
        usual.extend(inst.result.map(Value::from).zip(value));
    });
    usual
}

struct Speculate<'t> {
    spaces: Spaces<'t>,
    usual: FxHashMap<Value, bool>,
    target: &'t TargetInfo,
}

/// Statements that bet on a usual case, or wait for one that does.
#[derive(Default)]
struct Run {
    stmts: Vec<Stmt>,
    results: FxHashSet<Value>,
    bets: usize,
    /// The number of statements up to the last that bets.
    len: usize,
}

impl Run {
    fn push(&mut self, stmt: Stmt, bets: usize) {
        self.results.extend(values(stmt.results()));
        self.stmts.push(stmt);
        if bets > 0 {
            (self.bets, self.len) = (self.bets + bets, self.stmts.len());
        }
    }

    fn feeds(&self, stmt: &Stmt) -> bool {
        let mut feeds = false;
        stmt.for_each_operand(|operand| feeds |= self.results.contains(&operand));
        feeds
    }
}

impl Speculate<'_> {
    fn region(&self, ir: &mut Builder, region: &mut Region) {
        let (stmts, mut run) = (std::mem::take(&mut region.stmts), Run::default());
        let gather = |ir: &mut Builder| {
            for mut stmt in stmts {
                let waits = run.feeds(&stmt);
                if let Some(bets) = self.bets(&stmt).filter(|&bets| bets > 0 || waits) {
                    if bets > 0 && run.bets >= MAX_BETS {
                        self.emit(ir, std::mem::take(&mut run));
                    }
                    run.push(stmt, bets);
                    continue;
                }
                // The run reads only memory that never changes, so any other statement may go ahead of it. A long one should not.
                if waits || stmt.inner().is_some_and(Region::has_loop) {
                    self.emit(ir, std::mem::take(&mut run));
                }
                stmt.inner_mut().into_iter().for_each(|inner| self.region(ir, inner));
                ir.push(stmt);
            }
            self.emit(ir, run);
        };
        region.stmts = ir.capture(gather).0;
        if let Exit::Loop(node, _) = &mut region.exit {
            self.region(ir, &mut node.body);
        }
    }

    /// The number of a statement's bets, if it only computes, and is harmless after a lost bet.
    fn bets(&self, stmt: &Stmt) -> Option<usize> {
        // A rare side may read a table, but nothing that a statement which goes ahead could write.
        let computes =
            |inst: &Inst| inst.op.is_pure() || matches!(inst.op, Op::Load(_)) && self.spaces.is_read_only(inst.args[0]);
        match stmt {
            Stmt::Inst(inst) => self.bets_of(inst),
            Stmt::Block(block) if block.falls_through() && !block.body.any_inst(|inst| !computes(inst)) => {
                self.bets_on_usual_paths(&block.body)
            }
            _ => None,
        }
    }

    fn bets_of(&self, inst: &Inst) -> Option<usize> {
        let bets = self.estimates(inst) || inst.op == Op::Select && self.usual.contains_key(&inst.args[0]);
        inst.op.is_speculatable(&inst.args).then_some(bets.into())
    }

    fn bets_on_usual_paths(&self, region: &Region) -> Option<usize> {
        let mut bets = 0;
        for stmt in &region.stmts {
            bets += match stmt {
                Stmt::Inst(inst) => self.bets_of(inst)?,
                Stmt::If(condition, body) => match self.usual.get(condition) {
                    Some(true) => return Some(bets + 1 + self.bets_on_usual_paths(body)?),
                    Some(false) => 1,
                    None => self.bets_on_usual_paths(body)?,
                },
                Stmt::Block(block) => self.bets_on_usual_paths(&block.body)?,
            };
        }
        Some(bets)
    }

    fn estimates(&self, inst: &Inst) -> bool {
        self.target.has_estimates && is_estimable(inst)
    }

    fn emit(&self, ir: &mut Builder, Run { mut stmts, len, .. }: Run) {
        let rest = stmts.split_off(len);
        if !stmts.is_empty() {
            // The block's results take over the names of the variables defined in it.
            let results = Vec::from_iter(stmts.iter().flat_map(Stmt::results).copied());
            ir.block(results.clone(), |ir, end| {
                let original = Region { stmts, exit: Exit::Jump(end, values(&results)) };
                let has_won = ir.kernel.allocate(1, 1, Storage::Private);
                ir.store(has_won, true);
                let (mut copier, mut usual) = (Copier::default(), original.clone());
                usual.rewrite(ir, |ir, stmts| stmts.into_iter().for_each(|stmt| self.bet(ir, stmt, has_won)));
                let usual = copier.region(ir.kernel, &usual);
                let exit = ir.inline(usual);
                let has_won = ir.load(Scalar::Bool, has_won);
                let (has_lost, again) = (ir.not(has_won), copier.region(ir.kernel, &original));
                ir.push(Stmt::If(has_lost, again));
                exit
            });
        }
        ir.extend(rest);
    }

    /// Emits a statement for its usual case, and clears the `bool` at `has_won` if the case is another.
    fn bet(&self, ir: &mut Builder, mut stmt: Stmt, has_won: Value) {
        let require = |ir: &mut Builder, condition: Value| {
            let so_far = ir.load(Scalar::Bool, has_won);
            let still = ir.binary(BinaryOp::And, so_far, condition);
            ir.store(has_won, still);
        };
        let condition = match &mut stmt {
            Stmt::Inst(inst) if self.estimates(inst) => {
                return refine(ir, inst).into_iter().for_each(|condition| require(ir, condition));
            }
            Stmt::Inst(Inst { op: Op::Select, args, .. }) => Some(&mut args[0]),
            Stmt::If(condition, _) => Some(condition),
            _ => None,
        };
        if let Some(condition) = condition
            && let Some(&usual) = self.usual.get(condition)
        {
            let is_usual = if usual { *condition } else { ir.not(*condition) };
            require(ir, is_usual);
            *condition = usual.into();
        }
        ir.push(stmt);
    }
}
