//! The products that are timed, with their inputs and their checks.

use half::{bf16, f16};
use sycl_rs::math::approx;
use sycl_rs::matrix::Element;
use sycl_rs::prelude::*;

use super::joint;
use crate::Result;
use crate::harness::{check_one, unit};

pub(super) type Launch<'a> = Box<dyn FnMut() -> sycl_rs::Result<()> + 'a>;

pub(super) struct Row {
    pub name: &'static str,
    pub ty: &'static str,
    /// Batches, rows, columns and depth.
    pub sizes: [usize; 4],
    /// For each factor, `T` if it is transposed and otherwise `N`.
    pub transposes: &'static str,
    /// Makes the inputs, and checks one result.
    pub prepare: for<'a> fn(&'a Queue, &Row) -> Result<Launch<'a>>,
}

impl Row {
    /// The row as `yardstick/matrices.cu` takes it.
    pub(super) fn argument(&self) -> String {
        let Self { name, ty, sizes: [batches, m, n, k], transposes, .. } = self;
        format!("{name} {ty} {batches} {m} {n} {k} {transposes}")
    }

    pub(super) fn is_transposed(&self, side: usize) -> bool {
        self.transposes.as_bytes()[side] == b'T'
    }

    /// Compares some results with what `expected` makes of their sums and columns.
    pub(super) fn check<T: Number, R: Number>(&self, found: &[R], expected: impl Fn(f64, usize) -> f64) -> Result<()> {
        let [_, m, n, k] = self.sizes;
        let at = |side: usize, batch: usize, [rows, columns]: [usize; 2], y: usize, x: usize| {
            let index = if self.is_transposed(side) { x * rows + y } else { y * columns + x };
            element::<T>(batch * rows * columns + index, side as u64).cast::<f64>()
        };
        let tolerance = if size_of::<R>() == 2 { 1e-2 } else { 1e-3 };
        for i in (0..found.len()).step_by((found.len() / 200) | 1) {
            let (batch, y, x) = (i / (m * n), i / n % m, i % n);
            let sum = (0..k).map(|term| at(0, batch, [m, k], y, term) * at(1, batch, [k, n], term, x)).sum();
            check_one(i, found[i].cast(), tolerance, expected(sum, x))?;
        }
        Ok(())
    }
}

pub(super) const JOINT: &str = "joint_matrix";
const SQUARE: &str = "matmul";
pub(super) const SHAPES: &str = "matmul_shapes";
pub(super) const ON_CPU: &str = "matmul_cpu";

macro_rules! rows {
    ($($name:expr, $ty:ident, $sizes:expr, $transposes:literal, $prepare:expr;)*) => {
        &[$(Row { name: $name, ty: stringify!($ty), sizes: $sizes, transposes: $transposes, prepare: $prepare }),*]
    };
}

pub(super) const ROWS: &[Row] = rows! {
    JOINT, f16, [1, 4096, 4096, 4096], "NN", by_joint_matrices;
    SQUARE, f16, [1, 4096, 4096, 4096], "NN", plain::<f16, f16>;
    SQUARE, bf16, [1, 4096, 4096, 4096], "NN", plain::<bf16, bf16>;
    SQUARE, f32, [1, 4096, 4096, 4096], "NN", plain::<f32, f32>;
    SQUARE, f64, [1, 4096, 4096, 4096], "NN", plain::<f64, f64>;
    SQUARE, i8, [1, 4096, 4096, 4096], "NT", plain::<i8, i32>;
    "matmul_layer", f16, [1, 4096, 4096, 4096], "NT", layer;
    SHAPES, f16, [1, 256, 256, 256], "NN", plain::<f16, f16>;
    SHAPES, f16, [1, 1024, 1024, 1024], "NN", plain::<f16, f16>;
    SHAPES, bf16, [1, 2048, 2048, 2048], "TN", plain::<bf16, bf16>;
    SHAPES, f16, [1, 16, 8192, 8192], "NT", plain::<f16, f16>;
    SHAPES, bf16, [1, 16384, 128, 4096], "NT", plain::<bf16, bf16>;
    SHAPES, f16, [1, 8192, 8192, 128], "NN", plain::<f16, f16>;
    SHAPES, f16, [1, 256, 256, 16384], "TN", plain::<f16, f16>;
    SHAPES, f16, [1, 3001, 2999, 3003], "NN", plain::<f16, f16>;
    SHAPES, f16, [64, 512, 512, 512], "NT", plain::<f16, f16>;
    SHAPES, f32, [1, 1000, 1001, 999], "NN", plain::<f32, f32>;
    SHAPES, f32, [512, 128, 128, 128], "NN", plain::<f32, f32>;
    SHAPES, f64, [1, 8192, 256, 1024], "NT", plain::<f64, f64>;
    ON_CPU, f32, [1, 2048, 2048, 2048], "NN", plain::<f32, f32>;
    ON_CPU, f64, [1, 2048, 2048, 2048], "NN", plain::<f64, f64>;
    ON_CPU, f32, [1, 1000, 1001, 999], "TN", plain::<f32, f32>;
    ON_CPU, f64, [1, 256, 256, 256], "NT", plain::<f64, f64>;
};

/// An element of a factor, as `yardstick/matrices.cu` has it.
#[device]
pub(super) fn element<T: Number>(i: usize, side: u64) -> T {
    let is_integer = 0.5_f64.cast::<T>() == T::ZERO;
    ((unit(i, 30 + side) - 0.5) * if is_integer { 256.0 } else { 1.0 }).cast()
}

fn factors<T: Number>(queue: &Queue, row: &Row) -> Result<[Grid<T, 3>; 2]> {
    let [batches, m, n, k] = row.sizes;
    let factor = |side: usize, rows, columns| -> Result<_> {
        let shape = if row.is_transposed(side) { [batches, columns, rows] } else { [batches, rows, columns] };
        let (mut grid, side) = (Grid::zeroed(shape), side as u64);
        queue.transform(0..batches * rows * columns, grid.span_mut(), function!(|i: usize| element::<T>(i, side)))?;
        Ok(grid)
    };
    Ok([factor(0, m, k)?, factor(1, k, n)?])
}

/// Launches once, and [checks](Row::check) the results.
fn checked<'a, T: Number, R: Number>(
    row: &Row,
    mut launch: impl FnMut(&mut Grid<R, 3>) -> sycl_rs::Result<Event> + 'a,
    expected: impl Fn(f64, usize) -> f64,
) -> Result<Launch<'a>> {
    let [batches, m, n, _] = row.sizes;
    let mut c = Grid::zeroed([batches, m, n]);
    launch(&mut c)?;
    row.check::<T, R>(&c.to_vec()?, expected)?;
    Ok(Box::new(move || launch(&mut c).map(drop)))
}

fn plain<'a, T: Element + Number, R: Number>(queue: &'a Queue, row: &Row) -> Result<Launch<'a>> {
    let (grids, transposes) = (factors::<T>(queue, row)?, [0, 1].map(|side| row.is_transposed(side)));
    let launch = move |c: &mut Grid<R, 3>| {
        let [a, b] = [0, 1].map(|side| if transposes[side] { grids[side].transposed() } else { (&grids[side]).into() });
        queue.matmul(a, b, c)
    };
    checked::<T, R>(row, launch, |sum, _| sum)
}

/// A layer of a neural network: a product, a bias, and SiLU, for which cuBLAS has no epilogue.
fn layer<'a>(queue: &'a Queue, row: &Row) -> Result<Launch<'a>> {
    let [x, weights] = factors::<f16>(queue, row)?;
    let bias = (0..row.sizes[2]).map(|i| element(i, 2)).collect::<Buffer<f32>>();
    let launch = move |c: &mut Grid<f16, 3>| {
        let silu = function!(|(sum, _, [_, _, column]): (f32, f16, [usize; 3])| {
            let x = sum + bias[column];
            f16::from_f32(x * approx::recip(1.0 + approx::exp2(-std::f32::consts::LOG2_E * x)))
        });
        queue.matmul_with(&x, weights.transposed(), c, silu)
    };
    let silu = |x: f64| x / (1.0 + (-x).exp());
    checked::<f16, f16>(row, launch, |sum, column| silu(sum + element::<f64>(column, 2)))
}

fn by_joint_matrices<'a>(queue: &'a Queue, row: &Row) -> Result<Launch<'a>> {
    let ([a, b], n) = (factors::<f16>(queue, row)?.map(Grid::into_inner), row.sizes[1]);
    let [a, b] = [a, b].map(|elements| Grid::new(elements, [n, n]));
    let launch = move |c: &mut Grid<f32, 3>| joint::multiply(queue, &a, &b, &mut Grid::new(c.span_mut(), [n, n]));
    checked::<f16, f32>(row, launch, |sum, _| sum)
}
