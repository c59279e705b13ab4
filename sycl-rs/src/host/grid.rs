//! Buffers with a shape, which kernels see as views.

use std::marker::PhantomData;
use std::ops::Range;
use std::{array, fmt};

use sycl_rs_codegen::types::Ty;
use sycl_rs_runtime::{host_vec, invalid_launch};

use super::argument::SpanMut;
use super::bundle::bundles;
use super::data::{Aggregate, record};
use super::kernel::Binder;
use crate::device::view::Strided;
use crate::intrinsics::global_id;
use crate::{Buffer, Bundle, DeviceType, Event, ExecutionRange, IntoBundle, Item, Queue, Readable, Result, Span};
use crate::{SubBuffer, SubBufferMut, View, ViewMut};

/// A buffer that has a shape of `D` dimensions. A kernel takes a `&Grid` as a [`View`], and a `&mut Grid` as a
/// [`ViewMut`]. A [`lambda!`](crate::lambda) captures it as one of those.
///
/// `B` holds the elements. It is a [`Buffer`], a part of one, or a reference to either.
///
/// ```
/// use sycl_rs::prelude::*;
///
/// let (queue, mut image) = (Queue::new()?, Grid::<u8, 2>::zeroed([3, 4]));
/// let mut inside = image.part_mut([1..3, 1..3]);
/// queue.parallel_for(inside.shape(), lambda!(|item: Item<2>| inside[item.id()] = 7))?;
/// assert_eq!(image.to_vec()?, [0, 0, 0, 0, 0, 7, 7, 0, 0, 7, 7, 0]);
/// # Ok::<(), sycl_rs::Error>(())
/// ```
#[doc(alias = "cudaMallocPitch", alias = "cudaMalloc3D")]
pub struct Grid<T, const D: usize, B = Buffer<T>> {
    buffer: B,
    pub(crate) layout: Strided<D>,
    elements: PhantomData<fn() -> T>,
}

impl<T: DeviceType, const D: usize> Grid<T, D> {
    /// A grid that owns a [`Buffer::zeroed`].
    pub fn zeroed(shape: [usize; D]) -> Self {
        Self::new(Buffer::zeroed(shape.into_iter().fold(1, usize::saturating_mul)), shape)
    }
}

impl<T, const D: usize, B: Readable<T>> Grid<T, D, B> {
    /// Gives all the elements of `buffer` a shape, in row-major order.
    ///
    /// # Panics
    /// If the shape has another number of elements.
    #[track_caller]
    pub fn new(buffer: B, shape: [usize; D]) -> Self {
        Self { layout: Strided::dense(shape, B::__span(&buffer).len()), buffer, elements: PhantomData }
    }

    /// The length of each axis. With two or three, that is also the range that has an item for each element.
    pub fn shape(&self) -> [usize; D] {
        self.layout.shape
    }

    /// The memory from the first element to the last, for a transfer or an algorithm. In a [`part`](Self::part), that
    /// includes what lies between its rows.
    pub fn span(&self) -> &Span<T> {
        B::__span(&self.buffer)
    }

    /// The mutable form of [`span`](Self::span).
    pub fn span_mut(&mut self) -> &mut Span<T>
    where
        B: SpanMut<T>,
    {
        B::__span_mut(&mut self.buffer)
    }

    /// Gives back what holds the elements.
    pub fn into_inner(self) -> B {
        self.buffer
    }

    /// The grid of a range on each axis. Its indices start at zero, and nothing is copied.
    ///
    /// # Panics
    /// If a range is out of bounds.
    #[doc(alias = "ranged_accessor")]
    #[track_caller]
    pub fn part(&self, ranges: [Range<usize>; D]) -> Grid<T, D, SubBuffer<'_, T>> {
        let (span, layout) = self.layout.part(ranges);
        Grid { buffer: self.span().slice(span), layout, elements: PhantomData }
    }

    /// The mutable form of [`part`](Self::part).
    #[track_caller]
    pub fn part_mut(&mut self, ranges: [Range<usize>; D]) -> Grid<T, D, SubBufferMut<'_, T>>
    where
        B: SpanMut<T>,
    {
        let (span, layout) = self.layout.part(ranges);
        Grid { buffer: self.span_mut().slice_mut(span), layout, elements: PhantomData }
    }

    /// Waits for the commands that write the elements, and returns a copy of them in row-major order.
    ///
    /// # Errors
    /// As for [`Span::to_vec`].
    pub fn to_vec(&self) -> Result<Vec<T>>
    where
        T: DeviceType + Clone,
    {
        let (shape, all) = (self.shape(), self.span().read()?);
        let (len, width) = (shape.into_iter().fold(1, usize::saturating_mul), shape[D - 1]);
        let (mut elements, mut index) = (host_vec(len)?, [0; D]);
        while elements.len() < len {
            elements.extend_from_slice(&all[self.layout.offset(index)..][..width]);
            if let Some(axis) = (0..D - 1).rfind(|&axis| index[axis] + 1 < shape[axis]) {
                index[axis] += 1;
                index[axis + 1..].fill(0);
            }
        }
        Ok(elements)
    }
}

impl<T, const D: usize, B> fmt::Debug for Grid<T, D, B> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Grid").field("shape", &self.layout.shape).finish_non_exhaustive()
    }
}

fn describe_view<V: Aggregate, T: DeviceType, const D: usize>() -> Ty {
    record::<V>(vec![vec![<&[T] as Bundle>::__describe(), Strided::<D>::__describe()]])
}

/// Binds a view's fields. `slice` is for the first, and has `len` elements.
fn bind_view<'a, V: Bundle, P, const D: usize>(
    binder: &mut Binder<'a>,
    len: usize,
    slice: impl IntoBundle<'a, P>,
    layout: Strided<D>,
) {
    // A view checks only its axes, and a pointer of the user's could lead to another buffer than it did.
    assert!(layout.extent() <= len, "a grid's buffer has shrunk");
    binder.group::<V>(|binder| {
        binder.bundle(slice);
        binder.value(layout);
    });
}

bundles! {
    [T: DeviceType, const D: usize] View<'static, T, D> = describe_view::<Self, T, D>(); {
        [B: Readable<T>] &'a Grid<T, D, B> => |this, binder| {
            let span = this.span();
            bind_view::<View<T, D>, &[T], D>(binder, span.len(), span, this.layout)
        };
        [B: Readable<T>] &'a mut Grid<T, D, B> => |this, binder| binder.bundle::<View<T, D>>(&*this);
    }
    [T: DeviceType, const D: usize] ViewMut<'static, T, D> = describe_view::<Self, T, D>(); {
        [B: SpanMut<T>] &'a mut Grid<T, D, B> => |this, binder| {
            let (layout, span) = (this.layout, this.span_mut());
            bind_view::<ViewMut<T, D>, &mut [T], D>(binder, span.len(), span, layout)
        };
    }
}

impl Queue {
    /// Copies the elements of one grid to another of the same shape. Either may be a [`part`](Grid::part).
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (queue, mut column) = (Queue::new()?, Grid::zeroed([2, 1]));
    /// let matrix = Grid::new(Buffer::from([1, 2, 3, 4, 5, 6]), [2, 3]);
    /// queue.copy_grid(&matrix.part([0..2, 1..2]), &mut column)?;
    /// assert_eq!(column.to_vec()?, [2, 5]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes differ, or a buffer does not fit.
    #[doc(alias = "cudaMemcpy2D", alias = "cudaMemcpy3D", alias = "ext_oneapi_copy2d")]
    pub fn copy_grid<T: DeviceType + Copy, const D: usize>(
        &self,
        from: &Grid<T, D, impl Readable<T>>,
        to: &mut Grid<T, D, impl SpanMut<T>>,
    ) -> Result<Event>
    where
        [usize; D]: ExecutionRange<Item<D>>,
    {
        let shape = from.shape();
        if shape != to.shape() {
            return Err(invalid_launch(format!("the shapes {shape:?} and {:?} have to be equal", to.shape())));
        }
        self.parallel_for(shape, copy(from, to))
    }
}

#[crate::kernel]
fn copy<T: Copy, const D: usize>(_: Item<D>, from: View<'_, T, D>, mut to: ViewMut<'_, T, D>) {
    let ids = [global_id(0), global_id(1), global_id(2)];
    let index = array::from_fn(|axis| ids[axis + 3 - D]);
    to[index] = from[index];
}
