//! Slices that are indexed in several dimensions.
#![allow(clippy::needless_range_loop, reason = "an axis indexes the shape and the strides too")]

use std::ops::{Index, IndexMut, Range};

use sycl_rs_macros::library;

use super::work_group::entry;
use crate::intrinsics::sub_slice;

/// Where the elements of a view lie in its slice. The first is at the start.
#[library]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strided<const D: usize> {
    pub shape: [usize; D],
    /// The distance between neighbours along each axis. The last is always 1, and is not read.
    strides: [usize; D],
}

#[library]
impl<const D: usize> Strided<D> {
    /// All of `len` elements, in row-major order.
    #[track_caller]
    pub(crate) fn dense(shape: [usize; D], len: usize) -> Self {
        const { assert!(D > 0, "a view needs an axis") };
        let (mut strides, mut count) = ([1; D], 1_usize);
        #[unroll]
        for axis in (0..D).rev() {
            strides[axis] = count;
            count = count.saturating_mul(shape[axis]);
        }
        assert!(count == len, "{len} elements do not have the shape {shape:?}");
        Self { shape, strides }
    }

    pub(crate) fn stride(&self, axis: usize) -> usize {
        if axis == D - 1 { 1 } else { self.strides[axis] }
    }

    fn contains(&self, index: [usize; D]) -> bool {
        let mut is_inside = true;
        #[unroll]
        for axis in 0..D {
            is_inside &= index[axis] < self.shape[axis];
        }
        is_inside
    }

    /// The position of an index that is inside the shape.
    pub(crate) fn offset(&self, index: [usize; D]) -> usize {
        let mut offset = 0;
        #[unroll]
        for axis in 0..D {
            offset += index[axis] * self.stride(axis);
        }
        offset
    }

    #[track_caller]
    fn checked_offset(&self, index: [usize; D]) -> usize {
        #[unroll]
        for axis in 0..D {
            let (index, len) = (index[axis], self.shape[axis]);
            assert!(index < len, "index out of bounds: the len of axis {axis} is {len} but the index is {index}");
        }
        self.offset(index)
    }

    /// The length that the slice needs, from the first element to the last.
    pub(crate) fn extent(&self) -> usize {
        if self.contains([0; D]) { self.offset(self.shape.map(|len| len - 1)) + 1 } else { 0 }
    }

    /// The range of the slice that a box of indices spans, and the box's layout within that range.
    #[track_caller]
    pub(crate) fn part(&self, ranges: [Range<usize>; D]) -> (Range<usize>, Self) {
        let (mut first, mut part) = ([0; D], *self);
        #[unroll]
        for axis in 0..D {
            let (Range { start, end }, len) = (&ranges[axis], self.shape[axis]);
            assert!(start <= end && *end <= len, "range {start}..{end} out of bounds: the len of axis {axis} is {len}");
            (first[axis], part.shape[axis]) = (*start, end - start);
        }
        let start = if part.contains([0; D]) { self.offset(first) } else { 0 };
        (start..start + part.extent(), part)
    }
}

#[library]
impl Strided<2> {
    #[track_caller]
    fn row(&self, y: usize) -> Range<usize> {
        self.part([y..y.saturating_add(1), 0..self.shape[1]]).0
    }
}

#[library]
impl Strided<3> {
    #[track_caller]
    fn plane(&self, z: usize) -> (Range<usize>, Strided<2>) {
        let ([_, height, width], [_, pitch, _]) = (self.shape, self.strides);
        let (span, _) = self.part([z..z.saturating_add(1), 0..height, 0..width]);
        (span, Strided { shape: [height, width], strides: [pitch, 1] })
    }
}

/// A slice that is indexed in `D` dimensions, as `view[[z, y, x]]`. The last axis is the fastest, and each is checked.
///
/// A kernel gets one from a [`Grid`](crate::Grid), or makes one of any slice. It also works on the host.
///
/// ```
/// use sycl_rs::prelude::*;
///
/// #[kernel]
/// fn transpose(item: Item<2>, from: View<'_, u32, 2>, mut to: ViewMut<'_, u32, 2>) {
///     let [y, x] = item.id();
///     to[[x, y]] = from[[y, x]];
/// }
///
/// let from = Grid::new(Buffer::from([1, 2, 3, 4, 5, 6]), [2, 3]);
/// let mut to = Grid::zeroed([3, 2]);
/// Queue::new()?.parallel_for(from.shape(), transpose(&from, &mut to))?;
/// assert_eq!(to.to_vec()?, [1, 4, 2, 5, 3, 6]);
/// # Ok::<(), sycl_rs::Error>(())
/// ```
#[library]
#[doc(alias = "accessor", alias = "mdspan")]
#[derive(Debug)]
pub struct View<'a, T, const D: usize> {
    /// The slice has at least the layout's extent. Indexing relies on that.
    elements: &'a [T],
    layout: Strided<D>,
}

/// A [`View`] whose elements can be written. In a kernel all items share them, as they share a `&mut [T]`.
#[library]
#[derive(Debug)]
pub struct ViewMut<'a, T, const D: usize> {
    /// The slice has at least the layout's extent. Indexing relies on that.
    elements: &'a mut [T],
    layout: Strided<D>,
}

#[library]
impl<T, const D: usize> Clone for View<'_, T, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const D: usize> Copy for View<'_, T, D> {}

/// Defines what both kinds of view have. What they lend for reading lives for `$lent`.
macro_rules! reading {
    ($view:ident, $elements:ty, $lent:lifetime) => {
        #[library]
        impl<'a, T, const D: usize> $view<'a, T, D> {
            /// A view of all of a slice, in row-major order.
            ///
            /// # Panics
            /// If the shape has another number of elements.
            #[track_caller]
            pub fn new(elements: $elements, shape: [usize; D]) -> Self {
                Self { layout: Strided::dense(shape, elements.len()), elements }
            }

            /// The length of each axis.
            #[doc(alias = "get_range")]
            pub fn shape(&self) -> [usize; D] {
                self.layout.shape
            }

            /// The element at an index, unless that is out of bounds on any axis.
            pub fn get(&self, index: [usize; D]) -> Option<&$lent T> {
                // SAFETY: an index inside the shape is within the layout's extent.
                self.layout.contains(index).then(|| unsafe { self.elements.get_unchecked(self.layout.offset(index)) })
            }

            /// The view of a range on each axis. Its indices start at zero.
            ///
            /// # Panics
            /// If a range is out of bounds.
            #[doc(alias = "subview", alias = "ranged_accessor")]
            #[track_caller]
            pub fn part(&self, ranges: [Range<usize>; D]) -> View<$lent, T, D> {
                let (span, layout) = self.layout.part(ranges);
                View { elements: &self.elements[span], layout }
            }
        }

        #[library]
        #[allow(clippy::needless_lifetimes, reason = "only one kind of view names it")]
        impl<'a, T> $view<'a, T, 2> {
            /// The elements whose first index is `y`.
            ///
            /// # Panics
            /// If `y` is out of bounds.
            #[track_caller]
            pub fn row(&self, y: usize) -> &$lent [T] {
                &self.elements[self.layout.row(y)]
            }
        }

        #[library]
        #[allow(clippy::needless_lifetimes, reason = "only one kind of view names it")]
        impl<'a, T> $view<'a, T, 3> {
            /// The elements whose first index is `z`.
            ///
            /// # Panics
            /// If `z` is out of bounds.
            #[track_caller]
            pub fn plane(&self, z: usize) -> View<$lent, T, 2> {
                let (span, layout) = self.layout.plane(z);
                View { elements: &self.elements[span], layout }
            }
        }

        #[library]
        impl<T, const D: usize> Index<[usize; D]> for $view<'_, T, D> {
            type Output = T;

            fn index(&self, index: [usize; D]) -> &T {
                let offset = self.layout.checked_offset(index);
                // SAFETY: an index inside the shape is within the layout's extent.
                unsafe { self.elements.get_unchecked(offset) }
            }
        }
    };
}

reading!(View, &'a [T], 'a);
reading!(ViewMut, &'a mut [T], '_);

#[library]
impl<'a, T, const D: usize> View<'a, T, D> {
    /// The element at an index that the caller has checked.
    pub(crate) fn at(&self, index: [usize; D]) -> &'a T {
        &sub_slice(self.elements, self.layout.offset(index), 1)[0]
    }
}

#[library]
impl<T, const D: usize> ViewMut<'_, T, D> {
    /// The mutable form of [`View::at`].
    pub(crate) fn at_mut(&mut self, index: [usize; D]) -> &mut T {
        entry(self.elements, self.layout.offset(index))
    }

    /// The same elements, to be read.
    pub fn as_view(&self) -> View<'_, T, D> {
        View { elements: self.elements, layout: self.layout }
    }

    /// The mutable form of [`get`](Self::get).
    pub fn get_mut(&mut self, index: [usize; D]) -> Option<&mut T> {
        if !self.layout.contains(index) {
            return None;
        }
        // SAFETY: an index inside the shape is within the layout's extent.
        Some(unsafe { self.elements.get_unchecked_mut(self.layout.offset(index)) })
    }

    /// The mutable form of [`part`](Self::part).
    #[track_caller]
    pub fn part_mut(&mut self, ranges: [Range<usize>; D]) -> ViewMut<'_, T, D> {
        let (span, layout) = self.layout.part(ranges);
        ViewMut { elements: &mut self.elements[span], layout }
    }
}

#[library]
impl<T> ViewMut<'_, T, 2> {
    /// The mutable form of [`row`](Self::row).
    #[track_caller]
    pub fn row_mut(&mut self, y: usize) -> &mut [T] {
        &mut self.elements[self.layout.row(y)]
    }
}

#[library]
impl<T> ViewMut<'_, T, 3> {
    /// The mutable form of [`plane`](Self::plane).
    #[track_caller]
    pub fn plane_mut(&mut self, z: usize) -> ViewMut<'_, T, 2> {
        let (span, layout) = self.layout.plane(z);
        ViewMut { elements: &mut self.elements[span], layout }
    }
}

#[library]
impl<T, const D: usize> IndexMut<[usize; D]> for ViewMut<'_, T, D> {
    fn index_mut(&mut self, index: [usize; D]) -> &mut T {
        let offset = self.layout.checked_offset(index);
        // SAFETY: an index inside the shape is within the layout's extent.
        unsafe { self.elements.get_unchecked_mut(offset) }
    }
}
