//! Operands and their types.

use nanoserde::{DeBin, SerBin};

use super::{CompareOp, TileElement};

/// The type of an IR value. `usize` and `isize` are 64 bits wide on every device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, SerBin, DeBin)]
#[expect(missing_docs, reason = "these are Rust's own types")]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Scalar {
    /// In memory a `bool` is a byte, and every byte but zero is true.
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    /// An address in any memory.
    Ptr,
    /// A lane's share of a tile of a matrix, which passes treat as one value. Only a target with a matrix unit sees it.
    #[cfg_attr(test, strum(disabled))]
    Tile(TileElement),
}

impl Scalar {
    /// The size in memory, which is also the alignment.
    #[inline]
    pub const fn size(self) -> u64 {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::Ptr => 8,
            Self::Tile(element) => TileElement::SHARE as u64 * element.size(),
        }
    }

    /// The bits of a constant. That of a tile is a word of zeros, as the null pointer is.
    #[inline]
    pub(crate) const fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Tile(_) => 64,
            _ => self.size() as u32 * 8,
        }
    }

    /// A word whose low [`bits`](Self::bits) are set.
    #[inline]
    pub(crate) const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    #[inline]
    pub(crate) const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub(crate) const fn is_integer(self) -> bool {
        self.is_signed() || matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    pub(crate) const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The bits of an integer type's greatest value.
    #[inline]
    pub(crate) fn greatest(self) -> u64 {
        self.mask() >> u32::from(self.is_signed())
    }

    /// One of three things, for a float, a signed integer and anything else.
    pub(crate) fn by_kind<T>(self, float: T, signed: T, unsigned: T) -> T {
        match self {
            _ if self.is_float() => float,
            _ if self.is_signed() => signed,
            _ => unsigned,
        }
    }

    /// The type that a value of this type has in memory.
    pub(crate) fn stored(self) -> Self {
        if self == Self::Bool { Self::U8 } else { self }
    }

    /// The three cases in which a float of this type does not fit an integer type. Each is a comparison, its operands
    /// as bits or as `None` for the float, and the bits that Rust's `as` gives if it holds.
    pub(crate) fn saturation(self, to: Self) -> [(CompareOp, [Option<u64>; 2], u64); 3] {
        let greatest = to.greatest();
        let least = if to.is_signed() { greatest + 1 } else { 0 };
        // These are zero or powers of two, and so are exact.
        let [low, high] = [-(least as f64), greatest as f64 + 1.0]
            .map(|bound| Some(if self == Self::F32 { (bound as f32).to_bits().into() } else { bound.to_bits() }));
        [(CompareOp::Lt, [None, low], least), (CompareOp::Le, [high, None], greatest), (CompareOp::Ne, [None; 2], 0)]
    }

    /// The unsigned integer of the same size.
    pub(crate) const fn unsigned(self) -> Self {
        Self::unsigned_of(self.size())
    }

    /// The unsigned integer of a size that is a power of two, or else the widest.
    pub(crate) const fn unsigned_of(size: u64) -> Self {
        match size {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ => Self::U64,
        }
    }

    /// Reads a value of this type from the start of `bytes`.
    pub(crate) fn read(self, bytes: &[u8]) -> u64 {
        let mut word = [0; 8];
        word[..self.size() as usize].copy_from_slice(&bytes[..self.size() as usize]);
        let bits = u64::from_le_bytes(word);
        if self == Self::Bool { u64::from(bits != 0) } else { bits }
    }

    /// Writes a value of this type to the start of `bytes`.
    pub(crate) fn write(self, bytes: &mut [u8], bits: u64) {
        bytes[..self.size() as usize].copy_from_slice(&bits.to_le_bytes()[..self.size() as usize]);
    }
}

/// An SSA variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub struct Var {
    pub(crate) id: u32,
    /// The variable's type.
    pub ty: Scalar,
}

/// A scalar that is known when the kernel is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub struct Constant {
    pub(crate) ty: Scalar,
    /// The value's bits, extended with zeros.
    pub(crate) bits: u64,
}

/// An index into a kernel's allocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, SerBin, DeBin)]
pub struct AllocationId(pub(crate) u32);

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum Value {
    /// A parameter or a result.
    Var(Var),
    /// A number, a `bool`, the null pointer or a tile of zeros.
    Constant(Constant),
    /// An address, as a number of bytes into an allocation.
    Address(AllocationId, u64),
}

impl Value {
    /// The constant that has the low bits of `bits`.
    pub(crate) const fn constant(ty: Scalar, bits: u64) -> Self {
        Self::Constant(Constant { ty, bits: bits & ty.mask() })
    }

    pub(crate) const fn zero(ty: Scalar) -> Self {
        Self::constant(ty, 0)
    }

    pub(crate) fn ty(self) -> Scalar {
        match self {
            Self::Var(Var { ty, .. }) | Self::Constant(Constant { ty, .. }) => ty,
            Self::Address(..) => Scalar::Ptr,
        }
    }

    /// The bits of a constant.
    pub(crate) fn bits(self) -> Option<u64> {
        if let Self::Constant(constant) = self { Some(constant.bits) } else { None }
    }
}

impl From<Var> for Value {
    fn from(var: Var) -> Self {
        Self::Var(var)
    }
}

pub(crate) fn values(vars: &[Var]) -> Vec<Value> {
    vars.iter().copied().map(Value::from).collect()
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::constant(Scalar::Bool, value.into())
    }
}

impl From<u32> for Value {
    fn from(value: u32) -> Self {
        Self::constant(Scalar::U32, value.into())
    }
}

impl From<u64> for Value {
    fn from(value: u64) -> Self {
        Self::constant(Scalar::U64, value)
    }
}
