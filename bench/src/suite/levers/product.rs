//! The textbook matrix product.

use crate::suite::prelude::*;

#[device]
fn entry([i, j]: [usize; 2], a: &[f32], b: &[f32], n: usize) -> f32 {
    (0..n).map(|k| a[i * n + k] * b[k * n + j]).sum()
}

#[kernel(contract)]
fn product(item: Item<2>, c: &mut [f32], a: &[f32], b: &[f32], n: usize) {
    let [i, j] = item.id();
    c[i * n + j] = entry([i, j], a, b, n);
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict c, const float* restrict a, const float* restrict b, int n) {
    int i = id_y(), j = id_x();
    if (i >= n || j >= n) return;
    float s = 0;
    for (int k = 0; k < n; k++) s += a[i * n + k] * b[k * n + j];
    c[i * n + j] = s;
}
// A constant size, known alignment, and 4 by 4 entries for each thread.
KERNEL by_hand(float* restrict c, const float* restrict a, const float* restrict b, int) {
    const int n = 2048, j0 = (blockIdx.x * 16 + threadIdx.x) * 4, i0 = (blockIdx.y * 16 + threadIdx.y) * 4;
    a = (const float*)__builtin_assume_aligned(a, 16), b = (const float*)__builtin_assume_aligned(b, 16);
    float s[4][4] = {};
#pragma unroll 4
    for (int k = 0; k < n; k++)
#pragma unroll
        for (int i = 0; i < 4; i++)
#pragma unroll
            for (int j = 0; j < 4; j++) s[i][j] += a[(i0 + i) * n + k] * b[k * n + j0 + j];
#pragma unroll
    for (int i = 0; i < 4; i++)
#pragma unroll
        for (int j = 0; j < 4; j++) c[(i0 + i) * n + j0 + j] = s[i][j];
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(2048, 288, 9);
    let (a, b) = (bench.random(n * n, 1)?, bench.random(n * n, 2)?);
    bench.compare(Case {
        output: Buffer::zeroed(n * n),
        tolerance: 1e-5,
        ours: &|c| bench.queue.parallel_for([n, n], product(c, &a.device, &b.device, n)),
        rayon: &|c| fill_rows(c, n, |at| entry(at, &a.host, &b.host, n)),
        grids: &[grid([n, n], [16, 16]), grid([n / 4, n / 4], [16, 16])],
        arguments: &[&a, &b, &n],
    })
}
