//! The instruction set: all that a back end has to implement.

use nanoserde::{DeBin, SerBin};

use super::{MatrixOp, Scalar, Value};

/// What an instruction does. The operands are listed in parentheses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum Op {
    /// `(x)`
    Unary(UnaryOp),
    /// `(x, y)`, of one type.
    Binary(BinaryOp),
    /// `(x, y)`: whether the integer addition, subtraction or multiplication wraps.
    Overflows(BinaryOp),
    /// `(x, y)`. Only `Ne` holds for a NaN.
    Compare(CompareOp),
    /// `(x, y, z)`: `x * y + z`, rounded once. Unless it is [exact](super::Math), a device without the instruction
    /// rounds twice.
    MulAdd,
    /// `(condition, then, otherwise)`
    Select,
    /// `(x)`: Rust's `as`.
    Convert(Scalar),
    /// `(x)`: the same bits as another type.
    Bitcast(Scalar),
    /// `(bits)`: the `f32` that equals the `f16` in a `u16`.
    FromHalf,
    /// `(x)`: the bits of the `f16` that is nearest to an `f32`.
    ToHalf,
    /// `(bits)`: as [`FromHalf`](Self::FromHalf), for a `bf16`. Only some targets have this instruction.
    FromBfloat,
    /// `(x)`: as [`ToHalf`](Self::ToHalf), for a `bf16`. Only some targets have this instruction.
    ToBfloat,
    /// `(x)`: a function of an `f32`, as well as the device's fastest instruction gives it.
    Approximate(Approximation),
    /// `(x)`: about 20 bits of a function of a float. A subnormal operand or result is taken for zero, and the low word
    /// of an `f64` is ignored in the operand and zero in the result. Only some targets have this instruction.
    Estimate(Estimate),
    /// `(condition)`: the condition, with the hint that it nearly always has this value. Back ends never see it.
    Expect(bool),

    /// `(address, index)`: the address `index` times this many bytes further on. It stays inside its allocation.
    Offset(u64),
    /// `(address)`. It reads once, and a race gives some value of the type.
    Load(Scalar),
    /// `(address, value)`
    Store,
    /// `(address)`, relaxed, as all atomics are. They take 32 or 64 bits, and all but [`Atomic`](Self::Atomic) also
    /// a `u16`.
    AtomicLoad(Scalar),
    /// `(address, value)`
    AtomicStore,
    /// `(address, value)`: updates the memory and gives what it held.
    Atomic(AtomicOp),
    /// `(address, expected, new)`: gives what the memory held. Integers only.
    CompareExchange,
    /// `()`: orders the accesses before it against those after it, as both an acquire and a release.
    Fence(Fence),
    /// `(address, values…)`: runs this piece of the user's PTX, and stores its outputs in private memory.
    Ptx(u32),
    /// A step of an asynchronous copy. Only a target whose devices have the aspect for those sees it.
    Async(AsyncOp),

    /// `()`: a `u32` that says where the item is.
    Id(Id),
    /// `()`: waits for the group, and orders its memory accesses.
    Barrier(Scope),
    /// `(predicate)`: whether it holds for any item of the group.
    Any(Scope),
    /// `(predicate)`: a `u64` with one bit for each lane where it holds.
    Ballot,
    /// `(x, n)`: another lane's `x`, for `n` below the width. If the source is outside a full sub-group, the lane keeps
    /// its own. If it is absent, or missing from a short one, the result is unspecified.
    Shuffle(Shuffle),
    /// An instruction on tiles. Only a target whose devices have a matrix unit sees it.
    Matrix(MatrixOp),

    /// `(address)`: a work-group barrier that also tells which sub-groups have a live item, in one `bool` each at a fixed
    /// local address. Back ends never see it.
    PresenceBarrier,
    /// `()`: whether any item of the work-group is absent. Back ends never see it.
    AnyAbsent,
    /// `(group, values…)`: reports a panic at this site. The work-group's position is three `u64`s.
    /// Back ends never see it.
    Fault(u32),
    /// `(values…)`: prints the text of this site. Back ends never see it.
    Print(u32),
    /// `(index, count)`: the index. This marks where a thread of a reduction starts on the item at that index, out of
    /// `count` along this axis. The marks of one item come in a row, in the order of the axes. A launch visits each item
    /// once, and a thread has finished with one item before it visits the next. Only fusion sees the marks.
    Visit(usize),
    /// `()`: tells the sanitizer what the item does in the source. Only a sanitized kernel has notes, and only
    /// the interpreter runs it.
    Note(Note),
}

/// What the passes would otherwise hide from the sanitizer. Like any effect, it is left out by an absent item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Note {
    /// The item takes part in the barrier that follows.
    Arrive,
    /// All live items of the work-group must take part in the barrier that follows.
    ExpectAll,
    /// The item returns from the kernel.
    Return,
    /// Unless the item has returned, it has now gone past any barrier that it has missed.
    Live,
    /// From here on the items stand in for another of the range's work-groups. The operand is its position when those
    /// are counted through.
    NextGroup,
}

/// An operation on one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
#[expect(missing_docs, reason = "each is Rust's operator or method of that name")]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum UnaryOp {
    Not,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    Neg,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    RoundTiesEven,
}

/// A function that GPUs have a rough instruction for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
#[expect(missing_docs, reason = "each is Rust's method of that name, or for `Rsqrt` the reciprocal of the root")]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Approximation {
    Recip,
    Sqrt,
    Rsqrt,
    Exp2,
    Log2,
    Sin,
    Cos,
}

/// A function that a division or a root starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Estimate {
    /// `1 / x`
    Recip,
    /// `1 / x.sqrt()`
    Rsqrt,
}

/// An operation on two numbers. Integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
#[expect(missing_docs, reason = "each is Rust's operator or method of that name")]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// For integers, undefined where Rust panics.
    Div,
    /// Integers only, and undefined where Rust panics.
    Rem,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// The amount is taken modulo the width.
    Shl,
    /// The amount is taken modulo the width.
    Shr,
}

/// A comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
#[expect(missing_docs, reason = "each is Rust's operator of that name")]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum CompareOp {
    Eq,
    Ne,
    Lt,
    Le,
}

impl CompareOp {
    /// The comparison of the same operands that holds just when this one does not, unless one of them is a NaN.
    pub(crate) fn opposite<T>(self, [x, y]: [T; 2]) -> (Self, [T; 2]) {
        match self {
            Self::Eq => (Self::Ne, [x, y]),
            Self::Ne => (Self::Eq, [x, y]),
            Self::Lt => (Self::Le, [y, x]),
            Self::Le => (Self::Lt, [y, x]),
        }
    }
}

/// An atomic read-modify-write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum AtomicOp {
    /// Stores the operand.
    Swap,
    /// Stores the old value combined with the operand, by `Add`, `Min`, `Max`, `And`, `Or` or `Xor`.
    Fetch(BinaryOp),
}

/// A step of copying 16 bytes from a buffer to local memory while the item goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum AsyncOp {
    /// `(to, from)`: whether both addresses are multiples of 16, and are known to lie in those kinds of memory.
    CanCopy,
    /// `(to, from)`: starts a copy, for which `CanCopy` holds.
    Copy,
    /// `()`: waits for all the item's copies.
    Wait,
}

/// The strength of a fence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub struct Fence {
    /// Whether all such fences also have one order.
    pub is_sequential: bool,
    /// Whether the fence holds for the whole device, and not only for the work-group.
    pub is_device_wide: bool,
}

/// An item's place in the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum Id {
    /// The work-group's position along an axis.
    Group(usize),
    /// The linear id in the work-group.
    Local,
    /// `Local` divided by the sub-group width.
    SubGroup,
    /// `Local` modulo the sub-group width.
    Lane,
}

/// A set of items that work together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, SerBin, DeBin)]
#[expect(missing_docs, reason = "the terms are SYCL's")]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Scope {
    SubGroup,
    WorkGroup,
}

/// How a shuffle finds its source lane from its operand `n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Shuffle {
    /// `n`
    Index,
    /// `lane ^ n`
    Xor,
    /// `lane + n`
    Down,
    /// `lane - n`
    Up,
}

impl Op {
    /// The type of the result, if there is one.
    pub(crate) fn result(self, args: &[Value]) -> Option<Scalar> {
        Some(match self {
            Self::Unary(_) | Self::Binary(_) | Self::MulAdd | Self::Estimate(_) | Self::Shuffle(_) => args[0].ty(),
            Self::Select | Self::Atomic(_) | Self::CompareExchange => args[1].ty(),
            Self::Overflows(_) | Self::Compare(_) | Self::Expect(_) | Self::Any(_) | Self::AnyAbsent => Scalar::Bool,
            Self::Convert(ty) | Self::Bitcast(ty) | Self::Load(ty) | Self::AtomicLoad(ty) => ty,
            Self::FromHalf | Self::FromBfloat | Self::Approximate(_) => Scalar::F32,
            Self::ToHalf | Self::ToBfloat => Scalar::U16,
            Self::Offset(_) => Scalar::Ptr,
            Self::Id(_) => Scalar::U32,
            Self::Ballot | Self::Visit(_) => Scalar::U64,
            Self::Matrix(op) => op.result(&Vec::from_iter(args.iter().map(|arg| arg.ty())))?,
            Self::Async(AsyncOp::CanCopy) => Scalar::Bool,
            Self::Fence(_) | Self::Ptx(_) | Self::Async(_) | Self::Note(_) => return None,
            Self::Store
            | Self::AtomicStore
            | Self::Barrier(_)
            | Self::PresenceBarrier
            | Self::Fault(_)
            | Self::Print(_) => {
                return None;
            }
        })
    }

    /// The type that a number needs no suffix for in the IR's text, given the operands that are variables.
    pub(super) fn implied_type(self, variables: &[Value]) -> Option<Scalar> {
        match self {
            Self::Offset(_) => Some(Scalar::U64),
            Self::Binary(_) | Self::Overflows(_) | Self::Compare(_) | Self::MulAdd => Some(variables.first()?.ty()),
            _ => None,
        }
    }

    /// The items that take part, if this is a collective.
    pub(crate) fn scope(self) -> Option<Scope> {
        match self {
            Self::Barrier(scope) | Self::Any(scope) => Some(scope),
            Self::Ballot | Self::Shuffle(_) | Self::Matrix(MatrixOp::MulAdd(..)) => Some(Scope::SubGroup),
            Self::PresenceBarrier | Self::AnyAbsent => Some(Scope::WorkGroup),
            _ => None,
        }
    }

    /// Whether the instruction reads or writes the memory at its first operand.
    pub(crate) fn is_access(self) -> bool {
        matches!(self, Self::Load(_) | Self::Store) || self.is_atomic()
    }

    /// The number of leading operands that are addresses which the instruction is sure to access.
    pub(crate) fn addresses(self) -> usize {
        match self {
            Self::Async(AsyncOp::Copy) => 2,
            Self::Matrix(MatrixOp::Load | MatrixOp::LoadTransposed) => 1,
            _ => self.is_access().into(),
        }
    }

    pub(crate) fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicLoad(_) | Self::AtomicStore) || self.is_atomic_update()
    }

    pub(crate) fn is_atomic_update(self) -> bool {
        matches!(self, Self::Atomic(_) | Self::CompareExchange)
    }

    /// Whether the result is [computed](super::evaluate) from the operands' bits alone.
    pub(crate) fn is_arithmetic(self) -> bool {
        use Op::*;
        matches!(self, Unary(_) | Binary(_) | Overflows(_) | Compare(_) | MulAdd | Select | Approximate(_))
            || matches!(self, Convert(_) | Bitcast(_) | Estimate(_) | Expect(_))
            || matches!(self, FromHalf | ToHalf | FromBfloat | ToBfloat)
    }

    /// Whether an item gets the same result from the same operands, and nothing else happens.
    pub(crate) fn is_pure(self) -> bool {
        self.is_arithmetic()
            || matches!(self, Self::Offset(_) | Self::Id(_) | Self::Matrix(MatrixOp::Build(_) | MatrixOp::Extract(_)))
    }

    /// Whether the instruction must run even if its result is unused.
    pub(crate) fn has_effect(self) -> bool {
        !self.is_pure()
            && !matches!(self, Self::Load(_) | Self::Any(_) | Self::Ballot | Self::Shuffle(_))
            && !matches!(self, Self::Matrix(MatrixOp::MulAdd(..) | MatrixOp::CanLoad) | Self::Async(AsyncOp::CanCopy))
    }

    /// Whether the instruction is harmless on a path where the program would not have run it.
    pub(crate) fn is_speculatable(self, args: &[Value]) -> bool {
        match (self, args) {
            (Self::Binary(BinaryOp::Div | BinaryOp::Rem), [_, divisor]) if divisor.ty().is_integer() => {
                divisor.bits().is_some_and(|bits| bits != 0 && bits != divisor.ty().mask())
            }
            _ => self.is_pure(),
        }
    }
}
