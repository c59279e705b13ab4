//! Factors many small symmetric matrices, one for each item.

use crate::suite::prelude::*;

const N: usize = 6;
type Matrix = [[f32; N]; N];

#[device]
fn factor(a: &Matrix) -> Matrix {
    let mut lower = [[0.0_f32; N]; N];
    for i in 0..N {
        for j in 0..=i {
            let rest = a[i][j] - (0..j).map(|k| lower[i][k] * lower[j][k]).sum::<f32>();
            lower[i][j] = if i == j { rest.sqrt() } else { rest / lower[j][j] };
        }
    }
    lower
}

#[kernel(contract)]
fn factor_all(item: Item, factors: &mut [Matrix], matrices: &[Matrix]) {
    factors[item.id()] = factor(&matrices[item.id()]);
}

pub(super) const CUDA: &str = "
struct Matrix { float at[6][6]; };
KERNEL plain(Matrix* restrict factors, const Matrix* restrict matrices, int n) {
    int m = id_x();
    if (m >= n) return;
    Matrix lower = {};
    for (int i = 0; i < 6; i++)
        for (int j = 0; j <= i; j++) {
            float rest = matrices[m].at[i][j];
            for (int k = 0; k < j; k++) rest -= lower.at[i][k] * lower.at[j][k];
            lower.at[i][j] = i == j ? sqrtf(rest) : rest / lower.at[j][j];
        }
    factors[m] = lower;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(500_000, 20_000, 3);
    let entry = |m, i: usize, j: usize| unit(m, (i.max(j) * N + i.min(j)) as u64) as f32 + f32::from(i == j) * N as f32;
    let matrices = bench.input(n, |m| std::array::from_fn(|i| std::array::from_fn(|j| entry(m, i, j))))?;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-5,
        ours: &|factors| bench.queue.parallel_for(n, factor_all(factors, &matrices.device)),
        rayon: &|factors| fill(factors, |m| factor(&matrices.host[m])),
        grids: &[grid([n], [128])],
        arguments: &[&matrices, &n],
    })
}
