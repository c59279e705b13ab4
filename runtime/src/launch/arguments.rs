//! A kernel with its arguments, before it is launched.

use std::any::TypeId;
use std::ops::Range;

use smallvec::SmallVec;
use sycl_rs_codegen::ir::Math;
use sycl_rs_codegen::quote::{Parameter, Quoted, Reduction};
use sycl_rs_codegen::types::Ty;

use crate::memory::{Borrow, Region, Variable};
use crate::timeline::Access;

/// A kernel with its arguments.
#[derive(Clone)]
pub struct BoundKernel<'a> {
    /// The kernel's body.
    pub function: Quoted,
    /// The kernel's options.
    pub options: Options,
    /// The kernel's arguments, after the item.
    pub arguments: Vec<Argument<'a>>,
    /// The leaves of the arguments that are values.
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
    /// What the kernel requires of a work-group: nothing, a number of items, or a number along each axis.
    pub work_group_size: &'static [usize],
    /// How the compiler may change the kernel's float arithmetic.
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
    /// A value of this type that holds slices. Its parts are made of so many of the arguments that follow.
    Bundle(TypeId, fn() -> Ty, usize),
}

/// The memory behind a slice argument.
#[derive(Clone, Copy)]
pub enum Slice<'a> {
    /// A buffer that the kernel reads.
    Read(&'a Region),
    /// A buffer that the kernel may write.
    Write(&'a Region),
    /// A buffer of which the kernel writes every element, and reads none.
    Overwrite(&'a Region),
    /// A buffer that the kernel combines values into, and the kernel that first resets its elements, if any does.
    Reduce(&'a Region, fn() -> Reduction, Option<fn() -> Quoted>),
    /// Work-group memory, with a serial number.
    Local(u64),
}

impl<'a> BoundKernel<'a> {
    /// A kernel of the library's that takes only slices.
    pub(super) fn of_slices(function: Quoted, arguments: Vec<Argument<'a>>) -> Self {
        let options = Options { sub_group_size: None, work_group_size: &[], math: Math::Exact };
        Self { function, options, arguments, leaves: Vec::new(), specialized: Vec::new(), variables: Vec::new() }
    }

    /// The element type, the length and the memory of each slice argument.
    pub(super) fn slices(&self) -> impl Iterator<Item = (fn() -> Ty, usize, Slice<'a>)> {
        self.arguments.iter().filter_map(|argument| match *argument {
            Argument::Slice(element, len, memory) => Some((element, len, memory)),
            Argument::Value(_) | Argument::Function(..) | Argument::Bundle(..) => None,
        })
    }

    /// The id of each function and bundle among the arguments, with the number of arguments that it holds.
    pub(super) fn composites(&self) -> impl Iterator<Item = (TypeId, usize)> {
        self.arguments.iter().filter_map(|argument| match *argument {
            Argument::Function(function, count) => Some((function.id, count)),
            Argument::Bundle(id, _, count) => Some((id, count)),
            Argument::Value(_) | Argument::Slice(..) => None,
        })
    }

    /// A slice that the kernel may write, and that shares memory with another of its slices. Borrows rule that out,
    /// except for a closure that captures one atomic view or one `Local` under two names.
    pub(super) fn aliased_slice(&self) -> Option<Slice<'a>> {
        let mut places = SmallVec::<[_; 8]>::new();
        self.slices().for_each(|(.., slice)| places.push((slice.owner(), slice)));
        places.sort_unstable_by_key(|&(owner, _)| owner);
        places.chunk_by(|one, next| one.0 == next.0).filter(|parts| parts.len() > 1).find_map(|parts| {
            let slices = || parts.iter().map(|&(_, slice)| slice).enumerate();
            let is_aliased = |&(number, written): &(usize, Slice)| {
                !matches!(written, Slice::Read(_))
                    && slices().any(|(other, it)| other != number && it.overlaps(&written))
            };
            slices().find(is_aliased).map(|(_, written)| written)
        })
    }
}

impl Argument<'_> {
    pub(super) fn describe(&self) -> Parameter {
        match self {
            Self::Value(ty) => Parameter::Value(ty()),
            Self::Slice(ty, _, Slice::Read(_)) => Parameter::Read(ty()),
            Self::Slice(ty, _, Slice::Write(_) | Slice::Overwrite(_) | Slice::Local(_)) => Parameter::Write(ty()),
            Self::Slice(ty, _, Slice::Reduce(_, reduction, _)) => Parameter::Reduce(ty(), reduction()),
            &Self::Function(function, count) => Parameter::Function(function, count),
            &Self::Bundle(_, ty, count) => Parameter::Bundle(ty(), count),
        }
    }
}

impl<'a> Slice<'a> {
    /// The buffer and what the kernel declares to do with it, unless this is local memory.
    pub(super) fn buffer(self) -> Option<Borrow<'a>> {
        match self {
            Self::Read(region) => Some((region, Access::Read)),
            Self::Write(region) | Self::Reduce(region, ..) => Some((region, Access::Write)),
            Self::Overwrite(region) => Some((region, Access::Overwrite)),
            Self::Local(_) => None,
        }
    }

    /// The serial number of the buffer or the local memory. Slices can overlap only if theirs are equal.
    fn owner(self) -> u64 {
        match self {
            Self::Local(serial) => serial,
            Self::Read(region) | Self::Write(region) | Self::Overwrite(region) | Self::Reduce(region, ..) => {
                region.serial()
            }
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Local(serial), Self::Local(other)) => serial == other,
            _ => self.buffer().zip(other.buffer()).is_some_and(|((region, _), (other, _))| region.overlaps(other)),
        }
    }
}
