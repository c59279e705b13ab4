//! Kernel parameters that hold several slices, and the host's values that fill them.

use sycl_rs_codegen::types::{Ty, Type};

use super::argument::SpanMut;
use super::data::record;
use super::kernel::Binder;
use crate::{Atomic, DeviceType, Readable, Reducer, ReducerMode, Variable, Writable};

/// A type that holds slices, and that a kernel can take as one parameter. Its lifetimes are written as `'static` here.
///
/// | parameter or field | is filled from |
/// |---|---|
/// | `&[T]`, `&mut [T]`, `&[Atomic<T>]`, `&[Reducer<T, Op>]` | a buffer |
/// | `Option<P>` | an `Option`; the kernel is compiled once for `Some` and once for `None` |
/// | `[P; N]` | an array |
/// | `&[&[T]]`, `&mut [&mut [T]]` | a `Vec` or a slice of buffers; the kernel is compiled for each length |
/// | [`View`](crate::View), [`ViewMut`](crate::ViewMut) | a [`Grid`](crate::Grid) |
/// | a struct with `#[device(from = &Host)]` or `#[device(from = &mut Host)]` | the fields of `Host` that have its fields' names |
///
/// A struct's other fields are copied from the host's, each of which may also be a [`Variable`].
///
/// ```
/// use sycl_rs::prelude::*;
///
/// struct Particles {
///     position: Buffer<f32>,
///     velocity: Buffer<f32>,
///     force: Option<Buffer<f32>>,
///     dt: f32,
/// }
///
/// #[device(from = &mut Particles)]
/// struct Drift<'a> {
///     position: &'a mut [f32],
///     velocity: &'a [f32],
///     force: Option<&'a [f32]>,
///     dt: f32,
/// }
///
/// #[kernel]
/// fn drift(item: Item, p: Drift<'_>) {
///     let i = item.id();
///     let force = p.force.map_or(0.0, |force| force[i]);
///     p.position[i] += p.dt * (p.velocity[i] + p.dt * force);
/// }
///
/// let (position, velocity) = (Buffer::zeroed(2), Buffer::from([2.0, 4.0]));
/// let mut particles = Particles { position, velocity, force: None, dt: 0.5 };
/// Queue::new()?.parallel_for(2, drift(&mut particles))?;
/// assert_eq!(particles.position.to_vec()?, [1.0, 2.0]);
/// # Ok::<(), sycl_rs::Error>(())
/// ```
///
/// # Safety
/// Only `#[device]` may implement this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    note = "a kernel takes slices, and arrays and `Option`s of them; a struct of those needs #[device(from = &Host)]"
)]
pub unsafe trait Bundle: 'static {
    #[doc(hidden)]
    fn __describe() -> Ty;
}

/// An argument for the [`Bundle`] `P`, which borrows its buffers for `'a`.
///
/// # Safety
/// Only `#[device]` may implement this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's `{P}`",
    note = "a slice takes a `Buffer` of its elements, and a view takes a `Grid`; borrow with `&mut` what the kernel writes",
    note = "a struct takes the reference that it names in #[device(from = &Host)] or #[device(from = &mut Host)]"
)]
pub unsafe trait IntoBundle<'a, P> {
    /// Appends one argument, which lowers to a `P`. That is a slice, or a group with its parts.
    #[doc(hidden)]
    fn __bind(this: Self, binder: &mut Binder<'a>);
}

/// The host's field for a bundle's field of the type `T`, which holds no slice.
#[diagnostic::on_unimplemented(
    message = "the host's field is a `{Self}`, and cannot fill a `{T}`",
    note = "give both fields one type, or make the host's a `Variable<{T}>`"
)]
pub trait Field<T> {
    #[doc(hidden)]
    fn __bind<'a>(this: &'a Self, binder: &mut Binder<'a>);
}

#[diagnostic::do_not_recommend]
impl<T: DeviceType> Field<T> for T {
    fn __bind<'a>(this: &'a Self, binder: &mut Binder<'a>) {
        binder.copy(this);
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceType> Field<T> for Variable<T> {
    fn __bind<'a>(this: &'a Self, binder: &mut Binder<'a>) {
        binder.variable(this);
    }
}

/// Compiles only for a bundle.
pub fn is_bundle<P: Bundle>() {}

fn slice_of(element: Ty) -> Ty {
    Type::reference(Type::slice(element))
}

/// Declares each bundle with its description, and then the arguments that fill it, with their further generics.
macro_rules! bundles {
    ($($generics:tt $bundle:ty = $ty:expr; { $($arguments:tt)* })*) => {$(
        bundles!(@bundle $generics $bundle = $ty);
        bundles!(@arguments $generics $bundle { $($arguments)* });
    )*};
    (@bundle [$($generics:tt)*] $bundle:ty = $ty:expr) => {
        // SAFETY: each row describes its type as lowering builds it.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> Bundle for $bundle {
            fn __describe() -> Ty {
                $ty
            }
        }
    };
    (@arguments $generics:tt $bundle:ty {
        $($own:tt $host:ty $(where [$($bounds:tt)*])? => |$this:ident, $binder:ident| $bind:expr;)*
    }) => {
        $(bundles!(@argument $generics $own $bundle, $host, [$($($bounds)*)?], |$this, $binder| $bind);)*
    };
    (@argument [$($generics:tt)*] [$($own:tt)*] $bundle:ty, $host:ty, [$($bounds:tt)*],
        |$this:ident, $binder:ident| $bind:expr) => {
        // SAFETY: each row binds the parts that its bundle's description has, and writes only what it borrows mutably.
        #[diagnostic::do_not_recommend]
        unsafe impl<'a, $($generics)*, $($own)*> IntoBundle<'a, $bundle> for $host where $($bounds)* {
            fn __bind($this: Self, $binder: &mut Binder<'a>) {
                $bind;
            }
        }
    };
}
pub(super) use bundles;

bundles! {
    [T: DeviceType] &'static [T] = slice_of(T::__describe()); {
        [A: Readable<T> + ?Sized] &'a A => |this, binder| binder.read(this);
        [A: Readable<T> + ?Sized] &'a mut A => |this, binder| binder.read(this);
    }
    [T: DeviceType] &'static mut [T] = slice_of(T::__describe()); {
        [A: Writable<T> + ?Sized] &'a mut A => |this, binder| binder.write(this);
    }
    [T: DeviceType] &'static [Atomic<T>] = slice_of(T::__describe()); {
        [A: Writable<T> + ?Sized] &'a mut A => |this, binder| binder.write(this);
    }
    [T: DeviceType, Op: 'static, Mode: ReducerMode<T, Op> + 'static] &'static [Reducer<T, Op, Mode>]
        = slice_of(T::__describe()); {
        [A: SpanMut<T> + ?Sized] &'a mut A => |this, binder| binder.reduce::<T, Op, Mode>(A::__span_mut(this));
    }

    [P: Bundle] Option<P> = record::<Self>(vec![vec![], vec![P::__describe()]]); {
        [A: IntoBundle<'a, P>] Option<A> => |this, binder| binder.sequence::<Option<P>, P>(this);
        [A] &'a Option<A> where [&'a A: IntoBundle<'a, P>] => |this, binder| binder.sequence::<Option<P>, P>(this);
        [A] &'a mut Option<A> where [&'a mut A: IntoBundle<'a, P>]
            => |this, binder| binder.sequence::<Option<P>, P>(this);
    }
    [P: Bundle, const N: usize] [P; N] = Type::array(P::__describe(), N as u64); {
        [A: IntoBundle<'a, P>] [A; N] => |this, binder| binder.sequence::<[P; N], P>(this);
        [A] &'a [A; N] where [&'a A: IntoBundle<'a, P>] => |this, binder| binder.sequence::<[P; N], P>(this);
        [A] &'a mut [A; N] where [&'a mut A: IntoBundle<'a, P>] => |this, binder| binder.sequence::<[P; N], P>(this);
    }

    [T: DeviceType] &'static [&'static [T]] = slice_of(slice_of(T::__describe())); {
        [A: Readable<T> + 'a, C: ?Sized] &'a C where [&'a C: IntoIterator<Item = &'a A>]
            => |this, binder| binder.sequence::<&[&[T]], &[T]>(this);
        [A: Readable<T> + 'a, C: ?Sized] &'a mut C where [&'a C: IntoIterator<Item = &'a A>]
            => |this, binder| binder.sequence::<&[&[T]], &[T]>(&*this);
    }
    [T: DeviceType] &'static mut [&'static mut [T]] = slice_of(slice_of(T::__describe())); {
        [A: Writable<T> + 'a, C: ?Sized] &'a mut C where [&'a mut C: IntoIterator<Item = &'a mut A>]
            => |this, binder| binder.sequence::<&mut [&mut [T]], &mut [T]>(this);
    }
}
