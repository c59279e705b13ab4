//! The data that the macros leave in a program for the compiler to read.
//!
//! A device function becomes a [`Quotation`]: its syntax tree, and a table of [`Fact`]s that rustc has filled in for
//! one choice of generic arguments. A fact about a call leads to the callee's quotation, so a kernel's [`Entry`]
//! reaches all the code that it needs.

use std::any::{TypeId, type_name};
use std::ops::Range;

use crate::fault::Message;
use crate::ir::{Math, MatrixOp, Op, Scalar, Shuffle};
use crate::types::Ty;

/// A kernel.
#[derive(Clone)]
pub struct Entry {
    /// The kernel's body.
    pub function: Quoted,
    /// The kind of item that is the kernel's first parameter.
    pub indexing: Indexing,
    /// The parameters after the item.
    pub params: Vec<Parameter>,
    /// The changes to float arithmetic that the kernel's options allow.
    pub math: Math,
    /// The bit of the device's back end.
    pub backends: u64,
    /// A bit for each of the device's aspects.
    pub aspects: u64,
    /// Whether the interpreter is to look for hazards in it. No other target takes such a kernel.
    pub sanitize: bool,
}

/// How a kernel's items are numbered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Indexing {
    /// A single task. The kernel takes no parameter for its one item.
    Single,
    /// A plain range of this many dimensions. The launch rounds it up to whole groups, and the surplus does nothing.
    Range(usize),
    /// An nd-range of this many dimensions.
    NdRange(usize),
}

impl Indexing {
    /// The axes that are in use, which are the last of three.
    pub fn axes(self) -> Range<usize> {
        let (Self::Range(dimensions) | Self::NdRange(dimensions)) = self else { return 2..3 };
        3 - dimensions..3
    }
}

/// A parameter of a kernel.
#[derive(Clone)]
pub enum Parameter {
    /// A value.
    Value(Ty),
    /// A slice of these elements, which nothing writes.
    Read(Ty),
    /// A slice of these elements, which all items may write.
    Write(Ty),
    /// A slice of reducers for these elements.
    Reduce(Ty, Reduction),
    /// A function, whose arguments after the first are bound to so many of the parameters that follow.
    Function(Quoted, usize),
    /// A struct, an `Option`, an array or a slice of this type, whose parts are made of so many of the parameters that
    /// follow.
    Bundle(Ty, usize),
}

impl Parameter {
    /// The type of a slice's elements.
    pub fn element(&self) -> Option<&Ty> {
        if let Self::Read(ty) | Self::Write(ty) | Self::Reduce(ty, _) = self { Some(ty) } else { None }
    }
}

/// The library's code for one kind of reducer. Each function is described where it is written.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "see `sycl_rs::device::reducer`")]
pub enum Reduction {
    Unordered { identity: Quoted, join: Quoted, open: Quoted, close: Quoted },
    Reproducible { identity: Quoted, leave: Quoted, gather: Quoted },
}

/// A device function with given generic arguments.
#[derive(Clone, Copy, Debug)]
pub struct Quoted {
    /// Identifies the function and its generic arguments.
    pub id: TypeId,
    /// Builds its quotation.
    pub quote: fn() -> Quotation,
}

/// The body of a device function.
pub struct Quotation {
    /// An encoded [`sycl_rs_syntax::Function`].
    pub tree: &'static [u8],
    /// The files that the tree's positions refer to.
    pub files: &'static [&'static str],
    /// The facts that the tree refers to.
    pub facts: Vec<Fact>,
}

/// A piece of information that only rustc has, such as a type or the target of a call.
#[derive(Clone, Copy)]
pub enum Fact {
    /// The type of a literal or a cast.
    Scalar(Scalar),
    /// The type of a literal or a cast that is `u128` or `i128`, by the type of its high half.
    Int128(Scalar),
    /// The type that a value is coerced to.
    Type(Witness),
    /// The struct or enum that an expression builds.
    Shape(fn() -> Shape),
    /// The name of the variant that a path leads to, if that can be found.
    Variant(fn() -> Option<&'static str>),
    /// The value of a constant or a static.
    Constant(fn() -> Constant),
    /// The code that a call or an operator runs.
    Callee(Callee),
    /// The type has no such operator in device code.
    NoCallee,
    /// An array's length, or a choice among variables.
    Number(usize),
    /// A condition that rustc has decided, such as whether a type is `Copy`.
    Flag(bool),
    /// A panic's message.
    Message(Message),
}

/// The value of a constant or a static.
pub enum Constant {
    /// A type and its leaves. For a reference, the leaves are those of what it refers to.
    Data(Ty, Vec<u64>),
    /// A struct, an array or a reference to a slice, whose parts hold references.
    Bundle(Ty, Vec<Constant>),
}

/// The code that a call or an operator runs.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// A device function.
    Function(Quoted),
    /// One of the compiler's primitives.
    Intrinsic(Intrinsic),
    /// Rust's built-in meaning of the operator.
    Builtin,
    /// Rust's built-in meaning of the operator, with a function of two scalars for where no instruction has that
    /// meaning.
    Emulated(Quoted),
    /// A function without device code, by its name. It hides a function that has device code.
    Unmarked(&'static str),
}

/// The primitives on which the library is built. Each is declared, with its signature, in `sycl_rs::intrinsics`.
#[derive(Clone, Copy, Debug)]
pub enum Intrinsic {
    /// One instruction. A reference stands for its address.
    Inst(Op),
    /// A shuffle of every leaf of a value.
    Shuffle(Shuffle),
    /// An instruction that gives a tile. Two arrays of a lane's elements stand for each tile, one for each of its lines.
    Matrix(MatrixOp),
    /// Asks for this many rounds of the innermost loop in a row, or with `usize::MAX` for all.
    Unroll(usize),
    /// Appears in the condition of a `while let Some(item)`. Runs the whole loop by calling this generator, if there is
    /// one and the program cannot observe the difference. Otherwise it does nothing.
    Generate(Option<fn() -> Callee>),
    /// Appears in a generator, and runs a round of the consumer's loop with an item of this type.
    Yield(Witness),
    /// Puts a mark on a type, for the whole kernel.
    Mark(Witness),
    /// A constant that says whether any part of the kernel marks the type.
    IsMarked(Witness),
    /// Calls the first argument, which is a [`Parameter::Function`], with the second.
    Call,
    /// Calls a closure without arguments. A panic in it is reported as any other, but ends only the closure.
    Contain,
    /// Rebuilds the first argument from what the second, a closure, makes of each of its
    /// [words](crate::types::Type::words) and that word's number.
    MapWords,
    /// Inline PTX, and the type of its result.
    Ptx(&'static str, fn() -> Ty),
    /// [`Entry::backends`]
    Backends,
    /// [`Entry::aspects`]
    Aspects,
    /// The argument itself, under another Rust type.
    Same,
    /// The argument's bytes, as a value of this type.
    Transmute(fn() -> Ty),
    /// A value of this type whose leaves are all zero.
    Zeroed(fn() -> Ty),
    /// The position of a value's variant when the variants are sorted by their discriminants.
    VariantRank,
    /// Whether this type has the bytes on a device that it has on the host, and no padding.
    IsPlain(fn() -> Ty),
    /// A slice's length.
    Len,
    /// A part of a slice, from a start and a length that the caller has checked.
    SubSlice,
    /// Reinterprets a slice as a slice of arrays of this length, and drops the remainder.
    Chunks(usize),
    /// An array of this many copies of the argument.
    Repeat(usize),
    /// The work-group's id along a constant axis.
    GroupId,
    /// The global id along a constant axis.
    GlobalId,
    /// The local id along a constant axis.
    LocalId,
    /// The local range along a constant axis.
    LocalRange,
    /// The global range along a constant axis.
    GlobalRange,
    /// The number of lanes in a full sub-group.
    Width,
    /// A reference to new local memory of this type. Refused in a loop.
    Local(fn() -> Ty),
    /// A slice of new local memory, with one element of this type for each sub-group.
    Scratch(fn() -> Ty),
}

/// The identity and name of a Rust type. Without a trait bound, nothing more can be known of a type.
#[derive(Clone, Copy, Debug)]
pub struct Witness {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
}

impl Witness {
    /// The witness of `T`.
    pub fn of<T: ?Sized>() -> Self {
        Self { id: typeid::of::<T>(), name: type_name::<T>() }
    }

    /// How many references deep the type is, and the name of what lies behind them. Stable Rust has no other way to ask
    /// whether a generic type is a reference.
    pub(crate) fn peel(self) -> (usize, &'static str) {
        let (mut depth, mut name) = (0, self.name);
        while let Some(rest) = name.strip_prefix("&mut ").or_else(|| name.strip_prefix('&')) {
            (depth, name) = (depth + 1, rest);
        }
        (depth, name)
    }

    /// Whether the type is a `Reducer` or a reference to one. On a device a reducer is just its element.
    pub(crate) fn is_reducer(self) -> bool {
        self.peel().1.starts_with("sycl_rs::device::reducer::Reducer<")
    }

    pub(crate) fn is_mutable_reference(self) -> bool {
        self.name.starts_with("&mut ")
    }
}

/// The definition of a struct or an enum.
#[derive(Debug)]
pub struct Shape {
    /// The type itself. The library's stand-ins for standard types have none.
    pub this: Option<Witness>,
    /// The layout that rustc has given a struct.
    pub host: Option<HostLayout>,
    /// The variants of an enum. A struct has one, with an empty name.
    pub variants: Vec<Variant>,
}

/// A struct's layout on the host, in bytes.
#[derive(Debug, Hash)]
pub struct HostLayout {
    /// The struct's size.
    pub size: usize,
    /// The struct's alignment.
    pub align: usize,
    /// The offset and size of each field.
    pub fields: Vec<(usize, usize)>,
}

/// A variant of an enum, or the fields of a struct.
#[derive(Debug)]
pub struct Variant {
    /// The variant's name.
    pub name: &'static str,
    /// The variant's discriminant.
    pub discriminant: i128,
    /// The name or number, and the type, of each field.
    pub fields: Vec<(&'static str, Witness)>,
}

#[cfg(test)]
mod tests {
    use super::Witness;

    #[test]
    fn type_names_show_references() {
        assert_eq!(Witness::of::<f32>().peel(), (0, "f32"));
        assert_eq!(Witness::of::<&&mut &[u8]>().peel(), (3, "[u8]"));
        assert_eq!(Witness::of::<(&u8, &u8)>().peel().0, 0);
        assert!(Witness::of::<&mut &u8>().is_mutable_reference());
        assert!(!Witness::of::<&&mut u8>().is_mutable_reference());
    }
}
