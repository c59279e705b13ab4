//! Builds a module of one function with rspirv.
//!
//! Declaring a type also declares the capability that the type requires, so a module lists only those that it uses.

use rspirv::binary::Assemble;
use rspirv::dr::{self, InsertPoint, Instruction, Operand};
use rspirv::spirv::{AddressingModel, Capability, ExecutionMode, ExecutionModel, FunctionControl, MemoryModel, Op};
use rspirv::spirv::{OpenclStd100Op, SourceLanguage, StorageClass, Word};
use rustc_hash::FxHashMap;

use crate::ir::Scalar;

pub(super) struct Writer {
    pub builder: dr::Builder,
    capabilities: Vec<Capability>,
    /// The ids of the types and constants, by their encoding. rspirv's own search takes time linear in their number.
    declared: FxHashMap<Vec<u32>, Word>,
    /// The id of OpenCL's extended instruction set, once the module has imported it.
    opencl: Option<Word>,
}

/// Operands that all refer to ids.
pub(super) fn ids(words: &[Word]) -> Vec<Operand> {
    words.iter().copied().map(Operand::IdRef).collect()
}

/// The extension that defines a capability.
fn extension(capability: Capability) -> Option<&'static str> {
    use Capability::*;
    match capability {
        SubgroupShuffleINTEL => Some("SPV_INTEL_subgroups"),
        ExpectAssumeKHR => Some("SPV_KHR_expect_assume"),
        AtomicFloat32AddEXT | AtomicFloat64AddEXT => Some("SPV_EXT_shader_atomic_float_add"),
        AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT => Some("SPV_EXT_shader_atomic_float_min_max"),
        _ => None,
    }
}

/// The first minor version of SPIR-V that has a capability.
fn minor_version(capability: Capability) -> u8 {
    match capability {
        Capability::SubgroupDispatch => 1,
        Capability::GroupNonUniformBallot | Capability::GroupNonUniformShuffle => 3,
        _ => 0,
    }
}

impl Writer {
    pub(super) fn new() -> Self {
        let mut builder = dr::Builder::new();
        builder.memory_model(AddressingModel::Physical64, MemoryModel::OpenCL);
        // Without this, Intel's CPU runtime fails to link some built-ins, and gets the size of a short sub-group wrong.
        builder.source(SourceLanguage::OpenCL_CPP, 100_000, None, None::<String>);
        let capabilities = vec![Capability::Addresses, Capability::Kernel];
        Self { builder, capabilities, declared: FxHashMap::default(), opencl: None }
    }

    /// Makes the function a kernel that uses the given built-in variables, and returns the module's binary.
    pub(super) fn finish(mut self, name: &str, built_ins: &[Word]) -> Vec<u8> {
        let function = self.function_id();
        self.emit(dr::Builder::end_function);
        self.builder.entry_point(ExecutionModel::Kernel, function, name, built_ins);

        let mut extensions = Vec::new();
        for &capability in &self.capabilities {
            self.builder.capability(capability);
            extensions.extend(extension(capability).filter(|name| !extensions.contains(name)));
        }
        for extension in extensions {
            self.builder.extension(extension);
        }
        self.builder.set_version(1, self.capabilities.into_iter().map(minor_version).fold(0, u8::max));
        self.builder.module().assemble().into_iter().flat_map(u32::to_le_bytes).collect()
    }

    pub(super) fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    pub(super) fn mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        self.builder.execution_mode(self.function_id(), mode, operands);
    }

    /// The id of a type or a constant, which is added to the module on first use.
    pub(super) fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let mut instruction = Instruction::new(op, ty, None, operands);
        *self.declared.entry(instruction.assemble()).or_insert_with(|| {
            let id = *instruction.result_id.insert(self.builder.id());
            self.builder.insert_types_global_values(InsertPoint::End, instruction);
            id
        })
    }

    pub(super) fn void(&mut self) -> Word {
        self.declare(Op::TypeVoid, None, vec![])
    }

    /// The type of a number or a `bool`. An integer type has no sign, because each instruction says how it reads one.
    pub(super) fn scalar(&mut self, ty: Scalar) -> Word {
        match ty {
            Scalar::Bool => return self.declare(Op::TypeBool, None, vec![]),
            Scalar::I8 | Scalar::U8 => self.require(Capability::Int8),
            Scalar::I16 | Scalar::U16 => self.require(Capability::Int16),
            Scalar::I64 | Scalar::U64 => self.require(Capability::Int64),
            Scalar::F64 => self.require(Capability::Float64),
            Scalar::I32 | Scalar::U32 | Scalar::F32 => {}
            Scalar::Ptr => unreachable!("an address's type depends on its memory"),
            Scalar::Tile(_) => unreachable!("no device of this target has a matrix unit's aspect"),
        }
        if ty.is_float() {
            self.declare(Op::TypeFloat, None, vec![ty.bits().into()])
        } else {
            self.declare(Op::TypeInt, None, vec![ty.bits().into(), 0_u32.into()])
        }
    }

    pub(super) fn vector(&mut self, element: Scalar, len: u32) -> Word {
        let element = self.scalar(element);
        self.declare(Op::TypeVector, None, vec![Operand::IdRef(element), len.into()])
    }

    pub(super) fn array(&mut self, element: Word, len: u64) -> Word {
        let len = self.constant(Scalar::U64, len);
        self.declare(Op::TypeArray, None, ids(&[element, len]))
    }

    pub(super) fn pointer(&mut self, class: StorageClass, pointee: Word) -> Word {
        if class == StorageClass::Generic {
            self.require(Capability::GenericPointer);
        }
        self.declare(Op::TypePointer, None, vec![class.into(), Operand::IdRef(pointee)])
    }

    pub(super) fn constant(&mut self, scalar: Scalar, bits: u64) -> Word {
        let ty = Some(self.scalar(scalar));
        match scalar {
            Scalar::Bool => self.declare(if bits != 0 { Op::ConstantTrue } else { Op::ConstantFalse }, ty, vec![]),
            _ if scalar.size() == 8 => self.declare(Op::Constant, ty, vec![bits.into()]),
            _ => self.declare(Op::Constant, ty, vec![(bits as u32).into()]),
        }
    }

    /// Declares a variable at module scope.
    pub(super) fn global(&mut self, class: StorageClass, pointee: Word, contents: Option<Word>) -> Word {
        let (ty, id) = (self.pointer(class, pointee), self.builder.id());
        let operands = [class.into()].into_iter().chain(contents.map(Operand::IdRef)).collect();
        let variable = Instruction::new(Op::Variable, Some(ty), Some(id), operands);
        self.builder.insert_types_global_values(InsertPoint::End, variable);
        id
    }

    /// Declares a variable in private memory. SPIR-V wants those at the start of the entry block.
    pub(super) fn variable(&mut self, pointee: Word) -> Word {
        let (ty, id) = (self.pointer(StorageClass::Function, pointee), self.builder.id());
        self.prepend(0, [Instruction::new(Op::Variable, Some(ty), Some(id), vec![StorageClass::Function.into()])]);
        id
    }

    /// Starts the function and its entry block, and returns its parameters.
    pub(super) fn begin_function(&mut self, params: &[Word]) -> Vec<Word> {
        let void = self.void();
        let ty = self.declare(Op::TypeFunction, None, ids(&[&[void], params].concat()));
        self.emit(|builder| builder.begin_function(void, None, FunctionControl::NONE, ty));
        let params = params.iter().map(|&ty| self.emit(|builder| builder.function_parameter(ty))).collect();
        self.emit(|builder| builder.begin_block(None));
        params
    }

    fn function(&self) -> &dr::Function {
        &self.builder.module_ref().functions[0]
    }

    fn function_id(&self) -> Word {
        self.function().def_id().expect("the function has begun")
    }

    /// Starts a basic block. The previous block must have its terminator.
    pub(super) fn begin_block(&mut self, label: Word) {
        self.emit(|builder| builder.begin_block(Some(label)));
    }

    /// The position and the label of the latest basic block.
    pub(super) fn block(&self) -> (usize, Word) {
        let blocks = &self.function().blocks;
        let position = blocks.len() - 1;
        (position, blocks[position].label_id().expect("every block has a label"))
    }

    /// Inserts instructions at the start of the basic block at `position`.
    pub(super) fn prepend(&mut self, position: usize, instructions: impl IntoIterator<Item = Instruction>) {
        self.builder.module_mut().functions[0].blocks[position].instructions.splice(..0, instructions);
    }

    /// Calls one of the builder's methods, which fail only if functions and blocks are not properly nested.
    pub(super) fn emit<T>(&mut self, build: impl FnOnce(&mut dr::Builder) -> Result<T, dr::Error>) -> T {
        build(&mut self.builder).expect("the translator ends each block once, before it begins the next")
    }

    /// Emits an instruction whose operands are all ids, and returns its result.
    pub(super) fn value(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.builder.id();
        let instruction = Instruction::new(op, Some(ty), Some(id), ids(operands));
        self.emit(|builder| builder.insert_into_block(InsertPoint::End, instruction));
        id
    }

    /// Like [`Self::value`], for a result that is a number or a `bool`.
    pub(super) fn op(&mut self, op: Op, ty: Scalar, operands: &[Word]) -> Word {
        let ty = self.scalar(ty);
        self.value(op, ty, operands)
    }

    /// Calls a function of OpenCL's extended instruction set that returns a number.
    pub(super) fn call(&mut self, function: OpenclStd100Op, ty: Scalar, args: &[Word]) -> Word {
        let ty = self.scalar(ty);
        self.call_with(function, ty, ids(args))
    }

    /// Like [`Self::call`], for any type of result and any kind of operand.
    pub(super) fn call_with(&mut self, function: OpenclStd100Op, ty: Word, args: Vec<Operand>) -> Word {
        let set = *self.opencl.get_or_insert_with(|| self.builder.ext_inst_import("OpenCL.std"));
        self.emit(|builder| builder.ext_inst(ty, None, set, function as Word, args))
    }
}
