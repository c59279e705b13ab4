//! Buffers to and from `ndarray`. The elements are in row-major order, as the ids of a range are.

use ndarray::{Array, ArrayBase, Data, Dim, Dimension, IntoDimension};
use sycl_rs_runtime::invalid_launch;

use crate::{Buffer, DeviceType, Grid, Readable, Result, Span};

/// An array that is in row-major order already is not copied.
impl<T: DeviceType, D: Dimension> From<Array<T, D>> for Buffer<T> {
    fn from(array: Array<T, D>) -> Self {
        if !array.is_standard_layout() {
            return array.into_iter().collect();
        }
        let len = array.len();
        let (mut elements, start) = array.into_raw_vec_and_offset();
        elements.drain(..start.unwrap_or(0));
        elements.truncate(len);
        Self::from(elements)
    }
}

impl<T: DeviceType + Clone, S: Data<Elem = T>, D: Dimension> From<&ArrayBase<S, D>> for Buffer<T> {
    fn from(array: &ArrayBase<S, D>) -> Self {
        array.as_slice().map_or_else(|| array.iter().cloned().collect(), Self::from)
    }
}

impl<T: DeviceType> Span<T> {
    /// As [`to_vec`](Self::to_vec), in a shape. It needs the feature `ndarray`.
    ///
    /// ```
    /// use ndarray::array;
    /// use sycl_rs::prelude::*;
    ///
    /// let x = Buffer::from(&array![[1, 2, 3], [4, 5, 6]].t());
    /// assert_eq!(x.to_array([3, 2])?, array![[1, 4], [2, 5], [3, 6]]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// The same, or if the shape has another number of elements.
    pub fn to_array<Shape: IntoDimension>(&self, shape: Shape) -> Result<Array<T, Shape::Dim>> {
        let shape = shape.into_dimension();
        let misfit = || invalid_launch(format!("{} elements do not have the shape {:?}", self.len(), shape.slice()));
        if shape.size_checked() != Some(self.len()) {
            return Err(misfit());
        }
        Array::from_shape_vec(shape.clone(), self.to_vec()?).map_err(|_| misfit())
    }
}

fn shape_of<const D: usize>(lengths: &[usize]) -> [usize; D] {
    std::array::from_fn(|axis| lengths[axis])
}

/// An array that is in row-major order already is not copied.
impl<T: DeviceType, const D: usize> From<Array<T, Dim<[usize; D]>>> for Grid<T, D>
where
    Dim<[usize; D]>: Dimension,
{
    fn from(array: Array<T, Dim<[usize; D]>>) -> Self {
        let shape = shape_of(array.shape());
        Self::new(Buffer::from(array), shape)
    }
}

impl<T: DeviceType + Clone, S: Data<Elem = T>, const D: usize> From<&ArrayBase<S, Dim<[usize; D]>>> for Grid<T, D>
where
    Dim<[usize; D]>: Dimension,
{
    fn from(array: &ArrayBase<S, Dim<[usize; D]>>) -> Self {
        Self::new(Buffer::from(array), shape_of(array.shape()))
    }
}

impl<T: DeviceType + Clone, const D: usize, B: Readable<T>> Grid<T, D, B> {
    /// As [`to_vec`](Self::to_vec), in the grid's shape. It needs the feature `ndarray`.
    ///
    /// ```
    /// use ndarray::array;
    /// use sycl_rs::prelude::*;
    ///
    /// let grid = Grid::from(array![[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(grid.part([0..2, 1..3]).to_array()?, array![[2, 3], [5, 6]]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`to_vec`](Self::to_vec), or if `ndarray` cannot hold the shape.
    pub fn to_array(&self) -> Result<Array<T, Dim<[usize; D]>>>
    where
        [usize; D]: IntoDimension<Dim = Dim<[usize; D]>>,
        Dim<[usize; D]>: Dimension,
    {
        Array::from_shape_vec(self.shape(), self.to_vec()?).map_err(|error| invalid_launch(error.to_string()))
    }
}
