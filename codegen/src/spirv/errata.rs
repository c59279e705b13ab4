//! Works around the miscompiles of the vectoriser in Intel's CPU runtime.

use rustc_hash::FxHashSet;

use super::Target;
use crate::analysis::{Space, Spaces, Spread, Uniformity};
use crate::ir::{
    BinaryOp, Builder, CompareOp, Emit, Exit, Id, Kernel, Labelled, Math, Op, Region, Scalar, Scope, Stmt, Value, Var,
};

/// The most items that the runtime runs as one vector, unless it is asked for more.
pub(super) const LANES: u32 = 16;

/// The smallest sub-group size.
const FEWEST_LANES: u32 = 4;

/// Returns whether the results are right only if the driver does vectorise the kernel.
pub(super) fn work_around(kernel: &mut Kernel, target: &Target) -> bool {
    let mut never = Never::default();
    expose_joins(kernel, &mut never);
    hide_fills(kernel, &mut never);
    hide_fault_sites(kernel, &mut never);
    if kernel.shape.width == FEWEST_LANES {
        hide_shuffle_sources(kernel, &mut never);
    }

    // The items that are left over after the last whole vector run as scalar code.
    let steps = float_steps_in_loops(kernel);
    if target.may_not_vectorise || !kernel.shape.items().is_multiple_of(LANES) {
        keep_float_order(kernel, &steps);
        return false;
    }
    !steps.is_empty()
}

/// The results of the float sums and products inside loops that may not be reordered.
fn float_steps_in_loops(kernel: &Kernel) -> FxHashSet<Var> {
    let mut steps = FxHashSet::default();
    kernel.body.visit(&mut |region| {
        let Some(node) = region.looped() else { return };
        node.body.for_each_inst(|inst| {
            let can_accumulate =
                matches!(inst.op, Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) | Op::MulAdd);
            steps
                .extend(inst.result.filter(|result| can_accumulate && result.ty.is_float() && inst.math != Math::Fast));
        });
    });
    steps
}

/// Hides each of the `steps` from the loop vectoriser, by flipping its bits with a zero that the optimiser cannot see.
///
/// In the scalar form of a kernel, the runtime vectorises loops instead, and reorders their float sums and products
/// without permission. With version 2026.2, this OpenCL C gives other bits in a work-group of 1 than in one of 16:
///
/// ```c
/// for (size_t i = 0; i < n; i++) sum += x[i];
/// ```
fn keep_float_order(kernel: &mut Kernel, steps: &FxHashSet<Var>) {
    kernel.replace_insts(|ir, inst| {
        let Some(result) = inst.result.filter(|result| steps.contains(result)) else { return false };
        (ir.at, ir.math) = (inst.at, inst.math);
        let (step, group) = (ir.value(inst.op, &inst.args), ir.id(Id::Group(2)));
        let zero = ir.binary(BinaryOp::Shr, group, 31_u32);
        let hidden = flip(ir, step, zero);
        ir.inst(Some(result), Op::Bitcast(result.ty), &[hidden]);
        true
    });
}

/// The bits of a number, flipped with a `zero` of any type that the optimiser cannot see.
fn flip(ir: &mut Builder, x: Value, zero: Value) -> Value {
    let ty = x.ty().unsigned();
    let (bits, zero) = (ir.value(Op::Bitcast(ty), &[x]), ir.convert(zero, ty));
    ir.binary(BinaryOp::Xor, bits, zero)
}

/// Makes conditions that never hold, because no work-group has so high an id.
#[derive(Default)]
struct Never {
    made: u32,
}

impl Never {
    /// Makes a condition that is independent of the earlier ones. If one implied another, the optimiser would drop the
    /// second or thread a jump past it into a loop, and then fail to vectorise. So each condition tests other bits, in
    /// a form that does not simplify to a range check.
    fn condition(&mut self, ir: &mut Builder) -> Value {
        let group = ir.id(Id::Group(2));
        self.test(ir, group)
    }

    /// Makes a condition that the vectoriser has to compute for each lane.
    fn divergent_condition(&mut self, ir: &mut Builder) -> Value {
        // This id must not be folded to the zero that it is in a work-group of one.
        let (group, item) = (ir.id(Id::Group(2)), ir.kernel.var(Scalar::U32));
        ir.inst(Some(item), Op::Id(Id::Local), &[]);
        let both = ir.binary(BinaryOp::Xor, group, item);
        self.test(ir, both)
    }

    fn test(&mut self, ir: &mut Builder, id: Value) -> Value {
        self.made += 1;
        let bits = ir.binary(BinaryOp::Or, id, self.made << 1);
        ir.compare(CompareOp::Eq, bits, u32::MAX)
    }
}

/// Keeps the stores that fill a private array from becoming a `memset` that is the same for all items.
///
/// The vectoriser starts from a loop over the lanes, in which they still share one array. If nothing else writes those
/// bytes, such a `memset` is hoisted out of that loop, and the lanes' own copies never get it. With version 2026.2, this
/// OpenCL C reads garbage if it is compiled to SPIR-V without optimisation:
///
/// ```c
/// for (int j = 0; j < 6; j++) bytes[j] = get_group_id(0);
/// out[i] = bytes[in[i]];
/// ```
///
/// Any byte can fill a `memset`, so a byte is made to differ between lanes. A wider value can only if the optimiser finds
/// that it is a constant, so it is enough to hide that.
fn hide_fills(kernel: &mut Kernel, never: &mut Never) {
    let (spaces, mut fills) = (Spaces::of(kernel), FxHashSet::default());
    let uniformity = Uniformity::by(kernel, &spaces);
    kernel.body.for_each_inst(|inst| {
        if let (Op::Store, &[address, value]) = (inst.op, &inst.args[..])
            && spaces.may_be(address, Space::Private)
            && may_fill(value, &uniformity)
        {
            fills.insert([address, value]);
        }
    });
    if fills.is_empty() {
        return;
    }
    let (start, (for_bytes, for_words)) =
        Builder::new(kernel).capture(|ir| (never.divergent_condition(ir), never.condition(ir)));
    kernel.replace_insts(|ir, inst| match (inst.op, &inst.args[..]) {
        (Op::Store, &[address, value]) if fills.contains(&[address, value]) => {
            let hidden = match value.ty() {
                Scalar::Bool => ir.binary(BinaryOp::Xor, value, for_bytes),
                ty => {
                    let bits = flip(ir, value, if ty.size() == 1 { for_bytes } else { for_words });
                    ir.value(Op::Bitcast(ty), &[bits])
                }
            };
            ir.store(address, hidden);
            true
        }
        _ => false,
    });
    kernel.body.stmts.splice(..0, start);
}

/// Whether the optimiser may find that a value repeats one byte, which is the same for all items.
fn may_fill(value: Value, uniformity: &Uniformity) -> bool {
    let size = value.ty().size() as usize;
    match value.bits().map(u64::to_le_bytes) {
        _ if value.ty() == Scalar::Ptr => false,
        Some(bytes) => bytes[..size].iter().all(|&byte| byte == bytes[0]),
        None => size == 1 || uniformity.value(value) == Spread::Uniform,
    }
}

/// Hides from the optimiser that all lanes of a shuffle have one source.
///
/// With AVX-512, the code generator joins two shuffles of four words into one of eight, as for the halves of a `u64`.
/// If their sources are a broadcast, it joins those into an instruction that does not exist, and ends the process.
fn hide_shuffle_sources(kernel: &mut Kernel, never: &mut Never) {
    kernel.replace_insts(|ir, inst| {
        let (Op::Shuffle(_), &[x, source]) = (inst.op, &inst.args[..]) else { return false };
        ir.at = inst.at;
        let zero = never.divergent_condition(ir);
        let source = flip(ir, source, zero);
        ir.inst(inst.result, inst.op, &[x, source]);
        true
    });
}

/// Hides from the optimiser how a loop's checks that share a branch tell which of them has failed.
///
/// Otherwise, in a loop that has the barrier of [`expose_joins`], a lane can report the site of the wrong check.
fn hide_fault_sites(kernel: &mut Kernel, never: &mut Never) {
    let mut choices = FxHashSet::default();
    kernel.body.visit(&mut |region| {
        let Some(node) = region.looped() else { return };
        node.body.visit(&mut |inner| {
            if matches!(inner.exit, Exit::Abort) {
                choices.extend(inner.insts().filter(|inst| inst.op == Op::Select).filter_map(|inst| inst.result));
            }
        });
    });
    kernel.replace_insts(|ir, inst| {
        let Some(result) = inst.result.filter(|result| choices.contains(result)) else { return false };
        let never = never.condition(ir);
        let hidden = ir.binary(BinaryOp::Xor, inst.args[0], never);
        ir.inst(Some(result), Op::Select, &[hidden, inst.args[1], inst.args[2]]);
        true
    });
}

/// Makes the vectoriser see where divergent lanes reconverge after loops.
///
/// If lanes diverge, run a loop each and reconverge, the vectoriser can treat the values at the join as uniform. In
/// this OpenCL C, versions 2025.1 to 2026.2 give every lane the first lane's `r`:
///
/// ```c
/// if (in[i] & 1) { do … while (…); r = 11; } else { do … while (…); r = 22; }
/// ```
///
/// The result is right if a path bypasses each loop. The optimiser also creates this shape itself, by unswitching a
/// loop on an invariant condition, but never unswitches a loop that has a collective. So each loop gets a bypass, and
/// one that could be unswitched gets a barrier, both under conditions that never hold.
fn expose_joins(kernel: &mut Kernel, never: &mut Never) {
    let uniformity = Uniformity::of(kernel);
    let mut body = std::mem::take(&mut kernel.body);
    let mut ir = Builder::new(kernel);
    let mut unswitchable = FxHashSet::default();
    body.visit(&mut |region| match &region.exit {
        Exit::Loop(node, _) if has_divergent_invariant(node, &uniformity) => _ = unswitchable.insert(node.label),
        _ => {}
    });
    body.visit_mut(&mut |region| {
        let Exit::Loop(node, _) = &mut region.exit else { return };
        for exit in node.body.escapes().into_iter().filter(|&label| label != node.label) {
            let args = node.body.jumps_to(exit)[0].iter().map(|arg| Value::zero(arg.ty())).collect();
            let (bypass, ()) = ir.capture(|ir| {
                let condition = never.condition(ir);
                ir.exit_if(condition, Exit::Jump(exit, args));
            });
            region.stmts.extend(bypass);
        }
        if unswitchable.contains(&node.label) {
            let (barrier, ()) = ir.capture(|ir| {
                let condition = never.condition(ir);
                ir.when(condition, |ir| ir.effect(Op::Barrier(Scope::SubGroup), &[]));
            });
            node.body.stmts.splice(..0, barrier);
        }
    });
    kernel.body = body;
}

/// Whether a loop uses a `bool` that differs between lanes, and may be loop-invariant.
fn has_divergent_invariant(node: &Labelled, uniformity: &Uniformity) -> bool {
    let mut changing = node.params.iter().map(|&param| param.into()).collect();
    follow(&node.body, &mut changing);
    let mut found = false;
    node.body.for_each_operand(|value| {
        found |= value.ty() == Scalar::Bool && uniformity.value(value) == Spread::ByItem && !changing.contains(&value);
    });
    found
}

/// Adds to `changing` the results of atomics, and every value that is computed from one that is already there.
fn follow(region: &Region, changing: &mut FxHashSet<Value>) {
    for stmt in &region.stmts {
        if let Some(inner) = stmt.inner() {
            follow(inner, changing);
        }
        match stmt {
            Stmt::Inst(inst) if inst.op.is_atomic() || inst.args.iter().any(|arg| changing.contains(arg)) => {
                changing.extend(inst.result.map(Value::from));
            }
            Stmt::Block(block) => {
                for (&param, arg) in
                    block.body.jumps_to(block.label).into_iter().flat_map(|args| block.params.iter().zip(args))
                {
                    if changing.contains(arg) {
                        changing.insert(param.into());
                    }
                }
            }
            _ => {}
        }
    }
    if let Exit::Loop(inner, _) = &region.exit {
        changing.extend(inner.params.iter().map(|&param| Value::from(param)));
        follow(&inner.body, changing);
    }
}
