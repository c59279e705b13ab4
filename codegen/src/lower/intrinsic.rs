//! The primitives on which the library is built.

use std::collections::BTreeMap;

use super::memory::{Held, Place, Rvalue};
use super::{Flow, Lowerer};
use crate::ir::{BinaryOp, CompareOp, Op, Scalar, Storage, Unroll, Value};
use crate::quote::Intrinsic;
use crate::types::{Ty, Type};

impl Lowerer<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, args: Vec<Rvalue>) -> Flow<Rvalue> {
        // An argument that becomes an operand is a scalar or a reference, so its first leaf is the operand.
        let first_leaf =
            |arg: &Rvalue| if let Held::Leaves(leaves) = &arg.held { leaves.first().copied() } else { None };
        let operands: Vec<Value> = args.iter().filter_map(first_leaf).collect();
        let axis = operands.first().and_then(|axis| axis.bits()).unwrap_or(0) as usize;
        let shape = self.ir.kernel.shape;
        if let Intrinsic::Inst(op) = intrinsic {
            self.note_arrival(op);
        }
        let result = match intrinsic {
            Intrinsic::Inst(op) if op.result(&operands).is_none() => {
                self.ir.effect(op, &operands);
                return Ok(Rvalue::unit());
            }
            Intrinsic::Inst(op) => self.ir.value(op, &operands),
            Intrinsic::Shuffle(shuffle) => {
                self.limit_leaves(&args[0].ty, "shuffles")?;
                let n = operands[operands.len() - 1];
                let leaves = self.leaves(args[0].clone());
                let leaves = leaves.into_iter().map(|leaf| self.ir.value(Op::Shuffle(shuffle), &[leaf, n])).collect();
                return Ok(self.assemble(args[0].ty.clone(), leaves));
            }
            Intrinsic::Matrix(op) => return Ok(self.matrix(op, args)),
            Intrinsic::Unroll(rounds) => {
                let hint = u32::try_from(rounds).map_or(Unroll::Fully, Unroll::By);
                self.ir.kernel.unroll.extend(self.loops.last().map(|&label| (label, hint)));
                return Ok(Rvalue::unit());
            }
            Intrinsic::Generate(None) => return Ok(Rvalue::unit()),
            Intrinsic::Generate(Some(generator)) => return self.generate(generator(), args).map(|()| Rvalue::unit()),
            Intrinsic::Yield(ty) => return self.yield_item(args[0].clone(), ty).map(|()| Rvalue::unit()),
            Intrinsic::Mark(ty) => return self.mark(ty).map(|()| Rvalue::unit()),
            Intrinsic::IsMarked(ty) => self.is_marked(ty).into(),
            Intrinsic::Call => {
                let function = self.spill(args[0].clone());
                return self.call_place(&function, vec![args[1].clone()]);
            }
            Intrinsic::Contain => return self.contain(args[0].clone()).map(|()| Rvalue::unit()),
            Intrinsic::MapWords => return self.map_words(args[0].clone(), args[1].clone()),
            Intrinsic::Ptx(code, result) => return self.assembly(code, &result(), args),
            Intrinsic::Backends => self.entry.backends.into(),
            Intrinsic::Aspects => self.entry.aspects.into(),
            Intrinsic::IsPlain(ty) => ty().plain.into(),
            Intrinsic::Same => return Ok(args[0].clone()),
            Intrinsic::Transmute(ty) => return self.transmute(args[0].clone(), ty()),
            Intrinsic::Zeroed(ty) => return self.zeroed(&ty()),
            Intrinsic::VariantRank => self.variant_rank(&args[0])?,
            Intrinsic::Len => self.referent(&args[0])?.len.ok_or_else(|| self.bug("a slice has no length"))?,
            Intrinsic::SubSlice => {
                let slice = self.referent(&args[0])?;
                let Place { ty, address, .. } = self.element(&slice, operands[1]);
                return Ok(Place { ty: Type::slice(ty), address, len: Some(operands[2]), capture: None }.borrow());
            }
            Intrinsic::Chunks(size) => {
                let slice = self.referent(&args[0])?;
                let Place { ty, address, .. } = self.element(&slice, 0_u64.into());
                let len = slice.len.map(|len| self.ir.binary(BinaryOp::Div, len, size as u64));
                return Ok(
                    Place { ty: Type::slice(Type::array(ty, size as u64)), address, len, capture: None }.borrow()
                );
            }
            Intrinsic::Repeat(len) => return self.repeat(args[0].clone(), len),
            Intrinsic::GroupId => self.group[axis],
            Intrinsic::GlobalId => self.visited[axis].unwrap_or_else(|| self.ir.global_id(self.group, axis)),
            Intrinsic::LocalId => self.ir.local_id(axis),
            Intrinsic::LocalRange => u64::from(shape.local[axis]).into(),
            Intrinsic::GlobalRange => self.ir.global_range(axis),
            Intrinsic::Width => shape.width.into(),
            // Each round would get the same memory while the last round's reference may still be alive.
            Intrinsic::Local(_) if !self.loops.is_empty() => return Err(self.unsupported("`local_array` in a loop")),
            Intrinsic::Local(ty) => {
                let array = self.local(&ty())?;
                self.note_array(array.address, array.ty.element().unwrap_or(&array.ty));
                return Ok(array.borrow());
            }
            Intrinsic::Scratch(ty) => return Ok(self.local(&Type::array(ty(), shape.sub_groups().into()))?.borrow()),
        };
        Ok(result.into())
    }

    fn map_words(&mut self, value: Rvalue, closure: Rvalue) -> Flow<Rvalue> {
        self.limit_leaves(&value.ty, "shares")?;
        let (ty, closure, mut count) = (value.ty.clone(), self.spill(closure), 0_u64);
        let mut leaves = self.leaves(value);
        for leaf in &mut leaves {
            let scalar = leaf.ty();
            let (unsigned, bits, mut mapped) = (scalar.unsigned(), self.ir.bits(*leaf), Value::from(0_u64));
            for shift in (0..8 * scalar.size()).step_by(32) {
                let word = self.ir.binary(BinaryOp::Shr, bits, shift);
                let word = self.ir.convert(word, Scalar::U32);
                let word = self.call_place(&closure, vec![Value::from(count).into(), word.into()])?;
                let word = self.leaves(word)[0];
                let word = self.ir.convert(word, Scalar::U64);
                let word = self.ir.binary(BinaryOp::Shl, word, shift);
                (mapped, count) = (self.ir.binary(BinaryOp::Or, mapped, word), count + 1);
            }
            let bits = self.ir.convert(mapped, unsigned);
            *leaf = match scalar {
                Scalar::Bool => self.ir.compare(CompareOp::Ne, bits, Value::zero(unsigned)),
                _ => self.ir.value(Op::Bitcast(scalar), &[bits]),
            };
        }
        Ok(self.assemble(ty, leaves))
    }

    /// Moves the bits between registers, since a target may keep each scalar of private memory in a place of its own.
    fn transmute(&mut self, value: Rvalue, ty: Ty) -> Flow<Rvalue> {
        if !value.ty.is_transmutable() || !ty.is_transmutable() {
            return Err(self.unsupported(
                "a `transmute` of anything but numbers, and arrays and structs of them without padding,",
            ));
        }
        self.limit_leaves(&value.ty, "transmutes")?;
        self.limit_leaves(&ty, "transmutes")?;
        self.field_types.learn_all(&ty)?;
        let offsets = value.ty.layout().0.into_iter().map(|(offset, _)| offset);
        let sources = BTreeMap::from_iter(offsets.zip(self.leaves(value)));
        let mut leaves = Vec::new();
        for (start, scalar) in ty.layout().0 {
            // Scalars are aligned, so either one source holds the whole leaf, or the leaf holds whole sources.
            let first = sources.range(..=start).next_back().map_or(start, |(&offset, _)| offset);
            let mut bits = Value::zero(scalar.unsigned());
            for (&offset, &source) in sources.range(first..start + scalar.size()) {
                let piece = self.ir.value(Op::Bitcast(source.ty().unsigned()), &[source]);
                let piece =
                    self.ir.binary(BinaryOp::Shr, piece, Value::constant(piece.ty(), 8 * start.saturating_sub(offset)));
                let piece = self.ir.convert(piece, bits.ty());
                let piece =
                    self.ir.binary(BinaryOp::Shl, piece, Value::constant(bits.ty(), 8 * offset.saturating_sub(start)));
                bits = self.ir.binary(BinaryOp::Or, bits, piece);
            }
            leaves.push(self.ir.value(Op::Bitcast(scalar), &[bits]));
        }
        Ok(self.assemble(ty, leaves))
    }

    fn local(&mut self, ty: &Ty) -> Flow<Place> {
        self.field_types.learn_all(ty)?;
        Ok(self.allocate(ty, Storage::Local))
    }
}
