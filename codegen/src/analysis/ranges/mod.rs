//! Value range analysis: the interval and the affine form of every integer, the branches that those decide, and the
//! induction variables and trip count of every loop.
//!
//! A walk carries intervals through the kernel, from what is [given](Given) of the ids and the parameters. A branch
//! narrows what its condition compares, and a value is worked out again under that knowledge, even if it was computed
//! earlier. A loop's parameters start as its first arguments. Each end of an interval that a later round crosses is
//! opened, and the kernel is walked again until none is.

mod floats;
mod forms;
mod loops;
mod relations;
mod walk;

use std::ptr;

pub(crate) use loops::Counted;
use loops::Loop;
use rustc_hash::FxHashMap;

use super::affine::Affine;
use super::interval::Interval;
use crate::ir::{Kernel, Label, Region, Scalar, Source, Value, Var};

/// What is known of a kernel's launches.
#[derive(Clone, Copy)]
pub(crate) struct Given<'a> {
    /// The work-group's position along each axis.
    pub groups: [Interval; 3],
    /// The value of a parameter with this source and type.
    pub param: &'a dyn Fn(Source, Scalar) -> Interval,
}

impl Given<'static> {
    /// What holds for all launches.
    pub(crate) const NOTHING: Self =
        Self { groups: [Interval { low: 0, high: u32::MAX as i128 }; 3], param: &|_, ty| Interval::of_type(ty) };
}

/// An integer's affine form. The two have the same bits, and the same number too if it `is_exact`.
#[derive(Clone)]
struct Form {
    affine: Affine,
    is_exact: bool,
}

/// What holds of a variable where it is defined, and so wherever it is used.
#[derive(Clone)]
struct Fact {
    interval: Interval,
    /// The variable's affine form, unless the variable is an atom.
    form: Option<Form>,
    /// For an instruction with two operands, their intervals there. A conversion to a float has its one operand twice.
    operands: Option<[Interval; 2]>,
    /// A number of low bits that are zero, where the form does not show that.
    zeros: u32,
    /// The number of definitions before the variable's.
    rank: u32,
}

pub(crate) struct Ranges {
    /// The fact of each integer, `bool` and offset address, by the variable's id.
    facts: Vec<Option<Fact>>,
    /// Whether an `If` is always or never taken, by the address of its body.
    decided: FxHashMap<*const Region, bool>,
    loops: FxHashMap<Label, Loop>,
}

impl Ranges {
    pub(crate) fn of(kernel: &Kernel, given: Given) -> Self {
        walk::run(kernel, given)
    }

    fn fact(&self, var: Var) -> Option<&Fact> {
        self.facts.get(var.id as usize)?.as_ref()
    }

    pub(crate) fn interval(&self, value: Value) -> Interval {
        match value {
            Value::Var(var) => self.fact(var).map_or(Interval::of_type(var.ty), |fact| fact.interval),
            _ => Interval::of_bits(value.ty(), value.bits().unwrap_or(0)),
        }
    }

    /// Whether an integer's form shows that it fits a type. A loop's parameters get their bounds only after its body has
    /// been walked, so this can tell more than [`interval`](Self::interval) of what is computed ahead of the loop's test.
    pub(crate) fn form_fits(&self, value: Value, ty: Scalar) -> bool {
        let span = self.form(value).affine.span(|atom| self.interval(atom));
        span.fits(value.ty()) && span.fits(ty)
    }

    /// The intervals of the two operands of the instruction that defines a variable.
    pub(crate) fn operands(&self, result: Var) -> Option<[Interval; 2]> {
        self.fact(result)?.operands
    }

    /// The interval of the index at the `Offset` that gives an address.
    pub(crate) fn offset_index(&self, address: Var) -> Interval {
        self.operands(address).map_or(Interval::of_type(Scalar::U64), |[_, index]| index)
    }

    /// A number of low bits that are zero in a sum, modulo 2⁶⁴.
    pub(crate) fn trailing_zeros(&self, sum: &Affine) -> u32 {
        self.zeros_within(sum, 3)
    }

    /// The extension of a sum that may have wrapped has that sum as an atom. This looks into `depth` levels of those.
    fn zeros_within(&self, sum: &Affine, depth: u32) -> u32 {
        let of_atom = |atom: Var| match self.fact(atom) {
            Some(Fact { form: Some(form), .. }) if depth > 0 => self.zeros_within(&form.affine, depth - 1),
            fact => fact.map_or(0, |fact| fact.zeros),
        };
        let terms = sum.terms.iter().map(|&(atom, factor)| factor.trailing_zeros() + of_atom(atom));
        terms.fold((sum.constant as u64).trailing_zeros(), u32::min)
    }

    fn form(&self, value: Value) -> Form {
        let atom = |var: Var| Form { affine: var.into(), is_exact: true };
        match (value, self.interval(value).only()) {
            (Value::Var(var), None) => self.fact(var).and_then(|fact| fact.form.clone()).unwrap_or_else(|| atom(var)),
            (_, number) => Form { affine: number.unwrap_or(0).into(), is_exact: true },
        }
    }

    /// A form that has the bits of an integer, and is the same for all such forms of the same atoms.
    pub(crate) fn affine(&self, value: Value) -> Affine {
        self.form(value).affine.wrapped(value.ty())
    }

    /// Orders the definitions. An outer or earlier definition has a lower rank.
    pub(crate) fn rank(&self, var: Var) -> u32 {
        self.fact(var).map_or(0, |fact| fact.rank)
    }

    /// Whether the `If` with this body is always or never taken. The body must be where the analysis has seen it.
    pub(crate) fn decided(&self, body: &Region) -> Option<bool> {
        self.decided.get(&ptr::from_ref(body)).copied()
    }

    pub(crate) fn counted(&self, label: Label) -> Option<&Counted> {
        self.loops.get(&label)?.counted.as_ref()
    }

    /// The steps of a loop's induction variables.
    pub(crate) fn steps(&self, label: Label) -> impl Iterator<Item = &Affine> {
        self.loops.get(&label).into_iter().flat_map(|it| &it.inductions).map(|induction| &induction.step)
    }
}
