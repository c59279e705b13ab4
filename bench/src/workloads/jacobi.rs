//! A time loop as a user writes it: 200 Jacobi steps on a square, with a swap after each and no graph.

use std::mem;

use sycl_rs::prelude::*;

use super::{Launch, checked};
use crate::Result;
use crate::harness::{check, unit};

const STEPS: usize = 200;

/// The mean of a cell's neighbours. The border keeps its values.
#[device]
pub(super) fn relaxed(old: &[f32], n: usize, i: usize) -> f32 {
    let (y, x) = (i / n, i % n);
    let is_inside = x > 0 && y > 0 && x < n - 1 && y < n - 1;
    if is_inside { 0.25 * (old[i - 1] + old[i + 1] + old[i - n] + old[i + n]) } else { old[i] }
}

#[kernel]
fn step(item: Item, new: &mut [f32], old: &[f32], n: usize) {
    new[item.id()] = relaxed(old, n, item.id());
}

pub(crate) fn plain(queue: &Queue, n: usize) -> Result<Launch<'_>> {
    let mut expected = Vec::from_iter((0..n * n).map(|i| unit(i, 2) as f32));
    let grids = [Buffer::from(&expected), Buffer::zeroed(n * n)];
    let steps = move |[old, new]: &mut [Buffer<f32>; 2]| {
        (0..STEPS).try_for_each(|_| queue.parallel_for(n * n, step(new, old, n)).map(|_| mem::swap(old, new)))
    };
    (0..STEPS).for_each(|_| expected = (0..n * n).map(|i| relaxed(&expected, n, i)).collect());
    checked(grids, steps, |[old, _]| check(&old.to_vec()?, 1e-6, |i| expected[i].into()))
}
