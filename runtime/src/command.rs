//! A kernel with its arguments, before it is launched.

use std::ops::Range;

use sycl_rs_codegen::ir::Math;
use sycl_rs_codegen::quote::{Parameter, Quoted, Reduction};
use sycl_rs_codegen::types::Ty;

use crate::{Access, Borrow, Region, Variable};

/// A kernel with its arguments.
#[derive(Clone)]
pub struct Command<'a> {
    /// The kernel's body.
    pub function: Quoted,
    /// Its options.
    pub options: Options,
    /// Its arguments, after the item.
    pub arguments: Vec<Argument<'a>>,
    /// The leaves of those that are values.
    pub leaves: Vec<u64>,
    /// The numbers of the leaves that the kernel is compiled for, in ascending order.
    pub specialized: Vec<usize>,
    /// The leaves that a graph takes from a variable at each replay.
    pub variables: Vec<(Range<usize>, &'a Variable)>,
}

/// What `#[kernel(..)]` can say.
#[derive(Clone, Copy)]
pub struct Options {
    /// The width that the kernel needs.
    pub sub_group_size: Option<usize>,
    /// What it needs of a work-group: nothing, a number of items, or a number along each axis.
    pub work_group_size: &'static [usize],
    /// What may be done to its arithmetic.
    pub math: Math,
}

/// An argument. Types are described only when a kernel is compiled, so that a launch does not pay for it.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// A value of this type.
    Value(fn() -> Ty),
    /// A slice of this element type and length.
    Slice(fn() -> Ty, usize, Slice<'a>),
    /// A function, which has captured so many of the arguments that follow.
    Function(Quoted, usize),
}

/// The memory behind a slice argument.
pub type Slice<'a> = Backing<&'a Region>;

/// The same, whether its region is borrowed or owned.
#[derive(Clone, Copy)]
pub enum Backing<R> {
    /// A buffer that the kernel reads.
    Read(R),
    /// A buffer that it may write.
    Write(R),
    /// A buffer of which it writes every element, and reads none.
    Overwrite(R),
    /// A buffer that it combines values into.
    Reduce(R, fn() -> Reduction),
    /// Work-group memory, with a serial number.
    Local(u64),
}

/// A slice argument.
#[derive(Clone, Copy)]
pub(crate) struct Bound<R> {
    pub element: fn() -> Ty,
    pub len: usize,
    pub memory: Backing<R>,
}

/// All that a kernel is given once it has been found.
#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a> {
    pub slices: &'a [Bound<&'a Region>],
    pub leaves: &'a [u64],
}

impl<'a> Command<'a> {
    pub(crate) fn slices(&self) -> impl Iterator<Item = Bound<&'a Region>> {
        self.arguments.iter().filter_map(|argument| match *argument {
            Argument::Slice(element, len, memory) => Some(Bound { element, len, memory }),
            Argument::Value(_) | Argument::Function(..) => None,
        })
    }
}

impl Argument<'_> {
    pub(crate) fn describe(&self) -> Parameter {
        match self {
            Self::Value(ty) => Parameter::Value(ty()),
            Self::Slice(ty, _, Slice::Read(_)) => Parameter::Read(ty()),
            Self::Slice(ty, _, Slice::Write(_) | Slice::Overwrite(_) | Slice::Local(_)) => Parameter::Write(ty()),
            Self::Slice(ty, _, Slice::Reduce(_, reduction)) => Parameter::Reduce(ty(), reduction()),
            &Self::Function(function, count) => Parameter::Function(function, count),
        }
    }
}

impl<R> Bound<R> {
    pub(crate) fn map<'a, S>(&'a self, f: impl FnOnce(&'a R) -> S) -> Bound<S> {
        let memory = match &self.memory {
            Backing::Read(region) => Backing::Read(f(region)),
            Backing::Write(region) => Backing::Write(f(region)),
            Backing::Overwrite(region) => Backing::Overwrite(f(region)),
            Backing::Reduce(region, reduction) => Backing::Reduce(f(region), *reduction),
            Backing::Local(serial) => Backing::Local(*serial),
        };
        Bound { element: self.element, len: self.len, memory }
    }

    pub(crate) fn borrowed(&self) -> Bound<&R> {
        self.map(|region| region)
    }
}

impl<'a> Bound<&'a Region> {
    /// Whether they have memory in common.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        match (self.memory, other.memory) {
            (Backing::Local(serial), Backing::Local(other)) => serial == other,
            _ => self.buffer().zip(other.buffer()).is_some_and(|((region, _), (other, _))| region.overlaps(other)),
        }
    }

    pub(crate) fn buffer(&self) -> Option<Borrow<'a>> {
        match self.memory {
            Backing::Read(region) => Some((region, Access::Read)),
            Backing::Write(region) | Backing::Reduce(region, _) => Some((region, Access::Write)),
            Backing::Overwrite(region) => Some((region, Access::Overwrite)),
            Backing::Local(_) => None,
        }
    }
}
