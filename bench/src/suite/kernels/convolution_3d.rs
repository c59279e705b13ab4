//! A 3×3×3 filter over a cube, whose faces are left alone.

use crate::suite::prelude::*;

#[device]
fn filtered([i, j, k]: [usize; 3], a: &[f32], weights: &[f32], n: usize) -> f32 {
    let mut sum = 0.0;
    for di in 0..3 {
        for dj in 0..3 {
            for dk in 0..3 {
                sum += weights[di * 9 + dj * 3 + dk] * a[((i + di - 1) * n + j + dj - 1) * n + k + dk - 1];
            }
        }
    }
    sum
}

#[kernel(contract)]
fn convolve(item: Item<3>, b: &mut [f32], a: &[f32], weights: &[f32], n: usize) {
    let [i, j, k] = item.id();
    if i > 0 && i < n - 1 && j > 0 && j < n - 1 && k > 0 && k < n - 1 {
        b[(i * n + j) * n + k] = filtered([i, j, k], a, weights, n);
    }
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict b, const float* restrict a, const float* restrict weights, int n) {
    int i = id_z(), j = id_y(), k = id_x();
    if (i < 1 || i >= n - 1 || j < 1 || j >= n - 1 || k < 1 || k >= n - 1) return;
    float sum = 0;
    for (int di = 0; di < 3; di++)
        for (int dj = 0; dj < 3; dj++)
            for (int dk = 0; dk < 3; dk++)
                sum += weights[di * 9 + dj * 3 + dk] * a[((i + di - 1) * n + j + dj - 1) * n + k + dk - 1];
    b[(i * n + j) * n + k] = sum;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(256, 64, 5);
    let (a, weights) = (bench.random(n * n * n, 1)?, bench.random(27, 2)?);
    let one_plane = |(i, plane): (usize, &mut [f32])| {
        for j in 1..n - 1 {
            for k in 1..n - 1 {
                plane[j * n + k] = filtered([i, j, k], &a.host, &weights.host, n);
            }
        }
    };
    bench.compare(Case {
        output: Buffer::zeroed(n * n * n),
        tolerance: 1e-5,
        ours: &|b| bench.queue.parallel_for([n, n, n], convolve(b, &a.device, &weights.device, n)),
        rayon: &|b| b.par_chunks_mut(n * n).enumerate().take(n - 1).skip(1).for_each(one_plane),
        grids: &[grid([n, n, n], [1, 8, 32])],
        arguments: &[&a, &weights, &n],
    })
}
