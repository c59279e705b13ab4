//! Which items of a work-group can take a branch, where their ids decide it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::partial_eval::{Values, computed};
use crate::ir::{BinaryOp, Inst, Kernel, Op, Scalar, Value};

/// The shortest run of linear local ids that holds some set of items.
#[derive(Clone, Default)]
pub(crate) struct Items(Range<u32>);

impl Items {
    pub(crate) fn all(kernel: &Kernel) -> Self {
        Self(0..kernel.shape.items())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn include(&mut self, Self(other): &Self) {
        if self.is_empty() {
            self.0 = other.clone();
        } else if !other.is_empty() {
            self.0 = self.0.start.min(other.start)..self.0.end.max(other.end);
        }
    }

    /// Whether the items lie in more than one aligned run of `size`.
    pub(crate) fn straddle(&self, size: u32) -> bool {
        !self.is_empty() && self.0.start / size != (self.0.end - 1) / size
    }
}

/// Each item's value of the variables that follow from the ids.
pub(crate) struct Presence(FxHashMap<Value, Values>);

impl Presence {
    pub(crate) fn of(kernel: &Kernel) -> Self {
        let mut presence = Self(FxHashMap::default());
        kernel.body.for_each_inst(|inst| {
            let is_traced = matches!(inst.op, Op::Id(_)) || inst.args.iter().any(|arg| presence.0.contains_key(arg));
            let Some(result) = inst.result.filter(|result| is_traced && !result.ty.is_float()) else { return };
            let values = Vec::from_iter(Items::all(kernel).0.map(|item| presence.result(kernel, inst, item)));
            if values.iter().any(Option::is_some) {
                presence.0.insert(result.into(), values);
            }
        });
        presence
    }

    fn value(&self, value: Value, item: u32) -> Option<u64> {
        value.bits().or_else(|| self.0.get(&value)?[item as usize])
    }

    fn result(&self, kernel: &Kernel, inst: &Inst, item: u32) -> Option<u64> {
        let has_bool =
            |bits| inst.args.iter().any(|&arg| arg.ty() == Scalar::Bool && self.value(arg, item) == Some(bits));
        match inst.op {
            Op::Id(id) => kernel.shape.id(id, item).map(u64::from),
            Op::Binary(BinaryOp::And) if has_bool(0) => Some(0),
            Op::Binary(BinaryOp::Or) if has_bool(1) => Some(1),
            _ => computed(inst, |arg| self.value(arg, item)),
        }
    }

    /// The items among `items` for which a condition may have the given value.
    pub(crate) fn among(&self, items: &Items, condition: Value, holds: bool) -> Items {
        let may_be = |&item: &u32| self.value(condition, item) != Some((!holds).into());
        let (first, last) = (items.0.clone().find(may_be), items.0.clone().rfind(may_be));
        Items(first.zip(last).map_or(0..0, |(first, last)| first..last + 1))
    }
}
