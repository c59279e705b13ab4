//! The Laplacian of a padded cube.

use crate::suite::prelude::*;

#[device]
fn laplacian([k, j, i]: [usize; 3], x: &[f32], n: usize) -> f32 {
    let m = n + 2;
    let c = ((k + 1) * m + j + 1) * m + i + 1;
    x[c - 1] + x[c + 1] + x[c - m] + x[c + m] + x[c - m * m] + x[c + m * m] - 6.0 * x[c]
}

#[kernel(contract)]
fn laplace(item: Item<3>, y: &mut [f32], x: &[f32], n: usize) {
    let [k, j, i] = item.id();
    y[(k * n + j) * n + i] = laplacian([k, j, i], x, n);
}

pub(super) const CUDA: &str = "
__device__ void point(float* restrict y, const float* restrict x, int n, int k, int j, int i) {
    int m = n + 2, c = ((k + 1) * m + j + 1) * m + i + 1;
    y[(k * n + j) * n + i] = x[c - 1] + x[c + 1] + x[c - m] + x[c + m] + x[c - m * m] + x[c + m * m] - 6 * x[c];
}
KERNEL plain(float* restrict y, const float* restrict x, int n) {
    if (id_x() < n && id_y() < n) point(y, x, n, blockIdx.z, id_y(), id_x());
}
// A constant size, and 8 planes for each thread.
KERNEL by_hand(float* restrict y, const float* restrict x, int) {
#pragma unroll
    for (int z = 0; z < 8; z++) point(y, x, 512, blockIdx.z * 8 + z, id_y(), id_x());
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(512, 160, 5);
    let x = bench.random((n + 2).pow(3), 1)?;
    bench.compare(Case {
        output: Buffer::zeroed(n * n * n),
        tolerance: 1e-5,
        ours: &|y| bench.queue.parallel_for([n; 3], laplace(y, &x.device, n)),
        rayon: &|y| fill_rows(y, n, |[line, i]| laplacian([line / n, line % n, i], &x.host, n)),
        grids: &[grid([n; 3], [1, 8, 32]), grid([n / 8, n, n], [1, 2, 128])],
        arguments: &[&x, &n],
    })
}
