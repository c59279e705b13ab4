//! One direction of an alternating-direction implicit step. An item solves its row's factored tridiagonal system.

use crate::suite::prelude::*;

#[device]
fn solve(x: &mut [f64], right: &[f64], couplings: &[f64], pivots: &[f64]) {
    let n = x.len();
    x[0] = right[0];
    for j in 1..n {
        x[j] = right[j] - x[j - 1] * couplings[j] / pivots[j - 1];
    }
    x[n - 1] /= pivots[n - 1];
    for j in (0..n - 1).rev() {
        x[j] = (x[j] - x[j + 1] * couplings[j + 1]) / pivots[j];
    }
}

#[kernel(contract)]
fn sweep(item: Item, x: &mut [f64], right: &[f64], couplings: &[f64], pivots: &[f64], n: usize) {
    let (start, end) = (item.id() * n, (item.id() + 1) * n);
    solve(&mut x[start..end], &right[start..end], &couplings[start..end], &pivots[start..end]);
}

pub(super) const CUDA: &str = "
KERNEL plain(double* restrict x, const double* restrict right, const double* restrict couplings,
             const double* restrict pivots, int n) {
    int i = id_x();
    if (i >= n) return;
    x += i * n, right += i * n, couplings += i * n, pivots += i * n;
    x[0] = right[0];
    for (int j = 1; j < n; j++) x[j] = right[j] - x[j - 1] * couplings[j] / pivots[j - 1];
    x[n - 1] /= pivots[n - 1];
    for (int j = n - 2; j >= 0; j--) x[j] = (x[j] - x[j + 1] * couplings[j + 1]) / pivots[j];
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(1000, 500, 7);
    let (right, couplings) = (bench.random(n * n, 1)?, bench.random(n * n, 2)?);
    let pivots = bench.input(n * n, |i| 2.0 + unit(i, 3))?;
    let one_row =
        |(i, x): (usize, &mut [f64])| solve(x, &right.host[i * n..], &couplings.host[i * n..], &pivots.host[i * n..]);
    bench.compare(Case {
        output: Buffer::zeroed(n * n),
        tolerance: 1e-13,
        ours: &|x| bench.queue.parallel_for(n, sweep(x, &right.device, &couplings.device, &pivots.device, n)),
        rayon: &|x| x.par_chunks_mut(n).enumerate().for_each(one_row),
        grids: &[grid([n], [64])],
        arguments: &[&right, &couplings, &pivots, &n],
    })
}
