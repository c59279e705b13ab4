//! Builds SSA form: turns private memory into variables.
//!
//! Lowering gives every variable an allocation. An array in it that is indexed at run time stays there. The rest, if its
//! address is only ever loaded from and stored to at known offsets,
//! falls apart into scalar cells, and a cell becomes a parameter of each label that a new value has to cross.
//! An address that was itself kept in such a cell is then known, so a later run can promote what it points to.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{AllocationId, Exit, Inst, Kernel, Label, Op, Region, Scalar, Stmt, Storage, Value, Var};

type Cell = (AllocationId, u64, Scalar);

/// Returns whether anything was promoted.
pub(super) fn mem2reg(kernel: &mut Kernel) -> bool {
    let mut survey = Survey::default();
    survey.region(&kernel.body);
    let Survey { mut accesses, mut escaped, indexed, stores, labels, .. } = survey;
    let mut arrays = FxHashMap::<AllocationId, Vec<&Range<u64>>>::default();
    for (id, offset) in indexed {
        match kernel.allocation(id).arrays.iter().find(|bytes| bytes.contains(&offset)) {
            Some(bytes) => arrays.entry(id).or_default().push(bytes),
            None => _ = escaped.insert(id),
        }
    }
    // Bytes that are accessed as two types, as by a compare-exchange of a float, have to stay in memory.
    let mut cells = Vec::from_iter(accesses.keys().copied());
    cells.sort_unstable();
    for &[(id, offset, ty), (next_id, next_offset, _)] in cells.array_windows() {
        if id == next_id && next_offset < offset + ty.size() {
            escaped.insert(id);
        }
    }
    accesses.retain(|&(id, offset, _), _| {
        let is_indexed = arrays.get(&id).is_some_and(|arrays| arrays.iter().any(|bytes| bytes.contains(&offset)));
        kernel.allocation(id).storage == Storage::Private && !escaped.contains(&id) && !is_indexed
    });
    if accesses.is_empty() {
        return false;
    }

    // A cell that is used only inside a block or loop is written there before it is read, and so need not cross.
    // In a coroutine, the write may be in an earlier visit.
    let crossing = |(label, (span, written)): (Label, (Range<usize>, Range<usize>))| {
        let used_outside =
            |used: &Range<usize>| kernel.has_coroutines || used.start < span.start || used.end > span.end;
        let cells = stores[written].iter().filter(|cell| accesses.get(cell).is_some_and(used_outside));
        (label, cells.copied().collect())
    };
    let carried = labels.into_iter().map(crossing).collect();
    let contents = accesses.keys().map(|&cell| (cell, Value::zero(cell.2))).collect();

    let mut body = std::mem::take(&mut kernel.body);
    let mut rewrite = Rewrite { kernel, carried, contents, overwritten: Vec::new(), loaded: FxHashMap::default() };
    rewrite.region(&mut body);
    body.substitute(&rewrite.loaded);
    kernel.body = body;
    true
}

fn cell(inst: &Inst) -> Option<Cell> {
    match (inst.op, &inst.args[..]) {
        (Op::Load(ty), &[Value::Address(id, offset)]) => Some((id, offset, ty)),
        (Op::Store, &[Value::Address(id, offset), value]) => Some((id, offset, value.ty())),
        _ => None,
    }
}

/// Numbers the accesses in program order.
#[derive(Default)]
struct Survey {
    clock: usize,
    /// For each cell, the numbers from its first access to its last.
    accesses: FxHashMap<Cell, Range<usize>>,
    escaped: FxHashSet<AllocationId>,
    /// The addresses from which an `Offset` starts.
    indexed: FxHashSet<(AllocationId, u64)>,
    stores: Vec<Cell>,
    /// The accesses, and the part of `stores`, that lie in each block or loop.
    labels: FxHashMap<Label, (Range<usize>, Range<usize>)>,
}

impl Survey {
    fn escape(&mut self, values: &[Value]) {
        for value in values {
            if let Value::Address(id, _) = value {
                self.escaped.insert(*id);
            }
        }
    }

    fn inst(&mut self, inst: &Inst) {
        if let (Op::Offset(_), &[Value::Address(id, offset), Value::Var(_)]) = (inst.op, &inst.args[..]) {
            self.indexed.insert((id, offset));
            return;
        }
        let Some(cell) = cell(inst) else { return self.escape(&inst.args) };
        self.escape(&inst.args[1..]);
        self.accesses.entry(cell).or_insert(self.clock..0).end = self.clock + 1;
        self.clock += 1;
        if inst.op == Op::Store {
            self.stores.push(cell);
        }
    }

    fn labelled(&mut self, label: Label, body: &Region) {
        let (start, first_store) = (self.clock, self.stores.len());
        self.region(body);
        self.labels.insert(label, (start..self.clock, first_store..self.stores.len()));
    }

    fn region(&mut self, region: &Region) {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) => self.inst(inst),
                Stmt::If(_, body) => self.region(body),
                Stmt::Block(block) => self.labelled(block.label, &block.body),
            }
        }
        if let Exit::Jump(_, args) | Exit::Loop(_, args) = &region.exit {
            self.escape(args);
        }
        if let Exit::Loop(node, _) = &region.exit {
            self.labelled(node.label, &node.body);
        }
    }
}

struct Rewrite<'k> {
    kernel: &'k mut Kernel,
    carried: FxHashMap<Label, BTreeSet<Cell>>,
    /// What each promoted cell holds at the current statement.
    contents: FxHashMap<Cell, Value>,
    /// Earlier contents, to be restored at the end of a region.
    overwritten: Vec<(Cell, Value)>,
    loaded: FxHashMap<Var, Value>,
}

impl Rewrite<'_> {
    fn set(&mut self, cell: Cell, value: Value) {
        let value = if let Value::Var(var) = value { *self.loaded.get(&var).unwrap_or(&value) } else { value };
        self.overwritten.extend(self.contents.insert(cell, value).map(|old| (cell, old)));
    }

    fn pass(&self, label: Label, args: &mut Vec<Value>) {
        args.extend(self.carried[&label].iter().map(|cell| self.contents[cell]));
    }

    fn receive(&mut self, label: Label, params: &mut Vec<Var>) {
        for cell in self.carried[&label].clone() {
            let param = self.kernel.var(cell.2);
            params.push(param);
            self.set(cell, param.into());
        }
    }

    /// Returns whether the statement stays.
    fn stmt(&mut self, stmt: &mut Stmt) -> bool {
        match stmt {
            Stmt::Inst(inst) => {
                let Some(cell) = cell(inst).filter(|cell| self.contents.contains_key(cell)) else { return true };
                match inst.result {
                    Some(result) => _ = self.loaded.insert(result, self.contents[&cell]),
                    None => self.set(cell, inst.args[1]),
                }
                return false;
            }
            Stmt::If(_, body) => self.region(body),
            Stmt::Block(block) => {
                self.region(&mut block.body);
                self.receive(block.label, &mut block.params);
            }
        }
        true
    }

    fn region(&mut self, region: &mut Region) {
        let mark = self.overwritten.len();
        region.stmts.retain_mut(|stmt| self.stmt(stmt));
        match &mut region.exit {
            Exit::Jump(label, args) => self.pass(*label, args),
            Exit::Loop(node, first) => {
                self.pass(node.label, first);
                self.receive(node.label, &mut node.params);
                self.region(&mut node.body);
            }
            Exit::Return | Exit::Abort => {}
        }
        self.contents.extend(self.overwritten.drain(mark..).rev());
    }
}
