//! The factors of a product, as the program names them and as kernels read them.

use std::fmt;

use sycl_rs_macros::library;

use crate::algorithms::tile::element;
use crate::device::view::Strided;
use crate::{Callable, DeviceType, Function, Grid, Readable, Span, function};

/// A matrix or a batch of them, for [`Queue::matmul`](crate::Queue::matmul) to read. It comes from a `&Grid` of two or
/// three dimensions, or from [`Grid::transposed`]. It prints as its shape.
pub struct Factor<'a, T> {
    elements: &'a Span<T>,
    storage: Storage,
    is_transposed: bool,
}

impl<'a, T, const D: usize, B: Readable<T>> From<&'a Grid<T, D, B>> for Factor<'a, T> {
    fn from(grid: &'a Grid<T, D, B>) -> Self {
        let elements = grid.span();
        Self { elements, storage: Storage::of(grid.layout, elements), is_transposed: false }
    }
}

impl<T, const D: usize, B: Readable<T>> Grid<T, D, B> {
    /// The grid with its last two axes exchanged, as a factor for [`Queue::matmul`](crate::Queue::matmul). Nothing is
    /// copied.
    #[doc(alias = "CUBLAS_OP_T")]
    pub fn transposed(&self) -> Factor<'_, T> {
        Factor { is_transposed: true, ..self.into() }
    }
}

impl<'a, T> Factor<'a, T> {
    /// The numbers of matrices, of rows and of columns.
    pub(super) fn shape(&self) -> [usize; 3] {
        self.on_left().shape()
    }

    pub(super) fn on_left(self) -> Operand<'a, T> {
        Operand::new(self.elements, self.storage, !self.is_transposed)
    }

    pub(super) fn on_right(self) -> Operand<'a, T> {
        Operand::new(self.elements, self.storage, self.is_transposed)
    }
}

impl<T> Clone for Factor<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Factor<'_, T> {}

impl<T> fmt::Display for Factor<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shape = self.shape();
        write!(f, "{:?}", &shape[usize::from(shape[0] == 1)..])
    }
}

impl<T> fmt::Debug for Factor<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Factor").field("shape", &self.shape()).finish_non_exhaustive()
    }
}

/// Where the elements of some matrices lie in a buffer, in row-major order.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Storage {
    /// The numbers of matrices, of rows and of columns.
    pub shape: [usize; 3],
    /// The distance between matrices. It is zero if there is only one, which then serves for any batch.
    pub stride: usize,
    /// The distance between rows.
    pub pitch: usize,
}

impl Storage {
    pub(super) fn of<T, const D: usize>(layout: Strided<D>, span: &Span<T>) -> Self {
        const { assert!(D == 2 || D == 3, "a matrix has two dimensions, and a batch of them three") };
        let mut shape = [1; 3];
        // Kernels check only the shapes, and a pointer of the user's could lead to another buffer than it did.
        assert!(layout.extent() <= span.len(), "a grid's buffer has shrunk");
        shape[3 - D..].copy_from_slice(&layout.shape);
        Self { shape, stride: if shape[0] == 1 { 0 } else { layout.stride(0) }, pitch: layout.stride(D - 2) }
    }
}

#[library]
impl Storage {
    pub(super) fn offset(self, [batch, row, column]: [usize; 3]) -> usize {
        batch * self.stride + row * self.pitch + column
    }
}

/// Either factor, seen as *lines* of terms. The lines are the rows of the left one, and the columns of the right one.
pub(super) struct Operand<'a, T> {
    pub elements: &'a Span<T>,
    pub storage: Storage,
    /// Whether the terms of a line are neighbours in memory.
    pub is_along_depth: bool,
}

/// Gives the element of a batch, a line and a term. **Those have to be within the sizes.**
pub(super) type Reader<T> = Callable<[usize; 3], T>;

impl<'a, T> Operand<'a, T> {
    pub(super) fn new(elements: &'a Span<T>, storage: Storage, is_along_depth: bool) -> Self {
        Self { elements, storage, is_along_depth }
    }

    /// The numbers of matrices, of lines and of terms.
    pub(super) fn shape(&self) -> [usize; 3] {
        let [count, rows, columns] = self.storage.shape;
        if self.is_along_depth { [count, rows, columns] } else { [count, columns, rows] }
    }
}

impl<'a, T: DeviceType + Copy> Operand<'a, T> {
    pub(super) fn reader(&self) -> Function<'a, [usize; 3], T> {
        let (elements, storage) = (self.elements, self.storage);
        if self.is_along_depth {
            function!(|index: [usize; 3]| element(elements, storage.offset(index)))
        } else {
            function!(|[batch, line, term]: [usize; 3]| element(elements, storage.offset([batch, term, line])))
        }
    }
}
