//! Launches a work-group with a row for each sub-group, for a driver that makes vectors along the rows.
//!
//! Such a driver knows that the ids in a row are consecutive, and that the row's own id is the same in all lanes. It
//! cannot tell either from the quotient and the remainder of a linear id, and then gathers from each address that those
//! go into. That is nearly every address in a work-group of several dimensions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Target;
use super::errata::LANES;
use crate::ir::{BinaryOp, Id, Kernel, Op, Scalar, Value, Var};

/// How a kernel takes its local id apart.
pub(super) struct Rows {
    /// The results that are such parts, which are computed from the row and the lane.
    pub parts: FxHashMap<Var, Part>,
}

/// The local id's quotient or remainder, for a divisor of so many rows.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Quotient(u64),
    Remainder(u64),
}

impl Rows {
    /// Gives `None` if the work-group is best left as one row.
    pub(super) fn of(kernel: &Kernel, target: &Target) -> Option<Self> {
        let (items, width) = (kernel.shape.items(), kernel.shape.width);
        let lanes = super::required_width(kernel).or(kernel.lanes).unwrap_or(LANES);
        if !target.takes_vector_hints || items == width || !items.is_multiple_of(width) || !width.is_multiple_of(lanes)
        {
            return None;
        }
        let parts = parts(kernel);
        let has_ids = kernel.body.any_inst(|inst| matches!(inst.op, Op::Id(Id::Lane | Id::SubGroup) | Op::Shuffle(_)));
        (has_ids || !parts.is_empty()).then_some(Self { parts })
    }
}

fn parts(kernel: &Kernel) -> FxHashMap<Var, Part> {
    let (mut ids, mut parts) = (FxHashSet::<Value>::default(), FxHashMap::default());
    kernel.body.for_each_inst(|inst| match (inst.op, &inst.args[..], inst.result) {
        (Op::Id(Id::Local), _, Some(result)) => _ = ids.insert(result.into()),
        (Op::Convert(Scalar::U64), [id], Some(result)) if ids.contains(id) => _ = ids.insert(result.into()),
        (Op::Binary(op), [id, constant], Some(result)) if ids.contains(id) => {
            let part = constant.bits().and_then(|bits| Part::of(op, bits, kernel.shape.width.into()));
            parts.extend(part.map(|part| (result, part)));
        }
        _ => {}
    });
    parts
}

impl Part {
    /// The part that an operation with a constant gives, if that cuts between rows of `width` items.
    fn of(op: BinaryOp, constant: u64, width: u64) -> Option<Self> {
        let rows = |divisor: u64| Some(divisor / width).filter(|&rows| rows > 0 && divisor.is_multiple_of(width));
        match op {
            BinaryOp::Div => rows(constant).map(Self::Quotient),
            BinaryOp::Rem => rows(constant).map(Self::Remainder),
            BinaryOp::Shr if constant < 32 => rows(1 << constant).map(Self::Quotient),
            BinaryOp::And => rows(constant.checked_add(1).filter(|it| it.is_power_of_two())?).map(Self::Remainder),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts_in(head: &str, op: &str) -> Option<usize> {
        let text = format!("kernel test {head}\n{{\n %id: u32 = id(local)\n %part: u32 = {op}\n return\n }}");
        let target = Target { takes_vector_hints: true, ..Target::INTEL_GPU };
        Rows::of(&text.parse().unwrap(), &target).map(|rows| rows.parts.len())
    }

    #[test]
    fn a_work_group_has_rows_if_its_ids_are_cut_between_whole_vectors() {
        for op in ["div %id, 64", "rem %id, 96", "shr %id, 5", "and %id, 63"] {
            assert_eq!(parts_in("[1, 3, 64] width 32", op), Some(1), "{op}");
        }
        for op in ["div %id, 16", "rem %id, 48", "shr %id, 4", "and %id, 95", "add %id, 64"] {
            assert_eq!(parts_in("[1, 3, 64] width 32", op), None, "{op}");
        }
        assert_eq!(parts_in("[1, 3, 64] width 32", "id(lane)"), Some(0));
        for head in ["[1, 1, 32] width 32", "[1, 3, 40] width 32", "[1, 3, 64] width 8"] {
            assert_eq!(parts_in(head, "id(lane)"), None, "{head}");
        }
    }
}
