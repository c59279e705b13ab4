//! The weighted sum of two matrices' products with one vector. An item accumulates into the output.

use crate::suite::prelude::*;

#[kernel(contract)]
fn multiply(item: Item, y: &mut [f32], a: &[f32], b: &[f32], x: &[f32], alpha: f32, beta: f32) {
    let (i, n) = (item.id(), x.len());
    let mut ax = 0.0;
    y[i] = 0.0;
    for j in 0..n {
        ax += a[i * n + j] * x[j];
        y[i] += b[i * n + j] * x[j];
    }
    y[i] = alpha * ax + beta * y[i];
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict y, const float* restrict a, const float* restrict b, const float* restrict x,
             float alpha, float beta, int n) {
    int i = id_x();
    if (i >= n) return;
    float ax = 0;
    y[i] = 0;
    for (int j = 0; j < n; j++) {
        ax += a[i * n + j] * x[j];
        y[i] += b[i * n + j] * x[j];
    }
    y[i] = alpha * ax + beta * y[i];
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, alpha, beta) = (bench.size(2800, 1300, 11), 1.5_f32, 1.2_f32);
    let (a, b) = (bench.random::<f32>(n * n, 1)?, bench.random::<f32>(n * n, 2)?);
    let x = bench.random::<f32>(n, 3)?;
    let entry = |i: usize| {
        let terms = a.host[i * n..].iter().zip(&b.host[i * n..]).zip(&x.host);
        let (ax, bx) = terms.fold((0.0, 0.0), |(ax, bx), ((a, b), x)| (ax + a * x, bx + b * x));
        alpha * ax + beta * bx
    };
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 2e-5,
        ours: &|y| bench.queue.parallel_for(n, multiply(y, &a.device, &b.device, &x.device, alpha, beta)),
        rayon: &|y| fill(y, entry),
        grids: &[grid([n], [256])],
        arguments: &[&a, &b, &x, &alpha, &beta, &n],
    })
}
