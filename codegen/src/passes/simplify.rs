//! Folds constants, shares repeated computations, drops repeated checks, and dissolves needless blocks.
//!
//! No rule changes which items reach a collective together.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Converged;
use super::jump_threading::thread_jumps;
use crate::ir::{BinaryOp, CompareOp, Exit, Inst, Kernel, Labelled, Location, Math, Op, Region, Scalar, Stmt, UnaryOp};
use crate::ir::{Label, MatrixOp, Operands, Value, Var, fold};

pub(super) fn simplify(kernel: &mut Kernel, converged: Converged) {
    let body = std::mem::take(&mut kernel.body);
    let mut pass = Simplify {
        kernel,
        converged,
        replaced: FxHashMap::default(),
        known: FxHashMap::default(),
        learnt: Vec::new(),
        negations: FxHashMap::default(),
        extracted: FxHashMap::default(),
        order: FxHashMap::default(),
        loops: Vec::new(),
    };
    kernel.body = pass.region(body);
}

/// Something whose value can be known for the rest of a region.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Question {
    Result(Op, Operands, Math),
    Condition(Value),
}

struct Simplify<'k> {
    kernel: &'k mut Kernel,
    converged: Converged,
    replaced: FxHashMap<Var, Value>,
    known: FxHashMap<Question, Value>,
    /// The keys of `known`, oldest first.
    learnt: Vec<Question>,
    /// How to compute the opposite of a `bool` without `Not`.
    negations: FxHashMap<Var, (Op, Operands)>,
    /// The tile that an element has been taken from, and its index there.
    extracted: FxHashMap<Value, (Value, u8)>,
    /// When each variable was defined, counting from 1. Kernel parameters are left out.
    order: FxHashMap<Var, usize>,
    /// The loops around the current region.
    loops: Vec<Label>,
}

impl Simplify<'_> {
    fn resolve(&self, mut value: Value) -> Value {
        while let Value::Var(var) = value
            && let Some(&new) = self.replaced.get(&var)
        {
            value = new;
        }
        value
    }

    fn resolve_all(&self, values: &mut [Value]) {
        values.iter_mut().for_each(|value| *value = self.resolve(*value));
    }

    fn define(&mut self, vars: &[Var]) {
        for &var in vars {
            self.order.insert(var, self.order.len() + 1);
        }
    }

    fn learn(&mut self, question: Question, answer: Value) {
        self.learnt.push(question.clone());
        self.known.insert(question, answer);
    }

    /// Runs `work`, and forgets what it learns.
    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.learnt.len();
        let result = work(self);
        for question in self.learnt.drain(mark..) {
            self.known.remove(&question);
        }
        result
    }

    fn region(&mut self, region: Region) -> Region {
        let mut stmts = Vec::new();
        let exit = self.scoped(|this| this.splice(region, &mut stmts));
        let exit = self.bypass(&mut stmts, exit);
        // A last branch that only goes where the region goes anyway.
        while let (Some(Stmt::If(_, Region { stmts: inner, exit: Exit::Jump(a, x) })), Exit::Jump(b, y)) =
            (stmts.last(), &exit)
            && inner.is_empty()
            && (a, x) == (b, y)
        {
            stmts.pop();
        }
        Region { stmts, exit }
    }

    /// Dissolves a last block that only its branches leave, if the region then goes straight to the end of another, as
    /// the `else` of a `let` does with `break`. What those branches have ruled out is then known further on.
    fn bypass(&self, stmts: &mut Vec<Stmt>, exit: Exit) -> Exit {
        let goes_elsewhere = |block: &Labelled| matches!(block.body.exit, Exit::Jump(to, _) if to != block.label);
        let is_detour = |last: &mut Stmt| {
            matches!(last, Stmt::Block(block) if block.params.is_empty() && goes_elsewhere(block))
                && matches!(exit, Exit::Jump(to, _) if !self.loops.contains(&to))
        };
        let Some(Stmt::Block(Labelled { label, mut body, .. })) = stmts.pop_if(is_detour) else { return exit };
        body.visit_mut(&mut |region| {
            if matches!(region.exit, Exit::Jump(to, _) if to == label) {
                region.exit = exit.clone();
            }
        });
        stmts.extend(body.stmts);
        body.exit
    }

    /// Appends a region's simplified statements to `out`, and returns its exit.
    fn splice(&mut self, region: Region, out: &mut Vec<Stmt>) -> Exit {
        for stmt in region.stmts {
            let exit = match stmt {
                Stmt::Inst(inst) => {
                    self.inst(inst, out);
                    None
                }
                Stmt::If(condition, body) => self.branch(self.resolve(condition), body, out),
                Stmt::Block(block) => self.block(block, out),
            };
            if let Some(exit) = exit {
                return exit;
            }
        }
        match region.exit {
            Exit::Jump(label, mut args) => {
                self.resolve_all(&mut args);
                Exit::Jump(label, args)
            }
            Exit::Loop(node, first) => self.looped(*node, first, out),
            exit => exit,
        }
    }

    fn inst(&mut self, mut inst: Inst, out: &mut Vec<Stmt>) {
        self.resolve_all(&mut inst.args);
        if let Some(result) = inst.result {
            if let (Op::Unary(UnaryOp::Not), [Value::Var(x)]) = (inst.op, &inst.args[..])
                && let Some(negation) = self.negations.get(x)
            {
                (inst.op, inst.args) = negation.clone();
                self.resolve_all(&mut inst.args);
            }
            if let Some(value) = self.answer(&inst, result) {
                self.replaced.insert(result, value);
                return;
            }
            self.negations.extend(negation(&inst).map(|negation| (result, negation)));
            self.define(&[result]);
        }
        out.push(Stmt::Inst(inst));
    }

    /// A value that equals the instruction's result. If there is none, `result` will serve next time.
    fn answer(&mut self, inst: &Inst, result: Var) -> Option<Value> {
        if let Some(value) = fold(self.kernel, inst.op, &inst.args) {
            return Some(value);
        }
        match inst.op {
            Op::Matrix(MatrixOp::Extract(index)) => _ = self.extracted.insert(result.into(), (inst.args[0], index)),
            Op::Matrix(MatrixOp::Build(_)) if let Some(tile) = self.tile_of(&inst.args) => return Some(tile),
            _ => {}
        }
        let full_ballot = inst.op == Op::Ballot && self.converged == Converged::Yes;
        let shape = self.kernel.shape;
        if full_ballot && inst.args[0] == true.into() && shape.items().is_multiple_of(shape.width) {
            return Some((u64::MAX >> (64 - shape.width)).into());
        }
        if inst.op.is_pure() || full_ballot {
            let question = Question::Result(inst.op, inst.args.clone(), inst.math);
            if let Some(&earlier) = self.known.get(&question) {
                return Some(earlier);
            }
            self.learn(question, result.into());
        }
        None
    }

    /// The tile whose elements these are, each in its place.
    fn tile_of(&self, share: &[Value]) -> Option<Value> {
        let &(tile, _) = self.extracted.get(&share[0])?;
        (0..).zip(share).all(|(index, element)| self.extracted.get(element) == Some(&(tile, index))).then_some(tile)
    }

    fn branch(&mut self, condition: Value, body: Region, out: &mut Vec<Stmt>) -> Option<Exit> {
        let question = Question::Condition(condition);
        if let Some(taken) = self.known.get(&question).unwrap_or(&condition).bits() {
            return (taken != 0).then(|| self.splice(body, out));
        }
        let body = self.scoped(|this| {
            this.learn(question.clone(), true.into());
            this.region(body)
        });
        self.learn(question, false.into());
        if !thread_jumps(self.kernel, out, condition, &body) {
            out.push(Stmt::If(condition, body));
        }
        None
    }

    fn block(&mut self, mut block: Labelled, out: &mut Vec<Stmt>) -> Option<Exit> {
        let start = self.order.len();
        block.body = self.region(block.body);
        let jumps = block.body.jumps_to(block.label);
        let leaves = |region: &Region| matches!(region.exit, Exit::Jump(target, _) if target == block.label);
        let branch = block.body.stmts.iter().position(|stmt| matches!(stmt, Stmt::If(_, body) if leaves(body)));

        let exit = match (jumps.len(), branch) {
            (0, _) => {
                out.extend(block.body.stmts);
                return Some(block.body.exit);
            }
            (1, None) if leaves(&block.body) => {
                out.extend(block.body.stmts);
                block.body.exit
            }
            (1, Some(branch)) => self.invert(block.body, branch, out),
            _ if is_logic(&block) => self.flatten_logic(block.body, out),
            _ => {
                // The statements before the first jump to the block's end may as well come before the block. That shows
                // the test and the step of a loop that has a `continue`.
                let stays = |stmt: &&Stmt| stmt.inner().is_none_or(|inner| inner.jumps_to(block.label).is_empty());
                let leading = Vec::from_iter(block.body.stmts.iter().take_while(stays));
                let defined = FxHashSet::from_iter(leading.iter().flat_map(|stmt| stmt.results()));
                let is_inside = |var: Var| self.order.get(&var) > Some(&start) && !defined.contains(&var);
                let (has_exit, leading) = (leading.iter().any(|stmt| matches!(stmt, Stmt::If(..))), leading.len());
                let common = |i: usize| {
                    let arg = Some(jumps[0][i]).filter(|&arg| jumps.iter().all(|args| args[i] == arg));
                    arg.filter(|&arg| !matches!(arg, Value::Var(var) if is_inside(var)))
                };
                let common: Vec<_> = (0..block.params.len()).map(common).collect();
                let keep = self.replace(&block.params, &common);
                if has_exit || keep.contains(&false) {
                    out.extend(block.body.stmts.drain(..leading));
                }
                block.retain_params(&keep);
                self.define(&block.params);
                out.push(Stmt::Block(block));
                return None;
            }
        };
        if let Exit::Jump(_, args) = exit {
            self.replaced.extend(block.params.into_iter().zip(args));
        }
        None
    }

    /// Replaces the parameters that have a value, and returns which have none.
    fn replace(&mut self, params: &[Var], values: &[Option<Value>]) -> Vec<bool> {
        self.replaced.extend(params.iter().zip(values).filter_map(|(&param, &value)| Some((param, value?))));
        values.iter().map(Option::is_none).collect()
    }

    /// Turns `before; if c { a }; b` into `before; if !c { b }; a`, appends it to `out`, and returns the exit of `a`.
    fn invert(&mut self, mut body: Region, branch: usize, out: &mut Vec<Stmt>) -> Exit {
        let rest = Region { stmts: body.stmts.split_off(branch + 1), exit: body.exit };
        let Some(Stmt::If(condition, taken)) = body.stmts.pop() else { unreachable!("`branch` is an `If`") };
        out.extend(body.stmts);
        let negation = self.logic(Op::Unary(UnaryOp::Not), &[condition], out);
        out.push(Stmt::If(negation, rest));
        out.extend(taken.stmts);
        taken.exit
    }

    /// Computes the result of a block for which [`is_logic`] holds without branches, and returns a jump that gives it.
    fn flatten_logic(&mut self, body: Region, out: &mut Vec<Stmt>) -> Exit {
        let Exit::Jump(label, mut result) = body.exit else { unreachable!("it is logic") };
        let (branches, insts): (Vec<_>, Vec<_>) = body.stmts.into_iter().partition(|stmt| matches!(stmt, Stmt::If(..)));
        out.extend(insts);
        for branch in branches.into_iter().rev() {
            let Stmt::If(condition, Region { exit: Exit::Jump(_, early), .. }) = branch else {
                unreachable!("it is logic")
            };
            result[0] = if early[0] == true.into() {
                self.logic(Op::Binary(BinaryOp::Or), &[condition, result[0]], out)
            } else {
                let passes = self.logic(Op::Unary(UnaryOp::Not), &[condition], out);
                self.logic(Op::Binary(BinaryOp::And), &[passes, result[0]], out)
            };
        }
        Exit::Jump(label, result)
    }

    /// Appends a new instruction on `bool`s.
    fn logic(&mut self, op: Op, args: &[Value], out: &mut Vec<Stmt>) -> Value {
        let result = self.kernel.var(Scalar::Bool);
        self.inst(Inst { result: Some(result), op, args: args.into(), math: Math::Exact, at: position(out) }, out);
        self.resolve(result.into())
    }

    fn looped(&mut self, mut node: Labelled, mut first: Vec<Value>, out: &mut Vec<Stmt>) -> Exit {
        self.resolve_all(&mut first);
        self.define(&node.params);
        self.loops.push(node.label);
        node.body = self.region(node.body);
        self.loops.pop();
        let jumps = node.body.jumps_to(node.label);
        let repeats = !jumps.is_empty();
        let invariant = |(i, (&param, &first)): (usize, (&Var, &Value))| {
            jumps.iter().all(|args| args[i] == first || args[i] == param.into()).then_some(first)
        };
        let invariants: Vec<_> = node.params.iter().zip(&first).enumerate().map(invariant).collect();
        let keep = self.replace(&node.params, &invariants);
        if keep.contains(&false) {
            node.body.substitute(&self.replaced);
        }
        if !repeats {
            out.extend(node.body.stmts);
            return node.body.exit;
        }
        let mut exit = Exit::Loop(Box::new(node), first);
        exit.retain_params(&keep);
        exit
    }
}

/// Whether a block is a chain of `&&` and `||` whose operands are harmless to compute.
fn is_logic(block: &Labelled) -> bool {
    let gives = |region: &Region| match &region.exit {
        Exit::Jump(label, args) if *label == block.label && args.len() == 1 && args[0].ty() == Scalar::Bool => {
            Some(args[0])
        }
        _ => None,
    };
    gives(&block.body).is_some()
        && block.body.stmts.iter().all(|stmt| match stmt {
            Stmt::Inst(inst) => inst.op.is_speculatable(&inst.args),
            Stmt::If(_, body) => body.stmts.is_empty() && gives(body).is_some_and(|value| value.bits().is_some()),
            Stmt::Block(_) => false,
        })
}

/// The position of the last instruction.
fn position(stmts: &[Stmt]) -> Location {
    stmts
        .iter()
        .rev()
        .find_map(|stmt| if let Stmt::Inst(inst) = stmt { Some(inst.at) } else { None })
        .unwrap_or_default()
}

/// An instruction that gives the opposite of this one's result.
fn negation(inst: &Inst) -> Option<(Op, Operands)> {
    match (inst.op, &inst.args[..]) {
        (Op::Unary(UnaryOp::Not), &[x]) => Some((Op::Bitcast(x.ty()), [x][..].into())),
        (Op::Compare(op), &[x, y]) if !x.ty().is_float() || matches!(op, CompareOp::Eq | CompareOp::Ne) => {
            let (opposite, operands) = op.opposite([x, y]);
            Some((Op::Compare(opposite), operands.into()))
        }
        _ => None,
    }
}
