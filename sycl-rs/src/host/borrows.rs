//! Commands that are the program's own code, and the buffers that it borrows.

use std::mem;

use sycl_rs_runtime::{Access, Addresses, Borrow};

use super::data::for_each_tuple;
use super::guard::View;
use super::span::for_each_span;
use crate::{DeviceType, Event, Native, Queue, Result};

/// The buffers that a host task or native code uses: a reference to a [`Buffer`](crate::Buffer) or a part of one, or a
/// tuple of such references.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be lent to a host task or to native code",
    note = "pass `&buffer`, `&mut buffer`, or a tuple of those"
)]
pub trait Borrows: Sized {
    /// This type with `&[T]` or `&mut [T]` in place of each buffer.
    type Slices<'s>;

    /// This type with `*const T` or `*mut T` in place of each buffer.
    type Pointers;

    #[doc(hidden)]
    type __Views: 'static;

    #[doc(hidden)]
    fn __borrow<'a>(this: &'a Self, borrows: &mut Lent<'a>);

    /// # Safety
    /// The addresses are those of `__borrow`'s regions, on the host and lent to the caller until it drops the views.
    #[doc(hidden)]
    unsafe fn __views(addresses: Addresses) -> Result<Self::__Views>;

    #[doc(hidden)]
    fn __slices(views: &mut Self::__Views) -> Self::Slices<'_>;

    #[doc(hidden)]
    fn __pointers(addresses: Addresses) -> Self::Pointers;
}

/// The regions that a command borrows. Other crates cannot name this type, and so cannot implement [`Borrows`].
#[derive(Default)]
pub struct Lent<'a>(Vec<Borrow<'a>>);

macro_rules! reference {
    ($span:ty, [$($mut:tt)?], $pointer:tt, $access:ident, $elements:ident) => {
        #[diagnostic::do_not_recommend]
        impl<T: DeviceType> Borrows for &$($mut)? $span {
            type Slices<'s> = &'s $($mut)? [T];
            type Pointers = *$pointer T;
            type __Views = View<'static, T>;

            fn __borrow<'a>(this: &'a Self, borrows: &mut Lent<'a>) {
                borrows.0.push((this.region(), Access::$access));
            }

            unsafe fn __views(addresses: Addresses) -> Result<Self::__Views> {
                let (start, len) = addresses.next().expect("each region has one");
                // SAFETY: as the caller says.
                unsafe { View::new(start, len, Access::$access == Access::Write) }
            }

            fn __slices(view: &mut Self::__Views) -> Self::Slices<'_> {
                view.$elements()
            }

            fn __pointers(addresses: Addresses) -> Self::Pointers {
                addresses.next().expect("each region has one").0.cast::<T>()
            }
        }
    };
}

macro_rules! shared {
    ($span:ty) => {
        reference!($span, [], const, Read, elements);
    };
}

macro_rules! exclusive {
    ($span:ty) => {
        reference!($span, [mut], mut, Write, elements_mut);
    };
}
for_each_span!(shared, exclusive);

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        #[diagnostic::do_not_recommend]
        #[allow(unused, clippy::unused_unit, reason = "`()` has no fields")]
        impl<$($name: Borrows),*> Borrows for ($($name,)*) {
            type Slices<'s> = ($($name::Slices<'s>,)*);
            type Pointers = ($($name::Pointers,)*);
            type __Views = ($($name::__Views,)*);

            fn __borrow<'a>(this: &'a Self, borrows: &mut Lent<'a>) {
                $($name::__borrow(&this.$index, borrows);)*
            }

            unsafe fn __views(addresses: Addresses) -> Result<Self::__Views> {
                // SAFETY: as the caller says, and each field takes its own in turn.
                Ok(unsafe { ($($name::__views(addresses)?,)*) })
            }

            fn __slices(views: &mut Self::__Views) -> Self::Slices<'_> {
                ($($name::__slices(&mut views.$index),)*)
            }

            fn __pointers(addresses: Addresses) -> Self::Pointers {
                ($($name::__pointers(addresses),)*)
            }
        }
    };
}
for_each_tuple!(tuple);

pub(super) fn lend<B: Borrows>(buffers: &B) -> Vec<Borrow<'_>> {
    let mut lent = Lent::default();
    B::__borrow(buffers, &mut lent);
    lent.0
}

/// # The program's own commands
impl Queue {
    /// Runs a function on a thread of the queue's own, in its turn among the queue's commands.
    ///
    /// If it panics, that comes back as a kernel's panic does, with
    /// [`ErrorKind::HostTask`](crate::ErrorKind::HostTask).
    /// It may submit commands. A wait for one that has to come after it fails with
    /// [`ErrorKind::Deadlock`](crate::ErrorKind::Deadlock).
    ///
    /// # Errors
    /// If the thread cannot be started.
    #[doc(alias = "cudaLaunchHostFunc")]
    pub fn host_task(&self, task: impl FnOnce() + Send + 'static) -> Result<Event> {
        self.host_task_with((), |()| task())
    }

    /// Runs a [`host_task`](Self::host_task) that gets buffers as slices. The buffers order it as they order a kernel.
    /// If a failed command has spoiled one of them, the function is not called, and the task fails with that error.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (queue, x, mut y) = (Queue::new()?, Buffer::from([3, 1, 2]), Buffer::zeroed(3));
    /// queue.host_task_with((&x, &mut y), |(x, y)| {
    ///     y.copy_from_slice(x);
    ///     y.sort();
    /// })?;
    /// assert_eq!(y.to_vec()?, [1, 2, 3]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the thread cannot be started, or the host has no room for a buffer.
    pub fn host_task_with<B: Borrows>(
        &self,
        buffers: B,
        task: impl for<'s> FnOnce(B::Slices<'s>) + Send + 'static,
    ) -> Result<Event> {
        type Task<'a> = Box<dyn FnOnce(Addresses) -> Result<()> + Send + 'a>;
        // SAFETY: the runtime lends these regions for the length of the call.
        let task: Task =
            Box::new(|addresses| unsafe { B::__views(addresses) }.map(|mut views| task(B::__slices(&mut views))));
        // SAFETY: the closure holds only `task`, which is static. It names `B`, and holds none of its references.
        self.0.host_task(&lend(&buffers), unsafe { mem::transmute::<Task, Task<'static>>(task) })
    }

    /// Lets another library add work to the queue's stream, with the addresses of some buffers on the device.
    ///
    /// `enqueue` is called on this thread, before this returns. What it adds to the stream runs after the commands that
    /// the buffers depend on, and counts as one command for those that follow. An element that is not made of plain
    /// numbers has a layout of our own.
    ///
    /// # Errors
    /// If a buffer does not fit, or on OpenCL if it is not from [`malloc_device`](Self::malloc_device) or its kin.
    ///
    /// # Safety
    /// The work goes to that stream only, or is finished when `enqueue` returns. It stays inside the buffers, and
    /// writes only those that are borrowed mutably.
    /// The handles are not destroyed, and `enqueue` calls nothing of sycl-rs.
    #[doc(alias = "interop_handle", alias = "get_native_mem", alias = "ext_codeplay_enqueue_native_command")]
    pub unsafe fn native<B: Borrows>(&self, buffers: B, enqueue: impl FnOnce(Native, B::Pointers)) -> Result<Event> {
        self.0.native(&lend(&buffers), |native, addresses| enqueue(native, B::__pointers(addresses)))
    }
}
