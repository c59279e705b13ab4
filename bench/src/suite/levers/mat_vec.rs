//! A matrix times a vector. An item walks its own long row.

use crate::suite::prelude::*;

#[device]
fn row_times(i: usize, a: &[f32], x: &[f32]) -> f32 {
    a[i * x.len()..][..x.len()].iter().zip(x).map(|(a, x)| a * x).sum()
}

#[kernel(contract)]
fn mat_vec(item: Item, y: &mut [f32], a: &[f32], x: &[f32]) {
    y[item.id()] = row_times(item.id(), a, x);
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict y, const float* restrict a, const float* restrict x, int rows, int columns) {
    int i = id_x();
    if (i >= rows) return;
    float s = 0;
    for (int j = 0; j < columns; j++) s += a[i * columns + j] * x[j];
    y[i] = s;
}
// Loads of 16 bytes, unrolling, and smaller blocks.
KERNEL by_hand(float* restrict y, const float4* restrict a, const float4* restrict x, int, int) {
    float s = 0;
#pragma unroll 8
    for (int j = 0; j < 1024; j++) {
        float4 p = a[id_x() * 1024 + j], q = x[j];
        s += p.x * q.x, s += p.y * q.y, s += p.z * q.z, s += p.w * q.w;
    }
    y[id_x()] = s;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (rows, columns) = (bench.size(16384, 2048, 9), bench.size(4096, 4096, 20));
    let (a, x) = (bench.random(rows * columns, 1)?, bench.random(columns, 2)?);
    bench.compare(Case {
        output: Buffer::zeroed(rows),
        tolerance: 1e-5,
        ours: &|y| bench.queue.parallel_for(rows, mat_vec(y, &a.device, &x.device)),
        rayon: &|y| fill(y, |i| row_times(i, &a.host, &x.host)),
        grids: &[grid([rows], [256]), grid([rows], [64])],
        arguments: &[&a, &x, &rows, &columns],
    })
}
