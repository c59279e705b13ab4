//! The syntax tree of a device function: written by the macros, read by the compiler.
//!
//! The tree holds what is visible in the source. What only rustc knows (a literal's type, a call's target, a
//! constant's value) is a [`Fact`]: an index into a table that the expanded code fills at run time.
//!
//! A tree crosses from compile time to run time as one byte string, which costs rustc nothing to check.
#![forbid(unsafe_code)]
#![expect(missing_docs, reason = "nodes and fields that mirror Rust's grammar explain themselves")]

use nanoserde::{DeBin, SerBin};

macro_rules! nodes {
    ($($node:item)*) => {$( #[derive(Clone, Debug, PartialEq, SerBin, DeBin)] $node )*};
}

nodes! {
    pub struct Function {
        pub name: String,
        /// Each parameter, with its type.
        pub params: Vec<(Pat, Fact)>,
        /// The return type.
        pub output: Fact,
        pub body: Expr,
        pub closures: Vec<Closure>,
        /// Whether the function's instructions and panics are attributed to its caller's position.
        pub track_caller: bool,
        /// Whether the function belongs to sycl-rs, where a kernel's `contract` and `fast_math` do not apply.
        pub library: bool,
        /// A flag that says whether overflow panics. A function without one follows its caller.
        pub overflow_checks: Option<Fact>,
        /// For each place that a closure might both change and move, a flag that says whether its type is `Copy`.
        pub copies: Vec<(Path, Fact)>,
    }

    pub struct Closure {
        /// Each parameter, with its type.
        pub params: Vec<(Pat, Fact)>,
        pub body: Expr,
        /// The places that the closure may use from outside. None of them is part of another.
        pub captures: Vec<Capture>,
        pub by_move: bool,
    }

    pub struct Capture {
        pub path: Path,
        /// Whether the place as a whole is used only by patterns, so that Rust may capture its fields one by one.
        pub is_only_matched: bool,
    }

    /// A struct or a variant, as a path names it.
    pub enum Variant {
        /// A variant by its own name, or a struct by any name.
        Named(String),
        /// A variant by a name that `use … as` may have changed. The fact has its own name.
        Imported(String, Fact),
    }

    /// A variable, or a field in it.
    #[derive(Eq, Hash)]
    pub struct Path {
        pub variable: Variable,
        pub fields: Vec<String>,
    }

    /// An index into the function's table of facts.
    #[derive(Copy)]
    pub struct Fact(pub u32);

    /// A local variable. The alternatives of an or-pattern bind the same one.
    #[derive(Copy, Eq, Hash)]
    pub struct Variable(pub u32);

    /// A loop or a labelled block.
    #[derive(Copy, Eq, Hash)]
    pub struct Label(pub u32);

    #[derive(Copy)]
    pub struct Position {
        /// An index into the function's list of files.
        pub file: u32,
        pub line: u32,
        pub column: u32,
    }

    pub struct Expr {
        pub kind: ExprKind,
        pub at: Position,
    }

    pub enum ExprKind {
        /// A literal, and its scalar type.
        Literal(Literal, Fact),
        Constant(Fact),
        Variable(Variable),
        /// One of several variables of the same spelling. Macro hygiene decides which, and the fact has its index.
        Shadowed(Vec<Variable>, Fact),

        Tuple(Vec<Expr>),
        Array(Vec<Expr>),
        Repeat { element: Box<Expr>, len: Fact },
        /// A struct, a variant or a range.
        Construct { shape: Fact, variant: Variant, fields: Vec<(String, Expr)>, base: Option<Box<Expr>> },

        Field(Box<Expr>, String),
        /// `read` is the callee of `Index`. Where the place may be written, `write` is that of `IndexMut`, if any.
        Index { base: Box<Expr>, index: Box<Expr>, bracket: Position, read: Fact, write: Option<Fact> },
        Deref(Box<Expr>),
        Borrow { place: Box<Expr>, mutable: bool },

        /// An operator, and its callee unless the operand is plainly a literal.
        Unary(UnaryOp, Box<Expr>, Option<Fact>),
        Binary(BinaryOp, Box<Expr>, Box<Expr>, Fact),
        Compare(CompareOp, Box<Expr>, Box<Expr>, Fact),
        And(Box<Expr>, Box<Expr>),
        Or(Box<Expr>, Box<Expr>),
        Cast(Box<Expr>, Fact),
        /// An expression that Rust may coerce, and its type afterwards.
        Coerce(Box<Expr>, Fact),
        Assign(Box<Expr>, Box<Expr>),
        /// `place op= value`. The flag `primitive` says that rustc evaluates `value` first.
        Update { op: BinaryOp, place: Box<Expr>, value: Box<Expr>, callee: Fact, primitive: Fact },

        Call(Fact, Vec<Expr>),
        MethodCall(Fact, Box<Expr>, Vec<Expr>),
        /// A function as a value.
        Function(Fact),
        /// An index into the function's closures.
        Closure(usize),
        /// A call of a closure, or of a function that is a value.
        CallValue(Box<Expr>, Vec<Expr>),

        Block(Vec<Stmt>, Option<Box<Expr>>),
        Labelled(Label, Box<Expr>),
        If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
        /// `let pattern = scrutinee`, in a condition.
        Let(Pat, Box<Expr>),
        Match(Box<Expr>, Vec<Arm>),
        /// A `loop`, or with a condition a `while`.
        Loop { label: Label, condition: Option<Box<Expr>>, body: Box<Expr> },
        Break(Label, Option<Box<Expr>>),
        Continue(Label),
        Return(Option<Box<Expr>>),
        /// A message, and the values that it shows.
        Panic(Fact, Vec<Expr>),
        /// A `print!` or one of its kin, with the values that it shows.
        Print { message: Fact, shown: Vec<Expr>, to_stderr: bool },
    }

    pub enum Stmt {
        Let { pat: Pat, init: Option<Expr>, otherwise: Option<Expr> },
        Expr(Expr),
    }

    pub struct Arm {
        pub pat: Pat,
        pub guard: Option<Expr>,
        pub body: Expr,
    }

    pub enum Literal {
        Bool(bool),
        /// Decimal digits with their sign. They are rounded only once the type is known.
        Number(String),
    }

    pub enum Pat {
        Wild,
        Bind { variable: Variable, by: BindBy, and: Option<Box<Pat>> },
        Equal(Comparand),
        Range { start: Option<Comparand>, end: Option<Comparand>, inclusive: bool },
        /// `&pattern`
        Deref(Box<Pat>),
        /// A struct or variant with named or numbered fields.
        Struct { variant: Variant, fields: Vec<(String, Pat)> },
        /// A tuple (with an empty `variant`), tuple struct or tuple variant.
        Tuple { variant: Variant, items: Sequence },
        Slice(Sequence),
        Or(Vec<Pat>),
    }

    #[derive(Copy)]
    pub enum BindBy {
        /// The variable binds by reference if the pattern has looked through one, and otherwise by value.
        Default,
        Value,
        Ref,
        RefMut,
    }

    /// The value that a pattern compares with. A literal takes the type of the value that it meets.
    pub enum Comparand {
        Literal(Literal),
        Constant(Fact),
    }

    /// `before, rest @ .., after`
    pub struct Sequence {
        pub before: Vec<Pat>,
        pub rest: Option<Box<Pat>>,
        pub after: Vec<Pat>,
    }

    #[derive(Copy)]
    pub enum UnaryOp { Neg, Not }

    #[derive(Copy)]
    pub enum BinaryOp { Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr }

    #[derive(Copy)]
    pub enum CompareOp { Eq, Ne, Lt, Le, Gt, Ge }
}

impl Path {
    /// Whether `part` is the same place, or lies inside it.
    pub fn contains(&self, part: &Self) -> bool {
        self.variable == part.variable && part.fields.starts_with(&self.fields)
    }
}

impl Function {
    pub fn encode(&self) -> Vec<u8> {
        self.serialize_bin()
    }

    /// Reads what [`encode`](Self::encode) of this very version wrote. The crates of sycl-rs pin each other.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        Self::deserialize_bin(bytes).ok()
    }
}
