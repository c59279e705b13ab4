//! Two iterative solvers on a square, as a user writes them. The host reads their reductions in every iteration.

use std::mem;

use sycl_rs::prelude::*;

use super::jacobi::relaxed;
use super::{Launch, checked};
use crate::Result;
use crate::harness::{check, unit};

const ITERATIONS: usize = 10;

#[kernel(contract)]
fn relax(item: Item, new: &mut [f32], old: &[f32], change: &[Reducer<f32, Plus>], n: usize) {
    let value = relaxed(old, n, item.id());
    let step = value - old[item.id()];
    new[item.id()] = value;
    change[0].combine(step * step);
}

/// Jacobi's method, which goes on while a step changes anything.
pub(crate) fn relaxation(queue: &Queue, n: usize) -> Result<Launch<'_>> {
    let mut expected = Vec::from_iter((0..n * n).map(|i| unit(i, 2) as f32));
    let (first, state) = (Buffer::from(&expected), (Buffer::zeroed(n * n), Buffer::zeroed(n * n), 0.0));
    queue.prefetch(&first)?;
    let solve = move |(old, new, last): &mut (Buffer<f32>, Buffer<f32>, f32)| {
        queue.copy(&first, old)?;
        for _ in 0..ITERATIONS {
            let mut change = Buffer::zeroed(1);
            queue.parallel_for(n * n, relax(new, old, &mut change, n))?;
            *last = change.to_vec()?[0];
            mem::swap(old, new);
            if *last == 0.0 {
                break;
            }
        }
        Ok(())
    };
    let mut before = Vec::new();
    for _ in 0..ITERATIONS {
        before = expected;
        expected = (0..n * n).map(|i| relaxed(&before, n, i)).collect();
    }
    let change = expected.iter().zip(before).map(|(new, old)| f64::from(new - old).powi(2)).sum();
    checked(state, solve, |&(_, _, last)| check(&[last], 1e-3, |_| change))
}

/// A row of Poisson's matrix times `p`. The cells outside the square are zero.
#[device]
fn laplacian(p: &[f64], n: usize, i: usize) -> f64 {
    let (y, x) = (i / n, i % n);
    let (west, east) = (if x > 0 { p[i - 1] } else { 0.0 }, if x < n - 1 { p[i + 1] } else { 0.0 });
    let (north, south) = (if y > 0 { p[i - n] } else { 0.0 }, if y < n - 1 { p[i + n] } else { 0.0 });
    4.0 * p[i] - west - east - north - south
}

#[kernel]
fn start(item: Item, x: &mut [f64], r: &mut [f64], p: &mut [f64], b: &[f64]) {
    x[item.id()] = 0.0;
    r[item.id()] = b[item.id()];
    p[item.id()] = b[item.id()];
}

#[kernel(contract)]
fn apply(item: Item, q: &mut [f64], p: &[f64], n: usize) {
    q[item.id()] = laplacian(p, n, item.id());
}

#[kernel(contract)]
fn axpby(item: Item, y: &mut [f64], a: f64, x: &[f64], b: f64) {
    y[item.id()] = a * x[item.id()] + b * y[item.id()];
}

/// Conjugate gradients. The check compares the residual that the method has carried along with the true one.
pub(crate) fn conjugate_gradients(queue: &Queue, n: usize) -> Result<Launch<'_>> {
    let (cells, source) = (n * n, |i| unit(i, 2) - 0.5);
    let b = Buffer::from(Vec::from_iter((0..cells).map(source)));
    let dot = |u: &Buffer<f64>, v: &Buffer<f64>| {
        queue.transform_reduce((u, v), Plus, function!(contract, |(u, v): (f64, f64)| u * v))
    };
    let solve = move |([x, r, p, q], residual): &mut ([Buffer<f64>; 4], f64)| {
        queue.parallel_for(cells, start(x, r, p, &b))?;
        *residual = dot(r, r)?;
        for _ in 0..ITERATIONS {
            queue.parallel_for(cells, apply(q, p, n))?;
            let (alpha, before) = (*residual / dot(p, q)?, *residual);
            queue.parallel_for(cells, axpby(x, alpha, p, 1.0))?;
            queue.parallel_for(cells, axpby(r, -alpha, q, 1.0))?;
            *residual = dot(r, r)?;
            queue.parallel_for(cells, axpby(p, 1.0, r, *residual / before))?;
            if *residual == 0.0 {
                break;
            }
        }
        Ok(())
    };
    checked(([(); 4].map(|()| Buffer::zeroed(cells)), 0.0), solve, |([x, ..], residual)| {
        let x = x.to_vec()?;
        check(&[*residual], 1e-9, |_| (0..cells).map(|i| (source(i) - laplacian(&x, n, i)).powi(2)).sum())
    })
}
