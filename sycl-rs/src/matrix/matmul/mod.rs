//! The product of whole matrices. This file checks the shapes, and picks a kernel.

mod choice;
mod direct;
mod factor;
mod hopper;
mod packed;
mod tiled;
mod tiles;

pub use factor::Factor;
use sycl_rs_macros::library;
use sycl_rs_runtime::invalid_launch;

use self::factor::{Operand, Storage};
use super::Element;
use crate::device::work_group::entry;
use crate::intrinsics::call;
use crate::{Aspect, Callable, DeviceType, Event, Function, Grid, Number, Queue, Result, SpanMut, function};

/// Only results of no size can be this many. The limit keeps the arithmetic of tiles from overflowing.
const MAX_RESULTS: usize = 1 << 48;

impl Queue {
    /// Sets `c` to `a × b`. Each sum is converted to the type of `c` as by `as`.
    ///
    /// A factor is a `&Grid`, or what [`transposed`](Grid::transposed) makes of one. Grids of three dimensions are
    /// batches of matrices, in which a factor that is a single matrix serves for all.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (a, mut c) = (Grid::new(Buffer::from([1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0]), [2, 3]), Grid::<f32, 2>::zeroed([2, 2]));
    /// Queue::new()?.matmul(&a, a.transposed(), &mut c)?;
    /// assert_eq!(c.to_vec()?, [14.0, 32.0, 32.0, 77.0]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// A sum gets its terms from first to last by `mul_add`, and is never -0. So it has the same bits on every device. The exception is
    /// a matrix unit for `f16`, `bf16` or [`Tf32`](super::Tf32).
    ///
    /// # Errors
    /// If the shapes do not fit, and as for [`parallel_for`](Self::parallel_for).
    #[doc(alias = "gemm", alias = "cublasGemmEx", alias = "cublasGemmStridedBatchedEx")]
    pub fn matmul<'a, T: Element, R: Number, const D: usize>(
        &self,
        a: impl Into<Factor<'a, T>>,
        b: impl Into<Factor<'a, T>>,
        c: &mut Grid<R, D, impl SpanMut<R>>,
    ) -> Result<Event> {
        self.matmul_with(a, b, c, function!(|(sum, _, _): (T::Sum, R, [usize; D])| sum.cast::<R>()))
    }

    /// Does what [`matmul`](Self::matmul) does, but sets each element of `c` to what `f` makes of its sum, its old
    /// value and its index. That happens in the kernel that multiplies.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (x, weights) = (Grid::new(Buffer::from([1_i8, 2]), [1, 2]), Grid::new(Buffer::from([3, -4, 5, -6]), [2, 2]));
    /// let (bias, mut y) = (Buffer::from([100, 1]), Grid::zeroed([1, 2]));
    /// let layer = function!(|(sum, _, [_, column]): (i32, u8, [usize; 2])| (sum + bias[column]).max(0) as u8);
    /// Queue::new()?.matmul_with(&x, &weights, &mut y, layer)?;
    /// assert_eq!(y.to_vec()?, [113, 0]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "epilogue", alias = "cublasLtMatmul")]
    pub fn matmul_with<'a, T: Element, R: DeviceType + Copy, const D: usize>(
        &self,
        a: impl Into<Factor<'a, T>>,
        b: impl Into<Factor<'a, T>>,
        c: &mut Grid<R, D, impl SpanMut<R>>,
        f: Function<(T::Sum, R, [usize; D]), R>,
    ) -> Result<Event> {
        let (a, b, layout, elements) = (a.into(), b.into(), c.layout, c.span_mut());
        let storage = Storage::of(layout, elements);
        let sizes = Sizes::of(a.shape(), b.shape(), storage.shape).ok_or_else(|| {
            invalid_launch(format!("a product of the shapes {a} and {b} cannot have the shape {:?}", layout.shape))
        })?;
        if storage.shape.into_iter().fold(1, usize::saturating_mul) > MAX_RESULTS {
            return Err(invalid_launch(format!("a product has at most 2⁴⁸ elements, and not {:?}", layout.shape)));
        }
        let sink = function!(|(index, sum): ([usize; 3], T::Sum)| {
            let element = entry(&mut elements[..], storage.offset(index));
            *element = call(f, (without_negative_zero::<T>(sum), *element, last_axes::<D>(index)));
        });
        self.multiply(&Product { sizes, operands: [a.on_left(), b.on_right()], sink })
    }

    fn multiply<T: Element>(&self, product: &Product<T>) -> Result<Event> {
        let (device, Sizes { batches, rows, columns, .. }) = (self.device(), product.sizes);
        if [batches, rows, columns].contains(&0) {
            self.depends_on(&Event::default())
        } else if hopper::suits(device, product) {
            hopper::multiply(self, product)
        } else if device.has(Aspect::Cpu) || !tiled::suits::<T>(device) {
            packed::multiply(self, product)
        } else {
            tiled::multiply(self, product)
        }
    }
}

/// A batch of products whose shapes fit.
struct Product<'a, T: Element> {
    sizes: Sizes,
    operands: [Operand<'a, T>; 2],
    sink: HostSink<'a, T::Sum>,
}

/// Takes a finished sum after its batch, row and column. **Those have to be within the sizes.**
type Sink<S> = Callable<([usize; 3], S), ()>;
/// The same, before a kernel has captured it.
type HostSink<'a, S> = Function<'a, ([usize; 3], S), ()>;

#[library]
#[derive(Clone, Copy)]
struct Sizes {
    batches: usize,
    rows: usize,
    columns: usize,
    /// The number of terms in each sum.
    depth: usize,
}

impl Sizes {
    fn of(a: [usize; 3], b: [usize; 3], [batches, rows, columns]: [usize; 3]) -> Option<Self> {
        let depth = a[2];
        let fits = |[count, shape @ ..]: [usize; 3], expected| (count == 1 || count == batches) && shape == expected;
        (fits(a, [rows, depth]) && fits(b, [depth, columns])).then_some(Self { batches, rows, columns, depth })
    }
}

#[library]
impl Sizes {
    /// Gives the sink those of some neighbouring sums that exist. One test nearly always serves all of them, so that
    /// their stores can merge.
    fn finish<S: Copy, const N: usize>(self, sink: Sink<S>, [batch, row, first]: [usize; 3], sums: [S; N]) {
        if (row < self.rows) & (first + N <= self.columns) {
            #[unroll]
            for offset in 0..N {
                sink.call(([batch, row, first + offset], sums[offset]));
            }
        } else if (row < self.rows) & !self.columns.is_multiple_of(N) {
            // The sums move along, since an index that varies would keep them out of registers.
            let mut rest = sums;
            #[unroll(1)]
            for column in first..self.columns {
                sink.call(([batch, row, column], rest[0]));
                rest = std::array::from_fn(|offset| rest[(offset + 1) % N]);
            }
        }
    }
}

/// Kernels pad a sum with terms of zero, which may change the sign of one that has underflowed. Products of the narrow
/// types that a matrix unit rounds in its own way are spared the instruction.
#[library]
fn without_negative_zero<T: Element>(sum: T::Sum) -> T::Sum {
    if const { size_of::<T>() < 8 } && T::__has_unit() { sum } else { sum + T::Sum::ZERO }
}

#[library]
fn last_axes<const D: usize>(index: [usize; 3]) -> [usize; D] {
    std::array::from_fn(|axis| index[axis + 3 - D])
}
