//! Unified shared memory, and the commands that move elements.

use super::encoding::stride;
use super::span::same_length;
use crate::{Aspect, Buffer, DeviceType, Event, Queue, Result, Span};

/// # Memory
///
/// Unified shared memory is a [`Buffer`] of zeros that has a home: memory of a chosen kind, which is allocated at once
/// and whose address never changes. It is ordered by its borrows as any buffer is, and where its home cannot be
/// reached, a copy stands in.
///
/// Each of the three fails if the device lacks the aspect, or has no room.
impl Queue {
    /// A buffer in the device's memory. It needs [`Aspect::UsmDeviceAllocations`].
    #[doc(alias = "cudaMalloc")]
    pub fn malloc_device<T: DeviceType>(&self, len: usize) -> Result<Buffer<T>> {
        self.0.malloc(Aspect::UsmDeviceAllocations, len, stride::<T>()).map(Buffer::new)
    }

    /// A buffer in pinned memory of the host. It needs [`Aspect::UsmHostAllocations`].
    ///
    /// Kernels access the buffer across the bus, and a [`copy`](Self::copy) to or from it runs at the bus's full speed.
    #[doc(alias = "pinned", alias = "cudaMallocHost", alias = "cudaHostAlloc")]
    pub fn malloc_host<T: DeviceType>(&self, len: usize) -> Result<Buffer<T>> {
        self.0.malloc(Aspect::UsmHostAllocations, len, stride::<T>()).map(Buffer::new)
    }

    /// A buffer whose pages the driver moves to where they are accessed. It needs [`Aspect::UsmSharedAllocations`].
    #[doc(alias = "managed", alias = "cudaMallocManaged")]
    pub fn malloc_shared<T: DeviceType>(&self, len: usize) -> Result<Buffer<T>> {
        self.0.malloc(Aspect::UsmSharedAllocations, len, stride::<T>()).map(Buffer::new)
    }

    /// Copies elements. `to` ends up where this queue's kernels can use it, and `from` is read where it is.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let queue = Queue::with_aspects(&[Aspect::UsmHostAllocations])?;
    /// let (mut pinned, mut x) = (queue.malloc_host(2)?, Buffer::zeroed(4));
    /// pinned.write()?.fill(7);
    /// queue.copy(&pinned, &mut x.slice_mut(1..3))?;
    /// assert_eq!(x.to_vec()?, [0, 7, 7, 0]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the lengths differ, or a buffer does not fit.
    #[doc(alias = "memcpy", alias = "cudaMemcpyAsync")]
    pub fn copy<T: DeviceType>(&self, from: &Span<T>, to: &mut Span<T>) -> Result<Event> {
        same_length(from.len(), to.len())?;
        self.0.copy(from.region(), to.region())
    }

    /// A new buffer with a [`copy`](Self::copy) of the elements. It does not wait.
    ///
    /// # Errors
    /// If a buffer does not fit.
    #[doc(alias = "clone")]
    pub fn duplicate<T: DeviceType>(&self, elements: &Span<T>) -> Result<Buffer<T>> {
        let mut copy = Buffer::zeroed(elements.len());
        self.copy(elements, &mut copy).map(|_| copy)
    }

    /// Brings elements to the device ahead of the kernel that needs them, which can be on another queue.
    ///
    /// # Errors
    /// If the buffer does not fit.
    #[doc(alias = "cudaMemPrefetchAsync")]
    pub fn prefetch<T: DeviceType>(&self, elements: &Span<T>) -> Result<Event> {
        self.0.prefetch(elements.region())
    }
}
