//! A product of rectangular matrices through tiles in local memory. The tiles do not divide them.

use crate::suite::prelude::*;

const TILE: usize = 16;

#[kernel(contract)]
fn multiply(item: NdItem<2>, c: &mut [f32], a: &[f32], b: &[f32], m: usize, n: usize, depth: usize) {
    let a_tile = item.local_array::<[f32; TILE], TILE>();
    let b_tile = item.local_array::<[f32; TILE], TILE>();
    let ([y, x], [i, j]) = (item.local_id(), item.global_id());
    let mut sum = 0.0;
    for start in (0..depth).step_by(TILE) {
        a_tile[y][x] = if i < m && start + x < depth { a[i * depth + start + x] } else { 0.0 };
        b_tile[y][x] = if j < n && start + y < depth { b[(start + y) * n + j] } else { 0.0 };
        item.barrier();
        for k in 0..TILE {
            sum += a_tile[y][k] * b_tile[k][x];
        }
        item.barrier();
    }
    if i < m && j < n {
        c[i * n + j] = sum;
    }
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict c, const float* restrict a, const float* restrict b, int m, int n, int depth) {
    __shared__ float a_tile[16][16], b_tile[16][16];
    int y = threadIdx.y, x = threadIdx.x, i = id_y(), j = id_x();
    float sum = 0;
    for (int start = 0; start < depth; start += 16) {
        a_tile[y][x] = i < m && start + x < depth ? a[i * depth + start + x] : 0;
        b_tile[y][x] = j < n && start + y < depth ? b[(start + y) * n + j] : 0;
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    if (i < m && j < n) c[i * n + j] = sum;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (m, n, depth) = (bench.size(1000, 200, 5), bench.size(1100, 220, 18), bench.size(1210, 242, 19));
    let (a, b) = (bench.random::<f32>(m * depth, 1)?, bench.random::<f32>(depth * n, 2)?);
    let one_row = |(c, a): (&mut [f32], &[f32])| {
        c.fill(0.0);
        for (a, b) in a.iter().zip(b.host.chunks(n)) {
            c.iter_mut().zip(b).for_each(|(c, b)| *c += a * b);
        }
    };
    let range = NdRange::covering([m, n], [TILE; 2]);
    bench.compare(Case {
        output: Buffer::zeroed(m * n),
        tolerance: 1e-5,
        ours: &|c| bench.queue.parallel_for(range, multiply(c, &a.device, &b.device, m, n, depth)),
        rayon: &|c| c.par_chunks_mut(n).zip(a.host.par_chunks(depth)).for_each(one_row),
        grids: &[grid([m, n], [TILE; 2])],
        arguments: &[&a, &b, &m, &n, &depth],
    })
}
