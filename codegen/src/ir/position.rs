//! Emits the code that finds where an item is in its range.

use std::ops::Range;

use super::{BinaryOp, Builder, CompareOp, Exit, Id, Kernel, Op, Scalar, Source, Value};

impl Kernel {
    /// Makes each fault carry the id of its item in place of its group's, so that any thread can do the item's work.
    pub(crate) fn name_items_in_faults(&mut self) {
        if std::mem::replace(&mut self.has_tiles, true) {
            return;
        }
        self.replace_insts(|ir, inst| {
            let (Op::Fault(_), &[x, y, z, ref operands @ ..]) = (inst.op, &inst.args[..]) else { return false };
            ir.at = inst.at;
            let id = [0, 1, 2].map(|axis| ir.global_id([x, y, z], axis));
            ir.effect(inst.op, &[&id, operands].concat());
            true
        });
    }
}

impl Builder<'_> {
    pub(crate) fn id(&mut self, id: Id) -> Value {
        self.value(Op::Id(id), &[])
    }

    /// The work-group's position in the whole range, as a `u64`.
    pub(crate) fn group_id(&mut self, axis: usize) -> Value {
        let id = self.id(Id::Group(axis));
        let id = self.convert(id, Scalar::U64);
        if axis == 2 || !self.kernel.split {
            return id;
        }
        let first = self.kernel.param(Source::FirstGroup(axis), Scalar::U64);
        self.binary(BinaryOp::Add, id, first)
    }

    pub(crate) fn global_range(&mut self, axis: usize) -> Value {
        self.kernel.param(Source::Range(axis), Scalar::U64)
    }

    pub(crate) fn local_id(&mut self, axis: usize) -> Value {
        let (local, linear) = (self.kernel.shape.local, self.id(Id::Local));
        let mut id = self.binary(BinaryOp::Div, linear, local[axis + 1..].iter().product::<u32>());
        if local[axis] == 1 || local[..axis].iter().any(|&slower| slower > 1) {
            id = self.binary(BinaryOp::Rem, id, local[axis]);
        }
        self.convert(id, Scalar::U64)
    }

    /// `group` is the work-group's position in the range.
    pub(crate) fn global_id(&mut self, group: [Value; 3], axis: usize) -> Value {
        let local = self.local_id(axis);
        let first = self.binary(BinaryOp::Mul, group[axis], u64::from(self.kernel.shape.local[axis]));
        self.binary(BinaryOp::Add, first, local)
    }

    /// Sends away the items that exist only because a plain range has been rounded up to whole groups.
    pub(crate) fn exit_if_surplus(&mut self, axes: Range<usize>, group: [Value; 3], exit: Exit) {
        if !self.kernel.is_plain {
            return;
        }
        for axis in axes {
            let (id, range) = (self.global_id(group, axis), self.global_range(axis));
            let is_surplus = self.compare(CompareOp::Le, range, id);
            self.exit_if(is_surplus, exit.clone());
        }
    }
}
