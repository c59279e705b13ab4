//! Makes the kernel of a seed.
//!
//! A kernel has one right result, whatever order its items run in: `memory` keeps it free of races, `statement` has
//! all items that have not returned reach each work-group barrier, and every loop has a bound. Each item mixes the
//! values that it observes into a `trace`, which it writes to a buffer before it ends.

mod expression;
mod memory;
mod statement;

use memory::Array;
use statement::Loop;

use crate::kernel::*;
use crate::random::Random;

/// The rows and columns of a work-group. Most leave the last sub-group short at some width.
#[rustfmt::skip]
const SHAPES: [[usize; 2]; 20] = [
    [1, 1], [1, 3], [1, 4], [1, 7], [1, 8], [1, 13], [1, 16], [1, 16], [1, 24], [1, 32],
    [1, 33], [1, 45], [1, 64], [1, 70], [1, 96], [2, 16], [3, 5], [4, 4], [5, 8], [2, 36],
];

const INTEGERS: [Type; 10] =
    [Type::U8, Type::U16, Type::U32, Type::U32, Type::U32, Type::U64, Type::Usize, Type::I8, Type::I32, Type::I64];

/// The items among which a value, or the way through a branch, may differ.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Spread {
    /// The same throughout a work-group.
    Uniform,
    BySubGroup,
    ByItem,
}

#[derive(Clone, Copy)]
struct Variable {
    object: Object,
    spread: Spread,
}

struct Generator {
    random: Random,
    kernel: Kernel,
    /// The number of items in a work-group.
    items: usize,
    /// The variables that any statement may set.
    variables: Vec<Variable>,
    arrays: Vec<Array>,
    trace: Object,
    /// The buffer that gets each item's trace.
    traces: Object,
    /// The loops around the present statement, outermost first.
    loops: Vec<Loop>,
    /// How the items may differ in whether they reach the present statement, unless they have returned.
    control: Spread,
    /// The item that alone reaches the present statement, if the generator has seen to that.
    only_item: Option<usize>,
    /// How many more statements the kernel may have.
    fuel: usize,
    /// How many more collectives it may have. They take the longest to compile.
    collectives: usize,
}

pub(crate) fn generate(seed: u64) -> Kernel {
    let mut random = Random::new(seed);
    let (shape, groups) = (random.pick(&SHAPES), random.pick(&[1, 1, 2, 3]));
    let items = shape[0] * shape[1];
    let trace = Object { number: 0, ty: Type::U32, len: 1, memory: Memory::Variable };
    let traces = Object { number: 1, len: items * groups, memory: Memory::Buffer, ..trace };
    Generator {
        kernel: Kernel { shape, groups, objects: vec![(trace, vec![]), (traces, vec![0; traces.len])], body: vec![] },
        items,
        variables: vec![],
        arrays: vec![],
        trace,
        traces,
        loops: vec![],
        control: Spread::Uniform,
        only_item: None,
        fuel: random.weighted(&[(8, 6), (7, 10), (4, 16), (1, 32)]),
        collectives: random.pick(&[0, 1, 1, 2, 4]),
        random,
    }
    .kernel()
}

impl Generator {
    fn kernel(mut self) -> Kernel {
        let mut body = vec![];
        let input = self.random.pick(&INTEGERS);
        self.add_input(input);
        // Swaps need places of one type, so most have this one.
        let usual = self.random.pick(&INTEGERS);
        let spreads = [Spread::ByItem, Spread::ByItem, self.random.pick(&[Spread::Uniform, Spread::BySubGroup])];
        for (spread, ty) in spreads.into_iter().zip([usual, self.any_type(), self.any_type()]) {
            let (object, value) = (self.object(ty, 1, Memory::Variable), self.value(ty, spread, 1));
            body.push(Stmt::Assign(Place::Variable(object), value));
            self.variables.push(Variable { object, spread });
        }
        for _ in 0..self.random.pick(&[1, 2, 2, 3]) {
            let ty = if self.random.percent(70) { usual } else { self.random.pick(&INTEGERS) };
            body.extend(self.add_array(ty));
        }
        while self.fuel > 0 {
            body.extend(self.statement());
        }
        body.extend(self.observe_arrays());
        body.extend(self.finish());
        Kernel { body, ..self.kernel }
    }

    fn any_type(&mut self) -> Type {
        if self.random.percent(15) { Type::Bool } else { self.random.pick(&INTEGERS) }
    }

    fn object(&mut self, ty: Type, len: usize, memory: Memory) -> Object {
        let object = Object { number: self.kernel.objects.len(), ty, len, memory };
        let filled = if matches!(memory, Memory::Input | Memory::Buffer) { len } else { 0 };
        let contents = (0..filled).map(|_| self.number(ty)).collect();
        self.kernel.objects.push((object, contents));
        object
    }

    /// Half of the numbers are small, so that comparisons go both ways.
    fn number(&mut self, ty: Type) -> i128 {
        ty.wrap(if self.random.percent(50) { self.random.below(9) as i128 } else { self.random.next().into() })
    }

    /// Mixes a value into the trace.
    fn observe(&self, mut value: Expr) -> Stmt {
        if value.ty().bits() == 64 {
            value = value.cast(Type::U64).with(BinaryOp::Mul, 0x1_0000_0001).with(BinaryOp::Shr, 32);
        }
        let mixed = Expr::from(self.trace).with(BinaryOp::Mul, 33).and(BinaryOp::Add, value.cast(Type::U32));
        Stmt::Assign(Place::Variable(self.trace), mixed)
    }

    /// What an item does last.
    fn finish(&self) -> Vec<Stmt> {
        let mut stmts = Vec::from_iter(self.variables.iter().map(|variable| self.observe(variable.object.into())));
        stmts.push(Stmt::Assign(Place::Element(self.traces, Expr::Id(Id::Global).into()), self.trace.into()));
        stmts
    }
}

impl From<Object> for Expr {
    fn from(variable: Object) -> Self {
        Self::Read(Place::Variable(variable))
    }
}

impl Expr {
    fn and(self, op: BinaryOp, other: Self) -> Self {
        Self::Binary(op, [self, other].into())
    }

    /// The same with a literal.
    fn with(self, op: BinaryOp, n: usize) -> Self {
        if matches!((op, n), (BinaryOp::Add, 0) | (BinaryOp::Mul, 1)) {
            return self;
        }
        let literal = self.literal(n);
        self.and(op, literal)
    }

    fn is(self, op: CompareOp, n: usize) -> Self {
        let literal = self.literal(n);
        Self::Compare(op, [self, literal].into())
    }

    /// A literal of this expression's type.
    fn literal(&self, n: usize) -> Self {
        Self::Literal(self.ty(), self.ty().wrap(n as i128))
    }

    /// An integer becomes a `bool` by its lowest bit.
    fn cast(self, ty: Type) -> Self {
        match ty {
            _ if ty == self.ty() => self,
            Type::Bool => self.with(BinaryOp::BitAnd, 1).is(CompareOp::Ne, 0),
            _ => Self::Cast(self.into(), ty),
        }
    }
}
