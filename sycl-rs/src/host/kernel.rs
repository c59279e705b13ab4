//! Kernels with their arguments bound.

use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::Range;
use std::{fmt, ptr};

use sycl_rs_codegen::ir::Math;
use sycl_rs_codegen::quote::Quoted;
use sycl_rs_runtime::{Argument, BoundKernel, Options, Region, Slice};

use super::bundle::Field;
use crate::quotation::slot::Slot;
use crate::{Bundle, DeviceType, Function, IntoBundle, Readable, ReducerMode, Reducers, Span, Variable, Writable};

/// A kernel with its arguments, ready for a [`Queue`](crate::Queue).
///
/// It comes from calling a [`#[kernel]`](crate::kernel) function, or from [`lambda!`](crate::lambda). `I` is its item:
/// [`Item`](crate::Item), [`NdItem`](crate::NdItem), or `()` for a single task.
#[must_use = "a kernel does nothing until it is given to a queue"]
pub struct Kernel<'a, I> {
    pub(crate) bound: BoundKernel<'a>,
    /// The pointer keeps a kernel on its thread, since two kernels can hold the same `Atomics` and must not be launched
    /// at once.
    item: PhantomData<*const I>,
}

impl<I> Kernel<'_, I> {
    /// Requires a sub-group size that is known only at run time.
    pub(crate) fn with_sub_group_size(mut self, size: u32) -> Self {
        self.bound.options.sub_group_size = Some(size as usize);
        self
    }

    /// Says that the kernel sets every element of a buffer that it writes, so that the old ones need not be fetched.
    pub(crate) fn overwriting(mut self, output: *const Region) -> Self {
        for argument in &mut self.bound.arguments {
            if let Argument::Slice(_, _, slice) = argument
                && let Slice::Write(region) = *slice
                && ptr::eq(region, output)
            {
                *slice = Slice::Overwrite(region);
            }
        }
        self
    }
}

impl<I> fmt::Debug for Kernel<'_, I> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Kernel").finish_non_exhaustive()
    }
}

/// Collects a launch's arguments, in the order of the kernel's parameters.
#[derive(Default)]
pub struct Binder<'a> {
    arguments: Vec<Argument<'a>>,
    leaves: Vec<u64>,
    specialized: Vec<usize>,
    variables: Vec<(Range<usize>, &'a sycl_rs_runtime::Variable)>,
    /// The loosest float arithmetic that any captured function allows.
    math: Math,
}

#[expect(missing_docs, reason = "public only for the macros")]
impl<'a> Binder<'a> {
    pub fn value<T: DeviceType>(&mut self, value: T) {
        self.copy(&value);
    }

    pub fn specialize<T: DeviceType>(&mut self, value: T) {
        self.specialized.extend(self.next_leaves::<T>());
        self.copy(&value);
    }

    pub fn variable<T: DeviceType>(&mut self, Variable { leaves: variable, .. }: &'a Variable<T>) {
        self.variables.push((self.next_leaves::<T>(), variable));
        self.arguments.push(Argument::Value(T::__describe));
        variable.with(|leaves| self.leaves.extend_from_slice(leaves));
    }

    pub fn read<T: DeviceType>(&mut self, slice: &'a (impl Readable<T> + ?Sized)) {
        let span = Readable::__span(slice);
        self.slice::<T>((span.len(), Slice::Read(span.region())));
    }

    pub fn write<T: DeviceType>(&mut self, slice: &'a mut (impl Writable<T> + ?Sized)) {
        self.slice::<T>(Writable::__write(slice));
    }

    pub fn reduce<T: DeviceType, Op, Mode: ReducerMode<T, Op>>(&mut self, buffer: &'a mut Span<T>) {
        self.slice::<T>(Reducers::<T, Op, Mode>::of(buffer).slice());
    }

    pub fn reset<T: DeviceType, Op, Mode: ReducerMode<T, Op>>(&mut self, buffer: &'a mut Span<T>) {
        self.slice::<T>(Reducers::<T, Op, Mode>::of(buffer).reset().slice());
    }

    pub fn function<A, R>(&mut self, Function { bound: function, .. }: &Function<'a, A, R>) {
        self.arguments.push(Argument::Function(function.function, function.arguments.len()));
        self.arguments.extend(&function.arguments);
        let first = self.leaves.len();
        self.variables
            .extend(function.variables.iter().map(|(place, it)| (first + place.start..first + place.end, *it)));
        self.leaves.extend(&function.leaves);
        self.math = self.math.max(function.options.math);
    }

    pub fn bundle<P>(&mut self, argument: impl IntoBundle<'a, P>) {
        IntoBundle::__bind(argument, self);
    }

    pub fn field<T>(&mut self, field: &'a impl Field<T>) {
        Field::__bind(field, self);
    }

    /// Makes one argument of the type `P` from all that `bind_parts` binds.
    pub fn group<P: Bundle>(&mut self, bind_parts: impl FnOnce(&mut Self)) {
        let (start, header) = (self.arguments.len(), |len| Argument::Bundle(TypeId::of::<P>(), P::__describe, len));
        self.arguments.push(header(0));
        bind_parts(self);
        self.arguments[start] = header(self.arguments.len() - start - 1);
    }

    /// A [`group`](Self::group) whose parts all have one type.
    pub(super) fn sequence<P: Bundle, Part>(&mut self, parts: impl IntoIterator<Item: IntoBundle<'a, Part>>) {
        self.group::<P>(|binder| parts.into_iter().for_each(|part| binder.bundle(part)));
    }

    fn next_leaves<T: DeviceType>(&self) -> Range<usize> {
        self.leaves.len()..self.leaves.len() + T::__LEAVES
    }

    pub(super) fn copy<T: DeviceType>(&mut self, value: &T) {
        self.arguments.push(Argument::Value(T::__describe));
        T::__flatten(value, &mut self.leaves);
    }

    pub(super) fn slice<T: DeviceType>(&mut self, (len, slice): (usize, Slice<'a>)) {
        self.arguments.push(Argument::Slice(T::__describe, len, slice));
    }

    fn bind(self, function: Quoted, options: Options) -> BoundKernel<'a> {
        let Self { arguments, leaves, specialized, variables, math } = self;
        let options = Options { math: options.math.max(math), ..options };
        BoundKernel { function, options, arguments, leaves, specialized, variables }
    }

    pub fn finish<I>(self, function: Quoted, options: Options) -> Kernel<'a, I> {
        Kernel { bound: self.bind(function, options), item: PhantomData }
    }

    pub fn finish_function<A, R>(self, function: Quoted, options: Options, _result: Slot<R>) -> Function<'a, A, R> {
        Function { bound: self.bind(function, options), signature: PhantomData }
    }
}
