//! Thread coarsening: gives each thread a tile of items that do not work together, and merges their code.
//!
//! The kernel first gets work-groups of one item, so that a group's position is its item's id. It leaves with two
//! paths. The fast one is for a tile that lies wholly inside the range, or further inside if that lets the tests for
//! its edges fold. There `jam` runs the items in step, so that they share their loops and loads. Until one of them has
//! had an effect, the thread can *bail out* to the slow path, which runs the general code for one item after another.

mod divergence;
mod jam;
mod work_group;

use rustc_hash::FxHashMap;

pub(super) use work_group::fold_work_group;

use super::Converged;
use super::simplify::simplify;
use crate::analysis::Interval;
use crate::ir::{BinaryOp, Builder, CompareOp, Copier, Emit, Exit, GroupShape, Id, Kernel, Op, Region, Scalar, Stmt};
use crate::ir::{Unroll, Value, Var};
use crate::plan::Tiling;

/// What an item has in place of its thread's ids.
type Ids = Vec<(Id, Value)>;

/// Gives a kernel without collectives work-groups of one item, so that a group's position is its item's global id.
pub(crate) fn dissolve_groups(kernel: &mut Kernel) {
    let width = kernel.shape.width;
    kernel.replace_insts(|ir, inst| {
        let Op::Id(id @ (Id::SubGroup | Id::Lane)) = inst.op else { return false };
        let (op, local) = (if id == Id::Lane { BinaryOp::Rem } else { BinaryOp::Div }, ir.id(Id::Local));
        ir.inst(inst.result, Op::Binary(op), &[local, width.into()]);
        true
    });
    // Wherever the kernel works out an id, it then reuses one of these.
    let (start, ids) = Builder::new(kernel).capture(|ir| {
        let group = [0, 1, 2].map(|axis| ir.group_id(axis));
        [0, 1, 2].map(|axis| ir.global_id(group, axis))
    });
    kernel.body.stmts.splice(..0, start);
    simplify(kernel, Converged::NotYet);

    let local = std::mem::replace(&mut kernel.shape.local, [1; 3]);
    kernel.replace_insts(|ir, inst| {
        ir.at = inst.at;
        let own = |ir: &mut Builder, axis| ir.id(Id::Group(axis));
        let wide = |ir: &mut Builder, axis| {
            let id = own(ir, axis);
            ir.convert(id, Scalar::U64)
        };
        let value = match (inst.op, ids.iter().position(|&id| Some(id) == inst.result.map(Value::from))) {
            (_, Some(axis)) => wide(ir, axis),
            (Op::Id(Id::Group(axis)), _) => {
                let id = own(ir, axis);
                ir.binary(BinaryOp::Div, id, local[axis])
            }
            (Op::Id(Id::Local), _) => (0..3).fold(0_u32.into(), |linear, axis| {
                let (id, row) = (own(ir, axis), ir.binary(BinaryOp::Mul, linear, local[axis]));
                let position = ir.binary(BinaryOp::Rem, id, local[axis]);
                ir.binary(BinaryOp::Add, row, position)
            }),
            (Op::Fault(_), _) if !ir.kernel.has_tiles => {
                let args = [&[0, 1, 2].map(|axis| wide(ir, axis))[..], &inst.args[3..]].concat();
                ir.effect(inst.op, &args);
                return true;
            }
            _ => return false,
        };
        ir.inst(inst.result, Op::Convert(value.ty()), &[value]);
        true
    });
}

/// `kernel` is right for the items with these ids, and `general` is its body for all of the `range`.
pub(super) fn coarsen(kernel: &mut Kernel, inside: [Interval; 3], general: &Region, range: [u32; 3], tiling: &Tiling) {
    let fast = std::mem::take(&mut kernel.body);
    kernel.shape = GroupShape { local: tiling.group, ..kernel.shape };
    kernel.has_tiles = true;
    kernel.body = Builder::new(kernel).region(|ir| {
        let mut place = [0, 1, 2].map(|axis| ir.id(Id::Group(axis)));
        let (axis, first) = (Tiling::repeated_axis(range), place);
        repeat(ir, tiling.repeats, |ir, round| {
            let start = ir.binary(BinaryOp::Mul, first[axis], tiling.repeats);
            place[axis] = ir.binary(BinaryOp::Add, start, round);
            let origin = [0, 1, 2].map(|axis| origin(ir, tiling, place[axis], axis));
            let items = tiling.tile.iter().product::<u32>();
            ir.block(vec![], |ir, end| {
                ir.block(vec![], |ir, bail| {
                    exit_unless_inside(ir, tiling, origin, inside, Exit::jump(bail));
                    let ids = Vec::from_iter((0..items).map(|item| ids(ir, tiling, origin, item.into())));
                    jam::jam(ir, &fast, &ids, Some(bail), end).expect("the kernel has no barrier")
                });
                repeat(ir, items, |ir, item| {
                    let ids = ids(ir, tiling, origin, item);
                    one_item(ir, general, ids, range);
                });
                Exit::jump(end)
            });
        });
        Exit::Return
    });
}

/// Emits code that runs so many times, in a loop that is never unrolled. `body` is given the round's number as a `u32`.
fn repeat(ir: &mut Builder, times: u32, body: impl FnOnce(&mut Builder, Value)) {
    if times == 1 {
        return body(ir, 0_u32.into());
    }
    ir.block(vec![], |ir, end| {
        ir.looped(vec![0_u32.into()], |ir, again, round| {
            ir.kernel.unroll.insert(again, Unroll::By(1));
            let is_done = ir.compare(CompareOp::Le, times, round[0]);
            ir.exit_if(is_done, Exit::jump(end));
            body(ir, round[0]);
            Exit::Jump(again, vec![ir.binary(BinaryOp::Add, round[0], 1_u32)])
        })
    });
}

/// Emits the test whether all ids of the tile that starts at `origin` are among those `inside`.
fn exit_unless_inside(ir: &mut Builder, tiling: &Tiling, origin: [Value; 3], inside: [Interval; 3], exit: Exit) {
    for (axis, Interval { low, high }) in inside.into_iter().enumerate() {
        let is_before = ir.compare(CompareOp::Lt, origin[axis], low as u32);
        let reach = (tiling.tile[axis] - 1) * tiling.pitch(axis);
        let is_past = ir.compare(CompareOp::Le, (high as u32 + 1).saturating_sub(reach), origin[axis]);
        ir.exit_if(is_before, exit.clone());
        ir.exit_if(is_past, exit.clone());
    }
}

/// The id of the thread's first item, when its work-group is at this place along the axis.
fn origin(ir: &mut Builder, tiling: &Tiling, place: Value, axis: usize) -> Value {
    let first = ir.binary(BinaryOp::Mul, place, tiling.group[axis] * tiling.tile[axis]);
    let local = ir.local_id(axis);
    let local = ir.convert(local, Scalar::U32);
    let offset = ir.binary(BinaryOp::Mul, local, if tiling.pitch(axis) == 1 { tiling.tile[axis] } else { 1 });
    ir.binary(BinaryOp::Add, first, offset)
}

/// The id of the item with this number in the tile, where the last axis is fastest.
fn ids(ir: &mut Builder, tiling: &Tiling, origin: [Value; 3], item: Value) -> Ids {
    let along = |axis: usize| {
        let position = ir.binary(BinaryOp::Div, item, tiling.tile[axis + 1..].iter().product::<u32>());
        let position = ir.binary(BinaryOp::Rem, position, tiling.tile[axis]);
        let offset = ir.binary(BinaryOp::Mul, position, tiling.pitch(axis));
        (Id::Group(axis), ir.binary(BinaryOp::Add, origin[axis], offset))
    };
    (0..3).map(along).collect()
}

/// Emits the general code for one item, if that is in the range.
fn one_item(ir: &mut Builder, general: &Region, ids: Ids, range: [u32; 3]) {
    ir.block(vec![], |ir, next| {
        for (&(_, id), count) in ids.iter().zip(range) {
            let is_surplus = ir.compare(CompareOp::Le, count, id);
            ir.exit_if(is_surplus, Exit::jump(next));
        }
        let mut body = Copier::default().region(ir.kernel, general);
        become_item(&mut body, &ids, Exit::jump(next));
        ir.inline(body)
    });
}

/// Gives code the ids of an item, and another way to end.
fn become_item(body: &mut Region, ids: &Ids, end: Exit) {
    let mut replaced = FxHashMap::<Var, Value>::default();
    body.visit_mut(&mut |region| {
        region.stmts.retain(|stmt| match stmt {
            Stmt::Inst(inst) if let Some(&(_, own)) = ids.iter().find(|&&(id, _)| inst.op == Op::Id(id)) => {
                replaced.extend(inst.result.map(|result| (result, own)));
                false
            }
            _ => true,
        });
    });
    body.end_at(&end);
    body.substitute(&replaced);
}
