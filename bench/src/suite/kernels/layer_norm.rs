//! Normalises rows of `f16`, with a work-group for each.

use half::f16;

use crate::suite::prelude::*;

#[kernel(contract)]
fn normalise(item: NdItem, y: &mut [f16], x: &[f16], gains: &[f32]) {
    let (width, group) = (gains.len(), item.group());
    let start = item.group_id() * width;
    let (columns, at) = (|| (item.local_id()..width).step_by(item.local_range()), |j: usize| x[start + j].to_f32());
    let mean = group.reduce(columns().map(&at).sum::<f32>(), Plus) / width as f32;
    let variance = group.reduce(columns().map(|j| (at(j) - mean).powi(2)).sum::<f32>(), Plus) / width as f32;
    let scale = 1.0 / (variance + 1e-5).sqrt();
    for j in columns() {
        y[start + j] = f16::from_f32((at(j) - mean) * scale * gains[j]);
    }
}

fn normalise_row(y: &mut [f16], x: &[f16], gains: &[f32]) {
    let values = || x.iter().map(|x| x.to_f32());
    let mean = values().sum::<f32>() / x.len() as f32;
    let scale = 1.0 / (values().map(|x| (x - mean).powi(2)).sum::<f32>() / x.len() as f32 + 1e-5).sqrt();
    y.iter_mut().zip(values()).zip(gains).for_each(|((y, x), gain)| *y = f16::from_f32((x - mean) * scale * gain));
}

pub(super) const CUDA: &str = "
#include <cuda_fp16.h>
KERNEL plain(__half* restrict y, const __half* restrict x, const float* restrict gains, int width) {
    x += blockIdx.x * width, y += blockIdx.x * width;
    float sum = 0, squares = 0;
    for (int j = threadIdx.x; j < width; j += blockDim.x) sum += float(x[j]);
    float mean = block_reduce(sum, 0.0f, Plus()) / width;
    for (int j = threadIdx.x; j < width; j += blockDim.x) squares += (float(x[j]) - mean) * (float(x[j]) - mean);
    float scale = 1 / sqrtf(block_reduce(squares, 0.0f, Plus()) / width + 1e-5f);
    for (int j = threadIdx.x; j < width; j += blockDim.x) y[j] = __half((float(x[j]) - mean) * scale * gains[j]);
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (rows, width) = (bench.size(32768, 1024, 2), bench.size(1280, 1280, 150));
    let (x, gains) = (bench.input(rows * width, |i| f16::from_f64(unit(i, 1)))?, bench.random(width, 2)?);
    bench.compare(Case {
        output: Buffer::zeroed(rows * width),
        tolerance: 1e-3,
        ours: &|y| bench.queue.parallel_for(NdRange::new(rows * 128, 128), normalise(y, &x.device, &gains.device)),
        rayon: &|y| {
            y.par_chunks_mut(width).zip(x.host.par_chunks(width)).for_each(|(y, x)| normalise_row(y, x, &gains.host))
        },
        grids: &[grid([rows * 128], [128])],
        arguments: &[&x, &gains, &width],
    })
}
