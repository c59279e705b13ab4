//! Translates a kernel for one sub-group to LLVM IR on vectors.
//!
//! A value with a [linear shape](Shapes) is kept as lane 0's scalar, and any other as a vector. Lanes that are
//! not running hold anything but poison. Code is entered only if some lane is running.

mod atomic;
mod checks;
mod code;
mod control;
mod entry;
mod errata;
mod memory;
mod prefetch;
mod shuffle;
mod transpose;

use std::ops::Deref;

use inkwell::basic_block::BasicBlock;
use inkwell::types::BasicTypeEnum;
use inkwell::values::InstructionOpcode;
use inkwell::{AtomicOrdering, IntPredicate};
use rustc_hash::FxHashMap;

pub(super) use entry::{define, hurry};
pub(super) use errata::unguard_plain_loads;
pub(super) use prefetch::prefetch_masked_streams;
pub(super) use shuffle::resolve_shuffles;

use super::Host;
use super::arrange::Arranged;
use crate::analysis::{Addresses, Shapes, Spaces};
use crate::ir::{Approximation, BinaryOp, CompareOp, Id, Inst, Kernel, Label, Math, Op, Scalar, UnaryOp, Value};
use crate::llvm::{Code, Hints, Operand, built, lanes_of, shaped, suffix};

struct Vectoriser<'c, 'k> {
    code: Code<'c, 'k>,
    host: &'k Host,
    kernel: &'k Kernel,
    arranged: &'k Arranged,
    lanes: u32,
    shapes: Shapes,
    spaces: Spaces<'k>,
    addresses: Addresses,
    hints: Hints<'c>,
    /// The instruction that defines each `bool`.
    conditions: FxHashMap<Value, &'k Inst>,
    /// The variables, and the starts of the allocations.
    values: FxHashMap<Value, Operand<'c>>,
    /// The work-group's position.
    group: [Operand<'c>; 3],
    /// A vector of `bool`s: the lanes that are running.
    mask: Operand<'c>,
    labels: FxHashMap<Label, control::Destination<'c, 'k>>,
    /// Where to go when no lane is left running, innermost last: the places at which other lanes may be waiting.
    onward: Vec<BasicBlock<'c>>,
    /// The number of loops around the current statement.
    depth: u32,
    /// How the lanes go through the innermost of the kernel's own loops around the current statement.
    rounds: Option<control::Rounds>,
    /// Room to take the operands and the result of an atomic apart.
    spills: [Operand<'c>; 4],
}

impl<'c, 'k> Deref for Vectoriser<'c, 'k> {
    type Target = Code<'c, 'k>;

    fn deref(&self) -> &Self::Target {
        &self.code
    }
}

impl<'c> Vectoriser<'c, '_> {
    fn vector_type(&self, ty: Scalar) -> BasicTypeEnum<'c> {
        shaped(self.ty(ty), Some(self.lanes))
    }

    fn is_linear(&self, value: Value) -> bool {
        self.shapes.value(value).stride().is_some()
    }

    fn is_uniform(&self, value: Value) -> bool {
        self.shapes.value(value).is_uniform()
    }

    /// A value in the form in which it is kept: lane 0's scalar if it is linear, and else a vector.
    fn kept(&self, value: Value) -> Operand<'c> {
        match value {
            Value::Var(_) => self.values[&value],
            Value::Constant(constant) => self.constant(constant.ty, constant.bits),
            Value::Address(id, offset) => self.advance(self.values[&Value::Address(id, 0)], self.kept(offset.into())),
        }
    }

    /// A value in all lanes.
    fn vector(&self, value: Value) -> Operand<'c> {
        let kept = self.kept(value);
        self.shapes.value(value).stride().map_or(kept, |stride| self.spread(value.ty(), kept, stride))
    }

    /// A scalar if the value is uniform, and else a vector.
    fn compact(&self, value: Value) -> Operand<'c> {
        if self.is_uniform(value) { self.kept(value) } else { self.vector(value) }
    }

    /// The vector that starts at `first` and has this stride.
    fn spread(&self, ty: Scalar, first: Operand<'c>, stride: i64) -> Operand<'c> {
        let steps = |ty| self.sequence(ty, (0..self.lanes).map(|lane| stride.wrapping_mul(lane.into()) as u64));
        match ty {
            _ if stride == 0 => self.splat(first, self.lanes),
            Scalar::Ptr => self.advance(first, steps(Scalar::U64)),
            _ => self.combine(BinaryOp::Add, ty, self.splat(first, self.lanes), steps(ty)),
        }
    }

    fn all_lanes(&self) -> Operand<'c> {
        self.splat(self.kept(true.into()), self.lanes)
    }

    /// The running lanes in which a vector of `bool`s is true.
    fn among_running(&self, lanes: Operand<'c>) -> Operand<'c> {
        self.combine(BinaryOp::And, Scalar::Bool, self.mask, lanes)
    }

    /// An integer with a bit for each lane.
    fn bits(&self, lanes: Operand<'c>) -> Operand<'c> {
        let count = std::num::NonZero::new(self.lanes).expect("there are lanes");
        self.bitcast(lanes, self.context.custom_width_int_type(count).expect("it is narrow").into())
    }

    /// A `u64` with a bit for each lane.
    fn ballot(&self, lanes: Operand<'c>) -> Operand<'c> {
        let bits = self.bits(lanes).into_int_value();
        built(self.builder.build_int_z_extend_or_bit_cast(bits, self.context.i64_type(), "")).into()
    }

    /// The opposite of [`ballot`](Self::ballot).
    fn lanes_in(&self, ballot: Operand<'c>) -> Operand<'c> {
        let bits = self.cast(InstructionOpcode::Trunc, ballot, self.bits(self.all_lanes()).get_type());
        self.bitcast(bits, self.vector_type(Scalar::Bool))
    }

    fn any(&self, lanes: Operand<'c>) -> Operand<'c> {
        self.truth(self.bits(lanes))
    }

    fn all(&self, lanes: Operand<'c>) -> Operand<'c> {
        self.compare_integers(IntPredicate::EQ, self.bits(lanes), self.bits(self.all_lanes()))
    }

    fn not(&self, x: Operand<'c>) -> Operand<'c> {
        self.unary(UnaryOp::Not, Scalar::Bool, x)
    }

    /// The number of the first running lane, as a `u64`.
    fn first_running(&self) -> Operand<'c> {
        self.unary(UnaryOp::TrailingZeros, Scalar::U64, self.ballot(self.mask))
    }

    fn inst(&mut self, inst: &Inst) {
        let (Some(value), Some(result)) = (self.emit(inst), inst.result) else { return };
        // An instruction that needs vectors has a linear result only if there is just one lane.
        let is_lone = self.is_linear(result.into()) && lanes_of(value).is_some();
        self.values.insert(result.into(), if is_lone { self.element(value, self.kept(0_u32.into())) } else { value });
    }

    fn emit(&self, inst: &Inst) -> Option<Operand<'c>> {
        let is_scalar = inst.result.is_some_and(|result| self.is_linear(result.into()));
        let operand = |&value: &Value| if is_scalar { self.kept(value) } else { self.vector(value) };
        let arithmetic = |args: &[Operand<'c>]| self.arithmetic(inst.op, inst.args[0].ty(), inst.math, args);
        Some(match (inst.op, &inst.args[..]) {
            (Op::Id(Id::Group(axis)), _) => self.group[axis],
            (Op::Id(_), _) => self.kept(0_u32.into()),
            (Op::Offset(size), [address, index]) if is_scalar => self.index(operand(address), size, operand(index)),
            (Op::Offset(size), &[address, index]) => self.index(self.compact(address), size, self.compact(index)),
            (Op::Select, [condition, x, y]) => self.select(self.compact(*condition), operand(x), operand(y)),
            (Op::Binary(_), [x, divisor]) if !is_scalar && !inst.op.is_speculatable(&inst.args) => {
                let one = self.vector(Value::constant(x.ty(), 1));
                arithmetic(&[operand(x), self.select(self.mask, operand(divisor), one)])
            }
            (Op::Compare(op), &[x, y]) if !is_scalar && let Some(lanes) = self.threshold(op, x, y) => lanes,
            (Op::Convert(Scalar::F32), [x])
                if matches!(x.ty(), Scalar::U64 | Scalar::I64) && self.host.rounds_twice() =>
            {
                arithmetic(&[self.round_to_odd(x.ty(), operand(x))])
            }
            (Op::Approximate(function), [x]) => self.approximate(function, operand(x)),
            // The estimate of a reciprocal root is too rough for anything but `Rsqrt`.
            (Op::Unary(UnaryOp::Sqrt), [x]) if x.ty() == Scalar::F32 => self.seal(arithmetic(&[operand(x)])),
            (op, args) if op.is_arithmetic() => arithmetic(&Vec::from_iter(args.iter().map(operand))),

            (Op::Load(ty), &[address]) => self.read(ty, address),
            (Op::Store, &[address, value]) => return self.write(address, value),
            (op, _) if op.is_atomic() => return self.atomic_inst(inst),
            // A work-group is one thread, whose accesses are in order.
            (Op::Fence(fence), _) if fence.is_device_wide => {
                let order = if fence.is_sequential {
                    AtomicOrdering::SequentiallyConsistent
                } else {
                    AtomicOrdering::AcquireRelease
                };
                built(self.builder.build_fence(order, false, ""));
                return None;
            }
            (Op::Fence(_) | Op::Barrier(_), _) => return None,

            (Op::Any(_), &[vote]) => self.any(self.among_running(self.vector(vote))),
            (Op::Ballot, &[vote]) => self.ballot(self.among_running(self.vector(vote))),
            (Op::Shuffle(kind), &[x, n]) => self.shuffle(kind, x, n),
            (op, _) => unreachable!("a CPU is given no `{op}`"),
        })
    }

    /// Compares an id with a bound that all lanes share. That holds in the first lanes or in the last, so the mask can be
    /// made from scalars, and a branch on it need not wait for the vector unit.
    fn threshold(&self, op: CompareOp, x: Value, y: Value) -> Option<Operand<'c>> {
        let is_threshold = |id, bound| self.shapes.counts_up(id) && self.is_uniform(bound);
        // LLVM 19 can go on simplifying the logic of such masks for ever. The next two versions are untried.
        if !matches!(op, CompareOp::Lt | CompareOp::Le) || self.host.llvm.major < 22 {
            return None;
        } else if is_threshold(y, x) {
            let (op, [y, x]) = op.opposite([x, y]);
            return self.threshold(op, y, x).map(|lanes| self.not(lanes));
        } else if !is_threshold(x, y) {
            return None;
        }
        let [first, bound] = [x, y].map(|it| self.convert(self.kept(it), it.ty(), Scalar::U64));
        let (with, number) = (|op, x, y| self.combine(op, Scalar::U64, x, y), |n: u64| self.kept(n.into()));
        let last = with(BinaryOp::Sub, with(BinaryOp::Sub, bound, first), number((op == CompareOp::Lt).into()));
        let others = with(BinaryOp::Shl, number(!1), with(BinaryOp::Min, last, number(63)));
        let others = self.select(self.compare(op, Scalar::U64, first, bound), others, number(u64::MAX));
        Some(self.not(self.lanes_in(others)))
    }

    fn approximate(&self, function: Approximation, x: Operand<'c>) -> Operand<'c> {
        let one = self.constant_like(x, Scalar::F32, 1_f32.to_bits().into());
        let with = |op, math, args: &[Operand<'c>]| self.arithmetic(op, Scalar::F32, math, args);
        let (divide, root) = (Op::Binary(BinaryOp::Div), Op::Unary(UnaryOp::Sqrt));
        match function {
            Approximation::Recip => with(divide, Math::Exact, &[one, x]),
            Approximation::Sqrt => with(root, Math::Exact, &[x]),
            // LLVM makes this the processor's estimate.
            Approximation::Rsqrt => self.seal(with(divide, Math::Fast, &[one, with(root, Math::Fast, &[x])])),
            _ => unreachable!("on a CPU the library has its precise function for `{function:?}`"),
        }
    }

    /// Keeps LLVM from merging the computation of an `f32` with what uses it.
    fn seal(&self, x: Operand<'c>) -> Operand<'c> {
        self.intrinsic(&format!("llvm.arithmetic.fence.{}", suffix(Scalar::F32, lanes_of(x))), x.get_type(), &[x])
    }
}
