//! A banded sparse matrix times a vector. The entries are stored rank by rank, and each row has its own length.

use crate::suite::prelude::*;

#[device]
fn entry(row: usize, lengths: &[u32], columns: &[u32], values: &[f32], x: &[f32]) -> f32 {
    let mut sum = 0.0;
    for rank in 0..lengths[row] as usize {
        let at = rank * lengths.len() + row;
        sum += values[at] * x[columns[at] as usize];
    }
    sum
}

#[kernel(contract)]
fn multiply(item: Item, y: &mut [f32], lengths: &[u32], columns: &[u32], values: &[f32], x: &[f32]) {
    y[item.id()] = entry(item.id(), lengths, columns, values, x);
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict y, const int* restrict lengths, const int* restrict columns,
             const float* restrict values, const float* restrict x, int n) {
    int row = id_x();
    if (row >= n) return;
    float sum = 0;
    for (int rank = 0; rank < lengths[row]; rank++) sum += values[rank * n + row] * x[columns[rank * n + row]];
    y[row] = sum;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, ranks) = (bench.size(1_000_000, 40_000, 11), 27);
    let lengths = bench.input(n, |row| (ranks - bits(row, 1) as usize % 12) as u32)?;
    let columns = bench.input(n * ranks, |at| ((at + bits(at, 2) as usize % 2000) % n) as u32)?;
    let (values, x) = (bench.random(n * ranks, 3)?, bench.random(n, 4)?);
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-5,
        ours: &|y| {
            bench.queue.parallel_for(n, multiply(y, &lengths.device, &columns.device, &values.device, &x.device))
        },
        rayon: &|y| fill(y, |row| entry(row, &lengths.host, &columns.host, &values.host, &x.host)),
        grids: &[grid([n], [128])],
        arguments: &[&lengths, &columns, &values, &x, &n],
    })
}
