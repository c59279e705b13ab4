//! Copies of statements, with new names for all that they define.

use rustc_hash::FxHashMap;

use super::{Exit, Inst, Kernel, Label, Labelled, Region, Stmt, Value, Var};

pub(crate) struct Copier<'k> {
    kernel: &'k mut Kernel,
    values: FxHashMap<Var, Value>,
    labels: FxHashMap<Label, Label>,
}

impl<'k> Copier<'k> {
    /// The copies will have these values in place of these variables.
    pub(crate) fn new(kernel: &'k mut Kernel, values: impl IntoIterator<Item = (Var, Value)>) -> Self {
        Self { kernel, values: values.into_iter().collect(), labels: FxHashMap::default() }
    }

    /// The copies will jump to `new` in place of `old`.
    pub(crate) fn redirect(mut self, old: Label, new: Label) -> Self {
        self.labels.insert(old, new);
        self
    }

    fn value(&self, value: Value) -> Value {
        if let Value::Var(var) = value { *self.values.get(&var).unwrap_or(&value) } else { value }
    }

    pub(crate) fn values(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    pub(crate) fn stmt(&mut self, stmt: &Stmt) -> Stmt {
        match stmt {
            Stmt::Inst(inst) => Stmt::Inst(Inst {
                op: self.kernel.with_own_site(inst.op),
                args: self.values(&inst.args).into(),
                result: inst.result.map(|result| self.define(result)),
                ..*inst
            }),
            Stmt::If(condition, body) => Stmt::If(self.value(*condition), self.region(body)),
            Stmt::Block(block) => Stmt::Block(self.labelled(block)),
        }
    }

    /// Appends copies of all but the `If`s to `copies`, and returns the conditions on which those would have left.
    pub(crate) fn straight(&mut self, stmts: &[Stmt], copies: &mut Vec<Stmt>) -> Vec<Value> {
        let mut leaves = Vec::new();
        for stmt in stmts {
            match stmt {
                Stmt::If(condition, _) => leaves.push(self.value(*condition)),
                _ => copies.push(self.stmt(stmt)),
            }
        }
        leaves
    }

    fn define(&mut self, old: Var) -> Var {
        let new = self.kernel.var(old.ty);
        self.values.insert(old, new.into());
        new
    }

    fn labelled(&mut self, node: &Labelled) -> Labelled {
        let label = self.kernel.label_like(node.label);
        self.labels.insert(node.label, label);
        let params = node.params.iter().map(|&param| self.define(param)).collect();
        Labelled { label, params, body: self.region(&node.body) }
    }

    pub(crate) fn region(&mut self, region: &Region) -> Region {
        let stmts = region.stmts.iter().map(|stmt| self.stmt(stmt)).collect();
        let exit = match &region.exit {
            Exit::Jump(label, args) => Exit::Jump(*self.labels.get(label).unwrap_or(label), self.values(args)),
            Exit::Loop(node, first) => {
                let first = self.values(first);
                Exit::Loop(Box::new(self.labelled(node)), first)
            }
            exit => exit.clone(),
        };
        Region { stmts, exit }
    }
}
