//! Transposes a matrix through tiles in local memory. The tiles do not divide it.

use crate::suite::prelude::*;

const TILE: usize = 32;

#[kernel]
fn transpose(item: NdItem<2>, out: &mut [f32], a: &[f32], n: usize) {
    let tile = item.local_array::<[f32; TILE + 1], TILE>();
    let ([y, x], [top, left]) = (item.local_id(), item.group_id().map(|id| id * TILE));
    let rows = || (y..TILE).step_by(item.local_range()[0]);
    for row in rows().filter(|&row| top + row < n && left + x < n) {
        tile[row][x] = a[(top + row) * n + left + x];
    }
    item.barrier();
    for row in rows().filter(|&row| left + row < n && top + x < n) {
        out[(left + row) * n + top + x] = tile[x][row];
    }
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict out, const float* restrict a, int n) {
    __shared__ float tile[32][33];
    int x = threadIdx.x, top = blockIdx.y * 32, left = blockIdx.x * 32;
    for (int row = threadIdx.y; row < 32; row += blockDim.y)
        if (top + row < n && left + x < n) tile[row][x] = a[(top + row) * n + left + x];
    __syncthreads();
    for (int row = threadIdx.y; row < 32; row += blockDim.y)
        if (left + row < n && top + x < n) out[(left + row) * n + top + x] = tile[x][row];
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(8100, 1500, 35);
    let (a, items) = (bench.random::<f32>(n * n, 1)?, [n.div_ceil(TILE) * 8, n.next_multiple_of(TILE)]);
    bench.compare(Case {
        output: Buffer::zeroed(n * n),
        tolerance: 0.0,
        ours: &|out| bench.queue.parallel_for(NdRange::new(items, [8, TILE]), transpose(out, &a.device, n)),
        rayon: &|out| fill_rows(out, n, |[i, j]| a.host[j * n + i]),
        grids: &[grid(items, [8, TILE])],
        arguments: &[&a, &n],
    })
}
