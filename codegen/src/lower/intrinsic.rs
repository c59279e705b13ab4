//! The primitives on which the library is built.

use super::memory::{Place, Rvalue};
use super::{Flow, Lowerer};
use crate::ir::{Op, Storage, Value};
use crate::quote::Intrinsic;
use crate::types::{Ty, Type};

impl Lowerer<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, args: Vec<Rvalue>) -> Flow<Rvalue> {
        // All but a shuffle's payload are scalars or references, so their first leaf is the operand.
        let operands: Vec<Value> = args.iter().filter_map(|arg| self.leaves(arg.clone()).first().copied()).collect();
        let axis = operands.first().and_then(|axis| axis.bits()).unwrap_or(0) as usize;
        let shape = self.ir.kernel.shape;
        let result = match intrinsic {
            Intrinsic::Inst(op) if op.result(&operands).is_none() => {
                self.ir.effect(op, &operands);
                return Ok(Rvalue::unit());
            }
            Intrinsic::Inst(op) => self.ir.value(op, &operands),
            Intrinsic::Shuffle(shuffle) => {
                let n = operands[operands.len() - 1];
                let leaves = self.leaves(args[0].clone());
                let leaves = leaves.into_iter().map(|leaf| self.ir.value(Op::Shuffle(shuffle), &[leaf, n])).collect();
                return Ok(self.assemble(args[0].ty.clone(), leaves));
            }
            Intrinsic::Same => return Ok(args[0].clone()),
            Intrinsic::Len => self.referent(&args[0])?.len.ok_or_else(|| self.bug("a slice has no length"))?,
            Intrinsic::SubSlice => {
                let slice = self.referent(&args[0])?;
                let Place { ty, address, .. } = self.element(&slice, operands[1]);
                return Ok(Place { ty: Type::slice(ty), address, len: Some(operands[2]), copy_of: None }.borrow());
            }
            Intrinsic::GroupId => self.ir.group_id(axis),
            Intrinsic::GlobalId => self.global_id(axis),
            Intrinsic::LocalId => self.local_id(axis),
            Intrinsic::LocalRange => u64::from(shape.local[axis]).into(),
            Intrinsic::GlobalRange => self.global_range(axis),
            Intrinsic::Width => shape.width.into(),
            // Each round would get the same memory while the last round's reference may still be alive.
            Intrinsic::Local(_) if self.loop_depth > 0 => return Err(self.unsupported("`local_array` in a loop")),
            Intrinsic::Local(ty) => return self.local(&ty()),
            Intrinsic::Scratch(ty) => return self.local(&Type::array(ty(), shape.sub_groups().into())),
        };
        Ok(result.into())
    }

    fn local(&mut self, ty: &Ty) -> Flow<Rvalue> {
        self.field_types.learn_all(ty)?;
        Ok(self.allocate(ty, Storage::Local).borrow())
    }
}
