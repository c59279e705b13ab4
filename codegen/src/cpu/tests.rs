//! Only lane 0 of a linear value is ever computed, so each shape is held against the interpreter's arithmetic.

use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::arrange::arrange;
use crate::analysis::{Shape, Shapes, written};
use crate::ir::*;

const LANES: u64 = 8;
const SUB_GROUPS: u64 = 40;

/// Straight-line integer arithmetic on ids, a parameter, and constants of the kinds that indices have.
fn generate(random: &mut Rng) -> Kernel {
    use {BinaryOp::*, Scalar::*};
    let shape = GroupShape { local: [1, 1, (LANES * SUB_GROUPS) as u32], width: LANES as u32 };
    let mut kernel = Kernel::new("shapes".into(), shape);
    kernel.body = Builder::new(&mut kernel).region(|ir| {
        let mut values = vec![ir.id(Id::Local), ir.id(Id::Lane), ir.kernel.param(Source::Leaf(0), U32)];
        for _ in 0..12 {
            let (x, other) = (values[random.usize(..values.len())], values[random.usize(..values.len())]);
            let power = 1_u64 << random.u64(..9);
            let constant =
                random.choice([power, power - 1, 3 * power, power.wrapping_neg(), power.ilog2().into()]).unwrap();
            let y = if random.u64(..4) == 0 { ir.convert(other, x.ty()) } else { Value::constant(x.ty(), constant) };
            let [x, y] = if random.u64(..4) == 0 { [y, x] } else { [x, y] };
            values.push(match random.u64(..8) {
                0 | 1 => ir.convert(x, random.choice([I8, U8, U16, I32, U32, I64, U64]).unwrap()),
                2 => {
                    let holds = ir.compare(random.choice([CompareOp::Lt, CompareOp::Le, CompareOp::Eq]).unwrap(), x, y);
                    ir.value(Op::Select, &[holds, x, y])
                }
                _ => ir.binary(random.choice([Add, Sub, Mul, Div, Rem, And, Or, Shl, Shr, Min]).unwrap(), x, y),
            });
        }
        Exit::Return
    });
    kernel
}

/// The values in one item. Those that are undefined are left out.
fn evaluate_all(kernel: &Kernel, item: u64, argument: u64) -> FxHashMap<Value, u64> {
    let mut values = FxHashMap::from_iter([(kernel.params[0].var.into(), argument)]);
    kernel.body.for_each_inst(|inst| {
        let args: Option<Vec<_>> = inst.args.iter().map(|arg| arg.bits().or(values.get(arg).copied())).collect();
        let result = args.and_then(|args| match inst.op {
            Op::Id(id) => Some(if id == Id::Local { item } else { item % LANES }),
            op => evaluate(op, inst.args[0].ty(), std::array::from_fn(|index| args.get(index).copied().unwrap_or(0))),
        });
        values.extend(inst.result.map(Value::from).zip(result));
    });
    values
}

#[test]
fn a_linear_value_steps_evenly_through_the_lanes() {
    let (mut random, mut strided) = (Rng::with_seed(1), 0);
    for _ in 0..5000 {
        let kernel = generate(&mut random);
        let (shapes, first) = (Shapes::of(&kernel), random.u64(..SUB_GROUPS) * LANES);
        let argument = random.choice([3, 64, 250, i32::MAX as u64 - 2, u32::MAX as u64 - 2]).unwrap();
        let lanes = Vec::from_iter((0..LANES).map(|lane| evaluate_all(&kernel, first + lane, argument)));
        for (&value, &start) in &lanes[0] {
            let Shape::Linear { stride, zeros } = shapes.value(value) else { continue };
            let expected =
                (0..LANES).map(|lane| Some(start.wrapping_add(lane.wrapping_mul(stride as u64)) & value.ty().mask()));
            let is_right = lanes.iter().map(|lane| lane.get(&value).copied()).eq(expected);
            assert!(
                is_right && start.trailing_zeros() >= zeros,
                "{value:?} from item {first} with {argument}\n{kernel}"
            );
            strided += u32::from(stride != 0);
        }
    }
    assert!(strided > 15_000, "too tame: {strided} values have a stride");
}

/// A row of barriers that are each under a condition, and then some stores. With `chooses`, only the first barrier
/// whose condition holds is met, as in a `match`.
fn conditional_barriers(count: u32, chooses: bool, stores: u32) -> Kernel {
    let mut kernel = Kernel::new("barriers".into(), GroupShape { local: [1, 1, 64], width: LANES as u32 });
    kernel.body = Builder::new(&mut kernel).region(|ir| {
        let (choice, out) = (
            ir.kernel.param(Source::Leaf(0), Scalar::U32),
            ir.kernel.slice_param(Source::WriteBuffer(0), Scalar::Ptr, 4, 4),
        );
        let arm = |ir: &mut Builder, number: u32, end| {
            let is_taken = ir.compare(CompareOp::Eq, choice, number);
            let body = ir.region(|ir| {
                ir.store(out, number);
                ir.effect(Op::Barrier(Scope::WorkGroup), &[]);
                Exit::jump(end)
            });
            ir.push(Stmt::If(is_taken, body));
        };
        ir.block(vec![], |ir, last| {
            for number in 0..count {
                ir.block(vec![], |ir, next| {
                    arm(ir, number, if chooses { last } else { next });
                    Exit::jump(next)
                });
            }
            Exit::jump(last)
        });
        (0..stores).for_each(|number| ir.store(out, number));
        Exit::Return
    });
    kernel
}

#[test]
fn phases_grow_in_step_with_a_row_of_conditional_barriers() {
    let [few, many] =
        [50, 200].map(|count| written(&arrange(&conditional_barriers(count, false, 1), 8).unwrap().kernel.body));
    assert!(many < 5 * few, "{few} instructions have become {many}");
}

#[test]
fn too_many_copies_of_the_code_after_barriers_are_refused() {
    let error = arrange(&conditional_barriers(100, true, 3000), 8).map(drop).unwrap_err().to_string();
    assert!(error.contains("its 100 barriers") && error.contains("the most on a CPU is 200000"), "{error}");
}
