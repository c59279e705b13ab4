//! The sparse product of a conjugate-gradient solver, with a sub-group for each row.

use crate::suite::prelude::*;

#[kernel(contract)]
fn multiply(item: NdItem, y: &mut [f64], starts: &[u32], columns: &[u32], values: &[f64], x: &[f64]) {
    let lanes = item.sub_group();
    let (lane, width) = (lanes.local_id() as usize, lanes.max_size() as usize);
    let row = item.global_id() / width;
    if row >= y.len() {
        return;
    }
    let entries = (starts[row] as usize + lane..starts[row + 1] as usize).step_by(width);
    let sum = lanes.reduce(entries.map(|k| values[k] * x[columns[k] as usize]).sum::<f64>(), Plus);
    if lane == 0 {
        y[row] = sum;
    }
}

pub(super) const CUDA: &str = "
KERNEL plain(double* restrict y, const int* restrict starts, const int* restrict columns,
             const double* restrict values, const double* restrict x, int n) {
    int row = id_x() / 32, lane = threadIdx.x % 32;
    if (row >= n) return;
    double sum = 0;
    for (int k = starts[row] + lane; k < starts[row + 1]; k += 32) sum += values[k] * x[columns[k]];
    sum = warp_reduce(sum, Plus());
    if (lane == 0) y[row] = sum;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(150_000, 20_000, 7);
    let (starts, columns) = bench.graph(n, 255)?;
    let (values, x) = (bench.random::<f64>(columns.device.len(), 1)?, bench.random::<f64>(n, 2)?);
    let range = NdRange::covering(n * bench.queue.device().sub_group_size() as usize, 128);
    let term = |k: u32| values.host[k as usize] * x.host[columns.host[k as usize] as usize];
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-13,
        ours: &|y| {
            bench.queue.parallel_for(range, multiply(y, &starts.device, &columns.device, &values.device, &x.device))
        },
        rayon: &|y| fill(y, |row| (starts.host[row]..starts.host[row + 1]).map(term).sum()),
        grids: &[grid([n * 32], [128])],
        arguments: &[&starts, &columns, &values, &x, &n],
    })
}
