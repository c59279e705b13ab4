//! Filters a signal. A work-group stages its part of the signal, and the taps, in local memory.

use crate::suite::prelude::*;

const MOST_TAPS: usize = 128;
const GROUP: usize = 256;

#[device]
fn filtered(window: &[f32], taps: &[f32]) -> f32 {
    window.iter().zip(taps).map(|(x, tap)| x * tap).sum()
}

#[kernel(contract)]
fn filter(item: NdItem, out: &mut [f32], signal: &[f32], taps: &[f32]) {
    let (window, staged) = (item.local_array::<f32, { GROUP + MOST_TAPS }>(), item.local_array::<f32, MOST_TAPS>());
    let (t, size) = (item.local_id(), item.local_range());
    for k in (t..size + taps.len()).step_by(size) {
        window[k] = signal[item.group_id() * size + k];
    }
    if t < taps.len() {
        staged[t] = taps[t];
    }
    item.barrier();
    out[item.global_id()] = filtered(&window[t..], &staged[..taps.len()]);
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict out, const float* restrict signal, const float* restrict taps, int count) {
    __shared__ float window[256 + 128], staged[128];
    int t = threadIdx.x;
    for (int k = t; k < blockDim.x + count; k += blockDim.x) window[k] = signal[blockIdx.x * blockDim.x + k];
    if (t < count) staged[t] = taps[t];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < count; k++) sum += window[t + k] * staged[k];
    out[id_x()] = sum;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (group, count) = (bench.size(GROUP, GROUP, 8), bench.size(61, 61, 5));
    let n = group * bench.size(40_000, 400, 2);
    let (signal, taps) = (bench.random::<f32>(n + count, 1)?, bench.random::<f32>(count, 2)?);
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-5,
        ours: &|out| bench.queue.parallel_for(NdRange::new(n, group), filter(out, &signal.device, &taps.device)),
        rayon: &|out| fill(out, |i| filtered(&signal.host[i..], &taps.host)),
        grids: &[grid([n], [group])],
        arguments: &[&signal, &taps, &count],
    })
}
