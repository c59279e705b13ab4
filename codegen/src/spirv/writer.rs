//! Appends to a module of one function.
//! Whatever declares a type or a constant also declares the capability that it takes.

use rustc_hash::FxHashMap;
use spirv::{AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl, MemoryModel};
use spirv::{Op, OpenclStd100Op, SourceLanguage, StorageClass, Word};

use super::binary::{Section, assemble, string};
use crate::ir::Scalar;

#[derive(Default)]
pub(super) struct Writer {
    last_id: Word,
    capabilities: Vec<Capability>,
    /// The id of OpenCL's instruction set.
    opencl: Option<Word>,
    modes: Section,
    names: Section,
    decorations: Section,
    /// Types, constants and variables.
    globals: Section,
    /// The types and constants so far, by their opcode, type and operands.
    declared: FxHashMap<(Op, Option<Word>, Vec<Word>), Word>,
    function: Word,
    signature: Section,
    blocks: Vec<Block>,
}

/// A basic block.
struct Block {
    label: Word,
    /// What has to come first, and is known only later: phis, or the function's variables.
    head: Section,
    body: Section,
}

/// The extension that brought a capability.
fn extension(capability: Capability) -> Option<&'static str> {
    use Capability::*;
    match capability {
        SubgroupShuffleINTEL => Some("SPV_INTEL_subgroups"),
        AtomicFloat32AddEXT | AtomicFloat64AddEXT => Some("SPV_EXT_shader_atomic_float_add"),
        AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT => Some("SPV_EXT_shader_atomic_float_min_max"),
        _ => None,
    }
}

/// The minor version that brought a capability.
fn version(capability: Capability) -> u8 {
    match capability {
        Capability::SubgroupDispatch => 1,
        Capability::GroupNonUniformBallot | Capability::GroupNonUniformShuffle => 3,
        _ => 0,
    }
}

impl Writer {
    pub(super) fn new() -> Self {
        Self { capabilities: vec![Capability::Addresses, Capability::Kernel], ..Self::default() }
    }

    /// The binary, with the function as a kernel of this name that uses these built-in variables.
    pub(super) fn finish(self, name: &str, built_ins: &[Word]) -> Vec<u8> {
        let (mut preamble, mut source, mut end) = <(Section, Section, Section)>::default();
        let mut extensions = Vec::from_iter(self.capabilities.iter().copied().filter_map(extension));
        extensions.sort_unstable();
        extensions.dedup();
        self.capabilities.iter().for_each(|&capability| preamble.push(Op::Capability, &[&[capability as Word]]));
        extensions.into_iter().for_each(|extension| preamble.push(Op::Extension, &[&string(extension)]));
        self.opencl.inspect(|&set| preamble.push(Op::ExtInstImport, &[&[set], &string("OpenCL.std")]));
        preamble.push(Op::MemoryModel, &[&[AddressingModel::Physical64 as Word, MemoryModel::OpenCL as Word]]);
        preamble.push(Op::EntryPoint, &[&[ExecutionModel::Kernel as Word, self.function], &string(name), built_ins]);
        // Without this, Intel's CPU runtime fails to link some built-ins, and gets the size of a short sub-group wrong.
        source.push(Op::Source, &[&[SourceLanguage::OpenCL_CPP as Word, 100_000]]);
        end.push(Op::FunctionEnd, &[]);

        let start = [preamble, self.modes, source, self.names, self.decorations, self.globals, self.signature];
        let blocks = self.blocks.into_iter().flat_map(|block| [block.head, block.body]);
        let minor = self.capabilities.into_iter().map(version).fold(0, u8::max);
        assemble(minor, self.last_id + 1, start.into_iter().chain(blocks).chain([end]))
    }

    pub(super) fn id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    pub(super) fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    pub(super) fn mode(&mut self, mode: ExecutionMode, operands: &[Word]) {
        self.modes.push(Op::ExecutionMode, &[&[self.function, mode as Word], operands]);
    }

    pub(super) fn name(&mut self, id: Word, name: &str) {
        self.names.push(Op::Name, &[&[id], &string(name)]);
    }

    pub(super) fn decorate(&mut self, id: Word, decoration: Decoration, operands: &[Word]) {
        self.decorations.push(Op::Decorate, &[&[id, decoration as Word], operands]);
    }

    /// A type or a constant, which is added on first use.
    pub(super) fn declare(&mut self, op: Op, ty: Option<Word>, operands: &[Word]) -> Word {
        *self.declared.entry((op, ty, operands.to_vec())).or_insert_with(|| {
            self.last_id += 1;
            self.globals.push(op, &[ty.as_slice(), &[self.last_id], operands]);
            self.last_id
        })
    }

    /// The type of a number or a `bool`. Integers have no sign here: instructions do.
    pub(super) fn scalar(&mut self, ty: Scalar) -> Word {
        match ty {
            Scalar::Bool => return self.declare(Op::TypeBool, None, &[]),
            Scalar::I8 | Scalar::U8 => self.require(Capability::Int8),
            Scalar::I16 | Scalar::U16 => self.require(Capability::Int16),
            Scalar::I64 | Scalar::U64 => self.require(Capability::Int64),
            Scalar::F64 => self.require(Capability::Float64),
            Scalar::I32 | Scalar::U32 | Scalar::F32 => {}
            Scalar::Ptr => unreachable!("an address's type depends on its memory"),
        }
        if ty.is_float() {
            self.declare(Op::TypeFloat, None, &[ty.bits()])
        } else {
            self.declare(Op::TypeInt, None, &[ty.bits(), 0])
        }
    }

    pub(super) fn vector(&mut self, element: Scalar, len: u32) -> Word {
        let element = self.scalar(element);
        self.declare(Op::TypeVector, None, &[element, len])
    }

    pub(super) fn array(&mut self, element: Word, len: u64) -> Word {
        let len = self.constant(Scalar::U64, len);
        self.declare(Op::TypeArray, None, &[element, len])
    }

    pub(super) fn pointer(&mut self, class: StorageClass, pointee: Word) -> Word {
        if class == StorageClass::Generic {
            self.require(Capability::GenericPointer);
        }
        self.declare(Op::TypePointer, None, &[class as Word, pointee])
    }

    pub(super) fn constant(&mut self, scalar: Scalar, bits: u64) -> Word {
        let ty = Some(self.scalar(scalar));
        match scalar {
            Scalar::Bool => self.declare(if bits != 0 { Op::ConstantTrue } else { Op::ConstantFalse }, ty, &[]),
            _ if scalar.size() == 8 => self.declare(Op::Constant, ty, &[bits as Word, (bits >> 32) as Word]),
            _ => self.declare(Op::Constant, ty, &[bits as Word]),
        }
    }

    /// A variable outside the function.
    pub(super) fn global(&mut self, class: StorageClass, pointee: Word, contents: Option<Word>) -> Word {
        let (ty, id) = (self.pointer(class, pointee), self.id());
        self.globals.push(Op::Variable, &[&[ty, id, class as Word], contents.as_slice()]);
        id
    }

    /// A variable of the function.
    pub(super) fn variable(&mut self, pointee: Word) -> Word {
        let (ty, id) = (self.pointer(StorageClass::Function, pointee), self.id());
        self.prepend(0, Op::Variable, [ty, id], &[StorageClass::Function as Word]);
        id
    }

    /// Starts the function and its first basic block. Returns the parameters.
    pub(super) fn begin_function(&mut self, params: &[Word]) -> Vec<Word> {
        let void = self.declare(Op::TypeVoid, None, &[]);
        let ty = self.declare(Op::TypeFunction, None, &[&[void], params].concat());
        self.function = self.id();
        self.signature.push(Op::Function, &[&[void, self.function, FunctionControl::NONE.bits(), ty]]);
        let ids = Vec::from_iter(params.iter().map(|_| self.id()));
        params.iter().zip(&ids).for_each(|(&ty, &id)| self.signature.push(Op::FunctionParameter, &[&[ty, id]]));
        let start = self.id();
        self.begin_block(start);
        ids
    }

    /// Goes on in a new basic block, after the last has been ended.
    pub(super) fn begin_block(&mut self, label: Word) {
        let mut head = Section::default();
        head.push(Op::Label, &[&[label]]);
        self.blocks.push(Block { label, head, body: Section::default() });
    }

    /// The position and the label of the current basic block.
    pub(super) fn block(&self) -> (usize, Word) {
        let position = self.blocks.len() - 1;
        (position, self.blocks[position].label)
    }

    /// Defines an id, of a type, at the start of an earlier basic block.
    pub(super) fn prepend(&mut self, block: usize, op: Op, result: [Word; 2], operands: &[Word]) {
        self.blocks[block].head.push(op, &[&result, operands]);
    }

    /// Emits an instruction that has a result.
    pub(super) fn value(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.id();
        self.code().push(op, &[&[ty, id], operands]);
        id
    }

    /// The same for a number or a `bool`.
    pub(super) fn op(&mut self, op: Op, ty: Scalar, operands: &[Word]) -> Word {
        let ty = self.scalar(ty);
        self.value(op, ty, operands)
    }

    /// Calls a function of OpenCL's instruction set.
    pub(super) fn call(&mut self, function: OpenclStd100Op, ty: Scalar, args: &[Word]) -> Word {
        let ty = self.scalar(ty);
        self.call_returning(function, ty, args)
    }

    /// The same, for any type of result.
    pub(super) fn call_returning(&mut self, function: OpenclStd100Op, ty: Word, args: &[Word]) -> Word {
        let set = self.opencl.unwrap_or_else(|| self.id());
        self.opencl = Some(set);
        self.value(Op::ExtInst, ty, &[&[set, function as Word], args].concat())
    }

    /// Emits an instruction that has no result.
    pub(super) fn effect(&mut self, op: Op, operands: &[Word]) {
        self.code().push(op, &[operands]);
    }

    fn code(&mut self) -> &mut Section {
        &mut self.blocks.last_mut().expect("the function has begun").body
    }
}
