//! Which elements of each buffer an item touches, in one launch.
//!
//! An item's position is six digits: its group and its place in the group, along each axis. An index that is an affine
//! function of those is followed exactly, through the divisions that take a linear id apart too.

use std::array;

use rustc_hash::FxHashMap;

use super::interval::Interval;
use crate::ir::{BinaryOp, Exit, Id, Inst, Kernel, Op, Scalar, Source, Value};

/// The elements of a buffer that the items of a launch touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Footprint {
    /// None.
    Nothing,
    /// For the item at the origin, those from `first` to `last`. Each of the other items has them further on.
    Tiles {
        /// How much further, for one step along each axis.
        steps: [i128; 3],
        /// An index.
        first: i128,
        /// Another, which is no less.
        last: i128,
    },
    /// Any.
    Unknown,
}

impl Footprint {
    /// That of two kernels together.
    pub fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, one) | (one, Self::Nothing) => one,
            (Self::Tiles { steps, first, last }, Self::Tiles { steps: others, first: a, last: b })
                if steps == others =>
            {
                Self::Tiles { steps, first: first.min(a), last: last.max(b) }
            }
            _ => Self::Unknown,
        }
    }

    /// Whether no two items of a range touch the same element.
    pub fn is_own(self, range: [usize; 3]) -> bool {
        let Self::Tiles { steps, first, last } = self else { return self == Self::Nothing };
        let mut axes: [_; 3] = array::from_fn(|axis| (steps[axis].abs(), range[axis] as i128));
        axes.sort_unstable();
        // Each step has to clear all that the shorter ones reach.
        let reach = |reach: i128, (step, count): (i128, i128)| {
            (count <= 1 || step > reach).then_some(reach.saturating_add(step.saturating_mul(count - 1)))
        };
        axes.into_iter().try_fold(last - first, reach).is_some()
    }
}

/// What is known of a launch.
pub struct Circumstances<'a> {
    /// Its items along each axis.
    pub range: [usize; 3],
    /// The size of an element, for each slice argument.
    pub elements: &'a [u64],
    /// The bits of a parameter that is a number, unless they can change.
    pub number: &'a dyn Fn(Source) -> Option<u64>,
}

/// One for each slice argument.
pub(crate) fn footprints(kernel: &Kernel, launch: &Circumstances) -> Vec<Footprint> {
    let counts = array::from_fn(|digit| match digit {
        0..3 => launch.range[digit].div_ceil(kernel.shape.local[digit] as usize) as i128,
        _ => kernel.shape.local[digit - 3].into(),
    });
    let footprints = vec![Footprint::Nothing; launch.elements.len()];
    let mut walk = Walk { launch, counts, numbers: FxHashMap::default(), addresses: FxHashMap::default(), footprints };
    for param in &kernel.params {
        if let Source::ReadBuffer(slice) | Source::WriteBuffer(slice) = param.source {
            walk.addresses.insert(param.var.into(), (slice, Some(Affine::default())));
        } else if param.var.ty.is_integer() {
            let number = (launch.number)(param.source).map(|bits| Affine::of_bits(param.var.ty, bits));
            walk.numbers.extend(number.map(|number| (param.var.into(), number)));
        }
    }
    // Outer regions come first, and so does each definition that an instruction can see.
    kernel.body.for_each_inst(|inst| walk.inst(inst));
    kernel.body.visit(&mut |region| {
        if let Exit::Jump(_, args) | Exit::Loop(_, args) = &region.exit {
            walk.lose(args);
        }
    });
    walk.footprints
}

/// A constant, plus a multiple of each digit. Those of the group come first.
#[derive(Clone, Copy, Default)]
struct Affine {
    constant: i128,
    factors: [i128; 6],
}

impl Affine {
    fn of_bits(ty: Scalar, bits: u64) -> Self {
        Self { constant: Interval::of_bits(ty, bits).low, ..Self::default() }
    }

    fn as_constant(self) -> Option<i128> {
        (self.factors == [0; 6]).then_some(self.constant)
    }

    fn map(self, f: impl Fn(i128) -> i128) -> Self {
        Self { constant: f(self.constant), factors: self.factors.map(f) }
    }

    /// Terms that saturate are far outside any type, and so are never believed.
    fn times(self, factor: i128) -> Self {
        self.map(|term| term.saturating_mul(factor).clamp(-1 << 100, 1 << 100))
    }

    fn plus(self, other: Self) -> Self {
        let factors = array::from_fn(|digit| self.factors[digit] + other.factors[digit]);
        Self { constant: self.constant + other.constant, factors }
    }
}

struct Walk<'a> {
    launch: &'a Circumstances<'a>,
    /// The number of values that each digit takes.
    counts: [i128; 6],
    /// The exact values of integers.
    numbers: FxHashMap<Value, Affine>,
    /// The slice that each address is in, and how many bytes into it. An index inside an element is left out.
    addresses: FxHashMap<Value, (usize, Option<Affine>)>,
    footprints: Vec<Footprint>,
}

impl Walk<'_> {
    fn number(&self, value: Value) -> Option<Affine> {
        match value.bits() {
            Some(bits) => value.ty().is_integer().then(|| Affine::of_bits(value.ty(), bits)),
            None => self.numbers.get(&value).copied(),
        }
    }

    /// How much a number grows with the global id along an axis, if it depends on those two digits only through that.
    fn step(&self, Affine { factors, .. }: Affine, axis: usize) -> Option<i128> {
        match (self.counts[axis], self.counts[axis + 3]) {
            (_, 1) => Some(factors[axis]),
            (1, _) => Some(factors[axis + 3]),
            (_, local) => (factors[axis] == local * factors[axis + 3]).then_some(factors[axis + 3]),
        }
    }

    /// For the items of the range. Those that fill up its last groups touch nothing.
    fn lies_in(&self, x: Affine, low: i128, high: i128) -> bool {
        let reaches = (0..3).flat_map(|axis| match self.step(x, axis) {
            Some(step) => [step.saturating_mul(self.launch.range[axis] as i128 - 1), 0],
            None => [axis, axis + 3].map(|digit| x.factors[digit].saturating_mul(self.counts[digit] - 1)),
        });
        let extreme = |part: fn(i128, i128) -> i128| {
            reaches.clone().fold(x.constant, |sum, reach| sum.saturating_add(part(reach, 0)))
        };
        low <= extreme(i128::min) && extreme(i128::max) <= high
    }

    /// The quotient and the remainder, if the terms fall apart into those.
    fn divide(&self, x: Affine, divisor: i128) -> Option<[Affine; 2]> {
        let divisor = Some(divisor).filter(|&divisor| divisor > 0)?;
        let parts = [x.map(|term| term.div_euclid(divisor)), x.map(|term| term.rem_euclid(divisor))];
        self.lies_in(parts[1], 0, divisor - 1).then_some(parts)
    }

    fn digits(&self, factors: [i128; 6]) -> Affine {
        Affine { constant: 0, factors: array::from_fn(|digit| if self.counts[digit] > 1 { factors[digit] } else { 0 }) }
    }

    fn arithmetic(&self, inst: &Inst) -> Option<Affine> {
        let [.., rows, columns] = self.counts;
        let (op, x, y) = match (inst.op, &inst.args[..]) {
            (Op::Id(Id::Group(axis)), _) => return Some(self.digits(array::from_fn(|digit| (digit == axis).into()))),
            (Op::Id(Id::Local), _) => return Some(self.digits([0, 0, 0, rows * columns, columns, 1])),
            (Op::Convert(_) | Op::Bitcast(_), &[x]) => return self.number(x),
            (Op::Binary(op), &[x, y]) => (op, self.number(x)?, self.number(y)?),
            _ => return None,
        };
        match op {
            BinaryOp::Add => Some(x.plus(y)),
            BinaryOp::Sub => Some(x.plus(y.times(-1))),
            BinaryOp::Mul => y.as_constant().map(|y| x.times(y)).or_else(|| Some(y.times(x.as_constant()?))),
            BinaryOp::Shl => Some(x.times(1 << y.as_constant()?.rem_euclid(inst.args[0].ty().bits().into()))),
            BinaryOp::Div | BinaryOp::Rem if self.lies_in(x, 0, i128::MAX) => {
                Some(self.divide(x, y.as_constant()?)?[usize::from(op == BinaryOp::Rem)])
            }
            _ => None,
        }
    }

    fn inst(&mut self, inst: &Inst) {
        let address = inst.args.first().and_then(|first| self.addresses.get(first)).copied();
        match (inst.op, address, inst.result) {
            (Op::Offset(stride), Some((slice, bytes)), Some(result)) => {
                let is_inside_element = stride < self.launch.elements[slice] && inst.args[1].bits().is_none();
                let index = if is_inside_element { Some(Affine::default()) } else { self.number(inst.args[1]) };
                let bytes = bytes.zip(index).map(|(bytes, index)| bytes.plus(index.times(stride.into())));
                self.addresses.insert(result.into(), (slice, bytes));
            }
            (op, Some((slice, bytes)), _) if matches!(op, Op::Load(_) | Op::Store) || op.is_atomic() => {
                let touched = bytes.and_then(|bytes| self.tiles(bytes, self.launch.elements[slice]));
                self.footprints[slice] = self.footprints[slice].join(touched.unwrap_or(Footprint::Unknown));
                self.lose(&inst.args[1..]);
            }
            (_, _, result) => {
                self.lose(&inst.args);
                if let Some(result) = result.filter(|result| result.ty.is_integer()) {
                    let Interval { low, high } = Interval::of_type(result.ty);
                    let exact = self.arithmetic(inst).filter(|&number| self.lies_in(number, low, high));
                    self.numbers.extend(exact.map(|number| (result.into(), number)));
                }
            }
        }
    }

    /// Gives up on the slices of addresses that go where they are not followed.
    fn lose(&mut self, values: &[Value]) {
        for &(slice, _) in values.iter().filter_map(|value| self.addresses.get(value)) {
            self.footprints[slice] = Footprint::Unknown;
        }
    }

    /// The element at an address.
    fn tiles(&self, bytes: Affine, element: u64) -> Option<Footprint> {
        let [index, _] = self.divide(bytes, element.into())?;
        let steps = [self.step(index, 0)?, self.step(index, 1)?, self.step(index, 2)?];
        Some(Footprint::Tiles { steps, first: index.constant, last: index.constant })
    }
}
