//! One level of the reversible 5/3 wavelet transform. A work-group lifts a row in local memory.

use crate::suite::prelude::*;

const WIDEST: usize = 1024;

#[device]
fn predict(row: &[i32], i: usize) -> i32 {
    row[2 * i + 1] - ((row[2 * i] + row[(2 * i + 2).min(row.len() - 2)]) >> 1)
}

#[device]
fn update(row: &[i32], details: &[i32], i: usize) -> i32 {
    row[2 * i] + ((details[i.saturating_sub(1)] + details[i] + 2) >> 2)
}

#[kernel]
fn lift(item: NdItem, out: &mut [i32], samples: &[i32], width: usize) {
    let (row, details) = (item.local_array::<i32, WIDEST>(), item.local_array::<i32, WIDEST>());
    let (first, half) = (item.group_id() * width, width / 2);
    let own = |count: usize| (item.local_id()..count).step_by(item.local_range());
    for i in own(width) {
        row[i] = samples[first + i];
    }
    item.barrier();
    for i in own(half) {
        details[i] = predict(&row[..width], i);
    }
    item.barrier();
    for i in own(half) {
        out[first + i] = update(&row[..width], &details[..half], i);
        out[first + half + i] = details[i];
    }
}

fn one_row((out, row): (&mut [i32], &[i32])) {
    let (smooth, details) = out.split_at_mut(row.len() / 2);
    details.iter_mut().enumerate().for_each(|(i, detail)| *detail = predict(row, i));
    smooth.iter_mut().enumerate().for_each(|(i, smooth)| *smooth = update(row, details, i));
}

pub(super) const CUDA: &str = "
KERNEL plain(int* restrict out, const int* restrict samples, int width) {
    __shared__ int row[1024], details[1024];
    int first = blockIdx.x * width, half = width / 2;
    for (int i = threadIdx.x; i < width; i += blockDim.x) row[i] = samples[first + i];
    __syncthreads();
    for (int i = threadIdx.x; i < half; i += blockDim.x)
        details[i] = row[2 * i + 1] - ((row[2 * i] + row[min(2 * i + 2, width - 2)]) >> 1);
    __syncthreads();
    for (int i = threadIdx.x; i < half; i += blockDim.x) {
        out[first + i] = row[2 * i] + ((details[max(i - 1, 0)] + details[i] + 2) >> 2);
        out[first + half + i] = details[i];
    }
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (height, width, group) = (bench.size(20_000, 500, 2), bench.size(1000, 1000, 22), bench.size(256, 256, 4));
    let samples = bench.input(height * width, |i| (bits(i, 1) % 4096) as i32)?;
    bench.compare(Case {
        output: Buffer::zeroed(height * width),
        tolerance: 0.0,
        ours: &|out| bench.queue.parallel_for(NdRange::new(height * group, group), lift(out, &samples.device, width)),
        rayon: &|out| out.par_chunks_mut(width).zip(samples.host.par_chunks(width)).for_each(one_row),
        grids: &[grid([height * group], [group])],
        arguments: &[&samples, &width],
    })
}
