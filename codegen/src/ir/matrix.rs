//! Tiles, and the instructions of a matrix unit.
//!
//! A sub-group of 32 lanes holds a tile of 16 × 16 elements together, and a value of a [tile type](Scalar::Tile) is one
//! lane's share of it. Lane `l` has the lines `l / 4` and `l / 4 + 8`, with four elements of each, so four neighbouring
//! lanes share a line. The lines are the rows of the tile, or of a right factor its columns.
//!
//! The type says nothing of registers, which are the target's business. Its only constant is the tile of zeros.

use nanoserde::{DeBin, SerBin};

use super::Scalar;

/// The type of a tile's elements. As elsewhere in the IR, a float of 16 bits is a `u16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, SerBin, DeBin)]
#[expect(missing_docs, reason = "each is the scalar of that name")]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum TileElement {
    I8,
    U16,
    I32,
    F32,
    F64,
}

impl TileElement {
    /// The elements in a lane's share of a tile.
    pub(crate) const SHARE: usize = 8;

    pub(crate) const fn scalar(self) -> Scalar {
        match self {
            Self::I8 => Scalar::I8,
            Self::U16 => Scalar::U16,
            Self::I32 => Scalar::I32,
            Self::F32 => Scalar::F32,
            Self::F64 => Scalar::F64,
        }
    }

    /// The same as the scalar's. Asking that would make [`Scalar::size`] recursive, and keep it from being inlined.
    pub(super) const fn size(self) -> u64 {
        match self {
            Self::I8 => 1,
            Self::U16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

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
    pub(crate) fn factor(self) -> TileElement {
        match self {
            Self::F16 | Self::Bf16 => TileElement::U16,
            Self::Tf32 => TileElement::F32,
            Self::I8 => TileElement::I8,
            Self::F64 => TileElement::F64,
        }
    }

    pub(crate) fn sum(self) -> TileElement {
        match self {
            Self::F16 | Self::Bf16 | Self::Tf32 => TileElement::F32,
            Self::I8 => TileElement::I32,
            Self::F64 => TileElement::F64,
        }
    }
}

/// An instruction on tiles. The operands are listed in parentheses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum MatrixOp {
    /// `(elements…)`: the tile of which these are the lane's share, line by line.
    Build(TileElement),
    /// `(tile)`: this element of the lane's share.
    Extract(u8),
    /// `(left, right, sums)`: the sums, with the product added. It is a collective, in which an absent lane's shares of the
    /// factors are zeros.
    MulAdd(MatrixType),
    /// `(address)`: whether the address is known to be a multiple of 16 in local memory. All items get one answer.
    CanLoad,
    /// `(address)`: a tile of `u16`s, from four blocks of 8 × 8. Each lane gives the address of one row of a block, for
    /// which `CanLoad` holds. No lane may be absent.
    Load,
    /// As `Load`, but each block is transposed.
    LoadTransposed,
}

impl MatrixOp {
    /// The type of the result, unless operands of these types do not fit.
    pub(super) fn result(self, operands: &[Scalar]) -> Option<Scalar> {
        use Scalar::{Bool, Ptr, Tile};
        match (self, operands) {
            (Self::Build(element), _) if operands == [element.scalar(); TileElement::SHARE] => Some(Tile(element)),
            (Self::Extract(index), &[Tile(element)]) if usize::from(index) < TileElement::SHARE => {
                Some(element.scalar())
            }
            (Self::MulAdd(ty), _) if operands == [ty.factor(), ty.factor(), ty.sum()].map(Tile) => Some(Tile(ty.sum())),
            (Self::CanLoad, [Ptr]) => Some(Bool),
            (Self::Load | Self::LoadTransposed, [Ptr]) => Some(Tile(TileElement::U16)),
            _ => None,
        }
    }

    /// Every instruction.
    #[cfg(test)]
    pub(super) fn all() -> impl Iterator<Item = Self> {
        use strum::IntoEnumIterator;
        let typed = TileElement::iter().map(Self::Build).chain(MatrixType::iter().map(Self::MulAdd));
        let extracts = (0..TileElement::SHARE as u8).map(Self::Extract);
        typed.chain(extracts).chain([Self::CanLoad, Self::Load, Self::LoadTransposed])
    }
}
