//! How each value runs across the lanes of a sub-group.
//!
//! A linear value needs no vector: it is computed once, for lane 0. As an address it gives a plain vector access in
//! place of a gather, and as a condition a plain branch in place of a mask.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Rules, Spaces, Spread, Uniformity, linear_factors};
use crate::ir::{BinaryOp, CompareOp, Exit, Id, Inst, Kernel, Label, Labelled, Op, Region, Scalar, Shuffle, Stmt};
use crate::ir::{Value, Var, number};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    /// In the lanes that are running, the value is lane 0's plus the lane times `stride`, wrapping. Lane 0's value ends
    /// in at least so many zero bits.
    Linear { stride: i64, zeros: u32 },
    /// The lanes may hold anything. If the value is likely to have some stride, an access can test for that.
    Varying { guess: Option<i64> },
}

const UNIFORM: Shape = Shape::Linear { stride: 0, zeros: 0 };
const ANY: Shape = Shape::Varying { guess: None };

impl Shape {
    pub(crate) fn stride(self) -> Option<i64> {
        if let Self::Linear { stride, .. } = self { Some(stride) } else { None }
    }

    pub(crate) fn is_uniform(self) -> bool {
        self.stride() == Some(0)
    }

    pub(crate) fn likely_stride(self) -> Option<i64> {
        match self {
            Self::Linear { stride, .. } => Some(stride),
            Self::Varying { guess } => guess,
        }
    }

    /// The shape of a value that usually has this shape, but not always.
    fn doubted(self) -> Self {
        Self::Varying { guess: self.likely_stride().filter(|&stride| stride != 0) }
    }

    /// The shape of a value that has one of two shapes, and the same one in all lanes.
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Linear { stride, zeros }, Self::Linear { stride: same, zeros: others }) if stride == same => {
                Self::Linear { stride, zeros: zeros.min(others) }
            }
            _ if self.doubted() == ANY => other.doubted(),
            _ => self.doubted(),
        }
    }

    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Linear { stride: a, zeros }, Self::Linear { stride: b, zeros: others }) => {
                Self::Linear { stride: a.wrapping_add(b), zeros: zeros.min(others) }
            }
            _ => {
                Self::Varying { guess: self.likely_stride().zip(other.likely_stride()).map(|(a, b)| a.wrapping_add(b)) }
            }
        }
    }

    fn times(self, factor: i64) -> Self {
        match self {
            Self::Linear { stride, zeros } => {
                Self::Linear { stride: stride.wrapping_mul(factor), zeros: (zeros + factor.trailing_zeros()).min(64) }
            }
            Self::Varying { guess } => Self::Varying { guess: guess.map(|stride| stride.wrapping_mul(factor)) },
        }
    }
}

pub(crate) struct Shapes {
    lanes: u32,
    /// The shape of each variable, by its id. Kernel parameters have none.
    vars: Vec<Option<Shape>>,
    control: Uniformity,
    /// The results that may differ between lanes even where the operands do not.
    unsteady: FxHashSet<Var>,
}

impl Shapes {
    /// For lanes that run in step and have their private memory interleaved, so that one address gives one value.
    pub(crate) fn of(kernel: &Kernel) -> Self {
        Self::solve(kernel, FxHashSet::default())
    }

    /// For lanes that each have their own private memory, and that may read shared memory at different moments.
    pub(crate) fn of_threads(kernel: &Kernel, spaces: &Spaces) -> Self {
        let mut unsteady = FxHashSet::default();
        kernel.body.for_each_inst(|inst| unsteady.extend(inst.result.filter(|_| spaces.reads_what_may_change(inst))));
        Self::solve(kernel, unsteady)
    }

    /// Shapes decide where lanes part ways, and that decides shapes. Both start from "all the same".
    fn solve(kernel: &Kernel, unsteady: FxHashSet<Var>) -> Self {
        let (lanes, vars) = (kernel.shape.width, vec![None; kernel.names as usize]);
        let mut shapes = Self { lanes, vars, control: Uniformity::everywhere(kernel), unsteady };
        loop {
            let mut walk = Walk {
                shapes: &mut shapes,
                arrivals: FxHashMap::default(),
                depths: FxHashMap::default(),
                depth: 0,
                changed: false,
            };
            walk.region(&kernel.body);
            if !walk.changed {
                return shapes;
            }
            shapes.control = Uniformity::by(kernel, &shapes);
        }
    }

    pub(crate) fn value(&self, value: Value) -> Shape {
        match value {
            Value::Var(var) => self.vars[var.id as usize].unwrap_or(UNIFORM),
            Value::Constant(constant) => Shape::Linear { stride: 0, zeros: constant.bits.trailing_zeros() },
            Value::Address(..) => UNIFORM,
        }
    }

    /// Whether some lanes can get to a label before others.
    pub(crate) fn is_masked(&self, label: Label) -> bool {
        self.control.label(label) != Spread::Uniform
    }

    /// Whether a value is an unsigned number that goes up by one from lane to lane, and never wraps on the way.
    pub(crate) fn counts_up(&self, x: Value) -> bool {
        x.ty().is_integer() && !x.ty().is_signed() && self.value(x).stride() == Some(1) && self.differs_below(x, 64)
    }

    /// Whether the lanes of a value differ only in its lowest `bits`, and carry nothing out of those.
    fn differs_below(&self, x: Value, bits: u32) -> bool {
        let Shape::Linear { stride, zeros } = self.value(x) else { return false };
        let span = i128::from(stride) * i128::from(self.lanes - 1);
        (0..1 << bits.min(zeros).min(x.ty().bits() - 1)).contains(&span)
    }

    fn result(&self, inst: &Inst) -> Shape {
        let shape = |value| self.value(value);
        match (inst.op, &inst.args[..]) {
            _ if self.lanes == 1 => UNIFORM,
            _ if inst.result.is_some_and(|result| self.unsteady.contains(&result)) => ANY,
            (Op::Id(Id::Lane), _) => Shape::Linear { stride: 1, zeros: 64 },
            (Op::Id(Id::Local), _) => Shape::Linear { stride: 1, zeros: self.lanes.ilog2() },
            (Op::Any(_) | Op::Ballot, _) => UNIFORM,
            (Op::Shuffle(kind), &[x, n])
                if shape(x).is_uniform() || kind == Shuffle::Index && shape(n).is_uniform() =>
            {
                UNIFORM
            }
            (Op::Atomic(_) | Op::CompareExchange, _) => ANY,
            (Op::Offset(stride), &[address, index]) => shape(address).plus(shape(index).times(stride as i64)),
            (Op::Binary(op), &[x, y]) if x.ty().is_integer() => self.binary(op, x, y),
            (Op::Convert(to) | Op::Bitcast(to), &[x]) if x.ty().is_integer() && to.is_integer() => {
                if to.size() <= x.ty().size() || self.differs_below(x, 64) { shape(x) } else { shape(x).doubted() }
            }
            (Op::Select, &[condition, x, y]) if shape(condition).is_uniform() => shape(x).or(shape(y)),
            (Op::Select, &[_, x, y]) => shape(x).or(shape(y)).doubted(),
            (Op::Compare(CompareOp::Lt), &[x, bound]) | (Op::Compare(CompareOp::Le), &[bound, x])
                if let Shape::Linear { stride: 0, zeros } = shape(bound)
                    && self.differs_below(x, zeros) =>
            {
                UNIFORM
            }
            (_, args) if args.iter().all(|&arg| shape(arg).is_uniform()) => UNIFORM,
            _ => ANY,
        }
    }

    fn binary(&self, op: BinaryOp, x: Value, y: Value) -> Shape {
        use BinaryOp::*;
        let (x, y) = if op == And && x.bits().is_some() { (y, x) } else { (x, y) };
        let (ty, a, b) = (x.ty(), self.value(x), self.value(y));
        if let Some([f, g]) = linear_factors(op, ty, [x, y].map(|it| it.bits().map(|bits| number(ty, bits)))) {
            return a.times(f as i64).plus(b.times(g as i64));
        }
        let shift = |bits: u64| (bits % u64::from(ty.bits())) as u32;
        let divides = |by: u64| !ty.is_signed() && self.differs_below(x, by.trailing_zeros());
        match (op, y.bits()) {
            (Div, Some(divisor)) if divides(divisor) => UNIFORM,
            (Shr, Some(bits)) if self.differs_below(x, shift(bits)) => UNIFORM,
            (And, Some(mask)) if self.differs_below(x, mask.trailing_zeros()) => UNIFORM,
            (Rem, Some(divisor)) if divides(divisor) => a.plus(b),
            (And, Some(mask)) if self.differs_below(x, mask.trailing_ones()) => a,
            _ if a.is_uniform() && b.is_uniform() => UNIFORM,
            // Clamping and wrapping around leave most sub-groups as they are, unless the period is shorter than those.
            (Rem | And, Some(period)) if period < self.lanes.into() => ANY,
            (Rem | And, _) if b.is_uniform() => a.doubted(),
            (Min | Max, _) => a.or(b).doubted(),
            _ => ANY,
        }
    }
}

impl Rules for Shapes {
    fn result(&self, inst: &Inst, _: Spread) -> Spread {
        inst.result.map_or(Spread::Uniform, |result| self.param(result, Spread::Uniform))
    }

    fn param(&self, param: Var, _: Spread) -> Spread {
        if self.value(param.into()).is_uniform() { Spread::Uniform } else { Spread::ByItem }
    }
}

struct Walk<'s, 'k> {
    shapes: &'s mut Shapes,
    /// The arguments of the jumps to each open label.
    arrivals: FxHashMap<Label, Vec<&'k [Value]>>,
    /// The number of loops around each definition, and around the current statement.
    depths: FxHashMap<Value, u32>,
    depth: u32,
    changed: bool,
}

impl<'k> Walk<'_, 'k> {
    fn define(&mut self, var: Var, shape: Shape) {
        // A stride means something only modulo the size of its type.
        let spare = if var.ty == Scalar::Bool { 0 } else { 64 - var.ty.bits() };
        let shape = match shape {
            Shape::Linear { stride, zeros } => Shape::Linear { stride: stride << spare >> spare, zeros },
            varying => varying,
        };
        self.depths.insert(var.into(), self.depth);
        self.changed |= self.shapes.vars[var.id as usize].replace(shape) != Some(shape);
    }

    /// A parameter only ever gets less regular, so that the walks come to an end.
    fn widen(&mut self, param: Var, shape: Shape) {
        self.define(param, self.shapes.vars[param.id as usize].map_or(shape, |known| known.or(shape)));
    }

    fn region(&mut self, region: &'k Region) {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) => {
                    inst.result.into_iter().for_each(|result| self.define(result, self.shapes.result(inst)))
                }
                Stmt::If(_, body) => self.region(body),
                Stmt::Block(block) => self.labelled(block),
            }
        }
        match &region.exit {
            Exit::Jump(label, args) => self.arrivals.entry(*label).or_default().push(args),
            Exit::Loop(node, first) => {
                self.depth += 1;
                node.params.iter().zip(first).for_each(|(&param, &arg)| self.widen(param, self.shapes.value(arg)));
                self.labelled(node);
                self.depth -= 1;
            }
            Exit::Return | Exit::Abort => {}
        }
    }

    fn labelled(&mut self, node: &'k Labelled) {
        self.region(&node.body);
        let jumps = self.arrivals.remove(&node.label).unwrap_or_default();
        for (index, &param) in node.params.iter().enumerate() {
            for arg in jumps.iter().map(|args| args[index]) {
                // Lanes that arrive apart still agree on a value that all pass, unless a loop has changed it meanwhile.
                let is_common =
                    arg == jumps[0][index] && self.depths.get(&arg).is_none_or(|&depth| depth <= self.depth);
                let shape = self.shapes.value(arg);
                self.widen(
                    param,
                    if is_common || !self.shapes.is_masked(node.label) { shape } else { shape.doubted() },
                );
            }
        }
    }
}
