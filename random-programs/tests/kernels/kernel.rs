//! The part of Rust that a random kernel is written in. Arithmetic wraps.

pub(crate) use sycl_rs_syntax::{BinaryOp, CompareOp};

/// The lanes of a [`Group::Chunk`].
pub(crate) const CHUNK: usize = 4;
/// The length of every [`Memory::LocalArray`], which has to be known to rustc.
pub(crate) const LOCAL_ARRAY: usize = 512;

/// A kernel over an `NdRange` of two dimensions, whose work-groups lie along the last axis.
pub(crate) struct Kernel {
    /// The rows and columns of a work-group.
    pub shape: [usize; 2],
    pub groups: usize,
    /// Each object is at the index of its number. A buffer has its first contents.
    pub objects: Vec<(Object, Vec<i128>)>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Type {
    Bool,
    U8,
    U16,
    U32,
    U64,
    Usize,
    I8,
    I32,
    I64,
}

/// A variable or an array.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Object {
    pub number: usize,
    pub ty: Type,
    pub len: usize,
    pub memory: Memory,
}

/// Variables and private arrays start as zeros, and local memory starts unwritten.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Memory {
    Variable,
    PrivateArray,
    LocalArray,
    LocalArgument,
    Input,
    Buffer,
}

#[derive(Clone)]
pub(crate) enum Stmt {
    Assign(Place, Expr),
    Swap(Place, Place),
    Discard(Expr),
    Barrier(Group),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    While(u32, Expr, Vec<Stmt>),
    Break(u32),
    Continue(u32),
    Return,
}

#[derive(Clone)]
pub(crate) enum Place {
    Variable(Object),
    Element(Object, Box<Expr>),
    /// A reference to the first place if the condition holds, and else to the second.
    Either(Box<(Expr, Place, Place)>),
}

#[derive(Clone)]
pub(crate) enum Expr {
    Literal(Type, i128),
    Id(Id),
    Read(Place),
    Binary(BinaryOp, Box<[Expr; 2]>),
    Compare(CompareOp, Box<[Expr; 2]>),
    Cast(Box<Expr>, Type),
    If(Box<[Expr; 3]>),
    Atomic(Atomic, Place, Vec<Expr>),
    Collective(Group, Collective, Vec<Expr>),
}

/// A `usize` that says where an item is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Id {
    Local,
    Row,
    Column,
    Global,
    WorkGroup,
    SubGroup,
    Lane,
    /// The size of the item's sub-group.
    Lanes,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Atomic {
    Load,
    Swap,
    /// Gives the old value in either case.
    CompareExchange,
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// A loop around a compare-exchange.
    Multiply,
}

#[derive(Clone)]
pub(crate) enum Group {
    Work,
    Sub,
    Chunk,
    /// What splitting the sub-group by this condition gives.
    Fragment(Box<Expr>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Collective {
    Any,
    All,
    /// Gives the bits of the mask.
    Ballot,
    Reduce(Operator),
    InclusiveScan(Operator),
    ExclusiveScan(Operator),
    Broadcast,
    Shuffle,
    PermuteXor,
    ShiftLeft,
    ShiftRight,
    RotateLeft,
    Reverse,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operator {
    Plus,
    Max,
    /// Gives the first operand that is not zero, and so does not commute.
    First,
}

impl Kernel {
    pub(crate) fn objects(&self) -> impl Iterator<Item = Object> {
        self.objects.iter().map(|&(object, _)| object)
    }
}

impl Type {
    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::U8 | Self::I8 => 8,
            Self::U16 => 16,
            Self::U32 | Self::I32 => 32,
            Self::U64 | Self::Usize | Self::I64 => 64,
        }
    }

    pub(crate) fn least(self) -> i128 {
        if matches!(self, Self::I8 | Self::I32 | Self::I64) { -1 << (self.bits() - 1) } else { 0 }
    }

    /// The value of this type that has the same low bits.
    pub(crate) fn wrap(self, value: i128) -> i128 {
        (value.wrapping_sub(self.least()) & ((1 << self.bits()) - 1)) + self.least()
    }
}

impl Memory {
    pub(crate) fn is_argument(self) -> bool {
        matches!(self, Self::LocalArgument | Self::Input | Self::Buffer)
    }

    pub(crate) fn is_local(self) -> bool {
        matches!(self, Self::LocalArray | Self::LocalArgument)
    }
}

impl Place {
    pub(crate) fn ty(&self) -> Type {
        match self {
            Self::Variable(object) | Self::Element(object, _) => object.ty,
            Self::Either(choice) => choice.1.ty(),
        }
    }
}

impl Expr {
    pub(crate) fn ty(&self) -> Type {
        match self {
            Self::Literal(ty, _) | Self::Cast(_, ty) => *ty,
            Self::Id(_) => Type::Usize,
            Self::Read(place) | Self::Atomic(_, place, _) => place.ty(),
            Self::Binary(_, operands) => operands[0].ty(),
            Self::Compare(..) => Type::Bool,
            Self::If(operands) => operands[1].ty(),
            Self::Collective(_, Collective::Ballot, _) => Type::U64,
            Self::Collective(_, _, operands) => operands[0].ty(),
        }
    }
}

impl Id {
    /// The name of its function in `library`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Local => "local_id",
            Self::Row => "row",
            Self::Column => "column",
            Self::Global => "global_id",
            Self::WorkGroup => "group_id",
            Self::SubGroup => "sub_group_id",
            Self::Lane => "lane",
            Self::Lanes => "lanes",
        }
    }
}

impl Atomic {
    /// The name of its function in `library`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Load => "load",
            Self::Swap => "exchange",
            Self::CompareExchange => "compare_exchange",
            Self::Add => "fetch_add",
            Self::Min => "fetch_min",
            Self::Max => "fetch_max",
            Self::And => "fetch_and",
            Self::Or => "fetch_or",
            Self::Xor => "fetch_xor",
            Self::Multiply => "fetch_mul",
        }
    }
}

impl Collective {
    /// The name of the group's method.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Any => "any",
            Self::All => "all",
            Self::Ballot => "ballot",
            Self::Reduce(_) => "reduce",
            Self::InclusiveScan(_) => "inclusive_scan",
            Self::ExclusiveScan(_) => "exclusive_scan",
            Self::Broadcast => "broadcast",
            Self::Shuffle => "shuffle",
            Self::PermuteXor => "permute_xor",
            Self::ShiftLeft => "shift_left",
            Self::ShiftRight => "shift_right",
            Self::RotateLeft => "rotate_left",
            Self::Reverse => "reverse",
        }
    }

    pub(crate) fn operator(self) -> Option<Operator> {
        if let Self::Reduce(op) | Self::InclusiveScan(op) | Self::ExclusiveScan(op) = self { Some(op) } else { None }
    }
}
