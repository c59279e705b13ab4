//! One step of Gaussian elimination, which subtracts multiples of the row `t` from the rows below it.

use crate::suite::prelude::*;

#[kernel(contract)]
fn eliminate(item: Item<2>, a: &mut [f32], multipliers: &[f32], n: usize, t: usize) {
    let [y, x] = item.id();
    let (i, j) = (t + 1 + y, t + x);
    a[i * n + j] -= multipliers[i] * a[t * n + j];
}

fn by_rows(a: &mut [f32], multipliers: &[f32], n: usize, t: usize) {
    let (pivot, rest) = a[t * n..].split_at_mut(n);
    rest.par_chunks_mut(n).zip(&multipliers[t + 1..]).for_each(|(row, multiplier)| {
        row[t..].iter_mut().zip(&pivot[t..]).for_each(|(a, pivot)| *a -= multiplier * pivot);
    });
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict a, const float* restrict multipliers, int n, int t) {
    int i = t + 1 + id_y(), j = t + id_x();
    if (i < n && j < n) a[i * n + j] -= multipliers[i] * a[t * n + j];
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, t) = (bench.size(2048, 2048, 10), bench.size(101, 101, 2));
    let (multipliers, items) = (bench.random(n, 1)?, [n - t - 1, n - t]);
    bench.compare(Case {
        output: (0..n * n).map(|i| unit(i, 2) as f32).collect(),
        tolerance: 1e-6,
        ours: &|a| bench.queue.parallel_for(items, eliminate(a, &multipliers.device, n, t)),
        rayon: &|a| by_rows(a, &multipliers.host, n, t),
        grids: &[grid(items, [8, 32])],
        arguments: &[&multipliers, &n, &t],
    })
}
