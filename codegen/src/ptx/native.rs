//! The instructions that LLVM has no portable form for: ids, barriers, votes and shuffles. A sub-group is a warp.

use std::ops::Deref;

use rustc_hash::FxHashSet;

use super::assembly::{approximate, atomic_float_add, estimate, fence, opaque_logic, synchronise, truncate, users_own};
use super::{Architecture, MOST_BLOCKS, WARP, async_copy, matrix};
use crate::analysis::Space;
use crate::ir::{AtomicOp, BinaryOp, CompareOp, Id, Inst, Kernel, Op, Scalar, Scope, Shuffle, Value};
use crate::llvm::{Llvm, Operand, Translator};

pub(super) struct Native<'t, 'c, 'k> {
    pub translator: &'t Translator<'c, 'k>,
    pub llvm: Llvm,
    pub architecture: Architecture,
    /// See [`is_divisible`](super::is_divisible).
    pub is_divisible: bool,
    pub double_tests: &'t FxHashSet<Value>,
}

/// The results of the comparisons of `f64`s. LLVM would turn `a < x || b < x` into `min(a, b) < x`, and a GPU takes seven
/// instructions for that minimum.
pub(super) fn double_tests(kernel: &Kernel) -> FxHashSet<Value> {
    let mut tests = FxHashSet::default();
    kernel.body.for_each_inst(|inst| {
        if matches!(inst.op, Op::Compare(CompareOp::Lt | CompareOp::Le)) && inst.args[0].ty() == Scalar::F64 {
            tests.extend(inst.result.map(Value::from));
        }
    });
    tests
}

impl<'c, 'k> Deref for Native<'_, 'c, 'k> {
    type Target = Translator<'c, 'k>;

    fn deref(&self) -> &Self::Target {
        self.translator
    }
}

impl<'c> Native<'_, 'c, '_> {
    /// Emits any instruction, and returns its result.
    pub(super) fn inst(&self, inst: &Inst) -> Option<Operand<'c>> {
        let arg = |index: usize| self.operand(inst.args[index]);
        let vote = |name: &str, ty: Scalar| {
            self.intrinsic(&format!("llvm.nvvm.vote.{name}.sync"), self.ty(ty), &[self.lanes(), arg(0)])
        };
        Some(match inst.op {
            Op::Id(id) => self.id(id),
            Op::Barrier(Scope::WorkGroup) => return synchronise(self, "bar.sync 0;", &[], None),
            Op::Barrier(Scope::SubGroup) => return synchronise(self, "bar.warp.sync $0;", &[], Some(self.lanes())),
            Op::Any(Scope::WorkGroup) => {
                let code = "{ .reg .pred p; setp.ne.u32 p, $1, 0; bar.red.or.pred p, 0, p; selp.u32 $0, 1, 0, p; }";
                let vote = self.convert(arg(0), Scalar::Bool, Scalar::U32);
                self.truth(synchronise(self, code, &[Scalar::U32], Some(vote))?)
            }
            Op::Any(Scope::SubGroup) => vote("any", Scalar::Bool),
            Op::Ballot => self.convert(vote("ballot", Scalar::U32), Scalar::U32, Scalar::U64),
            Op::Shuffle(kind) => self.shuffle(kind, inst.args[0].ty(), arg(0), arg(1)),
            Op::Matrix(op) => matrix::emit(self, self.architecture, op, inst),
            Op::Async(op) => return async_copy::emit(self, op, inst),
            Op::Approximate(function) => approximate(self, function, arg(0)),
            Op::Estimate(function) => estimate(self, function, inst.args[0].ty(), arg(0)),
            Op::Convert(to) if inst.args[0].ty().is_float() && to.is_integer() && to.size() >= 4 => {
                truncate(self, arg(0), inst.args[0].ty(), to)
            }
            Op::Binary(op @ (BinaryOp::And | BinaryOp::Or))
                if inst.args.iter().any(|it| self.double_tests.contains(it)) =>
            {
                opaque_logic(self, op, [0, 1].map(arg))
            }
            Op::Fence(strength) => return fence(self, strength),
            Op::Ptx(index) => {
                users_own(self, &self.kernel.assembly[index as usize], inst);
                return None;
            }
            // From version 23 on LLVM makes this a loop, because the instruction flushes subnormals in a buffer.
            Op::Atomic(AtomicOp::Fetch(BinaryOp::Add))
                if self.llvm.major >= 23
                    && inst.args[1].ty() == Scalar::F32
                    && self.spaces.may_be(inst.args[0], Space::WriteGlobal) =>
            {
                atomic_float_add(self, arg(0), !self.spaces.is_mixed(inst.args[0]), arg(1))
            }
            _ => return self.portable(inst),
        })
    }

    /// Reads a special register whose value is below `bound`.
    fn special(&self, name: &str, bound: u32) -> Operand<'c> {
        self.register(&format!("llvm.nvvm.read.ptx.sreg.{name}"), bound)
    }

    /// The work-group along the grid's `x`, and the item within it.
    fn position(&self) -> (Operand<'c>, Operand<'c>) {
        let items = self.kernel.shape.items();
        let (block, thread) = (self.special("ctaid.x", MOST_BLOCKS), self.special("tid.x", items));
        if !self.is_divisible {
            return (block, thread);
        }
        let [block, size, thread, items] = [block, self.special("ntid.x", items + 1), thread, self.word(items)]
            .map(|word| self.convert(word, Scalar::U32, Scalar::U64));
        let wide = |op, x, y| self.combine(op, Scalar::U64, x, y);
        let flat = wide(BinaryOp::Add, wide(BinaryOp::Mul, block, size), thread);
        // With this, LLVM sees that a global id along one axis is `flat` itself.
        let end = self.constant(Scalar::U64, u64::from(MOST_BLOCKS) * u64::from(self.kernel.shape.items()));
        self.call("llvm.assume", None, &[self.compare(CompareOp::Lt, Scalar::U64, flat, end)]);
        [BinaryOp::Div, BinaryOp::Rem].map(|op| self.convert(wide(op, flat, items), Scalar::U64, Scalar::U32)).into()
    }

    fn id(&self, id: Id) -> Operand<'c> {
        let local = || self.position().1;
        match id {
            Id::Group(2) => self.position().0,
            Id::Group(axis) => self.special(["ctaid.z", "ctaid.y"][axis], MOST_BLOCKS),
            Id::Local => local(),
            Id::SubGroup => self.combine(BinaryOp::Div, Scalar::U32, local(), self.word(WARP)),
            Id::Lane => self.combine(BinaryOp::Rem, Scalar::U32, local(), self.word(WARP)),
        }
    }

    /// The mask of the lanes that exist. Only the last warp can be short.
    fn lanes(&self) -> Operand<'c> {
        let (items, all) = (self.kernel.shape.items(), self.word(u32::MAX));
        if items.is_multiple_of(WARP) {
            return all;
        }
        let is_last = self.compare(CompareOp::Eq, Scalar::U32, self.id(Id::SubGroup), self.word(items / WARP));
        self.select(is_last, self.word((1 << (items % WARP)) - 1), all)
    }

    fn shuffle(&self, kind: Shuffle, ty: Scalar, x: Operand<'c>, n: Operand<'c>) -> Operand<'c> {
        let (mode, last_source) = match kind {
            Shuffle::Index => ("idx", WARP - 1),
            Shuffle::Xor => ("bfly", WARP - 1),
            Shuffle::Down => ("down", WARP - 1),
            Shuffle::Up => ("up", 0),
        };
        self.by_words(ty, x, |word| {
            let args = [self.lanes(), word(), n, self.word(last_source)];
            self.intrinsic(&format!("llvm.nvvm.shfl.sync.{mode}.i32"), self.ty(Scalar::U32), &args)
        })
    }
}
