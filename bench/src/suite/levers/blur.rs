//! A 7×7 filter over a padded image. The radius is an argument.

use crate::suite::prelude::*;

#[device]
fn filtered([row, column]: [usize; 2], x: &[f32], weights: &[f32], width: usize, r: usize) -> f32 {
    let mut sum = 0.0;
    for a in 0..=2 * r {
        for b in 0..=2 * r {
            sum += weights[a * (2 * r + 1) + b] * x[(row + a) * (width + 2 * r) + column + b];
        }
    }
    sum
}

#[kernel(contract)]
fn blur(item: Item<2>, y: &mut [f32], x: &[f32], weights: &[f32], width: usize, r: usize) {
    let [row, column] = item.id();
    y[row * width + column] = filtered([row, column], x, weights, width, r);
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict y, const float* restrict x, const float* restrict k, int w, int r) {
    int row = id_y(), col = id_x();
    if (row >= w || col >= w) return;
    float s = 0;
    for (int a = 0; a <= 2 * r; a++)
        for (int b = 0; b <= 2 * r; b++) s += k[a * (2 * r + 1) + b] * x[(row + a) * (w + 2 * r) + col + b];
    y[row * w + col] = s;
}
// Constant sizes, and 4 rows for each thread.
KERNEL by_hand(float* restrict y, const float* restrict x, const float* restrict k, int, int) {
    const int w = 8192, r = 3, col = blockIdx.x * 32 + threadIdx.x, top = (blockIdx.y * 8 + threadIdx.y) * 4;
    float s[4] = {};
    for (int a = 0; a <= 2 * r; a++)
        for (int b = 0; b <= 2 * r; b++)
#pragma unroll
            for (int j = 0; j < 4; j++) s[j] += k[a * (2 * r + 1) + b] * x[(top + j + a) * (w + 2 * r) + col + b];
#pragma unroll
    for (int j = 0; j < 4; j++) y[(top + j) * w + col] = s[j];
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, r) = (bench.size(8192, 512, 9), 3);
    let (x, weights) = (bench.random((n + 2 * r).pow(2), 1)?, bench.random((2 * r + 1).pow(2), 2)?);
    bench.compare(Case {
        output: Buffer::zeroed(n * n),
        tolerance: 1e-5,
        ours: &|y| bench.queue.parallel_for([n, n], blur(y, &x.device, &weights.device, n, r)),
        rayon: &|y| fill_rows(y, n, |at| filtered(at, &x.host, &weights.host, n, r)),
        grids: &[grid([n, n], [8, 32]), grid([n / 4, n], [8, 32])],
        arguments: &[&x, &weights, &n, &r],
    })
}
