//! The update of the trailing matrix in a blocked LU factorisation, in place and through local memory.

use crate::suite::prelude::*;

const BLOCK: usize = 16;

#[kernel(contract)]
fn trailing(item: NdItem<2>, a: &mut [f32], n: usize, offset: usize) {
    let lower = item.local_array::<[f32; BLOCK], BLOCK>();
    let upper = item.local_array::<[f32; BLOCK], BLOCK>();
    let [y, x] = item.local_id();
    let [row, column] = item.global_id().map(|id| offset + BLOCK + id);
    lower[y][x] = a[row * n + offset + x];
    upper[y][x] = a[(offset + y) * n + column];
    item.barrier();
    a[row * n + column] -= (0..BLOCK).map(|k| lower[y][k] * upper[k][x]).sum::<f32>();
}

fn by_rows(a: &mut [f32], n: usize, offset: usize) {
    let (upper, rest) = a[offset * n..].split_at_mut(BLOCK * n);
    rest.par_chunks_mut(n).for_each(|row| {
        for left in (offset + BLOCK..n).step_by(BLOCK) {
            let mut sums = [0.0; BLOCK];
            for (k, lower) in row[offset..][..BLOCK].iter().enumerate() {
                sums.iter_mut().zip(&upper[k * n + left..][..BLOCK]).for_each(|(sum, upper)| *sum += lower * upper);
            }
            row[left..].iter_mut().zip(sums).for_each(|(a, sum)| *a -= sum);
        }
    });
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict a, int n, int offset) {
    __shared__ float lower[16][16], upper[16][16];
    int y = threadIdx.y, x = threadIdx.x, row = offset + 16 + id_y(), column = offset + 16 + id_x();
    lower[y][x] = a[row * n + offset + x];
    upper[y][x] = a[(offset + y) * n + column];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < 16; k++) sum += lower[y][k] * upper[k][x];
    a[row * n + column] -= sum;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, offset) = (bench.size(2048, 1024, 48), BLOCK);
    let items = [n - offset - BLOCK; 2];
    bench.compare(Case {
        output: (0..n * n).map(|i| unit(i, 1) as f32).collect(),
        tolerance: 1e-5,
        ours: &|a| bench.queue.parallel_for(NdRange::new(items, [BLOCK; 2]), trailing(a, n, offset)),
        rayon: &|a| by_rows(a, n, offset),
        grids: &[grid(items, [BLOCK; 2])],
        arguments: &[&n, &offset],
    })
}
