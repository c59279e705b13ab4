//! The instructions that LLVM has no portable form for: ids, barriers, votes and shuffles. A sub-group is a wavefront.

use std::f32::consts::TAU;
use std::ops::Deref;

use super::errata;
use crate::ir::{Approximation, BinaryOp, Fence, Id, Inst, Op, Scalar, Scope, Shuffle};
use crate::llvm::{Operand, Translator, instruction};

pub(super) struct Native<'t, 'c, 'k>(pub &'t Translator<'c, 'k>);

impl<'c, 'k> Deref for Native<'_, 'c, 'k> {
    type Target = Translator<'c, 'k>;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl<'c> Native<'_, 'c, '_> {
    /// Emits any instruction, and returns its result.
    pub(super) fn inst(&self, inst: &Inst) -> Option<Operand<'c>> {
        let arg = |index: usize| self.operand(inst.args[index]);
        Some(match inst.op {
            Op::Id(id) => self.id(id),
            Op::Barrier(Scope::WorkGroup) => return self.of_prelude("barrier.work_group"),
            Op::Barrier(Scope::SubGroup) => return self.of_prelude("barrier.sub_group"),
            Op::Fence(Fence { is_sequential, is_device_wide }) => {
                let order = if is_sequential { "seq_cst" } else { "acq_rel" };
                let scope = if is_device_wide { "device" } else { "work_group" };
                return self.of_prelude(&format!("fence.{order}.{scope}"));
            }
            Op::Any(Scope::SubGroup) => self.truth(self.ballot(arg(0))),
            Op::Ballot => self.ballot(arg(0)),
            Op::Shuffle(Shuffle::Index) => self.shuffle(inst.args[0].ty(), arg(0), arg(1)),
            Op::Approximate(function) => self.approximate(function, arg(0)),
            Op::Atomic(_) => self.on_device_memory(self.portable(inst)?),
            op if errata::hides_operand(inst) => {
                let (ty, mut args) = (inst.args[0].ty(), Vec::from_iter((0..inst.args.len()).map(arg)));
                args[0] = self.opaque(args[0], 'v');
                self.arithmetic(op, ty, inst.math, &args)
            }
            _ => return self.portable(inst),
        })
    }

    fn of_prelude(&self, function: &str) -> Option<Operand<'c>> {
        self.call(function, None, &[]).try_as_basic_value().basic()
    }

    /// Without this promise LLVM makes loops of most atomics on floats. It keeps their subnormals either way.
    fn on_device_memory(&self, atomic: Operand<'c>) -> Operand<'c> {
        for promise in ["amdgpu.no.fine.grained.memory", "amdgpu.no.remote.memory"] {
            let (node, kind) = (self.context.metadata_node(&[]), self.context.get_kind_id(promise));
            instruction(atomic).set_metadata(node, kind).expect("the promise is a node");
        }
        atomic
    }

    fn id(&self, id: Id) -> Operand<'c> {
        let local = || self.register("llvm.amdgcn.workitem.id.y", self.kernel.shape.items());
        let by_width = |op| self.combine(op, Scalar::U32, local(), self.word(self.kernel.shape.width));
        match id {
            Id::Group(axis) => {
                self.register(&format!("llvm.amdgcn.workgroup.id.{}", ["z", "y", "x"][axis]), i32::MAX as u32)
            }
            Id::Local => local(),
            Id::SubGroup => by_width(BinaryOp::Div),
            Id::Lane => by_width(BinaryOp::Rem),
        }
    }

    fn ballot(&self, predicate: Operand<'c>) -> Operand<'c> {
        let ty = if self.kernel.shape.width == 64 { Scalar::U64 } else { Scalar::U32 };
        let lanes = self.intrinsic(&format!("llvm.amdgcn.ballot.i{}", ty.bits()), self.ty(ty), &[predicate]);
        self.convert(lanes, ty, Scalar::U64)
    }

    fn shuffle(&self, ty: Scalar, x: Operand<'c>, source: Operand<'c>) -> Operand<'c> {
        // The instruction sees the lanes as an array of words.
        let address = self.combine(BinaryOp::Mul, Scalar::U32, source, self.word(4));
        self.by_words(ty, x, |word| self.intrinsic("llvm.amdgcn.ds.bpermute", self.ty(Scalar::U32), &[address, word()]))
    }

    fn approximate(&self, function: Approximation, x: Operand<'c>) -> Operand<'c> {
        let turns = || {
            let per_radian = self.constant(Scalar::F32, TAU.recip().to_bits().into());
            self.combine(BinaryOp::Mul, Scalar::F32, x, per_radian)
        };
        let (name, x) = match function {
            Approximation::Recip => ("rcp", x),
            Approximation::Sqrt => ("sqrt", x),
            Approximation::Rsqrt => ("rsq", x),
            Approximation::Exp2 => ("exp2", x),
            Approximation::Log2 => ("log", x),
            Approximation::Sin => ("sin", turns()),
            Approximation::Cos => ("cos", turns()),
        };
        self.intrinsic(&format!("llvm.amdgcn.{name}.f32"), self.ty(Scalar::F32), &[x])
    }
}
