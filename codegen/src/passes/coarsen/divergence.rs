//! Where the items of a tile can run in step, and which values they share.
//!
//! At a branch on which the items may differ, there are three ways on. If none of them has had an effect, a check that
//! fails for any makes the thread bail out, and so does a test of the position on which they disagree, such as one for
//! an edge. Otherwise the rest of the region runs for one item after another. That needs all its paths to lead to one
//! label; if they do not, the statement around the region is treated in the same way.

use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Space, Spaces};
use crate::ir::{Exit, Id, Inst, Kernel, Label, Op, Region, Scalar, Scope, Stmt, Value, Var};

/// What becomes of an `If` whose condition differs between the items.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Branch {
    /// The thread bails out if any item would take it.
    Never,
    /// The thread bails out unless all items agree.
    Together,
}

/// The part of a region that runs for one item after another.
pub(super) struct Tail {
    /// The position of the tail's first statement.
    pub start: usize,
    /// Where the tail leads, unless that is the kernel's end.
    pub target: Option<Label>,
    /// For each argument that it passes there, the value if that is always the same one from before the tail.
    pub passed: Vec<(Scalar, Option<Value>)>,
    /// Whether the tail's checks make the thread bail out.
    pub bails: bool,
}

pub(super) struct Divergence<'k> {
    spaces: Spaces<'k>,
    /// The ids in which the items differ.
    ids: Vec<Id>,
    varying: FxHashSet<Var>,
    /// The values that depend on what buffers hold, and so have no reason to be alike in neighbouring items.
    loaded: FxHashSet<Var>,
    params: FxHashMap<Label, &'k [Var]>,
    has_had_effect: bool,
    /// The results of the instructions that come before any effect.
    early: FxHashSet<Var>,
    /// What becomes of each `If` on which the items differ, by the address of its body.
    branches: FxHashMap<*const Region, Branch>,
    /// The tail of each region that has one, by the region's address.
    tails: FxHashMap<*const Region, Tail>,
}

/// The items may leave a region for different labels, or part before a barrier in it.
struct Parted;

impl<'k> Divergence<'k> {
    /// The analysis fails if the items would have to come to a barrier one after another.
    pub(super) fn of(kernel: &'k Kernel, ids: Vec<Id>, can_bail: bool) -> Option<Self> {
        let mut this = Self {
            spaces: Spaces::of(kernel),
            ids,
            varying: FxHashSet::default(),
            loaded: FxHashSet::default(),
            params: FxHashMap::default(),
            has_had_effect: false,
            early: FxHashSet::default(),
            branches: FxHashMap::default(),
            tails: FxHashMap::default(),
        };
        loop {
            let before = (this.varying.len(), this.loaded.len());
            (this.has_had_effect, this.branches, this.tails) = (!can_bail, FxHashMap::default(), FxHashMap::default());
            this.early.clear();
            this.region(&kernel.body).ok()?;
            if before == (this.varying.len(), this.loaded.len()) {
                return Some(this);
            }
        }
    }

    /// Whether each item has its own copy of a value. An address in private memory is such a value.
    pub(super) fn varies(&self, value: Value) -> bool {
        match value {
            Value::Var(var) => self.varying.contains(&var),
            _ => self.spaces.may_be(value, Space::Private),
        }
    }

    /// Whether an instruction has to run once for each item.
    pub(super) fn repeats(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Id(id) if self.ids.contains(&id))
            || inst.op.is_atomic()
            || inst.op.scope() != Some(Scope::WorkGroup) && inst.args.iter().any(|&arg| self.varies(arg))
    }

    /// Whether the thread can still bail out where a variable is defined.
    pub(super) fn is_early(&self, var: Var) -> bool {
        self.early.contains(&var)
    }

    pub(super) fn branch(&self, body: &Region) -> Option<Branch> {
        self.branches.get(&ptr::from_ref(body)).copied()
    }

    pub(super) fn tail(&self, region: &Region) -> Option<&Tail> {
        self.tails.get(&ptr::from_ref(region))
    }

    fn is_loaded(&self, value: Value) -> bool {
        matches!(value, Value::Var(var) if self.loaded.contains(&var))
    }

    /// Whether running an instruction a second time could be noticed. A panic is reported once in any case.
    fn is_effect(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Store => self.spaces.may_race(inst.args[0]),
            op => op.has_effect() && !matches!(op, Op::Fault(_)),
        }
    }

    fn pass(&mut self, params: &[Var], args: &[Value]) {
        for (&param, &arg) in params.iter().zip(args) {
            self.varying.extend(self.varies(arg).then_some(param));
            self.loaded.extend(self.is_loaded(arg).then_some(param));
        }
    }

    fn stmt(&mut self, stmt: &'k Stmt) -> Result<(), Parted> {
        match stmt {
            Stmt::Inst(inst) => {
                let reads = matches!(inst.op, Op::Load(_)) && self.repeats(inst) || inst.op.is_atomic();
                let is_loaded = reads || inst.args.iter().any(|&arg| self.is_loaded(arg));
                self.varying.extend(inst.result.filter(|_| self.repeats(inst)));
                self.loaded.extend(inst.result.filter(|_| is_loaded));
                self.early.extend(inst.result.filter(|_| !self.has_had_effect));
                self.has_had_effect |= self.is_effect(inst);
                Ok(())
            }
            Stmt::Block(block) => {
                self.params.insert(block.label, &block.params);
                self.region(&block.body)
            }
            Stmt::If(_, body) if stmt.check_site().is_some() && !self.has_had_effect => {
                self.branches.insert(body, Branch::Never);
                Ok(())
            }
            Stmt::If(condition, body) => {
                if self.varies(*condition) {
                    if self.has_had_effect || self.is_loaded(*condition) || stmt.check_site().is_some() {
                        return Err(Parted);
                    }
                    self.branches.insert(body, Branch::Together);
                }
                // What the body does may come before whatever its paths join.
                self.region(body)
            }
        }
    }

    fn region(&mut self, region: &'k Region) -> Result<(), Parted> {
        for (position, stmt) in region.stmts.iter().enumerate() {
            let had_effect = self.has_had_effect;
            if self.stmt(stmt).is_err() {
                return self.serialise(region, position, had_effect);
            }
        }
        match &region.exit {
            Exit::Jump(label, args) => self.pass(self.params[label], args),
            Exit::Loop(node, first) => {
                let had_effect = self.has_had_effect;
                self.has_had_effect |= node.body.any_inst(|inst| self.is_effect(inst));
                self.params.insert(node.label, &node.params);
                self.pass(&node.params, first);
                if self.region(&node.body).is_err() {
                    return self.serialise(region, region.stmts.len(), had_effect);
                }
            }
            Exit::Return | Exit::Abort => {}
        }
        Ok(())
    }

    fn serialise(&mut self, region: &Region, start: usize, had_effect: bool) -> Result<(), Parted> {
        let mut tail = Region { stmts: region.stmts[start..].to_vec(), exit: region.exit.clone() };
        if tail.any_inst(|inst| inst.op.scope() == Some(Scope::WorkGroup)) {
            return Err(Parted);
        }
        self.has_had_effect = had_effect || tail.any_inst(|inst| self.is_effect(inst));
        let bails = !self.has_had_effect;
        if bails {
            tail.visit_mut(&mut |region| region.stmts.retain(|stmt| stmt.check_site().is_none()));
        }
        let target = match (&tail.escapes()[..], tail.any_exit(|exit| matches!(exit, Exit::Return | Exit::Abort))) {
            ([], _) => None,
            (&[label], false) => Some(label),
            _ => return Err(Parted),
        };

        let mut inside = FxHashSet::<Var>::default();
        tail.visit(&mut |region| {
            inside.extend(region.stmts.iter().flat_map(Stmt::results));
            inside.extend(region.looped().iter().flat_map(|node| &node.params));
        });
        let (params, jumps) = target.map(|label| (self.params[&label], tail.jumps_to(label))).unwrap_or_default();
        let mut passed = Vec::new();
        for (index, &param) in params.iter().enumerate() {
            let is_outside = |arg: &Value| !matches!(arg, Value::Var(var) if inside.contains(var));
            let common =
                Some(jumps[0][index]).filter(|arg| is_outside(arg) && jumps.iter().all(|it| it[index] == *arg));
            match common {
                Some(arg) => self.pass(&[param], &[arg]),
                None => {
                    self.varying.insert(param);
                    self.loaded.insert(param);
                }
            }
            passed.push((param.ty, common));
        }
        self.tails.insert(region, Tail { start, target, passed, bails });
        Ok(())
    }
}
