//! Translates a kernel to the function that each item of a GPU runs. This has all that does not depend on the vendor:
//! control flow, arithmetic and memory accesses.

use std::ops::Deref;

use inkwell::AddressSpace;
use inkwell::basic_block::BasicBlock;
use inkwell::values::{InstructionOpcode, PhiValue, PointerValue};
use rustc_hash::FxHashMap;

use super::{Code, Hints, Operand, built, instruction, relax};
use crate::analysis::{Alignments, Frame, Spaces, small_nests};
use crate::ir::{AllocationId, BinaryOp, Exit, Inst, Kernel, Label, Labelled, Op, Region, Scalar, Stmt};
use crate::ir::{Source, Storage, Value, Var};

/// LLVM judges one loop at a time, and so cannot see that unrolling an outer one would fix the rounds of an inner one.
/// A nest of at most so many instructions fits a multiprocessor's cache with room to spare.
const SMALL_NEST: u64 = 2048;

/// Emits an instruction for one vendor, and returns its result. It leaves the rest to [`Translator::portable`].
pub(crate) type Vendor<'a, 'c, 'k> = &'a dyn Fn(&Translator<'c, 'k>, &Inst) -> Option<Operand<'c>>;

/// Fills in the function that each item runs. All addresses are generic, and LLVM infers their spaces.
pub(crate) struct Translator<'c, 'k> {
    code: Code<'c, 'k>,
    pub kernel: &'k Kernel,
    pub spaces: Spaces<'k>,
    pub alignments: Alignments<'k>,
    vars: FxHashMap<Var, Operand<'c>>,
    allocations: FxHashMap<AllocationId, Operand<'c>>,
    labels: FxHashMap<Label, (BasicBlock<'c>, Vec<PhiValue<'c>>)>,
    hints: Hints<'c>,
}

impl<'c, 'k> Deref for Translator<'c, 'k> {
    type Target = Code<'c, 'k>;

    fn deref(&self) -> &Self::Target {
        &self.code
    }
}

impl<'c, 'k> Translator<'c, 'k> {
    pub(crate) fn new(code: Code<'c, 'k>, kernel: &'k Kernel) -> Self {
        Self {
            kernel,
            spaces: Spaces::of(kernel),
            alignments: Alignments::of(kernel),
            vars: FxHashMap::default(),
            allocations: FxHashMap::default(),
            labels: FxHashMap::default(),
            hints: Hints::of(code.context, kernel).and_fully(code.context, small_nests(kernel, SMALL_NEST)),
            code,
        }
    }

    /// Gives the allocations and the parameters their values. Local memory starts at `local`, and constants go into the
    /// space `constant`.
    pub(crate) fn begin(&mut self, local: PointerValue<'c>, constant: AddressSpace) {
        let local = self.generic(local);
        self.allocate(local, constant);
        for (param, given) in self.kernel.params.iter().zip(self.function.get_param_iter()) {
            let value = match (param.source, param.var.ty) {
                (Source::Local(_), _) => self.offset(local, 1, given),
                (_, Scalar::Ptr) => self.generic(given.into_pointer_value()),
                (_, Scalar::Bool) => self.truth(given),
                _ => given,
            };
            self.vars.insert(param.var, value);
        }
    }

    fn allocate(&mut self, local: Operand<'c>, constant: AddressSpace) {
        let local_offsets = Frame::local(self.kernel).offsets;
        for id in Frame::of(self.kernel, |_| true).offsets.into_keys() {
            let allocation = self.kernel.allocation(id);
            let address = match &allocation.storage {
                Storage::Local => self.advance(local, local_offsets[&id]),
                Storage::Private => {
                    let bytes = self.context.i8_type().array_type(allocation.size as u32);
                    self.generic(self.variable(bytes, allocation.align).into_pointer_value())
                }
                Storage::Constant(bytes) => self.generic(self.table(bytes, allocation.align, constant)),
            };
            self.allocations.insert(id, address);
        }
    }

    fn generic(&self, address: PointerValue<'c>) -> Operand<'c> {
        built(self.builder.build_address_space_cast(address, self.ty(Scalar::Ptr).into_pointer_type(), "")).into()
    }

    pub(crate) fn advance(&self, address: Operand<'c>, bytes: u64) -> Operand<'c> {
        self.offset(address, 1, self.constant(Scalar::U64, bytes))
    }

    pub(crate) fn offset(&self, address: Operand<'c>, stride: u64, index: Operand<'c>) -> Operand<'c> {
        let bytes = self.binary(InstructionOpcode::Mul, index, self.constant(Scalar::U64, stride)).into_int_value();
        let (byte, address) = (self.context.i8_type(), address.into_pointer_value());
        // SAFETY: one index is right for any element type, and an address is used only after its bounds check.
        built(unsafe { self.builder.build_in_bounds_gep(byte, address, &[bytes], "") }).into()
    }

    pub(crate) fn operand(&self, value: Value) -> Operand<'c> {
        match value {
            Value::Var(var) => self.vars[&var],
            Value::Address(id, offset) => self.advance(self.allocations[&id], offset),
            Value::Constant(constant) => self.constant(constant.ty, constant.bits),
        }
    }

    pub(crate) fn word(&self, value: u32) -> Operand<'c> {
        self.operand(value.into())
    }

    /// Calls an intrinsic that reads a register whose value is below `bound`.
    pub(crate) fn register(&self, intrinsic: &str, bound: u32) -> Operand<'c> {
        let value = self.intrinsic(intrinsic, self.ty(Scalar::U32), &[]);
        let range = self.context.metadata_node(&[self.word(0).into(), self.word(bound).into()]);
        instruction(value).set_metadata(range, self.context.get_kind_id("range")).expect("the range is a node");
        value
    }

    /// Shuffles a value of any type, given a shuffle of 32 bits, which is what the hardware moves. That is given a
    /// function that emits its operand.
    pub(crate) fn by_words(
        &self,
        ty: Scalar,
        x: Operand<'c>,
        shuffle: impl Fn(&dyn Fn() -> Operand<'c>) -> Operand<'c>,
    ) -> Operand<'c> {
        let integer = if ty.is_float() { ty.unsigned() } else { ty };
        let bits = self.bitcast(x, self.ty(integer));
        let low_half = |bits| self.convert(shuffle(&|| self.convert(bits, integer, Scalar::U32)), Scalar::U32, integer);
        let mut moved = low_half(bits);
        if ty.size() == 8 {
            let shift = |op, x| self.combine(op, Scalar::U64, x, self.constant(Scalar::U64, 32));
            let high = shift(BinaryOp::Shl, low_half(shift(BinaryOp::Shr, bits)));
            moved = self.combine(BinaryOp::Or, Scalar::U64, moved, high);
        }
        self.bitcast(moved, self.ty(ty))
    }

    pub(crate) fn region(&mut self, region: &Region, vendor: Vendor<'_, 'c, 'k>) {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) => {
                    let value = vendor(self, inst);
                    self.vars.extend(inst.result.zip(value));
                }
                Stmt::If(condition, body) => {
                    let [then, next] = [(); 2].map(|()| self.new_block());
                    self.branch(self.operand(*condition), then, next);
                    self.enter(then);
                    self.region(body, vendor);
                    self.enter(next);
                }
                Stmt::Block(block) => {
                    let end = self.label(block);
                    self.region(&block.body, vendor);
                    self.enter(end);
                }
            }
        }
        match &region.exit {
            Exit::Jump(label, args) => {
                self.pass(*label, args);
                self.hints.mark(self.go_to(self.labels[label].0), *label);
            }
            Exit::Loop(node, first) => {
                let top = self.label(node);
                self.pass(node.label, first);
                self.go_to(top);
                self.enter(top);
                self.region(&node.body, vendor);
            }
            Exit::Return | Exit::Abort => _ = built(self.builder.build_return(None)),
        }
    }

    /// Makes a label's basic block, with a phi for each parameter.
    fn label(&mut self, node: &Labelled) -> BasicBlock<'c> {
        let (current, block) = (self.current(), self.new_block());
        self.enter(block);
        let phis = Vec::from_iter(node.params.iter().map(|param| built(self.builder.build_phi(self.ty(param.ty), ""))));
        self.vars.extend(node.params.iter().copied().zip(phis.iter().map(|phi| phi.as_basic_value())));
        self.labels.insert(node.label, (block, phis));
        self.enter(current);
        block
    }

    fn pass(&self, label: Label, args: &[Value]) {
        for (phi, &arg) in self.labels[&label].1.iter().zip(args) {
            phi.add_incoming(&[(&self.operand(arg), self.current())]);
        }
    }

    /// Emits arithmetic or an access to memory.
    pub(crate) fn portable(&self, inst: &Inst) -> Option<Operand<'c>> {
        let args = Vec::from_iter(inst.args.iter().map(|&arg| self.operand(arg)));
        let align = |ty| self.alignments.access(inst.args[0], ty).into();
        Some(match inst.op {
            op if op.is_arithmetic() => self.arithmetic(op, inst.args[0].ty(), inst.math, &args),
            Op::Offset(stride) => self.offset(args[0], stride, args[1]),
            Op::Load(ty) | Op::AtomicLoad(ty) => {
                let mut value = self.load(self.ty(ty.stored()), args[0], align(ty));
                if inst.op.is_atomic() {
                    relax(instruction(value));
                    self.scoped(value);
                }
                if self.spaces.may_race(inst.args[0]) {
                    value = self.freeze(value);
                }
                if ty == Scalar::Bool { self.truth(value) } else { value }
            }
            Op::Store | Op::AtomicStore => {
                let ty = inst.args[1].ty();
                let store = self.store(args[0], self.convert(args[1], ty, ty.stored()), align(ty));
                if inst.op.is_atomic() {
                    relax(store);
                    self.scoped(store);
                }
                return None;
            }
            Op::Atomic(op) => self.atomic(op, inst.args[1].ty(), args[0], args[1]),
            Op::CompareExchange => self.compare_exchange(args[0], args[1], args[2]),
            op => unreachable!("`{op}` depends on the vendor"),
        })
    }
}
