//! Adds two outer products to a matrix, in place.

use crate::suite::prelude::*;

#[kernel(contract)]
fn update(item: Item<2>, a: &mut [f64], u1: &[f64], v1: &[f64], u2: &[f64], v2: &[f64]) {
    let [i, j] = item.id();
    a[i * v1.len() + j] += u1[i] * v1[j] + u2[i] * v2[j];
}

pub(super) const CUDA: &str = "
KERNEL plain(double* restrict a, const double* restrict u1, const double* restrict v1, const double* restrict u2,
             const double* restrict v2, int n) {
    int i = id_y(), j = id_x();
    if (i < n && j < n) a[i * n + j] += u1[i] * v1[j] + u2[i] * v2[j];
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(4000, 1400, 9);
    let (u1, v1) = (bench.random::<f64>(n, 1)?, bench.random::<f64>(n, 2)?);
    let (u2, v2) = (bench.random::<f64>(n, 3)?, bench.random::<f64>(n, 4)?);
    let one_row = |(i, row): (usize, &mut [f64])| {
        for ((a, v1), v2) in row.iter_mut().zip(&v1.host).zip(&v2.host) {
            *a += u1.host[i] * v1 + u2.host[i] * v2;
        }
    };
    bench.compare(Case {
        output: (0..n * n).map(|i| unit(i, 5)).collect(),
        tolerance: 1e-14,
        ours: &|a| bench.queue.parallel_for([n, n], update(a, &u1.device, &v1.device, &u2.device, &v2.device)),
        rayon: &|a| a.par_chunks_mut(n).enumerate().for_each(one_row),
        grids: &[grid([n, n], [8, 32])],
        arguments: &[&u1, &v1, &u2, &v2, &n],
    })
}
