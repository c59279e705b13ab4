//! Copies statements, with new names for all that they define.

use rustc_hash::FxHashMap;

use super::{AllocationId, Exit, Inst, Kernel, Label, Labelled, Op, Region, Stmt, Value, Var};

/// Maps the names of the original code to those of its copy. Each method adds the new names to the kernel that it is
/// given. A copied loop keeps its unroll hint, and a copied check gets a site of its own.
#[derive(Default)]
pub(crate) struct Copier<'s> {
    /// The kernel that has the original code, unless that is also the one that gets the copy.
    source: Option<&'s Kernel>,
    values: FxHashMap<Var, Value>,
    labels: FxHashMap<Label, Label>,
    allocations: FxHashMap<AllocationId, AllocationId>,
}

impl<'s> Copier<'s> {
    /// Copies the body of a loop, for the round that has these arguments.
    pub(crate) fn for_round(node: &Labelled, args: &[Value]) -> Self {
        Self { values: node.params.iter().copied().zip(args.iter().copied()).collect(), ..Self::default() }
    }

    /// Copies code out of another kernel.
    pub(crate) fn importing(source: &'s Kernel) -> Self {
        Self { source: Some(source), ..Self::default() }
    }

    /// Makes the copies use `new` in place of `old`.
    pub(crate) fn bind(&mut self, old: Var, new: Value) {
        self.values.insert(old, new);
    }

    /// Makes the copies jump to `new` in place of `old`.
    pub(crate) fn redirect(&mut self, old: Label, new: Label) -> &mut Self {
        self.labels.insert(old, new);
        self
    }

    /// Makes the copies use a new allocation in place of `old`.
    pub(crate) fn reallocate(&mut self, kernel: &mut Kernel, old: AllocationId) {
        let allocation = self.source.unwrap_or(kernel).allocation(old).clone();
        self.allocations.insert(old, AllocationId(kernel.allocations.len() as u32));
        kernel.allocations.push(allocation);
    }

    pub(crate) fn value(&self, value: Value) -> Value {
        match value {
            Value::Var(var) => *self.values.get(&var).unwrap_or(&value),
            Value::Address(id, offset) => Value::Address(*self.allocations.get(&id).unwrap_or(&id), offset),
            Value::Constant(_) => value,
        }
    }

    pub(crate) fn values(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    pub(crate) fn label(&self, old: Label) -> Label {
        *self.labels.get(&old).unwrap_or(&old)
    }

    /// Makes the variables that stand for some old ones from now on.
    pub(crate) fn define(&mut self, kernel: &mut Kernel, old: &[Var]) -> Vec<Var> {
        let new = kernel.vars_like(old);
        self.values.extend(old.iter().zip(&new).map(|(&old, &new)| (old, new.into())));
        new
    }

    /// Makes the label that stands for an old one from now on.
    pub(crate) fn define_label(&mut self, kernel: &mut Kernel, old: Label) -> Label {
        let (hint, new) = (self.source.unwrap_or(kernel).unroll.get(&old).copied(), kernel.label());
        kernel.unroll.extend(hint.map(|hint| (new, hint)));
        self.labels.insert(old, new);
        new
    }

    pub(crate) fn inst(&mut self, kernel: &mut Kernel, inst: &Inst) -> Inst {
        let mut copy = Inst { args: inst.args.iter().map(|&arg| self.value(arg)).collect(), ..*inst };
        if let Some(result) = &mut copy.result {
            let old = std::mem::replace(result, kernel.var(result.ty));
            self.bind(old, (*result).into());
        }
        if let Op::Fault(number) = &mut copy.op {
            let site = self.source.unwrap_or(kernel).sites[*number as usize];
            *number = kernel.sites.len() as u32;
            kernel.sites.push(site);
        }
        copy
    }

    pub(crate) fn stmt(&mut self, kernel: &mut Kernel, stmt: &Stmt) -> Stmt {
        match stmt {
            Stmt::Inst(inst) => Stmt::Inst(self.inst(kernel, inst)),
            Stmt::If(condition, body) => Stmt::If(self.value(*condition), self.region(kernel, body)),
            Stmt::Block(block) => Stmt::Block(self.labelled(kernel, block)),
        }
    }

    /// Appends copies of all but the `If`s to `copies`, and returns the conditions on which those would have left.
    pub(crate) fn straight(&mut self, kernel: &mut Kernel, stmts: &[Stmt], copies: &mut Vec<Stmt>) -> Vec<Value> {
        let mut leaves = Vec::new();
        for stmt in stmts {
            match stmt {
                Stmt::If(condition, _) => leaves.push(self.value(*condition)),
                _ => copies.push(self.stmt(kernel, stmt)),
            }
        }
        leaves
    }

    fn labelled(&mut self, kernel: &mut Kernel, node: &Labelled) -> Labelled {
        let (label, params) = (self.define_label(kernel, node.label), self.define(kernel, &node.params));
        Labelled { label, params, body: self.region(kernel, &node.body) }
    }

    pub(crate) fn region(&mut self, kernel: &mut Kernel, region: &Region) -> Region {
        let stmts = region.stmts.iter().map(|stmt| self.stmt(kernel, stmt)).collect();
        let exit = match &region.exit {
            Exit::Jump(label, args) => Exit::Jump(self.label(*label), self.values(args)),
            Exit::Loop(node, first) => {
                let first = self.values(first);
                Exit::Loop(Box::new(self.labelled(kernel, node)), first)
            }
            exit => exit.clone(),
        };
        Region { stmts, exit }
    }
}
