//! The softmax of each row. A work-group passes over its row three times, between collectives.

use crate::suite::prelude::*;

#[kernel(contract)]
fn softmax(item: NdItem, y: &mut [f32], x: &[f32], width: usize) {
    let start = item.group_id() * width;
    let (x, y) = (&x[start..][..width], &mut y[start..][..width]);
    let columns = || (item.local_id()..width).step_by(item.local_range());
    let largest = item.group().reduce(columns().map(|j| x[j]).fold(f32::NEG_INFINITY, f32::max), Max);
    let total = item.group().reduce(columns().map(|j| (x[j] - largest).exp()).sum::<f32>(), Plus);
    for j in columns() {
        y[j] = (x[j] - largest).exp() / total;
    }
}

fn softmax_of_row((y, x): (&mut [f32], &[f32])) {
    let largest = x.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    y.iter_mut().zip(x).for_each(|(y, x)| *y = (x - largest).exp());
    let total: f32 = y.iter().sum();
    y.iter_mut().for_each(|y| *y /= total);
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict y, const float* restrict x, int width) {
    x += blockIdx.x * width, y += blockIdx.x * width;
    float largest = -INFINITY, total = 0;
    for (int j = threadIdx.x; j < width; j += blockDim.x) largest = fmaxf(largest, x[j]);
    largest = block_reduce(largest, -INFINITY, Max());
    for (int j = threadIdx.x; j < width; j += blockDim.x) total += expf(x[j] - largest);
    total = block_reduce(total, 0.0f, Plus());
    for (int j = threadIdx.x; j < width; j += blockDim.x) y[j] = expf(x[j] - largest) / total;
}
// A constant length, so that loads and results stay in registers.
KERNEL by_hand(float* restrict y, const float* restrict x, int) {
    int first = blockIdx.x * 4096 + threadIdx.x;
    float v[16], largest = -INFINITY, total = 0;
    for (int k = 0; k < 16; k++) largest = fmaxf(largest, v[k] = x[first + 256 * k]);
    largest = block_reduce(largest, -INFINITY, Max());
    for (int k = 0; k < 16; k++) total += v[k] = expf(v[k] - largest);
    total = block_reduce(total, 0.0f, Plus());
    for (int k = 0; k < 16; k++) y[first + 256 * k] = v[k] / total;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (rows, width) = (bench.size(16384, 512, 2), bench.size(4096, 4096, 300));
    let x = bench.random(rows * width, 1)?;
    bench.compare(Case {
        output: Buffer::zeroed(rows * width),
        tolerance: 2e-8,
        ours: &|y| bench.queue.parallel_for(NdRange::new(rows * 256, 256), softmax(y, &x.device, width)),
        rayon: &|y| y.par_chunks_mut(width).zip(x.host.par_chunks(width)).for_each(softmax_of_row),
        grids: &[grid([rows * 256], [256]); 2],
        arguments: &[&x, &width],
    })
}
