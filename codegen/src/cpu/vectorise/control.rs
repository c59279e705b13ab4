//! Translates control flow.
//!
//! Where the lanes agree, branches and jumps stay what they are. Where they do not, some *wait*: after a branch while
//! the others run its body, or at a masked label that they have jumped to. When no lane is left running, the code goes
//! on at the innermost such place.

use inkwell::basic_block::BasicBlock;
use inkwell::types::BasicTypeEnum;
use rustc_hash::FxHashMap;

use super::Vectoriser;
use crate::ir::{BinaryOp, Exit, Label, Labelled, Region, Scalar, Stmt, Value, Var};
use crate::llvm::Operand;

/// Each branch in a row narrows the mask of the one before, and LLVM compares each link of such a chain with all the
/// earlier ones. So the chain is cut after this many.
const LONGEST_MASK_CHAIN: u32 = 8;

/// A label. Its state is in variables, which LLVM turns into phis.
pub(super) struct Destination<'c, 'k> {
    block: BasicBlock<'c>,
    /// The lanes that have arrived.
    lanes: Cell<'c>,
    params: Vec<(&'k Var, Cell<'c>)>,
    /// The loop depth at which a jump would be the first to arrive, until there has been one.
    first_at: Option<u32>,
}

/// Whether all lanes run the same number of rounds of a loop.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rounds {
    Alike,
    ByLane,
}

#[derive(Clone, Copy)]
struct Cell<'c> {
    address: Operand<'c>,
    ty: BasicTypeEnum<'c>,
}

impl<'c, 'k> Vectoriser<'c, 'k> {
    pub(super) fn region(&mut self, region: &'k Region) {
        let clusters = self.transposed_clusters(&region.stmts);
        let members = clusters.iter().flat_map(|cluster| cluster.members.iter().map(move |it| (it.position, cluster)));
        let clustered = FxHashMap::from_iter(members);
        let mut partings = 0;
        for (position, stmt) in region.stmts.iter().enumerate() {
            match stmt {
                Stmt::Inst(_) if let Some(cluster) = clustered.get(&position) => {
                    if position == cluster.position() {
                        self.cluster(cluster);
                    }
                }
                Stmt::Inst(inst) => self.inst(inst),
                Stmt::If(condition, body) if self.is_uniform(*condition) => {
                    let (mask, [then, next]) = (self.mask, [(); 2].map(|()| self.new_block()));
                    self.branch_to_body(self.kept(*condition), body, then, next);
                    self.region(body);
                    self.enter(next);
                    self.mask = mask;
                }
                Stmt::If(condition, body) => {
                    if self.panics(body) {
                        self.check(*condition, body);
                    } else {
                        self.part(self.vector(*condition), body);
                    }
                    partings += 1;
                    if partings % LONGEST_MASK_CHAIN == 0 {
                        self.mask = self.opaque_mask();
                    }
                }
                Stmt::Block(block) => self.block(block),
            }
        }
        match &region.exit {
            Exit::Jump(label, args) if !self.shapes.is_masked(*label) => {
                self.pass(*label, args, false);
                self.hints.mark(self.go_to(self.labels[label].block), *label);
            }
            Exit::Jump(label, args) => {
                self.wait_at(*label, args);
                self.go_to(self.onward());
            }
            Exit::Loop(node, first) => self.looped(node, first),
            Exit::Return | Exit::Abort => _ = self.go_to(self.onward()),
        }
    }

    /// The mask, in a form whose origin LLVM cannot see.
    fn opaque_mask(&self) -> Operand<'c> {
        self.lanes_in(self.opaque(self.ballot(self.mask), 'r'))
    }

    fn onward(&self) -> BasicBlock<'c> {
        *self.onward.last().expect("the end of the work-group is always there")
    }

    /// Enters `then`. A body that raises the fault flag is kept out of the way.
    fn branch_to_body(&self, condition: Operand<'c>, body: &Region, then: BasicBlock<'c>, next: BasicBlock<'c>) {
        self.branch(if self.panics(body) { self.expect(condition, false) } else { condition }, then, next);
        self.enter(then);
    }

    /// Goes on with these lanes, if there are any.
    fn proceed(&mut self, lanes: Operand<'c>) {
        let next = self.new_block();
        self.branch(self.any(lanes), next, self.onward());
        self.enter(next);
        self.mask = lanes;
    }

    /// A branch that only some lanes take.
    pub(super) fn part(&mut self, condition: Operand<'c>, body: &'k Region) {
        let others = self.among_running(self.not(condition));
        self.mask = self.among_running(condition);
        if let (Exit::Jump(label, args), []) = (&body.exit, &body.stmts[..]) {
            self.wait_at(*label, args);
        } else {
            let [then, next] = [(); 2].map(|()| self.new_block());
            self.branch_to_body(self.any(self.mask), body, then, next);
            self.until(next, body);
        }
        self.proceed(others);
    }

    /// Emits a region after which lanes wait at `place`, and enters that.
    fn until(&mut self, place: BasicBlock<'c>, body: &'k Region) {
        self.onward.push(place);
        self.region(body);
        self.onward.pop();
        self.enter(place);
    }

    fn block(&mut self, block: &'k Labelled) {
        let (entered, end) = (self.mask, self.open(block));
        if !self.shapes.is_masked(block.label) {
            self.region(&block.body);
            self.enter(end);
            return self.receive(block.label);
        }
        self.clear(block.label);
        self.until(end, &block.body);
        self.receive(block.label);
        let leads_elsewhere = |&label: &Label| label != block.label && self.shapes.is_masked(label);
        if block.body.escapes().iter().any(leads_elsewhere) || block.body.any_exit(|exit| matches!(exit, Exit::Return))
        {
            self.proceed(self.mask);
        } else {
            // The same lanes, but ones that LLVM can often see to be all.
            self.mask = entered;
        }
    }

    fn looped(&mut self, node: &'k Labelled, first: &[Value]) {
        let outer = self.rounds;
        if !self.arranged.loops.contains(&node.label) {
            self.rounds = Some(if self.has_varying_test(node) { Rounds::ByLane } else { Rounds::Alike });
        }
        self.depth += 1;
        let top = self.open(node);
        self.pass(node.label, first, false);
        self.go_to(top);
        self.enter(top);
        self.receive(node.label);
        if self.shapes.is_masked(node.label) {
            self.clear(node.label);
            self.until(self.new_block(), &node.body);
            let again = self.any(self.get(self.labels[&node.label].lanes));
            self.hints.mark(self.branch(again, top, self.onward()), node.label);
        } else {
            self.region(&node.body);
        }
        self.depth -= 1;
        self.rounds = outer;
    }

    /// Whether a loop has a test on which the lanes may differ, and which ends it without a panic.
    fn has_varying_test(&self, node: &Labelled) -> bool {
        let ends_some = |stmt: &Stmt| matches!(stmt, Stmt::If(condition, body) if !self.is_uniform(*condition) && !self.panics(body));
        node.body.stmts.iter().any(ends_some)
    }

    fn open(&mut self, node: &'k Labelled) -> BasicBlock<'c> {
        let cell = |ty| Cell { address: self.variable(ty, 1), ty };
        let ty =
            |param: &Var| if self.is_linear((*param).into()) { self.ty(param.ty) } else { self.vector_type(param.ty) };
        let (block, params) = (self.new_block(), node.params.iter().map(|param| (param, cell(ty(param)))).collect());
        let lanes = cell(self.vector_type(Scalar::Bool));
        self.labels.insert(node.label, Destination { block, lanes, params, first_at: Some(self.depth) });
        block
    }

    /// Notes that no lane is waiting at a masked label.
    fn clear(&self, label: Label) {
        let Destination { lanes, params, .. } = &self.labels[&label];
        params.iter().map(|(_, cell)| cell).chain([lanes]).for_each(|&cell| self.set(cell, cell.ty.const_zero()));
    }

    fn wait_at(&mut self, label: Label, args: &[Value]) {
        let first_at = self.labels.get_mut(&label).expect("it is open").first_at.take();
        self.pass(label, args, first_at != Some(self.depth));
    }

    /// Hands the running lanes and their arguments to a label, at which others may be waiting with theirs.
    fn pass(&self, label: Label, args: &[Value], has_others: bool) {
        let Destination { lanes, ref params, .. } = self.labels[&label];
        for (&(&param, cell), &arg) in params.iter().zip(args) {
            let value = match self.is_linear(param.into()) {
                true => self.kept(arg),
                false if has_others => self.select(self.mask, self.vector(arg), self.get(cell)),
                false => self.vector(arg),
            };
            self.set(cell, value);
        }
        let all = || self.combine(BinaryOp::Or, Scalar::Bool, self.get(lanes), self.mask);
        self.set(lanes, if has_others { all() } else { self.mask });
    }

    fn receive(&mut self, label: Label) {
        let Destination { lanes, ref params, .. } = self.labels[&label];
        let received = Vec::from_iter(params.iter().map(|&(&param, cell)| (param.into(), self.get(cell))));
        self.mask = self.get(lanes);
        self.values.extend(received);
    }

    fn get(&self, cell: Cell<'c>) -> Operand<'c> {
        self.load(cell.ty, cell.address, 1)
    }

    fn set(&self, cell: Cell<'c>, value: Operand<'c>) {
        self.store(cell.address, value, 1);
    }
}
