//! Loop interchange, for a thread that runs a work-group's items one after another: makes the loop over the items the
//! inner one, where the kernel's own loop takes long strides.
//!
//! In `for i in (id..n).step_by(range)` a round of the whole group reads one stretch of a buffer, but the rounds of one
//! item lie far apart, each in another page. So the loop gets a copy in front, whose rounds start with a vote, and
//! which thereby runs each round for the whole group. As soon as any item would leave, the original takes over.
//!
//! That stores and reloads the loop's variables in each round, and so only launches with large buffers enter the copy.

use super::poll_faults::waiting_loops;
use super::versioning::version_loop;
use crate::analysis::{Affine, Given, Ranges, Space, Spaces};
use crate::ir::{BinaryOp, Builder, CompareOp, Copier, Exit, Inst, Kernel, Labelled, Op, Region, Scalar, Scope};
use crate::ir::{Source, Stmt, Value};

/// A smaller buffer stays in a core's own caches.
const FEWEST_BYTES: u64 = 1 << 20;
/// A processor follows this many streams by itself.
const FEWEST_ROUNDS: u64 = 4;
/// With a constant step of fewer work-groups, the rounds of an item are close enough together.
const FEWEST_GROUPS: u32 = 16;

pub(super) fn interchange_loops(kernel: &mut Kernel) {
    let mut loops = outermost_loops(&kernel.body);
    loops.retain(|node| is_simple(node));
    if loops.is_empty() {
        return;
    }
    let (spaces, ranges) = (Spaces::of(kernel), Ranges::of(kernel, Given::NOTHING));
    let is_long =
        |step: &Affine| step.as_constant().is_none_or(|step| step >= (FEWEST_GROUPS * kernel.shape.items()).into());
    let is_in_buffer = |address| [Space::ReadGlobal, Space::WriteGlobal].iter().any(|&it| spaces.may_be(address, it));
    let accesses_buffer = |inst: &Inst| matches!(inst.op, Op::Load(_) | Op::Store) && is_in_buffer(inst.args[0]);
    loops.retain(|node| ranges.steps(node.label).any(is_long) && node.body.any_inst(accesses_buffer));
    let chosen = Vec::from_iter(loops.iter().map(|node| node.label));
    // One item may be waiting for what another does after the loop, and so would never come to a vote.
    if chosen.is_empty() || !waiting_loops(kernel).is_empty() {
        return;
    }
    kernel.replace_loops(|ir, node, first| chosen.contains(&node.label).then(|| emit(ir, node, first))?);
}

/// The loops inside no other loop. A vote in an inner one would make the group agree on the rounds of the outer too.
fn outermost_loops(region: &Region) -> Vec<&Labelled> {
    let own = if let Exit::Loop(node, _) = &region.exit { Some(&**node) } else { None };
    region.stmts.iter().filter_map(Stmt::inner).flat_map(outermost_loops).chain(own).collect()
}

/// Whether a round is short, meets no other item, and goes on to the next only at its end.
fn is_simple(Labelled { label, body, .. }: &Labelled) -> bool {
    matches!(body.exit, Exit::Jump(target, _) if target == *label)
        && body.jumps_to(*label).len() == 1
        && !body.has_loop()
        && !body.any_inst(|inst| inst.op.scope().is_some())
}

/// Emits the copy of a loop that the work-group runs together, until an item is about to leave.
fn emit(ir: &mut Builder, node: &Labelled, first: &[Value]) -> Option<Exit> {
    let Region { stmts, exit: Exit::Jump(_, next) } = &node.body else { unreachable!("the loop is simple") };
    // The ways out that can be foreseen without doing anything.
    let is_early = |stmt: &Stmt| match stmt {
        Stmt::Inst(inst) => inst.op.is_speculatable(&inst.args),
        Stmt::If(..) => true,
        Stmt::Block(_) => false,
    };
    let (head, tail) = stmts.split_at(stmts.iter().take_while(|stmt| is_early(stmt)).count());

    // The head is copied twice, so that only the parameters have to be kept across the vote.
    let copy = |ir: &mut Builder, args: &[Value], tail: &[Stmt]| {
        let (mut copier, mut copies) = (Copier::for_round(node, args), Vec::new());
        let leaves = copier.straight(ir.kernel, head, &mut copies);
        copies.extend(tail.iter().map(|stmt| copier.stmt(ir.kernel, stmt)));
        ir.extend(copies);
        (leaves, copier.values(next))
    };
    let pays = pays(ir);
    version_loop(ir, node, first, pays, |ir, fast| {
        let (reasons, _) = copy(ir, fast.args, &[]);
        let leaves = ir.any_of(reasons);
        let any_leaves = ir.value(Op::Any(Scope::WorkGroup), &[leaves]);
        ir.exit_if(any_leaves, fast.fall_back);
        Some(copy(ir, fast.args, tail).1)
    })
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
