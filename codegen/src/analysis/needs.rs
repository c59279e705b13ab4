//! What a kernel asks of a device, beyond what all have.

use nanoserde::{DeBin, SerBin};

use super::Spaces;
use crate::ir::{Inst, Kernel, Location, Op, Scalar, Scope};

/// Something that not every device can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Need {
    /// Any use of an `f64`.
    Fp64,
    /// An atomic of 64 bits.
    Atomic64,
    /// A sub-group collective.
    SubGroups,
    /// An address that leads to different kinds of memory at different times.
    MixedAddresses,
    /// Inline PTX, or another instruction that only NVIDIA's GPUs have.
    Ptx,
}

impl Need {
    const ALL: [Self; 5] = [Self::Fp64, Self::Atomic64, Self::SubGroups, Self::MixedAddresses, Self::Ptx];

    fn arises_from(self, inst: &Inst, spaces: &Spaces) -> bool {
        let values = || inst.args.iter().copied().chain(inst.result.map(Into::into));
        match self {
            Self::Fp64 => values().any(|value| value.ty() == Scalar::F64),
            Self::Atomic64 => inst.op.is_atomic() && values().skip(1).any(|value| value.ty().size() == 8),
            Self::SubGroups => inst.op.scope() == Some(Scope::SubGroup),
            Self::Ptx => matches!(inst.op, Op::Ptx(_) | Op::Matrix(_) | Op::Async(_)),
            Self::MixedAddresses => values().any(|value| spaces.is_mixed(value)),
        }
    }
}

/// Each need of a kernel, with the earliest place in the source that has it.
pub(crate) fn needs(kernel: &Kernel) -> Vec<(Need, Location)> {
    let (spaces, mut insts) = (Spaces::of(kernel), Vec::new());
    kernel.body.for_each_inst(|inst| insts.push(inst));
    let earliest = |need: Need| {
        let places = insts.iter().filter(|inst| need.arises_from(inst, &spaces)).map(|inst| inst.at);
        Some((need, places.min_by_key(|at| (at.line == 0, at.file, at.line, at.column))?))
    };
    Need::ALL.into_iter().filter_map(earliest).collect()
}
