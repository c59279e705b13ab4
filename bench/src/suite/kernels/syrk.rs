//! A symmetric rank-k update of a lower triangle.

use crate::suite::prelude::*;

#[device]
fn updated(c: f64, [i, j]: [usize; 2], a: &[f64], m: usize, alpha: f64, beta: f64) -> f64 {
    let row = |i: usize| &a[i * m..(i + 1) * m];
    beta * c + alpha * row(i).iter().zip(row(j)).map(|(x, y)| x * y).sum::<f64>()
}

#[kernel(contract)]
fn syrk(item: Item<2>, c: &mut [f64], a: &[f64], n: usize, m: usize, alpha: f64, beta: f64) {
    let [i, j] = item.id();
    if j <= i {
        c[i * n + j] = updated(c[i * n + j], [i, j], a, m, alpha, beta);
    }
}

pub(super) const CUDA: &str = "
KERNEL plain(double* restrict c, const double* restrict a, int n, int m, double alpha, double beta) {
    int i = id_y(), j = id_x();
    if (i >= n || j > i) return;
    double sum = 0;
    for (int k = 0; k < m; k++) sum += a[i * m + k] * a[j * m + k];
    c[i * n + j] = beta * c[i * n + j] + alpha * sum;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, m, alpha, beta) = (bench.size(1200, 360, 9), bench.size(500, 300, 7), 1.5, 0.5);
    let a = bench.random(n * m, 1)?;
    let one_row = |(i, row): (usize, &mut [f64])| {
        row[..=i].iter_mut().enumerate().for_each(|(j, c)| *c = updated(*c, [i, j], &a.host, m, alpha, beta));
    };
    bench.compare(Case {
        output: (0..n * n).map(|i| unit(i, 2)).collect(),
        tolerance: 1e-13,
        ours: &|c| bench.queue.parallel_for([n, n], syrk(c, &a.device, n, m, alpha, beta)),
        rayon: &|c| c.par_chunks_mut(n).enumerate().for_each(one_row),
        grids: &[grid([n, n], [16, 16])],
        arguments: &[&a, &n, &m, &alpha, &beta],
    })
}
