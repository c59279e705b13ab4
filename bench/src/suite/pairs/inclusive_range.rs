//! A moving sum, over `0..=n` or over `0..n + 1`.

use crate::suite::prelude::*;

#[kernel]
fn idiomatic(item: Item, y: &mut [f32], x: &[f32], r: usize) {
    let mut sum = 0.0;
    for k in 0..=2 * r {
        sum += x[item.id() + k];
    }
    y[item.id()] = sum;
}

#[kernel]
fn c_like(item: Item, y: &mut [f32], x: &[f32], r: usize) {
    let mut sum = 0.0;
    for k in 0..2 * r + 1 {
        sum += x[item.id() + k];
    }
    y[item.id()] = sum;
}

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, r) = (bench.size(1 << 24, 1 << 20, 20), 12);
    let x = bench.random::<f32>(n + 2 * r, 1)?.device;
    bench.pair(Pair {
        output: Buffer::zeroed(n),
        idiomatic: &|y| bench.queue.parallel_for(n, idiomatic(y, &x, r)),
        c_like: &|y| bench.queue.parallel_for(n, c_like(y, &x, r)),
    })
}
