//! Keeps a work-group's items abreast in a loop that strides by the range,
//! for a thread that runs them one after another.
//!
//! In `for i in (id..n).step_by(range)` a round of the whole group reads one stretch of a buffer, but the rounds of one
//! item lie far apart, each in another page. So the loop gets a copy in front, whose rounds start with a vote, and
//! which thereby runs each round for the whole group. As soon as any item would leave, the original takes over.
//!
//! That stores and reloads the loop's variables in each round, and so only launches with large buffers enter the copy.

use rustc_hash::{FxHashMap, FxHashSet};

use super::watch::waiting_loops;
use crate::analysis::{Space, Spaces};
use crate::ir::{BinaryOp, Builder, Copier, Emit, Exit, Inst, Kernel, Labelled, Op, Region, Scope, Source, Stmt};
use crate::ir::{CompareOp, Scalar, Value, Var, values};

/// A smaller buffer stays in a core's own caches.
const FEWEST_BYTES: u64 = 1 << 20;
/// A processor follows this many streams by itself.
const FEWEST_ROUNDS: u64 = 4;

pub(super) fn keep_abreast(kernel: &mut Kernel) {
    let mut loops = outermost_loops(&kernel.body);
    loops.retain(|node| is_plain(node));
    if loops.is_empty() {
        return;
    }
    let (spaces, strides) = (Spaces::of(kernel), Strides::of(kernel));
    let is_in_buffer = |address| [Space::ReadGlobal, Space::WriteGlobal].iter().any(|&it| spaces.may_be(address, it));
    let accesses_buffer = |inst: &Inst| matches!(inst.op, Op::Load(_) | Op::Store) && is_in_buffer(inst.args[0]);
    loops.retain(|node| strides.is_in(node) && node.body.any_inst(accesses_buffer));
    let chosen = Vec::from_iter(loops.iter().map(|node| node.label));
    // One item may be waiting for what another does after the loop, and so would never come to a vote.
    if chosen.is_empty() || !waiting_loops(kernel).is_empty() {
        return;
    }
    let mut body = std::mem::take(&mut kernel.body);
    body.visit_mut(&mut |region| match &mut region.exit {
        Exit::Loop(node, first) if chosen.contains(&node.label) => {
            let rest = kernel.vars_like(&node.params);
            let first = std::mem::replace(first, values(&rest));
            let mut ir = Builder::new(kernel);
            region.stmts.extend(ir.capture(|ir| emit(ir, node, first, rest)).0);
        }
        _ => {}
    });
    kernel.body = body;
}

/// Those inside no other loop. A vote in an inner one would make the group agree on the rounds of the outer too.
fn outermost_loops(region: &Region) -> Vec<&Labelled> {
    let own = if let Exit::Loop(node, _) = &region.exit { Some(&**node) } else { None };
    region.stmts.iter().filter_map(Stmt::inner).flat_map(outermost_loops).chain(own).collect()
}

/// Whether a round is short, meets no other item, and goes on to the next only at its end.
fn is_plain(Labelled { label, body, .. }: &Labelled) -> bool {
    matches!(body.exit, Exit::Jump(target, _) if target == *label)
        && body.jumps_to(*label).len() == 1
        && !body.any_exit(|exit| matches!(exit, Exit::Loop(..)))
        && !body.any_inst(|inst| inst.op.scope().is_some())
}

/// Emits a block that runs rounds of `node` until an item is about to leave,
/// and gives `rest` the arguments of that round.
fn emit(ir: &mut Builder, node: &Labelled, first: Vec<Value>, rest: Vec<Var>) {
    let Region { stmts, exit: Exit::Jump(_, next) } = &node.body else { unreachable!("the loop is plain") };
    // The ways out that can be foreseen without doing anything.
    let is_early = |stmt: &Stmt| match stmt {
        Stmt::Inst(inst) => inst.op.is_speculatable(&inst.args),
        Stmt::If(..) => true,
        Stmt::Block(_) => false,
    };
    let (head, tail) = stmts.split_at(stmts.iter().take_while(|stmt| is_early(stmt)).count());
    let (label, params) = (ir.kernel.label(), ir.kernel.vars_like(&rest));
    let values = values(&params);

    // The head is copied twice, so that only the parameters have to be kept across the vote.
    let copy = |ir: &mut Builder, tail: &[Stmt]| {
        let mut copier = Copier::new(ir.kernel, node.params.iter().copied().zip(values.clone()));
        let mut copies = Vec::new();
        let leaves = copier.straight(head, &mut copies);
        copies.extend(tail.iter().map(|stmt| copier.stmt(stmt)));
        let next = copier.values(next);
        ir.extend(copies);
        (leaves, next)
    };
    ir.block(rest, |ir, end| {
        let pays = pays(ir);
        ir.exit_unless(pays, Exit::Jump(end, first.clone()));
        let body = ir.region(|ir| {
            let (reasons, _) = copy(ir, &[]);
            let leaves = ir.any_of(reasons);
            let any_leaves = ir.value(Op::Any(Scope::WorkGroup), &[leaves]);
            ir.exit_if(any_leaves, Exit::Jump(end, values.clone()));
            Exit::Jump(label, copy(ir, tail).1)
        });
        Exit::Loop(Box::new(Labelled { label, params, body }), first)
    });
}

/// Whether any of the launch's buffers is large, and has several elements for each item.
fn pays(ir: &mut Builder) -> Value {
    let buffers = Vec::from_iter(ir.kernel.params.iter().filter_map(|param| match param.source {
        Source::ReadBuffer(slice) | Source::WriteBuffer(slice) => Some((slice, param.stride)),
        _ => None,
    }));
    let enough = (0..3).fold(FEWEST_ROUNDS.into(), |product, axis| {
        let items = ir.kernel.param(Source::Range(axis), Scalar::U64);
        ir.binary(BinaryOp::Mul, items, product)
    });
    buffers.into_iter().fold(false.into(), |any, (slice, stride)| {
        let len = ir.kernel.param(Source::Length(slice), Scalar::U64);
        let fewest = ir.binary(BinaryOp::Max, enough, FEWEST_BYTES / stride.max(1));
        let is_long = ir.compare(CompareOp::Le, fewest, len);
        ir.binary(BinaryOp::Or, is_long, any)
    })
}

/// Finds the counters that step by the range.
struct Strides {
    /// The values that follow from its size and from constants alone.
    of_range: FxHashSet<Value>,
    /// For a result of an addition, a conversion or a block, the values that it is made of.
    terms: FxHashMap<Value, Vec<Value>>,
}

impl Strides {
    fn of(kernel: &Kernel) -> Self {
        let sizes = kernel.params.iter().filter(|param| matches!(param.source, Source::Range(_) | Source::Groups(_)));
        let mut of_range = FxHashSet::from_iter(sizes.map(|param| Value::from(param.var)));
        let mut terms = FxHashMap::default();
        kernel.body.for_each_inst(|inst| {
            let Some(result) = inst.result.map(Value::from).filter(|_| inst.op.is_arithmetic()) else { return };
            if inst.args.iter().all(|arg| arg.bits().is_some() || of_range.contains(arg)) {
                of_range.insert(result);
            } else if matches!(inst.op, Op::Binary(BinaryOp::Add) | Op::Convert(_)) && result.ty().is_integer() {
                terms.insert(result, inst.args.to_vec());
            }
        });
        kernel.body.visit(&mut |region| {
            for block in
                region.stmts.iter().filter_map(|it| if let Stmt::Block(block) = it { Some(block) } else { None })
            {
                for (&param, &arg) in
                    block.body.jumps_to(block.label).into_iter().flat_map(|it| block.params.iter().zip(it))
                {
                    terms.entry(param.into()).or_default().push(arg);
                }
            }
        });
        Self { of_range, terms }
    }

    /// Whether a loop has one.
    fn is_in(&self, node: &Labelled) -> bool {
        let Exit::Jump(_, next) = &node.body.exit else { return false };
        node.params.iter().zip(next).any(|(&param, &next)| {
            let (mut found, mut open) = (FxHashSet::default(), vec![next]);
            while let Some(value) = open.pop() {
                if found.insert(value) {
                    open.extend(self.terms.get(&value).into_iter().flatten());
                }
            }
            found.contains(&param.into()) && !found.is_disjoint(&self.of_range)
        })
    }
}
