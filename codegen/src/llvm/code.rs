//! Emits LLVM instructions whose operands may be scalars or vectors. inkwell's own builder wants to know which.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::Context;
use inkwell::llvm_sys::core::{LLVMBuildAtomicRMW, LLVMBuildFreeze, LLVMGetSyncScopeID, LLVMSetAtomicSyncScopeID};
use inkwell::module::{Linkage, Module};
use inkwell::targets::TargetMachine;
use inkwell::types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum, FunctionType};
use inkwell::values::{AsValueRef, BasicValue, BasicValueEnum, CallSiteValue, FunctionValue, InstructionOpcode};
use inkwell::values::{InstructionValue, PointerValue};
use inkwell::{AddressSpace, AtomicOrdering, AtomicRMWBinOp, FloatPredicate, IntPredicate};

use super::Llvm;
use crate::ir::{AtomicOp, BinaryOp, Kernel, Scalar, TileElement};

/// A value in LLVM's IR.
pub(crate) type Operand<'c> = BasicValueEnum<'c>;

/// A function that is being filled in.
pub(crate) struct Code<'c, 'm> {
    pub context: &'c Context,
    pub module: &'m Module<'c>,
    pub function: FunctionValue<'c>,
    pub builder: Builder<'c>,
    /// The threads that its atomics are atomic among, as LLVM numbers them. Without one they are the whole system's.
    atomic_scope: Option<u32>,
}

/// inkwell's builder fails only if it is in no block, or is given operands that do not fit.
#[track_caller]
pub(crate) fn built<T>(outcome: Result<T, BuilderError>) -> T {
    outcome.expect("the kernel is verified")
}

/// An empty module for a kernel.
pub(crate) fn module<'c>(context: &'c Context, machine: &TargetMachine, kernel: &Kernel) -> Module<'c> {
    let module = context.create_module(&kernel.name);
    module.set_triple(&machine.get_triple());
    module.set_data_layout(&machine.get_target_data().get_data_layout());
    module
}

pub(crate) fn scalar_type(context: &Context, ty: Scalar) -> BasicTypeEnum<'_> {
    match ty {
        Scalar::Bool => context.bool_type().into(),
        Scalar::I8 | Scalar::U8 => context.i8_type().into(),
        Scalar::I16 | Scalar::U16 => context.i16_type().into(),
        Scalar::I32 | Scalar::U32 => context.i32_type().into(),
        Scalar::I64 | Scalar::U64 => context.i64_type().into(),
        Scalar::F32 => context.f32_type().into(),
        Scalar::F64 => context.f64_type().into(),
        Scalar::Ptr => context.ptr_type(AddressSpace::default()).into(),
        Scalar::Tile(element) => shaped(scalar_type(context, element.scalar()), Some(TileElement::SHARE as u32)),
    }
}

pub(crate) fn attribute(context: &Context, name: &str, value: u64) -> Attribute {
    context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), value)
}

/// The number of elements, if it is a vector.
pub(crate) fn lanes_of(x: Operand) -> Option<u32> {
    if let Operand::VectorValue(vector) = x { Some(vector.get_type().get_size()) } else { None }
}

/// A vector of `element`s, or without `lanes` just one.
pub(crate) fn shaped(element: BasicTypeEnum, lanes: Option<u32>) -> BasicTypeEnum {
    match (element, lanes) {
        (BasicTypeEnum::IntType(ty), Some(lanes)) => ty.vec_type(lanes).into(),
        (BasicTypeEnum::FloatType(ty), Some(lanes)) => ty.vec_type(lanes).into(),
        (BasicTypeEnum::PointerType(ty), Some(lanes)) => ty.vec_type(lanes).into(),
        _ => element,
    }
}

/// A type as it appears in the name of an intrinsic.
pub(crate) fn suffix(ty: Scalar, lanes: Option<u32>) -> String {
    let vector = lanes.map_or_else(String::new, |lanes| format!("v{lanes}"));
    match ty {
        Scalar::Ptr => format!("{vector}p0"),
        _ => format!("{vector}{}{}", if ty.is_float() { 'f' } else { 'i' }, ty.bits()),
    }
}

impl<'c, 'm> Code<'c, 'm> {
    pub(crate) fn new(context: &'c Context, module: &'m Module<'c>, function: FunctionValue<'c>) -> Self {
        let code = Self { context, module, function, builder: context.create_builder(), atomic_scope: None };
        code.enter(function.get_first_basic_block().unwrap_or_else(|| code.new_block()));
        code
    }

    /// Keeps the atomics to a scope that the target names. LLVM 19 cannot be told, and does not ask for more.
    pub(crate) fn with_atomic_scope(self, llvm: Llvm, name: &str) -> Self {
        // SAFETY: the name is that long, and this version has the function.
        let number = || unsafe { LLVMGetSyncScopeID(self.context.raw(), name.as_ptr().cast(), name.len()) };
        Self { atomic_scope: (llvm.major >= 20).then(number), ..self }
    }

    /// Gives an atomic instruction the function's scope.
    pub(crate) fn scoped<A: AsValueRef>(&self, atomic: A) -> A {
        if let Some(scope) = self.atomic_scope {
            // SAFETY: the instruction and the scope are of this context, and a version that has scopes has the function.
            unsafe { LLVMSetAtomicSyncScopeID(atomic.as_value_ref(), scope) };
        }
        atomic
    }

    pub(crate) fn new_block(&self) -> BasicBlock<'c> {
        self.context.append_basic_block(self.function, "")
    }

    pub(crate) fn enter(&self, block: BasicBlock<'c>) {
        self.builder.position_at_end(block);
    }

    pub(crate) fn current(&self) -> BasicBlock<'c> {
        self.builder.get_insert_block().expect("the builder is always in a block")
    }

    pub(crate) fn go_to(&self, block: BasicBlock<'c>) -> InstructionValue<'c> {
        built(self.builder.build_unconditional_branch(block))
    }

    pub(crate) fn branch(
        &self,
        condition: Operand<'c>,
        then: BasicBlock<'c>,
        otherwise: BasicBlock<'c>,
    ) -> InstructionValue<'c> {
        built(self.builder.build_conditional_branch(condition.into_int_value(), then, otherwise))
    }

    pub(crate) fn ty(&self, ty: Scalar) -> BasicTypeEnum<'c> {
        scalar_type(self.context, ty)
    }

    /// The type with as many lanes as `x`.
    pub(crate) fn like(&self, x: Operand<'c>, ty: Scalar) -> BasicTypeEnum<'c> {
        shaped(self.ty(ty), lanes_of(x))
    }

    pub(crate) fn constant(&self, ty: Scalar, bits: u64) -> Operand<'c> {
        match self.ty(ty) {
            BasicTypeEnum::IntType(integer) => integer.const_int(bits & ty.mask(), false).into(),
            float @ BasicTypeEnum::FloatType(_) => self.bitcast(self.constant(ty.unsigned(), bits), float),
            pointer_or_tile => pointer_or_tile.const_zero(),
        }
    }

    /// The constant with as many lanes as `x`.
    pub(crate) fn constant_like(&self, x: Operand<'c>, ty: Scalar, bits: u64) -> Operand<'c> {
        let constant = self.constant(ty, bits);
        lanes_of(x).map_or(constant, |lanes| self.splat(constant, lanes))
    }

    pub(crate) fn splat(&self, x: Operand<'c>, lanes: u32) -> Operand<'c> {
        let empty = shaped(x.get_type(), Some(lanes)).into_vector_type().get_poison();
        let first = built(self.builder.build_insert_element(empty, x, self.context.i32_type().const_zero(), ""));
        self.pick(first.into(), self.context.i32_type().vec_type(lanes).const_zero().into())
    }

    /// The elements of `x` whose numbers a constant vector lists.
    pub(crate) fn pick(&self, x: Operand<'c>, numbers: Operand<'c>) -> Operand<'c> {
        let (x, numbers) = (x.into_vector_value(), numbers.into_vector_value());
        built(self.builder.build_shuffle_vector(x, x.get_type().get_poison(), numbers, "")).into()
    }

    pub(crate) fn element(&self, x: Operand<'c>, number: Operand<'c>) -> Operand<'c> {
        built(self.builder.build_extract_element(x.into_vector_value(), number.into_int_value(), ""))
    }

    /// A table in the given address space.
    pub(crate) fn table(&self, bytes: &[u8], align: u64, space: AddressSpace) -> PointerValue<'c> {
        let contents = self.context.const_string(bytes, false);
        let global = self.module.add_global(contents.get_type(), Some(space), "table");
        global.set_initializer(&contents);
        global.set_constant(true);
        global.set_linkage(Linkage::Private);
        global.set_alignment(align as u32);
        global.as_pointer_value()
    }

    /// Memory on the stack. It is allocated at the start of the function,
    /// where LLVM looks for what it can keep in registers.
    pub(crate) fn variable(&self, ty: impl BasicType<'c>, align: u64) -> Operand<'c> {
        let (builder, start) = (self.context.create_builder(), self.function.get_first_basic_block());
        let start = start.expect("the function has been started");
        start
            .get_first_instruction()
            .map_or_else(|| builder.position_at_end(start), |first| builder.position_before(&first));
        let address = built(builder.build_alloca(ty, ""));
        aligned(address.as_instruction().expect("it is an instruction"), align);
        address.into()
    }

    pub(crate) fn load(&self, ty: BasicTypeEnum<'c>, address: Operand<'c>, align: u64) -> Operand<'c> {
        let value = built(self.builder.build_load(ty, address.into_pointer_value(), ""));
        aligned(instruction(value), align);
        value
    }

    pub(crate) fn store(&self, address: Operand<'c>, value: Operand<'c>, align: u64) -> InstructionValue<'c> {
        aligned(built(self.builder.build_store(address.into_pointer_value(), value)), align)
    }

    pub(crate) fn binary(&self, op: InstructionOpcode, x: Operand<'c>, y: Operand<'c>) -> Operand<'c> {
        built(self.builder.build_binop(op, x, y, ""))
    }

    pub(crate) fn cast(&self, op: InstructionOpcode, x: Operand<'c>, ty: BasicTypeEnum<'c>) -> Operand<'c> {
        built(self.builder.build_cast(op, x, ty, ""))
    }

    pub(crate) fn bitcast(&self, x: Operand<'c>, ty: BasicTypeEnum<'c>) -> Operand<'c> {
        self.cast(InstructionOpcode::BitCast, x, ty)
    }

    pub(crate) fn select(&self, condition: Operand<'c>, x: Operand<'c>, y: Operand<'c>) -> Operand<'c> {
        built(match condition {
            Operand::VectorValue(condition) => self.builder.build_select(condition, x, y, ""),
            _ => self.builder.build_select(condition.into_int_value(), x, y, ""),
        })
    }

    pub(crate) fn compare_integers(&self, op: IntPredicate, x: Operand<'c>, y: Operand<'c>) -> Operand<'c> {
        match x {
            Operand::VectorValue(x) => built(self.builder.build_int_compare(op, x, y.into_vector_value(), "")).into(),
            _ => built(self.builder.build_int_compare(op, x.into_int_value(), y.into_int_value(), "")).into(),
        }
    }

    pub(super) fn compare_floats(&self, op: FloatPredicate, x: Operand<'c>, y: Operand<'c>) -> Operand<'c> {
        match x {
            Operand::VectorValue(x) => built(self.builder.build_float_compare(op, x, y.into_vector_value(), "")).into(),
            _ => built(self.builder.build_float_compare(op, x.into_float_value(), y.into_float_value(), "")).into(),
        }
    }

    pub(super) fn negate(&self, x: Operand<'c>) -> Operand<'c> {
        match x {
            Operand::VectorValue(x) => built(self.builder.build_float_neg(x, "")).into(),
            _ => built(self.builder.build_float_neg(x.into_float_value(), "")).into(),
        }
    }

    /// The `bool` that an integer stands for.
    pub(crate) fn truth(&self, x: Operand<'c>) -> Operand<'c> {
        self.compare_integers(IntPredicate::NE, x, x.get_type().const_zero())
    }

    /// Calls a function, which is declared on first use. LLVM gives an intrinsic its attributes.
    pub(crate) fn call(
        &self,
        name: &str,
        result: Option<BasicTypeEnum<'c>>,
        args: &[Operand<'c>],
    ) -> CallSiteValue<'c> {
        let function = self.module.get_function(name);
        let function = function.unwrap_or_else(|| self.module.add_function(name, self.signature(result, args), None));
        built(self.builder.build_call(function, &Vec::from_iter(args.iter().map(|&arg| arg.into())), ""))
    }

    /// The type of a function that takes these arguments.
    pub(crate) fn signature(&self, result: Option<BasicTypeEnum<'c>>, args: &[Operand<'c>]) -> FunctionType<'c> {
        let params: Vec<BasicMetadataTypeEnum> = args.iter().map(|arg| arg.get_type().into()).collect();
        result.map_or_else(|| self.context.void_type().fn_type(&params, false), |result| result.fn_type(&params, false))
    }

    pub(crate) fn intrinsic(&self, name: &str, result: BasicTypeEnum<'c>, args: &[Operand<'c>]) -> Operand<'c> {
        self.call(name, Some(result), args).try_as_basic_value().unwrap_basic()
    }

    /// The result of a call of which LLVM knows nothing else, after telling it that the call has no effect.
    pub(crate) fn pure(&self, call: CallSiteValue<'c>) -> Operand<'c> {
        // With the value 0, `memory` says that it accesses none.
        for name in ["nounwind", "memory", "willreturn"] {
            call.add_attribute(AttributeLoc::Function, attribute(self.context, name, 0));
        }
        call.try_as_basic_value().unwrap_basic()
    }

    /// The same value, from a piece of assembly that has no instructions, so that LLVM cannot see how it was computed.
    /// `class` is the target's letter for the registers that hold it.
    pub(crate) fn opaque(&self, x: Operand<'c>, class: char) -> Operand<'c> {
        let (signature, constraints) = (self.signature(Some(x.get_type()), &[x]), format!("={class},0"));
        let nothing = self.context.create_inline_asm(signature, String::new(), constraints, false, false, None, false);
        self.pure(built(self.builder.build_indirect_call(signature, nothing, &[x.into()], "")))
    }

    /// To LLVM a racing load may give a different value at each use, which would defeat a bounds check. This pins it.
    pub(crate) fn freeze(&self, value: Operand<'c>) -> Operand<'c> {
        // SAFETY: inkwell lacks this instruction. The builder is in a block, and the value belongs to its context.
        unsafe { Operand::new(LLVMBuildFreeze(self.builder.as_mut_ptr(), value.as_value_ref(), c"".as_ptr())) }
    }

    /// A relaxed update of one number, which gives what the memory held.
    pub(crate) fn atomic(&self, op: AtomicOp, ty: Scalar, address: Operand<'c>, value: Operand<'c>) -> Operand<'c> {
        use AtomicRMWBinOp::*;
        let op = match op {
            AtomicOp::Swap => Xchg,
            AtomicOp::Fetch(BinaryOp::Add) => ty.by_kind(FAdd, Add, Add),
            AtomicOp::Fetch(BinaryOp::Min) => ty.by_kind(FMin, Min, UMin),
            AtomicOp::Fetch(BinaryOp::Max) => ty.by_kind(FMax, Max, UMax),
            AtomicOp::Fetch(BinaryOp::And) => And,
            AtomicOp::Fetch(BinaryOp::Or) => Or,
            AtomicOp::Fetch(BinaryOp::Xor) => Xor,
            AtomicOp::Fetch(op) => unreachable!("the verifier refuses an atomic {op:?}"),
        };
        let (builder, [address, value]) = (self.builder.as_mut_ptr(), [address, value].map(|it| it.as_value_ref()));
        // SAFETY: inkwell's own builder takes no floats. The operands are an address and a number of this context.
        self.scoped(unsafe { Operand::new(LLVMBuildAtomicRMW(builder, op.into(), address, value, RELAXED.into(), 0)) })
    }

    pub(crate) fn compare_exchange(
        &self,
        address: Operand<'c>,
        expected: Operand<'c>,
        new: Operand<'c>,
    ) -> Operand<'c> {
        let outcome = built(self.builder.build_cmpxchg(address.into_pointer_value(), expected, new, RELAXED, RELAXED));
        built(self.builder.build_extract_value(self.scoped(outcome), 0, ""))
    }
}

const RELAXED: AtomicOrdering = AtomicOrdering::Monotonic;

pub(crate) fn instruction(value: Operand) -> InstructionValue {
    value.as_instruction_value().expect("it is no constant")
}

fn aligned(access: InstructionValue, align: u64) -> InstructionValue {
    access.set_alignment(align as u32).expect("it is a power of two");
    access
}

/// Makes a load or a store atomic.
pub(crate) fn relax(access: InstructionValue) {
    access.set_atomic_ordering(RELAXED).expect("any access can be relaxed");
}
