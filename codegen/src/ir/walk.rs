//! Traversals of regions.
//!
//! The recursive ones take a `dyn` visitor, since a copy of them for each of their many callers is slow to compile.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Builder, Emit, Exit, Inst, Kernel, Label, Labelled, Op, Region, Stmt, Value, Var};

impl Kernel {
    /// As [`Region::rewrite`], for the body.
    pub(crate) fn rewrite(&mut self, emit: impl FnMut(&mut Builder, Vec<Stmt>)) {
        let mut body = std::mem::take(&mut self.body);
        body.rewrite(&mut Builder::new(self), emit);
        self.body = body;
    }

    /// Replaces each loop, inner ones first, for which `emit` returns an exit by that and by what it has emitted.
    pub(crate) fn replace_loops(&mut self, mut emit: impl FnMut(&mut Builder, &Labelled, &[Value]) -> Option<Exit>) {
        let mut body = std::mem::take(&mut self.body);
        body.visit_mut(&mut |region| {
            if let Exit::Loop(node, first) = &region.exit
                && let (stmts, Some(exit)) = Builder::new(self).capture(|ir| emit(ir, node, first))
            {
                region.stmts.extend(stmts);
                region.exit = exit;
            }
        });
        self.body = body;
    }

    /// Replaces each instruction for which `emit` returns true by what it has emitted.
    pub(crate) fn replace_insts(&mut self, mut emit: impl FnMut(&mut Builder, &Inst) -> bool) {
        self.rewrite(|ir, stmts| {
            for stmt in stmts {
                match &stmt {
                    Stmt::Inst(inst) if emit(ir, inst) => {}
                    _ => ir.push(stmt),
                }
            }
        });
    }
}

impl Stmt {
    /// The region inside an `If` or a block.
    pub(crate) fn inner(&self) -> Option<&Region> {
        match self {
            Self::Inst(_) => None,
            Self::If(_, body) | Self::Block(Labelled { body, .. }) => Some(body),
        }
    }

    pub(crate) fn inner_mut(&mut self) -> Option<&mut Region> {
        match self {
            Self::Inst(_) => None,
            Self::If(_, body) | Self::Block(Labelled { body, .. }) => Some(body),
        }
    }

    /// Visits the operands of the statement, and of all inside it.
    pub(crate) fn for_each_operand(&self, mut visitor: impl FnMut(Value)) {
        self.operands().iter().copied().for_each(&mut visitor);
        self.inner().into_iter().for_each(|inner| inner.for_each_operand(&mut visitor));
    }

    fn operands(&self) -> &[Value] {
        match self {
            Self::Inst(inst) => &inst.args,
            Self::If(condition, _) => std::slice::from_ref(condition),
            Self::Block(_) => &[],
        }
    }

    /// The site at which an `If` ends by panicking. No two checks have the same site.
    pub(crate) fn check_site(&self) -> Option<u32> {
        let Self::If(_, body) = self else { return None };
        if let Some(Self::Inst(Inst { op: Op::Fault(site), .. })) = body.stmts.last() { Some(*site) } else { None }
    }

    /// Whether the statement only computes its results, and is sure to go on to the next.
    pub(crate) fn is_pure(&self) -> bool {
        match self {
            Self::Inst(inst) => inst.op.is_pure(),
            Self::If(..) => false,
            Self::Block(block) => block.falls_through() && !block.body.any_inst(|inst| !inst.op.is_pure()),
        }
    }

    /// The variables that later statements can see.
    pub(crate) fn results(&self) -> &[Var] {
        match self {
            Self::Inst(inst) => inst.result.as_slice(),
            Self::If(..) => &[],
            Self::Block(block) => &block.params,
        }
    }
}

impl Region {
    /// The loop that the region ends in.
    pub(crate) fn looped(&self) -> Option<&Labelled> {
        if let Exit::Loop(node, _) = &self.exit { Some(node) } else { None }
    }

    /// The region's own instructions, without those of the regions inside it.
    pub(crate) fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.stmts.iter().filter_map(|stmt| if let Stmt::Inst(inst) = stmt { Some(inst) } else { None })
    }

    fn children(&self) -> impl Iterator<Item = &Region> {
        self.stmts.iter().filter_map(Stmt::inner).chain(self.looped().map(|node| &node.body))
    }

    /// Visits this region and all inside it, outermost first.
    pub(crate) fn visit<'a>(&'a self, visitor: &mut dyn FnMut(&'a Region)) {
        visitor(self);
        self.children().for_each(|child| child.visit(visitor));
    }

    /// Visits all regions inside this one and then itself, so that what the visitor adds is not visited.
    pub(crate) fn visit_mut(&mut self, visitor: &mut dyn FnMut(&mut Region)) {
        self.stmts.iter_mut().filter_map(Stmt::inner_mut).for_each(|body| body.visit_mut(visitor));
        if let Exit::Loop(node, _) = &mut self.exit {
            node.body.visit_mut(visitor);
        }
        visitor(self);
    }

    /// Replaces the statements of every region by what `emit` makes of them.
    pub(crate) fn rewrite(&mut self, ir: &mut Builder, mut emit: impl FnMut(&mut Builder, Vec<Stmt>)) {
        self.visit_mut(&mut |region| {
            let stmts = std::mem::take(&mut region.stmts);
            region.stmts = ir.capture(|ir| emit(ir, stmts)).0;
        });
    }

    pub(crate) fn for_each_inst<'a>(&'a self, mut visitor: impl FnMut(&'a Inst)) {
        self.visit(&mut |region| region.insts().for_each(&mut visitor));
    }

    pub(crate) fn any_inst(&self, mut test: impl FnMut(&Inst) -> bool) -> bool {
        let mut found = false;
        self.for_each_inst(|inst| found = found || test(inst));
        found
    }

    pub(crate) fn any_exit(&self, mut test: impl FnMut(&Exit) -> bool) -> bool {
        let mut found = false;
        self.visit(&mut |region| found = found || test(&region.exit));
        found
    }

    pub(crate) fn for_each_operand(&self, mut visitor: impl FnMut(Value)) {
        self.visit(&mut |region| {
            region.stmts.iter().flat_map(Stmt::operands).copied().for_each(&mut visitor);
            if let Exit::Jump(_, args) | Exit::Loop(_, args) = &region.exit {
                args.iter().copied().for_each(&mut visitor);
            }
        });
    }

    /// Whether the region has a loop.
    pub(crate) fn has_loop(&self) -> bool {
        self.any_exit(|exit| matches!(exit, Exit::Loop(..)))
    }

    /// Makes an item that would return or abort take another exit.
    pub(crate) fn end_at(&mut self, exit: &Exit) {
        self.visit_mut(&mut |region| {
            if matches!(region.exit, Exit::Return | Exit::Abort) {
                region.exit = exit.clone();
            }
        });
    }

    /// Replaces every use of the given variables.
    pub(crate) fn substitute(&mut self, values: &FxHashMap<Var, Value>) {
        self.replace_operands(|value| if let Value::Var(var) = value { values.get(&var).copied() } else { None });
    }

    /// Gives new names to the results of the region's own statements, which frees the old ones for use around it.
    pub(crate) fn rename_results(&mut self, kernel: &mut Kernel) {
        let mut renamed = FxHashMap::default();
        for stmt in &mut self.stmts {
            let vars = match stmt {
                Stmt::Inst(inst) => inst.result.as_mut_slice(),
                Stmt::Block(block) => &mut block.params,
                Stmt::If(..) => &mut [],
            };
            for var in vars {
                let old = std::mem::replace(var, kernel.var(var.ty));
                renamed.insert(old, Value::from(*var));
            }
        }
        self.substitute(&renamed);
    }

    /// Replaces every operand for which `new` has a value.
    pub(crate) fn replace_operands(&mut self, new: impl Fn(Value) -> Option<Value>) {
        let replace = |value: &mut Value| *value = new(*value).unwrap_or(*value);
        self.visit_mut(&mut |region| {
            for stmt in &mut region.stmts {
                match stmt {
                    Stmt::Inst(inst) => inst.args.iter_mut().for_each(replace),
                    Stmt::If(condition, _) => replace(condition),
                    Stmt::Block(_) => {}
                }
            }
            if let Exit::Jump(_, args) | Exit::Loop(_, args) = &mut region.exit {
                args.iter_mut().for_each(replace);
            }
        });
    }

    /// The arguments of every jump to `label`.
    pub(crate) fn jumps_to(&self, label: Label) -> Vec<&[Value]> {
        let mut jumps = Vec::new();
        self.visit(&mut |region| match &region.exit {
            Exit::Jump(target, args) if *target == label => jumps.push(args.as_slice()),
            _ => {}
        });
        jumps
    }

    /// The labels around this region that it jumps to, each once.
    pub(crate) fn escapes(&self) -> Vec<Label> {
        let (mut targets, mut seen) = (Vec::new(), FxHashSet::default());
        self.visit(&mut |region| {
            seen.extend(region.stmts.iter().filter_map(|stmt| match stmt {
                Stmt::Block(block) => Some(block.label),
                _ => None,
            }));
            // A label inside has been seen before any jump to it.
            match &region.exit {
                Exit::Jump(label, _) if seen.insert(*label) => targets.push(*label),
                Exit::Loop(node, _) => seen.extend([node.label]),
                _ => {}
            }
        });
        targets
    }

    /// The number of statements and operands: what optimisation tries to bring down.
    pub(crate) fn size(&self) -> usize {
        let mut size = 0;
        self.visit(&mut |region| size += 1 + region.stmts.len());
        self.for_each_operand(|value| size += 1 + usize::from(matches!(value, Value::Var(_))));
        size
    }
}

impl Labelled {
    /// Whether every path through a block comes to the block's own end, without a loop on the way.
    pub(crate) fn falls_through(&self) -> bool {
        !self.body.any_exit(|exit| !matches!(exit, Exit::Jump(..))) && self.body.escapes() == [self.label]
    }

    /// Removes the parameters for which `keep` is false, and the matching arguments of jumps.
    pub(crate) fn retain_params(&mut self, keep: &[bool]) {
        if keep.iter().all(|&kept| kept) {
            return;
        }
        retain(&mut self.params, keep);
        self.body.visit_mut(&mut |region| match &mut region.exit {
            Exit::Jump(target, args) if *target == self.label => retain(args, keep),
            _ => {}
        });
    }
}

impl Exit {
    /// As [`Labelled::retain_params`], for a loop and its first arguments.
    pub(crate) fn retain_params(&mut self, keep: &[bool]) {
        if let Self::Loop(node, first) = self {
            node.retain_params(keep);
            retain(first, keep);
        }
    }
}

fn retain<T>(items: &mut Vec<T>, keep: &[bool]) {
    let mut keep = keep.iter();
    items.retain(|_| keep.next() == Some(&true));
}
