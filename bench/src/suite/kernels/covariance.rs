//! The covariance of each pair of a table's columns.

use crate::suite::prelude::*;

#[device]
fn between([a, b]: [usize; 2], table: &[f64], means: &[f64]) -> f64 {
    let products = table.chunks_exact(means.len()).map(|row| (row[a] - means[a]) * (row[b] - means[b]));
    products.sum::<f64>() / (table.len() / means.len() - 1) as f64
}

#[kernel(contract)]
fn covariance(item: Item<2>, out: &mut [f64], table: &[f64], means: &[f64]) {
    let [a, b] = item.id();
    out[a * means.len() + b] = between([a, b], table, means);
}

pub(super) const CUDA: &str = "
KERNEL plain(double* restrict out, const double* restrict table, const double* restrict means, int rows, int m) {
    int a = id_y(), b = id_x();
    if (a >= m || b >= m) return;
    double sum = 0;
    for (int i = 0; i < rows; i++) sum += (table[i * m + a] - means[a]) * (table[i * m + b] - means[b]);
    out[a * m + b] = sum / (rows - 1);
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (rows, m) = (bench.size(1400, 260, 7), bench.size(1200, 200, 6));
    let (table, means) = (bench.random(rows * m, 1)?, bench.random(m, 2)?);
    bench.compare(Case {
        output: Buffer::zeroed(m * m),
        tolerance: 1e-13,
        ours: &|out| bench.queue.parallel_for([m, m], covariance(out, &table.device, &means.device)),
        rayon: &|out| fill_rows(out, m, |at| between(at, &table.host, &means.host)),
        grids: &[grid([m, m], [8, 32])],
        arguments: &[&table, &means, &rows, &m],
    })
}
