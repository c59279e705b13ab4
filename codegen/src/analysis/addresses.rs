//! Takes an address apart into the memory that it starts from and the offsets that lead on from there.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Affine, Ranges};
use crate::ir::{Inst, Kernel, Op, Param, Scalar, Value, Var};

/// How a kernel's addresses are made.
pub(crate) struct Addresses {
    /// Each `Offset` by its result, with the address that it starts from.
    offsets: FxHashMap<Value, (Value, Step)>,
    params: FxHashMap<Value, Param>,
}

/// One `Offset`.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub stride: u64,
    pub index: Value,
    /// The address that the step gives, unless that is a constant.
    pub result: Option<Var>,
}

/// The way to an address.
pub(crate) struct Path {
    /// A parameter or the start of an allocation, or else an address that has been passed, selected or loaded.
    pub base: Value,
    /// The parameter that is the base, if it is one.
    pub param: Option<Param>,
    pub steps: SmallVec<[Step; 4]>,
}

impl Addresses {
    pub(crate) fn of(kernel: &Kernel) -> Self {
        let params = kernel.params.iter().map(|param| (param.var.into(), *param)).collect();
        let mut addresses = Self { offsets: FxHashMap::default(), params };
        kernel.body.for_each_inst(|inst| addresses.learn(inst));
        addresses
    }

    /// Takes note of an instruction that has been added to the kernel.
    pub(crate) fn learn(&mut self, inst: &Inst) {
        if let (Op::Offset(stride), Some(result)) = (inst.op, inst.result) {
            self.offsets
                .insert(result.into(), (inst.args[0], Step { stride, index: inst.args[1], result: Some(result) }));
        }
    }

    pub(crate) fn path(&self, address: Value) -> Path {
        let (mut base, mut steps) = (address, SmallVec::new());
        while let Some(&(start, step)) = self.offsets.get(&base) {
            steps.push(step);
            base = start;
        }
        if let Value::Address(id, offset @ 1..) = base {
            steps.push(Step { stride: 1, index: offset.into(), result: None });
            base = Value::Address(id, 0);
        }
        steps.reverse();
        Path { base, param: self.params.get(&base).copied(), steps }
    }

    /// The instructions that access memory through a parameter, unless an address in it has any other use than to be
    /// accessed or offset.
    pub(crate) fn accesses<'k>(&self, kernel: &'k Kernel, param: Param) -> Option<Vec<&'k Inst>> {
        let is_inside = |value: Value| value.ty() == Scalar::Ptr && self.path(value).base == param.var.into();
        let (mut accesses, mut offsets, mut uses) = (Vec::new(), 0, 0);
        kernel.body.for_each_inst(|inst| match inst.op {
            _ if !inst.args.first().is_some_and(|&first| is_inside(first)) => {}
            Op::Offset(_) => offsets += 1,
            op if matches!(op, Op::Load(_) | Op::Store) || op.is_atomic() => accesses.push(inst),
            _ => {}
        });
        kernel.body.for_each_operand(|value| uses += usize::from(is_inside(value)));
        (uses == offsets + accesses.len()).then_some(accesses)
    }
}

impl Step {
    /// The number of bytes, if that is a constant. It wraps as an address does.
    pub(crate) fn constant(self) -> Option<u64> {
        Some(self.index.bits()?.wrapping_mul(self.stride))
    }
}

impl Path {
    /// The distance from the base, modulo 2⁶⁴.
    pub(crate) fn bytes(&self, ranges: &Ranges) -> Option<Affine> {
        self.steps.iter().try_fold(Affine::default(), |sum, step| {
            Some(sum.plus(step.stride.into(), &ranges.affine(step.index))?.wrapped(Scalar::U64))
        })
    }
}
