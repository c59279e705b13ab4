//! Which element of a read-only buffer a load is from.
//! Such a load is harmless anywhere, once its index has been tested.

use rustc_hash::FxHashMap;

use crate::ir::{BinaryOp, Builder, Inst, Kernel, Op, Param, Scalar, Source, Value};

/// How a kernel's addresses are made.
pub(crate) struct Elements {
    /// By their result: the stride, the address and the index of each `Offset`.
    offsets: FxHashMap<Value, (u64, Value, Value)>,
    /// By their address, each with the number of its slice.
    buffers: FxHashMap<Value, (usize, Param)>,
}

pub(crate) struct Element {
    pub slice: usize,
    buffer: Param,
    /// The index is their sum.
    pub terms: Vec<Value>,
    /// Where the load is in the element.
    field: u64,
}

impl Elements {
    pub(crate) fn of(kernel: &Kernel) -> Self {
        let buffer = |param: &Param| match param.source {
            Source::ReadBuffer(slice) => Some((param.var.into(), (slice, *param))),
            _ => None,
        };
        let mut elements =
            Self { offsets: FxHashMap::default(), buffers: kernel.params.iter().filter_map(buffer).collect() };
        kernel.body.for_each_inst(|inst| elements.learn(inst));
        elements
    }

    /// For an instruction that has been added since.
    pub(crate) fn learn(&mut self, inst: &Inst) {
        if let (Op::Offset(stride), Some(result)) = (inst.op, inst.result) {
            self.offsets.insert(result.into(), (stride, inst.args[0], inst.args[1]));
        }
    }

    pub(crate) fn loaded_by(&self, inst: &Inst) -> Option<Element> {
        let Op::Load(ty) = inst.op else { return None };
        let (mut address, mut steps) = (inst.args[0], Vec::new());
        while let Some(&(stride, start, index)) = self.offsets.get(&address) {
            steps.push((stride, index));
            address = start;
        }
        let (slice, buffer) = *self.buffers.get(&address)?;
        let (mut terms, mut field) = (Vec::new(), 0_u64);
        for (stride, index) in steps.into_iter().rev() {
            if stride == buffer.stride {
                terms.push(index);
            } else {
                field = field.checked_add(index.bits()?.checked_mul(stride)?)?;
            }
        }
        (field.checked_add(ty.size())? <= buffer.stride).then_some(Element { slice, buffer, terms, field })
    }
}

impl Element {
    pub(crate) fn index(&self, ir: &mut Builder) -> Value {
        let sum = self.terms.iter().copied().reduce(|sum, term| ir.binary(BinaryOp::Add, sum, term));
        sum.unwrap_or(Value::zero(Scalar::U64))
    }

    pub(crate) fn address(&self, ir: &mut Builder, index: Value) -> Value {
        let start = ir.value(Op::Offset(self.buffer.stride), &[self.buffer.var.into(), index]);
        ir.advance(start, self.field)
    }
}
