//! Privatises small buffers that a kernel only accumulates integers into, such as the bins of a histogram.
//!
//! Each work-group updates a copy in its local memory, and joins that to the buffer when its items have finished. The
//! updates are relaxed and commute, and nothing in the kernel reads them, so only the totals can be seen.

use super::MAX_LOCAL_MEMORY;
use crate::analysis::{Addresses, Given};
use crate::ir::{AtomicOp, BinaryOp, Builder, CompareOp, Emit, Exit, Id, Inst, Kernel, Op, Param, Scalar, Scope};
use crate::ir::{Source, Storage, Value};

/// A buffer that can be privatised.
pub(crate) struct Accumulator {
    param: Param,
    op: BinaryOp,
    ty: Scalar,
    /// The number of integers in the buffer.
    pub len: u64,
}

/// The buffers that are small enough, and that the kernel uses only for one kind of update whose result it ignores.
pub(crate) fn accumulators(kernel: &Kernel, given: Given) -> Vec<Accumulator> {
    // With a fence, another item could rely on seeing an update before the work-group has finished.
    if kernel.body.any_inst(|inst| matches!(inst.op, Op::Fence(_) | Op::Ptx(_))) {
        return Vec::new();
    }
    let (addresses, mut room) = (Addresses::of(kernel), MAX_LOCAL_MEMORY.saturating_sub(kernel.local_memory()));
    let accumulator = |&param: &Param| {
        let Source::WriteBuffer(slice) = param.source else { return None };
        let elements = (given.param)(Source::Length(slice), Scalar::U64).only()?;
        let bytes = u64::try_from(elements * i128::from(param.stride)).ok()?;
        let (op, ty) = only_update(kernel, &addresses, param)?;
        room = room.checked_sub(bytes)?;
        Some(Accumulator { param, op, ty, len: bytes / ty.size() })
    };
    kernel.params.iter().filter_map(accumulator).collect()
}

/// The operation and the type of the updates of a buffer, if they are all alike and its addresses have no other use.
fn only_update(kernel: &Kernel, addresses: &Addresses, param: Param) -> Option<(BinaryOp, Scalar)> {
    let updates = addresses.accesses(kernel, param)?;
    let kind = |inst: &Inst| match (inst.op, &inst.args[..]) {
        (Op::Atomic(AtomicOp::Fetch(op)), &[_, x]) if x.ty().is_integer() => Some((op, x.ty())),
        _ => None,
    };
    let (results, mut is_read) = (Vec::from_iter(updates.iter().filter_map(|it| it.result.map(Value::from))), false);
    kernel.body.for_each_operand(|value| is_read |= results.contains(&value));
    kind(updates.first()?).filter(|&first| !is_read && updates.iter().all(|inst| kind(inst) == Some(first)))
}

pub(super) fn privatise(kernel: &mut Kernel, given: Given) {
    let accumulators = accumulators(kernel, given);
    if accumulators.is_empty() {
        return;
    }
    let allocate = |it: &Accumulator| kernel.allocate(it.len * it.ty.size(), it.param.align, Storage::Local);
    let copies = Vec::from_iter(accumulators.iter().map(allocate));
    let mut body = std::mem::take(&mut kernel.body);
    body.substitute(&accumulators.iter().map(|it| it.param.var).zip(copies.iter().copied()).collect());
    kernel.body = Builder::new(kernel).region(|ir| {
        for (accumulator, &copy) in accumulators.iter().zip(&copies) {
            accumulator.each_share(ir, |ir, index| {
                let address = ir.value(Op::Offset(accumulator.ty.size()), &[copy, index]);
                ir.store(address, accumulator.identity());
            });
        }
        ir.effect(Op::Barrier(Scope::WorkGroup), &[]);
        // An item that has returned or panicked still does its share of the joining.
        ir.block(vec![], |ir, end| {
            body.end_at(&Exit::jump(end));
            ir.inline(body)
        });
        ir.effect(Op::Barrier(Scope::WorkGroup), &[]);
        accumulators.iter().zip(copies).for_each(|(accumulator, copy)| accumulator.join(ir, copy));
        Exit::Return
    });
}

impl Accumulator {
    fn identity(&self) -> Value {
        let bits = match self.op {
            BinaryOp::Min => self.ty.greatest(),
            BinaryOp::Max => !self.ty.greatest(),
            BinaryOp::And => u64::MAX,
            _ => 0,
        };
        Value::constant(self.ty, bits)
    }

    /// Emits a loop over the item's share of the integers.
    fn each_share(&self, ir: &mut Builder, work: impl FnOnce(&mut Builder, Value)) {
        let (items, local) = (u64::from(ir.kernel.shape.items()), ir.id(Id::Local));
        let local = ir.convert(local, Scalar::U64);
        ir.count_to(self.len.div_ceil(items), |ir, round| {
            let first = ir.binary(BinaryOp::Mul, round, items);
            let index = ir.binary(BinaryOp::Add, first, local);
            let is_inside = ir.compare(CompareOp::Lt, index, self.len);
            ir.when(is_inside, |ir| work(ir, index));
        });
    }

    fn join(&self, ir: &mut Builder, copy: Value) {
        self.each_share(ir, |ir, index| {
            let [own, shared] =
                [copy, self.param.var.into()].map(|start| ir.value(Op::Offset(self.ty.size()), &[start, index]));
            let total = ir.load(self.ty, own);
            let has_changed = ir.compare(CompareOp::Ne, total, self.identity());
            ir.when(has_changed, |ir| {
                ir.value(Op::Atomic(AtomicOp::Fetch(self.op)), &[shared, total]);
            });
        });
    }
}
