//! A transposed matrix times a vector, as in the biconjugate gradient method. An item walks a column.

use crate::suite::prelude::*;

#[kernel(contract)]
fn transposed(item: Item, s: &mut [f64], a: &[f64], r: &[f64]) {
    let (j, columns) = (item.id(), s.len());
    s[j] = r.iter().enumerate().map(|(i, r)| r * a[i * columns + j]).sum();
}

/// A task has a strip of columns, and reads it row by row.
fn by_strips(s: &mut [f64], a: &[f64], r: &[f64]) {
    let (columns, width) = (s.len(), 512);
    s.par_chunks_mut(width).enumerate().for_each(|(strip, s)| {
        s.fill(0.0);
        for (row, r) in a.chunks(columns).zip(r) {
            s.iter_mut().zip(&row[strip * width..]).for_each(|(s, a)| *s += r * a);
        }
    });
}

pub(super) const CUDA: &str = "
KERNEL plain(double* restrict s, const double* restrict a, const double* restrict r, int rows, int columns) {
    int j = id_x();
    if (j >= columns) return;
    double sum = 0;
    for (int i = 0; i < rows; i++) sum += r[i] * a[i * columns + j];
    s[j] = sum;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (rows, columns) = (bench.size(2000, 1000, 9), bench.size(16_000, 4000, 21));
    let (a, r) = (bench.random(rows * columns, 1)?, bench.random(rows, 2)?);
    bench.compare(Case {
        output: Buffer::zeroed(columns),
        tolerance: 1e-13,
        ours: &|s| bench.queue.parallel_for(columns, transposed(s, &a.device, &r.device)),
        rayon: &|s| by_strips(s, &a.host, &r.host),
        grids: &[grid([columns], [256])],
        arguments: &[&a, &r, &rows, &columns],
    })
}
