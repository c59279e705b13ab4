//! Multiplies the last axis of a cube by a matrix, as in multiresolution analysis.

use crate::suite::prelude::*;

#[kernel(contract)]
fn transform(item: Item<3>, out: &mut [f64], cube: &[f64], matrix: &[f64], n: usize) {
    let [r, q, p] = item.id();
    let line = &cube[(r * n + q) * n..][..n];
    out[(r * n + q) * n + p] = line.iter().enumerate().map(|(s, x)| x * matrix[s * n + p]).sum();
}

pub(super) const CUDA: &str = "
KERNEL plain(double* restrict out, const double* restrict cube, const double* restrict matrix, int n) {
    int r = id_z(), q = id_y(), p = id_x();
    if (q >= n || p >= n) return;
    double sum = 0;
    for (int s = 0; s < n; s++) sum += cube[(r * n + q) * n + s] * matrix[s * n + p];
    out[(r * n + q) * n + p] = sum;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(150, 50, 3);
    let (cube, matrix) = (bench.random::<f64>(n * n * n, 1)?, bench.random::<f64>(n * n, 2)?);
    let one_line = |(out, line): (&mut [f64], &[f64])| {
        out.fill(0.0);
        for (x, row) in line.iter().zip(matrix.host.chunks(n)) {
            out.iter_mut().zip(row).for_each(|(out, factor)| *out += x * factor);
        }
    };
    bench.compare(Case {
        output: Buffer::zeroed(n * n * n),
        tolerance: 1e-12,
        ours: &|out| bench.queue.parallel_for([n; 3], transform(out, &cube.device, &matrix.device, n)),
        rayon: &|out| out.par_chunks_mut(n).zip(cube.host.par_chunks(n)).for_each(one_line),
        grids: &[grid([n; 3], [1, 8, 32])],
        arguments: &[&cube, &matrix, &n],
    })
}
