//! Ranges of buffers.

use std::marker::PhantomData;
use std::ops::{Bound, Deref, DerefMut, RangeBounds};
use std::{fmt, ptr, slice};

use sycl_rs_runtime::{Access, Region, host_vec, invalid_launch};

use super::encoding::{self, is_plain};
use super::guard::{ReadGuard, View, WriteGuard};
use crate::{AtomicNumber, Atomics, DeviceType, Operator, Reducers, Result};

/// The elements of a [`Buffer`](crate::Buffer), or some of them. As with a slice, there are only references to one.
///
/// Order is kept and bytes are moved range by range, so commands on different parts of a buffer can run at once, and
/// even on different devices.
///
/// ```
/// use sycl_rs::Span;
/// use sycl_rs::prelude::*;
///
/// fn number(queue: &Queue, x: &mut Span<usize>) -> sycl_rs::Result<Event> {
///     queue.parallel_for(x.len(), lambda!(|item: Item| x[item.id()] = item.id()))
/// }
///
/// let (queue, mut x) = (Queue::new()?, Buffer::zeroed(5));
/// number(&queue, &mut x)?;
/// number(&queue, &mut x.slice_mut(3..))?;
/// assert_eq!(x.slice(1..).to_vec()?, [1, 2, 0, 1]);
/// # Ok::<(), sycl_rs::Error>(())
/// ```
#[repr(transparent)]
pub struct Span<T> {
    elements: PhantomData<fn() -> T>,
    /// The slice has exactly one region. Being unsized keeps a `&mut Span` from being swapped for another, and so from
    /// changing its length.
    region: [Region],
}

impl<T> Span<T> {
    pub(super) fn of(region: &Region) -> &Self {
        // SAFETY: the type is transparent.
        unsafe { &*(ptr::from_ref(slice::from_ref(region)) as *const Self) }
    }

    pub(super) fn of_mut(region: &mut Region) -> &mut Self {
        // SAFETY: the type is transparent.
        unsafe { &mut *(ptr::from_mut(slice::from_mut(region)) as *mut Self) }
    }

    pub(crate) fn region(&self) -> &Region {
        &self.region[0]
    }

    /// The number of elements.
    #[doc(alias = "size")]
    pub fn len(&self) -> usize {
        self.region().len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[track_caller]
    fn part(&self, range: impl RangeBounds<usize>) -> Region {
        let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
        let len = self.len();
        // These give a slice's own panics.
        // SAFETY: any number of `()` are at any address.
        let taken = unsafe { slice::from_raw_parts(ptr::dangling::<()>(), len) }[bounds].len();
        let start = match bounds.0 {
            Bound::Included(start) => start,
            Bound::Excluded(start) => start + 1,
            Bound::Unbounded => 0,
        };
        self.region().part(start..start + taken)
    }

    /// A range of the elements, to be read. Nothing is copied.
    ///
    /// # Panics
    /// As a slice does, if the range is out of bounds.
    #[doc(alias = "sub_buffer", alias = "ranged_accessor")]
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> SubBuffer<'_, T> {
        SubBuffer { region: self.part(range), whole: PhantomData }
    }

    /// A range of the elements, to be written. Nothing is copied.
    ///
    /// # Panics
    /// As a slice does, if the range is out of bounds.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SubBufferMut<'_, T> {
        SubBufferMut { region: self.part(range), whole: PhantomData }
    }

    /// The elements before `middle`, and the rest. One kernel can be given both.
    ///
    /// # Panics
    /// If `middle` is more than the length.
    #[track_caller]
    pub fn split_at_mut(&mut self, middle: usize) -> (SubBufferMut<'_, T>, SubBufferMut<'_, T>) {
        [self.part(..middle), self.part(middle..)].map(|region| SubBufferMut { region, whole: PhantomData }).into()
    }

    /// The elements in parts of `len`, of which the last may be short.
    ///
    /// # Panics
    /// If `len` is 0.
    #[track_caller]
    pub fn chunks_mut(&mut self, len: usize) -> impl ExactSizeIterator<Item = SubBufferMut<'_, T>> {
        assert!(len != 0, "chunk size must be non-zero");
        let (this, starts) = (&*self, (0..self.len()).step_by(len));
        starts.map(move |start| SubBufferMut {
            region: this.part(start..start + len.min(this.len() - start)),
            whole: PhantomData,
        })
    }
}

pub(crate) fn same_length(first: usize, second: usize) -> Result<usize> {
    if first == second {
        Ok(first)
    } else {
        Err(invalid_launch(format!("the lengths {first} and {second} have to be equal")))
    }
}

impl<T: DeviceType> Span<T> {
    /// Waits for the commands that write the elements, and returns a copy of them.
    ///
    /// # Errors
    /// If a failed command could have written any of the elements, or they were computed from such data. That holds
    /// until they are overwritten.
    #[doc(alias = "cudaMemcpy")]
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.fetch(false)
    }

    /// As [`to_vec`](Self::to_vec), but it also returns what a failed command has left, and what was computed from
    /// that. Those elements are valid values of their type, and otherwise unspecified. Other reads still fail.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (queue, mut x) = (Queue::new()?, Buffer::from([1, 1]));
    /// queue.single_task(lambda!(|| (0..3).for_each(|i| x[i] = 7)))?;
    /// assert!(x.to_vec().is_err());
    /// assert_eq!(x.salvage()?, [7, 7]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the host has no room, or the driver fails.
    pub fn salvage(&self) -> Result<Vec<T>> {
        self.fetch(true)
    }

    fn fetch(&self, salvage: bool) -> Result<Vec<T>> {
        let (region, mut elements) = (self.region(), host_vec::<T>(self.len())?);
        if is_plain::<T>() {
            region.read(&mut elements.spare_capacity_mut()[..self.len()], salvage)?;
            // SAFETY: the elements have been written, and any bytes are a value of a plain type.
            unsafe { elements.set_len(self.len()) };
        } else {
            elements.extend(encoding::decode::<T>(&region.to_bytes(salvage)?, self.len()));
        }
        Ok(elements)
    }

    /// Waits as [`to_vec`](Self::to_vec) does, and lends the elements to the host.
    ///
    /// Numbers, and arrays and structs of them that have no padding, are not copied if they are on the host already:
    /// after a kernel on `cpu`, or in memory from [`Queue::malloc_host`](crate::Queue::malloc_host).
    ///
    /// # Errors
    /// As for [`to_vec`](Self::to_vec).
    #[doc(alias = "host_accessor", alias = "get_host_access")]
    pub fn read(&self) -> Result<ReadGuard<'_, T>> {
        let (start, loan) = self.region().map(Access::Read)?;
        // SAFETY: nothing can write them while they are borrowed and lent.
        unsafe { View::new(start, self.len(), false) }.map(|view| ReadGuard { view, _loan: loan })
    }

    /// Waits as [`read`](Self::read) does, and also for the commands that read the elements on the host. Then lends the
    /// elements to the host, to be changed.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let mut x = Buffer::from([1, 2, 3]);
    /// x.write()?.reverse();
    /// x.slice_mut(..2).copy_from_slice(&[7, 8])?;
    /// assert_eq!(*x.read()?, [7, 8, 1]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`to_vec`](Self::to_vec).
    pub fn write(&mut self) -> Result<WriteGuard<'_, T>> {
        let (start, loan) = self.region().map(Access::Write)?;
        // SAFETY: nothing else can use them while they are borrowed and lent.
        unsafe { View::new(start, self.len(), true) }.map(|view| WriteGuard { view, _loan: loan })
    }

    /// Replaces the elements, without fetching the old ones or waiting for the kernels that use them on a device.
    ///
    /// A megabyte or more of plain numbers goes straight to the device that has the buffer, if no command is using the
    /// elements there. Otherwise the new elements stay on the host until a device needs them.
    ///
    /// # Errors
    /// If the lengths differ, the host has no room, or the driver fails.
    pub fn copy_from_slice(&mut self, elements: &[T]) -> Result<()> {
        same_length(elements.len(), self.len())?;
        // SAFETY: a plain type has no padding.
        let bytes = || unsafe { slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) };
        if is_plain::<T>() && self.region().upload(bytes())? {
            return Ok(());
        }
        let (start, _loan) = self.region().map(Access::Overwrite)?;
        // SAFETY: there are as many, and nothing else can use them while they are borrowed and lent.
        unsafe { encoding::encode(elements, start) };
        Ok(())
    }

    /// A view that a [`lambda!`](crate::lambda) captures as a slice of [`Atomic`](crate::Atomic).
    pub fn atomic(&mut self) -> Atomics<'_, T>
    where
        T: AtomicNumber,
    {
        Atomics::of(self)
    }

    /// A view that a [`lambda!`](crate::lambda) captures as a slice of [`Reducer`](crate::Reducer).
    #[doc(alias = "reduction")]
    pub fn reducer<Op: Operator<T>>(&mut self, _op: Op) -> Reducers<'_, T, Op> {
        Reducers::of(self)
    }
}

/// A range of a buffer, from [`Span::slice`]. It dereferences to a [`Span`].
pub struct SubBuffer<'a, T> {
    region: Region,
    whole: PhantomData<&'a Span<T>>,
}

/// A range of a buffer, from [`Span::slice_mut`]. It dereferences to a [`Span`].
pub struct SubBufferMut<'a, T> {
    region: Region,
    whole: PhantomData<&'a mut Span<T>>,
}

impl<T> Deref for SubBuffer<'_, T> {
    type Target = Span<T>;

    fn deref(&self) -> &Span<T> {
        Span::of(&self.region)
    }
}

impl<T> Deref for SubBufferMut<'_, T> {
    type Target = Span<T>;

    fn deref(&self) -> &Span<T> {
        Span::of(&self.region)
    }
}

impl<T> DerefMut for SubBufferMut<'_, T> {
    fn deref_mut(&mut self) -> &mut Span<T> {
        Span::of_mut(&mut self.region)
    }
}

impl<T> fmt::Debug for Span<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Span").field("len", &self.len()).finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for SubBuffer<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T> fmt::Debug for SubBufferMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// Calls a macro with the types that dereference to a span of `T`: first all of them,
/// and then those that do so mutably.
macro_rules! for_each_span {
    ($read:ident $(, $write:ident)?) => {
        $read!($crate::Span<T>);
        $read!($crate::Buffer<T>);
        $read!($crate::SubBuffer<'_, T>);
        $read!($crate::SubBufferMut<'_, T>);
        $(
            $write!($crate::Span<T>);
            $write!($crate::Buffer<T>);
            $write!($crate::SubBufferMut<'_, T>);
        )?
    };
}
pub(crate) use for_each_span;
