//! Alias analysis: whether two accesses of one item may touch the same bytes.

use super::Addresses;
use crate::ir::{Inst, Op, Scalar, Value};

/// The bytes that a plain load or store accesses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct MemoryLocation {
    /// The parameter or allocation that the address leads into, if that is known. No two of those overlap.
    object: Option<Value>,
    /// The address, less the constant offsets with which it ends.
    pub anchor: Value,
    pub offset: i64,
    pub ty: Scalar,
}

impl MemoryLocation {
    pub(crate) fn of(inst: &Inst, addresses: &Addresses) -> Option<Self> {
        let ty = match inst.op {
            Op::Load(ty) => ty,
            Op::Store => inst.args[1].ty(),
            _ => return None,
        };
        let path = addresses.path(inst.args[0]);
        let object = (path.param.is_some() || matches!(path.base, Value::Address(..))).then_some(path.base);
        let (mut anchor, mut offset) = (path.base, 0_i64);
        for step in path.steps {
            let further = step.constant().and_then(|bytes| i32::try_from(offset.checked_add(bytes as i64)?).ok());
            (anchor, offset) = match (further, step.result) {
                (Some(further), _) => (anchor, further.into()),
                (None, result) => (result.map_or(inst.args[0], Value::from), 0),
            };
        }
        Some(Self { object, anchor, offset, ty })
    }

    /// The offset of the byte after the location.
    pub(crate) fn end(&self) -> i64 {
        self.offset + self.ty.size() as i64
    }

    /// Whether the two locations may be in the same buffer or allocation.
    pub(crate) fn shares_memory(&self, other: &Self) -> bool {
        self.object.zip(other.object).is_none_or(|(one, other)| one == other)
    }

    pub(crate) fn may_alias(&self, other: &Self) -> bool {
        if self.anchor == other.anchor {
            self.offset < other.end() && other.offset < self.end()
        } else {
            self.shares_memory(other)
        }
    }
}
