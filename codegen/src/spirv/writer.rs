//! Appends to a module. Whatever declares a type or a constant also declares the capability that it takes.

use rspirv::binary::Assemble;
use rspirv::dr::{self, InsertPoint, Instruction, Operand};
use rspirv::spirv::{AddressingModel, Capability, MemoryModel, Op, OpenclStd100Op, SourceLanguage, StorageClass, Word};
use rustc_hash::FxHashMap;

use crate::ir::Scalar;

pub(super) struct Writer {
    pub builder: dr::Builder,
    /// The types and constants so far, by their opcode, type and operands.
    declared: FxHashMap<Vec<u32>, Word>,
    opencl: Option<Word>,
    minor_version: u8,
}

pub(super) fn ids(words: &[Word]) -> Vec<Operand> {
    words.iter().copied().map(Operand::IdRef).collect()
}

impl Writer {
    pub(super) fn new() -> Self {
        let mut builder = dr::Builder::new();
        builder.capability(Capability::Addresses);
        builder.capability(Capability::Kernel);
        builder.memory_model(AddressingModel::Physical64, MemoryModel::OpenCL);
        // Without this, Intel's CPU runtime fails to link some built-ins, and gets the size of a short sub-group wrong.
        builder.source(SourceLanguage::OpenCL_CPP, 100_000, None, None::<String>);
        Self { builder, declared: FxHashMap::default(), opencl: None, minor_version: 0 }
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        self.builder.set_version(1, self.minor_version);
        self.builder.module().assemble().into_iter().flat_map(u32::to_le_bytes).collect()
    }

    /// Declares a capability, with the extension or the version that brought it.
    pub(super) fn require(&mut self, capability: Capability) {
        use Capability::*;
        let has =
            |declarations: &[Instruction], operand: Operand| declarations.iter().any(|d| d.operands[0] == operand);
        if has(&self.builder.module_ref().capabilities, capability.into()) {
            return;
        }
        self.builder.capability(capability);
        let extension = match capability {
            SubgroupDispatch => return self.minor_version = self.minor_version.max(1),
            GroupNonUniformBallot | GroupNonUniformShuffle => return self.minor_version = 3,
            SubgroupShuffleINTEL => "SPV_INTEL_subgroups",
            AtomicFloat32AddEXT | AtomicFloat64AddEXT => "SPV_EXT_shader_atomic_float_add",
            AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT => "SPV_EXT_shader_atomic_float_min_max",
            _ => return,
        };
        if !has(&self.builder.module_ref().extensions, extension.into()) {
            self.builder.extension(extension);
        }
    }

    /// A type or a constant, which is added on first use.
    pub(super) fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let mut instruction = Instruction::new(op, ty, None, operands);
        *self.declared.entry(instruction.assemble()).or_insert_with(|| {
            let id = *instruction.result_id.insert(self.builder.id());
            self.builder.insert_types_global_values(InsertPoint::End, instruction);
            id
        })
    }

    /// The type of a number or a `bool`. Integers have no sign here: instructions do.
    pub(super) fn scalar(&mut self, ty: Scalar) -> Word {
        match ty {
            Scalar::Bool => return self.declare(Op::TypeBool, None, vec![]),
            Scalar::I8 | Scalar::U8 => self.require(Capability::Int8),
            Scalar::I16 | Scalar::U16 => self.require(Capability::Int16),
            Scalar::I64 | Scalar::U64 => self.require(Capability::Int64),
            Scalar::F64 => self.require(Capability::Float64),
            Scalar::I32 | Scalar::U32 | Scalar::F32 => {}
            Scalar::Ptr => unreachable!("an address's type depends on its memory"),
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

    /// A variable outside the function.
    pub(super) fn global(&mut self, class: StorageClass, pointee: Word, contents: Option<Word>) -> Word {
        let (ty, id) = (self.pointer(class, pointee), self.builder.id());
        let operands = [class.into()].into_iter().chain(contents.map(Operand::IdRef)).collect();
        let variable = Instruction::new(Op::Variable, Some(ty), Some(id), operands);
        self.builder.insert_types_global_values(InsertPoint::End, variable);
        id
    }

    /// Emits an instruction that has a result.
    pub(super) fn value(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.builder.id();
        self.append(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }

    /// The same for a number or a `bool`, and operands that are all values.
    pub(super) fn op(&mut self, op: Op, ty: Scalar, operands: &[Word]) -> Word {
        let ty = self.scalar(ty);
        self.value(op, ty, ids(operands))
    }

    /// Calls a function of OpenCL's instruction set.
    pub(super) fn call(&mut self, function: OpenclStd100Op, ty: Scalar, args: &[Word]) -> Word {
        let ty = self.scalar(ty);
        self.call_with(function, ty, ids(args))
    }

    /// The same, for any result and operands.
    pub(super) fn call_with(&mut self, function: OpenclStd100Op, ty: Word, args: Vec<Operand>) -> Word {
        let set = *self.opencl.get_or_insert_with(|| self.builder.ext_inst_import("OpenCL.std"));
        let head = [Operand::IdRef(set), Operand::LiteralExtInstInteger(function as u32)];
        self.value(Op::ExtInst, ty, head.into_iter().chain(args).collect())
    }

    /// Emits an instruction that has no result.
    pub(super) fn effect(&mut self, op: Op, operands: Vec<Operand>) {
        self.append(Instruction::new(op, None, None, operands));
    }

    fn append(&mut self, instruction: Instruction) {
        self.builder.insert_into_block(InsertPoint::End, instruction).expect("a block is open");
    }

    /// Goes on in a new basic block, after the last has been ended.
    pub(super) fn begin_block(&mut self, label: Word) {
        self.builder
            .select_block(None)
            .and_then(|()| self.builder.begin_block(Some(label)))
            .expect("a function is open");
    }

    /// The position and the label of the current basic block.
    pub(super) fn block(&self) -> (usize, Word) {
        let blocks = &self.builder.module_ref().functions[0].blocks;
        (blocks.len() - 1, blocks[blocks.len() - 1].label_id().expect("every block has a label"))
    }

    /// Puts instructions at the start of an earlier basic block.
    pub(super) fn prepend(&mut self, block: usize, instructions: Vec<Instruction>) {
        self.builder.module_mut().functions[0].blocks[block].instructions.splice(..0, instructions);
    }
}
