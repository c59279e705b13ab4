//! The intermediate representation: typed, in SSA form, with structured control flow and no calls.
//!
//! A region is a list of statements that ends in an exit; it never falls through. Paths meet only at labels. A
//! jump to a block's label leaves the block and gives it its results, and a jump to a loop's label starts the next
//! round. A variable is visible in the rest of its region, nested regions included.
//!
//! Items that part ways meet again at the label where their paths do. A collective involves the items that reach it
//! together, until the `converge` pass arranges that all do.

mod builder;
mod collectives;
mod copy;
mod encode;
mod eval;
mod fold;
mod hash;
mod matrix;
mod op;
#[cfg(test)]
mod parse;
mod position;
mod print;
mod site;
#[cfg(test)]
mod tests;
mod value;
mod verify;
mod walk;

pub(crate) use builder::{Builder, Emit};
pub(crate) use copy::Copier;
pub use eval::evaluate;
pub(crate) use eval::number;
pub(crate) use fold::fold;
pub use matrix::{MatrixOp, MatrixType, TileElement};
pub use op::{
    Approximation, AsyncOp, AtomicOp, BinaryOp, CompareOp, Estimate, Fence, Id, Note, Op, Scope, Shuffle, UnaryOp,
};
pub(crate) use site::Site;
pub use site::{Message, Outlet};
pub(crate) use value::values;
pub use value::{AllocationId, Constant, Scalar, Value, Var};
pub(crate) use verify::verify;

use std::fmt;
use std::ops::Range;
use std::path::Path;

use nanoserde::{DeBin, SerBin};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// One kernel, compiled for one work-group shape.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The name of the function in Rust.
    pub name: String,
    /// Where the kernel's body starts in the source.
    pub(crate) at: Location,
    /// The only work-group shape that the kernel can be launched with.
    pub shape: GroupShape,
    /// Whether the range is a plain one, whose items cannot tell that they are in groups.
    pub(crate) is_plain: bool,
    /// Whether each thread does the work of several items. A fault then has the id of its item in place of a group's.
    pub(crate) has_tiles: bool,
    /// The number of items in a CPU's vector. Without one, the target picks it.
    pub(crate) lanes: Option<u32>,
    /// Whether a GPU's compiler is to use as many registers as help, and not to aim for many threads at once.
    pub(crate) spends_registers: bool,
    /// Whether to compile quickly rather than well, because that would take long and a tuner will do it if the kernel repeats.
    pub is_provisional: bool,
    /// What a launch must supply, in order.
    pub params: Vec<Param>,
    pub(crate) allocations: Vec<Allocation>,
    /// The places that can panic or print, as numbered by the fault record and the log.
    pub(crate) sites: Vec<Site>,
    /// The names of the kernels that have been fused to make this one.
    pub(crate) stages: Vec<String>,
    /// The pieces of inline PTX.
    pub(crate) assembly: Vec<Assembly>,
    /// The loops that the source has a hint for.
    pub(crate) unroll: FxHashMap<Label, Unroll>,
    /// Whether a launch may come in several parts, and so needs [`Source::FirstGroup`].
    pub split: bool,
    /// Whether an item may leave a block and enter it again, and then read what it had left in private memory.
    pub(crate) has_coroutines: bool,
    /// Whether no loop is to be given a poll of the fault flag, even if it looks as if it waited for other items.
    pub(crate) never_polls: bool,
    /// This is `Some` for a kernel that the sanitizer is to watch.
    pub(crate) sanitizer_info: Option<SanitizerInfo>,
    pub(crate) body: Region,
    /// The number of variables and labels handed out.
    pub(crate) names: u32,
}

/// What the sanitizer needs to report in the terms of the source.
#[derive(Clone, Debug, Default)]
pub(crate) struct SanitizerInfo {
    /// The number of the range's axes.
    pub dimensions: usize,
    /// By the address of a slice argument or a local array: the size of an element, and where it is declared.
    pub arrays: FxHashMap<Value, (u64, Location)>,
}

/// The size of a work-group and of its sub-groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub struct GroupShape {
    /// Items along each axis. The last axis is fastest, and unused leading axes are 1.
    pub local: [u32; 3],
    /// Items in a full sub-group: a power of two, at most 64. It is 1 on a device that has no sub-groups.
    pub width: u32,
}

impl GroupShape {
    /// The number of items in a work-group.
    pub fn items(self) -> u32 {
        self.local.iter().product()
    }

    pub(crate) fn sub_groups(self) -> u32 {
        self.items().div_ceil(self.width)
    }

    /// An id of the item with this linear local id. The work-group's position does not follow from that.
    pub(crate) fn id(self, id: Id, item: u32) -> Option<u32> {
        match id {
            Id::Group(_) => None,
            Id::Local => Some(item),
            Id::SubGroup => Some(item / self.width),
            Id::Lane => Some(item % self.width),
        }
    }
}

/// A value that is the same for a whole launch.
#[derive(Clone, Copy, Debug, Hash, SerBin, DeBin)]
pub struct Param {
    /// The variable that holds the value.
    pub var: Var,
    /// Where the launch gets the value.
    pub source: Source,
    /// What the address of a slice is a multiple of. It is 1 for any other parameter.
    pub(crate) align: u64,
    /// The size of a slice's elements. It is 0 for any other parameter.
    pub(crate) stride: u64,
}

/// Where a parameter comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum Source {
    /// The n-th leaf of the arguments passed by value.
    Leaf(usize),
    /// The address of the n-th slice argument, which is a buffer that nothing writes during the launch.
    ReadBuffer(usize),
    /// The address of the n-th slice argument, which is a buffer that all items may write.
    WriteBuffer(usize),
    /// The offset of the n-th slice argument in local memory.
    Local(usize),
    /// The address of the totals that the launched groups leave for the n-th slice argument, which is a reducer.
    Partials(usize),
    /// The length of the n-th slice argument.
    Length(usize),
    /// A second copy of [`Length`](Self::Length). A target cannot tell that the two are equal, and so keeps a test of it.
    OpaqueLength(usize),
    /// The global range along an axis.
    Range(usize),
    /// The range's work-groups along an axis, where a launched group stands in for many.
    Groups(usize),
    /// The number of the range's work-groups that a launched group stands in for, along an axis.
    GroupsEach(usize),
    /// The number of launched groups along an axis.
    Launched(usize),
    /// What to add to [`Id::Group`] along an axis. It lets a driver split a range that one launch cannot hold.
    FirstGroup(usize),
    /// A `bool` that makes the work-groups run from last to first. Either value gives the same results.
    Reversed,
    /// The address of a `u32` in device memory that is zero until an item panics.
    FaultFlag,
    /// The address of the [fault record](crate::fault).
    FaultRecord,
    /// The address of the [log](crate::log).
    Log,
}

impl Source {
    /// Whether the parameter is the address of memory that the launch is given, and that may be a part of a larger allocation.
    pub fn is_buffer(self) -> bool {
        matches!(self, Self::ReadBuffer(_) | Self::WriteBuffer(_) | Self::Partials(_) | Self::Log)
    }
}

/// A piece of the user's PTX.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Assembly {
    /// The text, as a template for LLVM's inline assembly.
    pub code: String,
    /// The offset at which each output is stored, and its type.
    pub outputs: Vec<(u64, Scalar)>,
}

/// Memory that the kernel itself declares.
#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct Allocation {
    pub size: u64,
    pub align: u64,
    pub storage: Storage,
    /// An `Offset` from an address in one of these ranges of bytes stays inside that range.
    pub arrays: Vec<Range<u64>>,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) enum Storage {
    /// One copy for each item. It is read only after being written, or where the value does not matter.
    Private,
    /// One copy for each work-group, with unspecified contents.
    Local,
    Constant(Vec<u8>),
}

/// The name of a block or loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Label(pub u32);

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Region {
    pub stmts: Vec<Stmt>,
    pub exit: Exit,
}

#[derive(Clone, Debug, Hash)]
pub(crate) enum Stmt {
    Inst(Inst),
    /// Enters the region if the condition holds, and else goes on to the next statement.
    If(Value, Region),
    Block(Labelled),
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) enum Exit {
    Jump(Label, Vec<Value>),
    /// A loop, with the arguments of its first round.
    Loop(Box<Labelled>, Vec<Value>),
    /// The end of the kernel's body. An early `return` is a jump to a block around all the rest.
    #[default]
    Return,
    /// The item has finished because of a panic. Code that does not panic need not pay for this path.
    Abort,
}

/// A block or a loop.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Labelled {
    pub label: Label,
    /// What jumps to the label define. They are visible after a block, and inside a loop.
    pub params: Vec<Var>,
    pub body: Region,
}

/// How many rounds of a loop a target is asked to put in a row. It changes no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unroll {
    /// All rounds, if their number is known.
    Fully,
    By(u32),
}

#[derive(Clone, Debug)]
pub(crate) struct Inst {
    pub result: Option<Var>,
    pub op: Op,
    pub args: Operands,
    pub math: Math,
    pub at: Location,
}

/// Few instructions have more than two operands.
pub(crate) type Operands = SmallVec<[Value; 2]>;

/// How far a target may stray from IEEE 754 in an operation on floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, SerBin, DeBin)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Math {
    /// The result is the one that IEEE 754 prescribes.
    #[default]
    Exact,
    /// A multiplication and an addition may be fused.
    Contract,
    /// Operations may also be reordered or approximated. No result is ever undefined.
    Fast,
}

/// A position in Rust source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// The path, as `file!()` gives it.
    pub file: &'static str,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Exit {
    pub(crate) fn jump(label: Label) -> Self {
        Self::Jump(label, Vec::new())
    }
}

impl From<Exit> for Region {
    fn from(exit: Exit) -> Self {
        Self { stmts: Vec::new(), exit }
    }
}

impl Kernel {
    /// A kernel that does nothing yet.
    pub(crate) fn new(name: String, shape: GroupShape) -> Self {
        Self {
            name,
            at: Location::default(),
            shape,
            is_plain: false,
            has_tiles: false,
            lanes: None,
            spends_registers: false,
            is_provisional: false,
            params: vec![],
            allocations: vec![],
            sites: vec![],
            stages: vec![],
            assembly: vec![],
            unroll: FxHashMap::default(),
            split: true,
            has_coroutines: false,
            never_polls: false,
            sanitizer_info: None,
            body: Region::default(),
            names: 0,
        }
    }

    /// The kernel's name for users. A closure has none, and goes by its file and line.
    pub fn title(&self) -> String {
        let file = Path::new(self.at.file).file_stem().unwrap_or_default().display();
        if self.name == "lambda" { format!("lambda_{file}_{}", self.at.line) } else { self.name.clone() }
    }

    /// The kernel's name in generated code, where only ASCII is allowed and some words are reserved.
    pub fn symbol(&self) -> String {
        let name: String = self.name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        format!("{name}_kernel")
    }

    /// Whether the items of a work-group ever wait for each other.
    pub fn has_barriers(&self) -> bool {
        self.body.any_inst(|inst| inst.op.scope() == Some(Scope::WorkGroup))
    }

    /// Whether the lanes of a sub-group get values from each other.
    pub fn has_ballots_or_shuffles(&self) -> bool {
        self.body.any_inst(|inst| matches!(inst.op, Op::Ballot | Op::Shuffle(_)))
    }

    /// Whether the kernel has any inline PTX.
    pub fn has_inline_ptx(&self) -> bool {
        self.body.any_inst(|inst| matches!(inst.op, Op::Ptx(_)))
    }

    /// The number of fault flags and records. A fused kernel has one of each for every stage.
    pub fn fault_slots(&self) -> usize {
        self.stages.len().max(1)
    }

    /// Whether any item may panic. It is known once the passes have run.
    pub fn can_panic(&self) -> bool {
        self.params.iter().any(|param| param.source == Source::FaultRecord)
    }

    /// Whether any item may print. It is known once the passes have run.
    pub(crate) fn has_log(&self) -> bool {
        self.params.iter().any(|param| param.source == Source::Log)
    }

    pub(crate) fn fault_flag(&self) -> Option<Value> {
        self.params.iter().find(|param| param.source == Source::FaultFlag).map(|param| param.var.into())
    }

    pub(crate) fn var(&mut self, ty: Scalar) -> Var {
        self.names += 1;
        Var { id: self.names - 1, ty }
    }

    /// New variables of the same types.
    pub(crate) fn vars_like(&mut self, vars: &[Var]) -> Vec<Var> {
        vars.iter().map(|var| self.var(var.ty)).collect()
    }

    pub(crate) fn label(&mut self) -> Label {
        self.names += 1;
        Label(self.names - 1)
    }

    pub(crate) fn allocate(&mut self, size: u64, align: u64, storage: Storage) -> Value {
        self.add(Allocation { size, align, storage, arrays: Vec::new() })
    }

    pub(crate) fn add(&mut self, allocation: Allocation) -> Value {
        self.allocations.push(allocation);
        Value::Address(AllocationId(self.allocations.len() as u32 - 1), 0)
    }

    pub(crate) fn allocation(&self, id: AllocationId) -> &Allocation {
        &self.allocations[id.0 as usize]
    }

    /// The parameter with this source, which is added on first use.
    pub(crate) fn param(&mut self, source: Source, ty: Scalar) -> Value {
        self.slice_param(source, ty, 1, 0)
    }

    /// As [`param`](Self::param), for the address of a slice with this alignment and element size.
    pub(crate) fn slice_param(&mut self, source: Source, ty: Scalar, align: u64, stride: u64) -> Value {
        if let Some(param) = self.params.iter().find(|param| param.source == source) {
            return param.var.into();
        }
        let var = self.var(ty);
        self.params.push(Param { var, source, align, stride });
        var.into()
    }
}
