//! Addresses, allocations, loads, stores and atomics.
//!
//! Every address is a pointer to bytes, in the narrowest storage class that covers the memories it can lead to. So only
//! a kernel that really mixes them needs generic pointers.

use rspirv::spirv::{self, Capability, Decoration, MemoryAccess, StorageClass, Word};

use super::translate::Translator;
use super::writer::ids;
use crate::analysis::{Frame, PrivateAccesses, Space, Spaces};
use crate::ir::{Allocation, AtomicOp, BinaryOp, Inst, Kernel, Op, Scalar, Storage, Value};

/// An instruction has room for 65,535 words, so a longer table is written in rows of this many elements.
const ROW: usize = 1 << 12;

/// The storage class of each address.
pub(super) struct Classes<'k> {
    spaces: Spaces<'k>,
    /// The class of constant tables. Constant memory is faster, but a generic pointer cannot point into it.
    tables: StorageClass,
}

impl<'k> Classes<'k> {
    pub(super) fn of(kernel: &'k Kernel) -> Self {
        let spaces = Spaces::of(kernel);
        let tables =
            if spaces.mixes(Space::Constant) { StorageClass::CrossWorkgroup } else { StorageClass::UniformConstant };
        Self { spaces, tables }
    }

    /// The class of an address, or `None` if the address can only be null.
    fn get(&self, address: Value) -> Option<StorageClass> {
        let classes = self.spaces.of_address(address).map(|space| match space {
            Space::Private => StorageClass::Function,
            Space::Local => StorageClass::Workgroup,
            Space::Constant => self.tables,
            Space::ReadGlobal | Space::WriteGlobal => StorageClass::CrossWorkgroup,
        });
        classes.reduce(|a, b| if a == b { a } else { StorageClass::Generic })
    }
}

impl Translator<'_> {
    pub(super) fn class(&self, address: Value) -> StorageClass {
        self.classes.get(address).unwrap_or(StorageClass::CrossWorkgroup)
    }

    pub(super) fn address_type(&mut self, class: StorageClass) -> Word {
        let byte = self.out.scalar(Scalar::U8);
        self.out.pointer(class, byte)
    }

    pub(super) fn null(&mut self, class: StorageClass) -> Word {
        let ty = self.address_type(class);
        self.out.declare(spirv::Op::ConstantNull, Some(ty), vec![])
    }

    /// Casts an address to `class`, which must cover its own class.
    pub(super) fn address_in(&mut self, class: StorageClass, address: Value) -> Word {
        match self.classes.get(address) {
            None => self.null(class),
            Some(own) if own == class => self.operand(address),
            Some(_) => {
                let (ty, address) = (self.address_type(class), self.operand(address));
                self.out.value(spirv::Op::PtrCastToGeneric, ty, &[address])
            }
        }
    }

    fn cast(&mut self, class: StorageClass, pointer: Word, pointee: Word) -> Word {
        let ty = self.out.pointer(class, pointee);
        self.out.value(spirv::Op::Bitcast, ty, &[pointer])
    }

    /// The address of an element of the array of `ty` that starts at `pointer`, which may have any type.
    fn element(&mut self, class: StorageClass, pointer: Word, ty: Scalar, index: Word) -> Word {
        let (element, byte) = (self.out.scalar(ty), self.out.scalar(Scalar::U8));
        let (first, ty) = (self.cast(class, pointer, element), self.out.pointer(class, element));
        let address = self.out.value(spirv::Op::InBoundsPtrAccessChain, ty, &[first, index]);
        self.cast(class, address, byte)
    }

    pub(super) fn bytes_into(&mut self, class: StorageClass, pointer: Word, bytes: Word) -> Word {
        self.element(class, pointer, Scalar::U8, bytes)
    }

    /// Gives the allocations their memory, the local ones from `local` onwards. The entry block starts with this.
    pub(super) fn allocate(&mut self, local: Option<Word>) {
        let accesses = PrivateAccesses::of(self.kernel);
        for id in Frame::of(self.kernel, |storage| *storage != Storage::Local).offsets.into_keys() {
            let allocation = self.kernel.allocation(id);
            let variable = match &allocation.storage {
                Storage::Constant(bytes) => self.table(bytes),
                _ => self.private(allocation, accesses.element_size(id)),
            };
            self.out.builder.decorate(variable, Decoration::Alignment, [(allocation.align as u32).into()]);
            self.allocations.insert(id, variable);
        }
        for (id, offset) in Frame::local(self.kernel).offsets {
            let offset = self.out.constant(Scalar::U64, offset);
            let address =
                self.bytes_into(StorageClass::Workgroup, local.expect("the kernel uses local memory"), offset);
            self.allocations.insert(id, address);
        }
    }

    /// Declares a private array. A GPU keeps it in registers only if its elements are as wide as the accesses.
    /// Where those have no one known size, the alignment is the best guess.
    fn private(&mut self, allocation: &Allocation, element_size: Option<u64>) -> Word {
        let unit = Scalar::unsigned_of(element_size.unwrap_or(allocation.align));
        let element = self.out.scalar(unit);
        let array = self.out.array(element, allocation.size.div_ceil(unit.size()).max(1));
        // Intel's CPU runtime interleaves the lanes' copies of a bare array, and then reads the wrong elements through
        // some pointers that differ between lanes. The runtime leaves a struct alone.
        let wrapped = self.out.declare(spirv::Op::TypeStruct, None, ids(&[array]));
        self.out.variable(wrapped)
    }

    fn table(&mut self, bytes: &[u8]) -> Word {
        let len = bytes.len().div_ceil(8).max(1);
        let row = len.min(ROW);
        let mut padded = bytes.to_vec();
        padded.resize(8 * len.next_multiple_of(row), 0);

        let (out, class) = (&mut self.out, self.classes.tables);
        let word = out.scalar(Scalar::U64);
        let row_type = out.array(word, row as u64);
        let rows = padded.chunks(8 * row).map(|row| {
            let words = Vec::from_iter(row.chunks(8).map(|word| out.constant(Scalar::U64, Scalar::U64.read(word))));
            out.declare(spirv::Op::ConstantComposite, Some(row_type), ids(&words))
        });
        let rows = Vec::from_iter(rows);
        let ty = out.array(row_type, rows.len() as u64);
        let contents = out.declare(spirv::Op::ConstantComposite, Some(ty), ids(&rows));
        let variable = out.global(class, ty, Some(contents));
        out.builder.decorate(variable, Decoration::Constant, []);
        variable
    }

    /// Casts an address to a pointer to `pointee`.
    fn typed(&mut self, address: Value, pointee: Word) -> Word {
        let pointer = self.operand(address);
        self.cast(self.class(address), pointer, pointee)
    }

    /// Translates an instruction whose first operand is an address.
    pub(super) fn access(&mut self, inst: &Inst) -> Option<Word> {
        let address = inst.args[0];
        let aligned = Some(MemoryAccess::ALIGNED);
        match inst.op {
            Op::Offset(stride) => Some(self.offset(address, stride, inst.args[1])),
            Op::Load(ty) => {
                let stored = self.stored_type(ty);
                let (pointer, alignment) = (self.typed(address, stored), self.alignments.access(address, ty));
                let value = self.out.emit(|builder| builder.load(stored, None, pointer, aligned, [alignment.into()]));
                Some(if ty == Scalar::Bool { self.truth(value, Scalar::U8) } else { value })
            }
            Op::Store => {
                let (value, ty) = (inst.args[1], inst.args[1].ty());
                let mut value =
                    if ty == Scalar::Ptr { self.operand_for(Spaces::STORED, value) } else { self.operand(value) };
                if ty == Scalar::Bool {
                    value = self.convert(value, ty, Scalar::U8);
                }
                let stored = self.stored_type(ty);
                let (pointer, alignment) = (self.typed(address, stored), self.alignments.access(address, ty));
                self.out.emit(|builder| builder.store(pointer, value, aligned, [alignment.into()]));
                None
            }
            _ => self.atomic(inst),
        }
    }

    fn stored_type(&mut self, ty: Scalar) -> Word {
        match ty {
            Scalar::Bool => self.out.scalar(Scalar::U8),
            Scalar::Ptr => self.ty(Spaces::STORED.into()),
            _ => self.out.scalar(ty),
        }
    }

    /// Adds `index` strides to an address. The offset counts in the widest unit that divides the stride, which drivers
    /// analyse better than a product in bytes.
    fn offset(&mut self, address: Value, stride: u64, index: Value) -> Word {
        let unit = Scalar::unsigned_of(1 << stride.trailing_zeros().min(3));
        let (pointer, mut index) = (self.operand(address), self.operand(index));
        if stride != unit.size() {
            let units = self.out.constant(Scalar::U64, stride / unit.size());
            index = self.out.op(spirv::Op::IMul, Scalar::U64, &[index, units]);
        }
        self.element(self.class(address), pointer, unit, index)
    }

    fn atomic(&mut self, inst: &Inst) -> Option<Word> {
        let (address, operands) = (inst.args[0], &inst.args[1..]);
        let ty = inst.result.map_or_else(|| operands[0].ty(), |result| result.ty);
        // Only arithmetic needs to know that the bits are a float.
        let held = if matches!(inst.op, Op::Atomic(AtomicOp::Fetch(_))) { ty } else { ty.unsigned() };
        if ty.size() == 8 {
            self.out.require(Capability::Int64Atomics);
        }
        let scope =
            if self.class(address) == StorageClass::Workgroup { spirv::Scope::Workgroup } else { spirv::Scope::Device };
        let [scope, relaxed] = [scope as u64, 0].map(|bits| self.out.constant(Scalar::U32, bits));
        let pointee = self.out.scalar(held);
        let pointer = self.typed(address, pointee);
        let mut words = vec![pointer, scope, relaxed];
        if inst.op == Op::CompareExchange {
            words.push(relaxed);
        }
        // A compare-exchange takes the new value first.
        for &operand in operands.iter().rev() {
            let operand = self.operand(operand);
            words.push(self.bitcast(operand, ty, held));
        }
        let op = match inst.op {
            Op::AtomicStore => {
                self.out.emit(|builder| builder.atomic_store(pointer, scope, relaxed, words[3]));
                return None;
            }
            Op::AtomicLoad(_) => spirv::Op::AtomicLoad,
            Op::CompareExchange => spirv::Op::AtomicCompareExchange,
            Op::Atomic(AtomicOp::Swap) => spirv::Op::AtomicExchange,
            Op::Atomic(AtomicOp::Fetch(op)) => self.update(op, ty),
            op => unreachable!("`{op}` takes no address"),
        };
        let old = self.out.op(op, held, &words);
        Some(self.bitcast(old, held, ty))
    }

    fn update(&mut self, op: BinaryOp, ty: Scalar) -> spirv::Op {
        match (ty, op) {
            (Scalar::F32, BinaryOp::Add) => self.out.require(Capability::AtomicFloat32AddEXT),
            (Scalar::F64, BinaryOp::Add) => self.out.require(Capability::AtomicFloat64AddEXT),
            (Scalar::F32, _) => self.out.require(Capability::AtomicFloat32MinMaxEXT),
            (Scalar::F64, _) => self.out.require(Capability::AtomicFloat64MinMaxEXT),
            _ => {}
        }
        use spirv::Op::{AtomicAnd, AtomicFAddEXT, AtomicFMaxEXT, AtomicFMinEXT, AtomicIAdd, AtomicOr, AtomicXor};
        use spirv::Op::{AtomicSMax, AtomicSMin, AtomicUMax, AtomicUMin};
        match op {
            BinaryOp::Add => ty.by_kind(AtomicFAddEXT, AtomicIAdd, AtomicIAdd),
            BinaryOp::Min => ty.by_kind(AtomicFMinEXT, AtomicSMin, AtomicUMin),
            BinaryOp::Max => ty.by_kind(AtomicFMaxEXT, AtomicSMax, AtomicUMax),
            BinaryOp::And => AtomicAnd,
            BinaryOp::Or => AtomicOr,
            BinaryOp::Xor => AtomicXor,
            op => unreachable!("the verifier refuses an atomic {op:?}"),
        }
    }
}
