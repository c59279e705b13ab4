//! Which element of a read-only buffer a load is from. Such a load is harmless anywhere, once its index has been tested.

use super::Addresses;
use crate::ir::{BinaryOp, Builder, Inst, Op, Param, Scalar, Source, Value};

pub(crate) struct Element {
    /// The number of the slice argument.
    pub slice: usize,
    buffer: Param,
    /// The element's index is the sum of these.
    pub terms: Vec<Value>,
    /// The offset of the load in the element.
    field: u64,
}

impl Element {
    pub(crate) fn loaded_by(inst: &Inst, addresses: &Addresses) -> Option<Self> {
        let Op::Load(ty) = inst.op else { return None };
        let path = addresses.path(inst.args[0]);
        let buffer @ Param { source: Source::ReadBuffer(slice), .. } = path.param? else { return None };
        let (mut terms, mut field) = (Vec::new(), 0_u64);
        for step in path.steps {
            if step.stride == buffer.stride {
                terms.push(step.index);
            } else {
                field = field.checked_add(step.constant()?)?;
            }
        }
        (field.checked_add(ty.size())? <= buffer.stride).then_some(Self { slice, buffer, terms, field })
    }

    /// Emits the element's index.
    pub(crate) fn index(&self, ir: &mut Builder) -> Value {
        let sum = self.terms.iter().copied().reduce(|sum, term| ir.binary(BinaryOp::Add, sum, term));
        sum.unwrap_or(Value::zero(Scalar::U64))
    }

    /// Emits the address of the load, from the element's index.
    pub(crate) fn address(&self, ir: &mut Builder, index: Value) -> Value {
        let start = ir.value(Op::Offset(self.buffer.stride), &[self.buffer.var.into(), index]);
        ir.advance(start, self.field)
    }
}
