//! Lends buffers and a queue's stream to cudarc, and so to the NVIDIA libraries that it wraps.

use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaSlice, CudaStream, CudaView, CudaViewMut, DeviceRepr, DriverError, result, sys};
use sycl_rs_runtime::{Addresses, driver_failure, invalid_launch};

use super::borrows::lend;
use super::data::for_each_tuple;
use super::encoding::is_plain;
use super::span::for_each_span;
use crate::{Backend, Borrows, DeviceType, Native, Queue, Result};

/// [`Borrows`] whose elements cudarc knows, for [`Queue::cudarc`].
pub trait CudaBorrows: Borrows {
    /// The borrows with a [`CudaView`] or a [`CudaViewMut`] in place of each buffer.
    type Views<'s>;

    #[doc(hidden)]
    type __Lent: 'static;

    /// Whether every element has the same bytes on the device as on the host, and any bytes are a value.
    #[doc(hidden)]
    fn __is_plain() -> bool;

    /// # Safety
    /// The addresses are those of the borrowed regions on the stream's device, which are lent until the result is
    /// dropped.
    #[doc(hidden)]
    unsafe fn __lend(stream: &Arc<CudaStream>, addresses: Addresses) -> Self::__Lent;

    #[doc(hidden)]
    fn __cuda_views(lent: &mut Self::__Lent) -> Self::Views<'_>;
}

/// Our memory as a slice of cudarc's, which must not free it.
pub struct LentSlice<T>(Option<CudaSlice<T>>);

impl<T> Drop for LentSlice<T> {
    fn drop(&mut self) {
        self.0.take().map(CudaSlice::leak);
    }
}

macro_rules! reference {
    ($reference:ty, $view:ident, $as_view:ident) => {
        impl<T: DeviceType + DeviceRepr> CudaBorrows for $reference {
            type Views<'s> = $view<'s, T>;
            type __Lent = LentSlice<T>;

            fn __is_plain() -> bool {
                is_plain::<T>()
            }

            unsafe fn __lend(stream: &Arc<CudaStream>, addresses: Addresses) -> LentSlice<T> {
                let (start, len) = addresses.next().expect("each region has an address");
                // SAFETY: the caller vouches for the memory, and `LentSlice` keeps cudarc from freeing it.
                LentSlice(Some(unsafe { stream.upgrade_device_ptr(start as sys::CUdeviceptr, len) }))
            }

            fn __cuda_views(lent: &mut LentSlice<T>) -> Self::Views<'_> {
                lent.0.as_mut().expect("the slice is there until it is dropped").$as_view()
            }
        }
    };
}

macro_rules! shared {
    ($span:ty) => {
        reference!(&$span, CudaView, as_view);
    };
}

macro_rules! exclusive {
    ($span:ty) => {
        reference!(&mut $span, CudaViewMut, as_view_mut);
    };
}
for_each_span!(shared, exclusive);

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        #[allow(unused, clippy::unused_unit, reason = "`()` has no fields")]
        impl<$($name: CudaBorrows),*> CudaBorrows for ($($name,)*) {
            type Views<'s> = ($($name::Views<'s>,)*);
            type __Lent = ($($name::__Lent,)*);

            fn __is_plain() -> bool {
                true $(&& $name::__is_plain())*
            }

            unsafe fn __lend(stream: &Arc<CudaStream>, addresses: Addresses) -> Self::__Lent {
                // SAFETY: the caller vouches for the addresses, and each field takes its own in turn.
                unsafe { ($($name::__lend(stream, addresses),)*) }
            }

            fn __cuda_views(lent: &mut Self::__Lent) -> Self::Views<'_> {
                ($($name::__cuda_views(&mut lent.$index),)*)
            }
        }
    };
}
for_each_tuple!(tuple);

/// A queue's stream as one of cudarc's. The stream's context is current, and is the primary one of its device.
fn wrap(native: Native) -> Result<Arc<CudaStream>, DriverError> {
    let mut device = 0;
    // SAFETY: the driver writes one handle.
    unsafe { sys::cuCtxGetDevice(&raw mut device) }.result()?;
    let ordinal = (0..result::device::get_count()?).position(|ordinal| result::device::get(ordinal) == Ok(device));
    let context = CudaContext::new(ordinal.ok_or(DriverError(sys::CUresult::CUDA_ERROR_INVALID_DEVICE))?)?;
    // SAFETY: the stream is of that context. The caller of `Queue::cudarc` uses it only while the queue lives.
    Ok(unsafe { context.wrap_borrowed_stream(native.stream.cast()) })
}

/// # cudarc
impl Queue {
    /// Lends the queue's stream and some buffers to [cudarc], without a copy, and returns what `enqueue` returns.
    ///
    /// `enqueue` is called on this thread, as for [`native`](Self::native). What it adds to the stream runs after the
    /// commands that the buffers depend on, and counts as one command for those that follow. The stream is the same in
    /// every call, so a library's handle can be made once and kept.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (queue, mut x) = (Queue::new()?, Buffer::from([1_u32, 2, 3]));
    /// // SAFETY: the work goes to the queue's stream, which is not kept.
    /// let zeroed = unsafe { queue.cudarc(&mut x.slice_mut(1..), |stream, mut x| stream.memset_zeros(&mut x)) };
    /// if queue.device().backend() == Backend::Cuda {
    ///     zeroed??;
    ///     assert_eq!(x.to_vec()?, [1, 0, 0]);
    /// } else {
    ///     assert!(zeroed.unwrap_err().to_string().contains("needs an NVIDIA GPU"));
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the device's back end is not CUDA, an element type is not made of plain numbers, a buffer does not fit, or
    /// `enqueue` panics.
    ///
    /// # Safety
    /// Work on the buffers goes to that stream only, or is finished when `enqueue` returns. The stream, and whatever
    /// keeps it, is used only inside these calls, and is dropped before the queue. `enqueue` calls nothing of sycl-rs.
    #[doc(alias = "cublas", alias = "cufft", alias = "nccl")]
    pub unsafe fn cudarc<B: CudaBorrows, R>(
        &self,
        buffers: B,
        enqueue: impl for<'s> FnOnce(&Arc<CudaStream>, B::Views<'s>) -> R,
    ) -> Result<R> {
        if self.device().backend() != Backend::Cuda {
            return Err(invalid_launch(format!("cudarc needs an NVIDIA GPU, and the queue is on {}", self.device())));
        }
        if !B::__is_plain() {
            return Err(invalid_launch("cudarc can be lent only numbers, and structs of them without padding".into()));
        }
        let mut outcome = None;
        let event = self.0.native(&lend(&buffers), |native, addresses| {
            outcome = Some(wrap(native).map(|stream| {
                // SAFETY: the runtime lends these regions for the length of this closure.
                enqueue(&stream, B::__cuda_views(&mut unsafe { B::__lend(&stream, addresses) }))
            }));
        })?;
        match outcome {
            Some(outcome) => outcome.map_err(|why| driver_failure(format!("cudarc cannot use the stream: {why}"))),
            None => Err(event.wait().expect_err("a command that has not run to its end has failed")),
        }
    }
}
