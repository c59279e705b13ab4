//! An index in three dimensions, from a fold over arrays or from scalars.

use crate::suite::prelude::*;

#[device]
fn offset<const D: usize>(at: [usize; D], shape: [usize; D]) -> usize {
    at.iter().zip(shape).fold(0, |offset, (&i, n)| offset * n + i)
}

#[kernel]
fn idiomatic(item: Item<3>, y: &mut [f32], x: &[f32], shape: [usize; 3]) {
    y[offset(item.id(), shape)] = 2.0 * x[offset(item.id(), shape)];
}

#[kernel]
fn c_like(item: Item<3>, y: &mut [f32], x: &[f32], height: usize, width: usize) {
    let [k, j, i] = item.id();
    y[(k * height + j) * width + i] = 2.0 * x[(k * height + j) * width + i];
}

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(256, 96, 4);
    let x = bench.random::<f32>(n * n * n, 1)?.device;
    bench.pair(Pair {
        output: Buffer::zeroed(n * n * n),
        idiomatic: &|y| bench.queue.parallel_for([n; 3], idiomatic(y, &x, [n; 3])),
        c_like: &|y| bench.queue.parallel_for([n; 3], c_like(y, &x, n, n)),
    })
}
