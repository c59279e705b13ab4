//! The instructions of a matrix unit.
//!
//! A sub-group of 32 lanes holds a tile in its lanes' variables. Lane `l` has the rows `l / 4` and `l / 4 + 8`, and
//! four neighbouring lanes share each row. An instruction gives several numbers. The IR has a copy of it for each of
//! those, and a target merges the copies again, so that no pass has to know of tiles.

use nanoserde::{DeBin, SerBin};

use super::Scalar;

/// What a matrix unit multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
#[expect(missing_docs, reason = "each is the type of that name")]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum MatrixType {
    F16,
    Bf16,
    Tf32,
    I8,
    F64,
}

impl MatrixType {
    /// The type of the sums of products.
    pub(crate) fn sum(self) -> Scalar {
        match self {
            Self::F16 | Self::Bf16 | Self::Tf32 => Scalar::F32,
            Self::I8 => Scalar::I32,
            Self::F64 => Scalar::F64,
        }
    }

    /// The type and the number of the registers that hold a lane's four elements of a row.
    pub(crate) fn row(self) -> (Scalar, usize) {
        match self {
            Self::I8 => (Scalar::U32, 1),
            Self::F16 | Self::Bf16 => (Scalar::U32, 2),
            Self::Tf32 => (Scalar::U32, 4),
            Self::F64 => (Scalar::F64, 4),
        }
    }
}

/// An instruction of a matrix unit. The operands are listed in parentheses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum MatrixOp {
    /// `(upper row…, lower row…, column…, sums…)`: this one of the lane's four sums, once the product of 16 × 16 and
    /// 16 × 8 elements has been added to them. It is a collective, in which an absent lane's elements are zeros.
    MulAdd(MatrixType, u8),
    /// `(low, high)`: the register that holds two elements of 16 bits. A target can merge it with their conversions.
    Pack,
    /// `(address)`: whether the address is known to be a multiple of 16 in local memory. All items get one answer.
    CanLoad,
    /// `(address)`: this one of the lane's four words, of four blocks of 8 × 8 elements of 16 bits. Each lane gives the
    /// address of one row, for which `CanLoad` holds. No lane may be absent.
    Load(u8),
    /// As `Load`, but each block is transposed.
    LoadTransposed(u8),
}

impl MatrixOp {
    /// The numbers that a lane gets from a multiplication or a load.
    pub(crate) const RESULTS: u8 = 4;

    pub(super) fn result(self) -> Scalar {
        match self {
            Self::MulAdd(ty, _) => ty.sum(),
            Self::CanLoad => Scalar::Bool,
            Self::Pack | Self::Load(_) | Self::LoadTransposed(_) => Scalar::U32,
        }
    }

    pub(super) fn accepts(self, types: &[Scalar]) -> bool {
        match self {
            Self::MulAdd(ty, index) => {
                let (register, count) = ty.row();
                let expected = [vec![register; 3 * count], vec![ty.sum(); Self::RESULTS.into()]].concat();
                index < Self::RESULTS && types == expected
            }
            Self::Pack => types == [Scalar::U16; 2],
            Self::CanLoad => types == [Scalar::Ptr],
            Self::Load(index) | Self::LoadTransposed(index) => index < Self::RESULTS && types == [Scalar::Ptr],
        }
    }

    /// Every instruction.
    #[cfg(test)]
    pub(super) fn all() -> impl Iterator<Item = Self> {
        let giving = |index| {
            let products = <MatrixType as strum::IntoEnumIterator>::iter().map(move |ty| Self::MulAdd(ty, index));
            products.chain([Self::Load(index), Self::LoadTransposed(index)])
        };
        (0..Self::RESULTS).flat_map(giving).chain([Self::Pack, Self::CanLoad])
    }
}
