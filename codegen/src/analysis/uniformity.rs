//! Which values, and which decisions, are the same in all items that compute them together.
//!
//! Differences start at a few instructions, such as the local id, and spread in two ways: to the results computed from
//! a value, and to a label's parameters when items can reach the label by different jumps or in different rounds. The
//! analysis starts from "all the same" and walks the kernel until nothing more spreads.

use super::Spaces;
use crate::ir::{Exit, Id, Inst, Kernel, Label, Labelled, Location, Op, Region, Scope, Stmt, Value, Var};

/// How widely a value can differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Spread {
    /// The value is the same in a whole work-group.
    #[default]
    Uniform,
    /// The value is the same in each sub-group.
    BySubGroup,
    ByItem,
}

impl Spread {
    /// The widest spread that leaves a value the same throughout `scope`.
    pub(crate) fn of(scope: Scope) -> Self {
        match scope {
            Scope::WorkGroup => Self::Uniform,
            Scope::SubGroup => Self::BySubGroup,
        }
    }

    /// The spread of an instruction's result, if what it reads from memory is as uniform as the address.
    pub(crate) fn of_result(op: Op, operands: Self) -> Self {
        match op {
            Op::Id(Id::Local | Id::Lane) => Self::ByItem,
            Op::Id(Id::SubGroup) | Op::Ballot => Self::BySubGroup,
            Op::Any(scope) => Self::of(scope),
            // An absent source gives each item its own unspecified value.
            Op::Shuffle(_) | Op::Matrix(_) => Self::ByItem,
            _ => operands,
        }
    }
}

/// Where differences start.
pub(crate) trait Rules {
    /// The spread of the instruction's result, given the widest among its operands.
    fn result(&self, inst: &Inst, operands: Spread) -> Spread;

    /// The spread of a label's parameter, given that of an argument and of the jump that passes it.
    fn param(&self, _param: Var, passed: Spread) -> Spread {
        passed
    }

    /// Whether to assume that items leave this loop at different times, whatever its conditions are.
    fn is_opaque(&self, _loop: &Labelled) -> bool {
        false
    }
}

/// What holds when a kernel runs as written.
impl Rules for Spaces<'_> {
    fn result(&self, inst: &Inst, operands: Spread) -> Spread {
        if self.reads_what_may_change(inst) { Spread::ByItem } else { Spread::of_result(inst.op, operands) }
    }
}

pub(crate) struct Uniformity {
    /// The spread of each variable and label, by its id.
    spreads: Vec<Spread>,
    /// A collective that some items of its group may go past.
    bypassed: Option<(Op, Location)>,
    /// A collective before which some items of its group may have finished.
    deserted: Option<(Op, Location)>,
}

impl Uniformity {
    pub(crate) fn of(kernel: &Kernel) -> Self {
        Self::by(kernel, &Spaces::of(kernel))
    }

    /// What the analysis starts from.
    pub(crate) fn everywhere(kernel: &Kernel) -> Self {
        Self { spreads: vec![Spread::Uniform; kernel.names as usize], bypassed: None, deserted: None }
    }

    pub(crate) fn by(kernel: &Kernel, rules: &impl Rules) -> Self {
        let found = Self::everywhere(kernel);
        let mut walk = Walk { rules, found, around: Vec::new(), departed: Spread::Uniform, changed: true };
        while std::mem::take(&mut walk.changed) {
            walk.departed = Spread::Uniform;
            walk.region(&kernel.body);
        }
        walk.found
    }

    pub(crate) fn value(&self, value: Value) -> Spread {
        if let Value::Var(var) = value { self.spreads[var.id as usize] } else { Spread::Uniform }
    }

    /// How widely the items that arrive at a label can differ in which jump they took, and when.
    pub(crate) fn label(&self, label: Label) -> Spread {
        self.spreads[label.0 as usize]
    }

    /// A collective that some items of its group may miss. With `may_finish`, those that have finished do not count.
    pub(crate) fn divergent_collective(&self, may_finish: bool) -> Option<(Op, Location)> {
        self.bypassed.or(self.deserted.filter(|_| !may_finish))
    }
}

/// A construct around the current statement.
struct Open<'k> {
    node: Option<&'k Labelled>,
    /// How widely items have parted here: by the condition of an `If`, or by jumps to the label so far.
    parted: Spread,
}

struct Walk<'k, R> {
    rules: &'k R,
    found: Uniformity,
    around: Vec<Open<'k>>,
    /// How widely items have parted by leaving the kernel.
    departed: Spread,
    changed: bool,
}

impl<'k, R: Rules> Walk<'k, R> {
    fn widen(&mut self, id: u32, spread: Spread) {
        let known = &mut self.found.spreads[id as usize];
        self.changed |= spread > *known;
        *known = spread.max(*known);
    }

    fn pass(&mut self, params: &[Var], args: &[Value], control: Spread) {
        for (param, &arg) in params.iter().zip(args) {
            self.widen(param.id, self.rules.param(*param, self.found.value(arg).max(control)));
        }
    }

    /// How widely the items that entered `around[depth - 1]` differ in whether they get here.
    fn control(&self, depth: usize) -> Spread {
        self.around[depth..].iter().map(|open| open.parted).max().unwrap_or_default()
    }

    fn inside(&mut self, node: Option<&'k Labelled>, parted: Spread, body: &'k Region) {
        self.around.push(Open { node, parted });
        self.region(body);
        self.around.pop();
    }

    fn inst(&mut self, inst: &Inst) {
        if let Some(result) = inst.result {
            let operands = inst.args.iter().map(|&arg| self.found.value(arg)).max().unwrap_or_default();
            self.widen(result.id, self.rules.result(inst, operands));
        }
        let Some(spread) = inst.op.scope().map(Spread::of) else { return };
        if self.control(0) > spread {
            self.found.bypassed = Some((inst.op, inst.at));
        }
        if self.departed > spread {
            self.found.deserted = Some((inst.op, inst.at));
        }
    }

    fn region(&mut self, region: &'k Region) {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) => self.inst(inst),
                Stmt::If(condition, body) => self.inside(None, self.found.value(*condition), body),
                Stmt::Block(block) => self.inside(Some(block), Spread::Uniform, &block.body),
            }
        }
        match &region.exit {
            Exit::Jump(label, args) => self.jump(*label, args),
            Exit::Loop(node, first) => self.looped(node, first),
            Exit::Return | Exit::Abort => self.departed = self.departed.max(self.control(0)),
        }
    }

    fn jump(&mut self, label: Label, args: &[Value]) {
        let mut around = self.around.iter().enumerate();
        let target = around.find_map(|(depth, open)| Some((depth, open.node.filter(|node| node.label == label)?)));
        let (depth, node) = target.expect("a jump goes to a label around it");
        self.widen(label.0, self.control(depth + 1));
        self.around[depth].parted = self.found.label(label);
        self.pass(&node.params, args, self.found.label(label));
    }

    fn looped(&mut self, node: &'k Labelled, first: &[Value]) {
        self.pass(&node.params, first, Spread::Uniform);
        let parted = if self.rules.is_opaque(node) { Spread::ByItem } else { Spread::Uniform };
        // Items that leave in one round are missing from the start of the next.
        loop {
            let state = |walk: &Self| (walk.departed, walk.around.iter().map(|open| open.parted).collect::<Vec<_>>());
            let before = state(self);
            self.inside(Some(node), parted, &node.body);
            if state(self) == before {
                break;
            }
        }
    }
}
