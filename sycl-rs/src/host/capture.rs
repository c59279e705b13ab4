//! How a closure's captures are bound. Each method returns a slot of the type that the capture has in the closure.
//!
//! They are methods so that a call follows references and smart pointers, and their names are the error messages.
#![expect(missing_docs, reason = "public only for the macros")]

use sycl_rs_runtime::Slice;

use super::function::Callable;
use super::kernel::Binder;
use crate::quotation::slot::{Slot, slot};
use crate::{Atomic, Atomics, DeviceType, Function, Local, Reducer, ReducerMode, Reducers, Span, Variable};

macro_rules! captures {
    ($($name:ident: $receiver:ty => $view:ty, fn $method:ident($this:ident, $binder:ident) $bind:block)*) => {$(
        pub trait $name<'a, 'b, T> {
            fn $method(self, binder: &mut Binder<'a>) -> Slot<$view>;
        }

        impl<'a, 'b, T: DeviceType> $name<'a, 'b, T> for $receiver {
            fn $method($this, $binder: &mut Binder<'a>) -> Slot<$view> {
                $bind;
                slot()
            }
        }
    )*};
}

captures! {
    __Value: &T => T,
    fn a_kernel_can_capture_only_buffers_and_device_types(self, binder) { binder.copy(self) }

    __Reference: &&T => &'b T,
    fn a_kernel_can_capture_only_buffers_and_device_types(self, binder) { binder.copy(*self) }

    __Variable: &'a Variable<T> => T,
    fn a_kernel_can_capture_only_buffers_and_device_types(self, binder) { binder.variable(self) }

    __Buffer: &'a Span<T> => &'b [T],
    fn a_kernel_can_capture_only_buffers_and_device_types(self, binder) { binder.read(self) }

    __Local: &Local<T> => &'b mut [T],
    fn a_kernel_can_capture_only_buffers_and_device_types(self, binder) {
        binder.slice::<T>((self.len, Slice::Local))
    }

    __Atomics: &'a Atomics<'a, T> => &'b [Atomic<T>],
    fn a_kernel_can_capture_only_buffers_and_device_types(self, binder) {
        binder.slice::<T>((self.len, self.slice))
    }

    __WrittenBuffer: &'a mut Span<T> => &'b mut [T],
    fn a_kernel_can_write_only_to_buffers(self, binder) { binder.write(self) }

    // `swap` looks like a write.
    __WrittenAtomics: &'a Atomics<'a, T> => &'b [Atomic<T>],
    fn a_kernel_can_write_only_to_buffers(self, binder) { binder.slice::<T>((self.len, self.slice)) }

    __WrittenLocal: &Local<T> => &'b mut [T],
    fn a_kernel_can_write_only_to_buffers(self, binder) { binder.slice::<T>((self.len, Slice::Local)) }
}

pub trait __Reducers<'a, 'b, T, Op, Mode> {
    fn a_kernel_can_capture_only_buffers_and_device_types(
        self,
        binder: &mut Binder<'a>,
    ) -> Slot<&'b [Reducer<T, Op, Mode>]>;
}

impl<'a, 'b, T: DeviceType, Op, Mode: ReducerMode<T, Op>> __Reducers<'a, 'b, T, Op, Mode>
    for &'a Reducers<'a, T, Op, Mode>
{
    fn a_kernel_can_capture_only_buffers_and_device_types(
        self,
        binder: &mut Binder<'a>,
    ) -> Slot<&'b [Reducer<T, Op, Mode>]> {
        binder.slice::<T>(self.slice());
        slot()
    }
}

pub trait __Function<'a, A, R> {
    fn a_kernel_can_capture_only_buffers_and_device_types(self, binder: &mut Binder<'a>) -> Slot<Callable<A, R>>;
}

impl<'a, 'f: 'a, A, R> __Function<'a, A, R> for &Function<'f, A, R> {
    fn a_kernel_can_capture_only_buffers_and_device_types(self, binder: &mut Binder<'a>) -> Slot<Callable<A, R>> {
        binder.function(self);
        slot()
    }
}
