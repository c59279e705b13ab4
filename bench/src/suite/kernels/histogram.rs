//! Counts bytes. Each work-group strides over them, with bins of its own in local memory.

use crate::suite::prelude::*;

#[kernel]
fn count(item: NdItem, totals: &[Atomic<u32>], bytes: &[u8]) {
    let bins = item.local_array::<u32, 256>();
    let own_bins = || (item.local_id()..256).step_by(item.local_range());
    for bin in own_bins() {
        bins[bin] = 0;
    }
    item.barrier();
    for i in (item.global_id()..bytes.len()).step_by(item.global_range()) {
        Atomic::from_mut(&mut bins[usize::from(bytes[i])]).fetch_add(1);
    }
    item.barrier();
    for bin in own_bins() {
        totals[bin].fetch_add(bins[bin]);
    }
}

fn count_by_chunks(totals: &mut [u32], bytes: &[u8]) {
    let count = |chunk: &[u8]| {
        let mut bins = [0; 256];
        chunk.iter().for_each(|&byte| bins[usize::from(byte)] += 1);
        bins
    };
    for bins in Vec::from_par_iter(bytes.par_chunks(1 << 16).map(count)) {
        totals.iter_mut().zip(bins).for_each(|(total, bin)| *total = total.wrapping_add(bin));
    }
}

pub(super) const CUDA: &str = "
KERNEL plain(unsigned* restrict totals, const uint8_t* restrict bytes, int n) {
    __shared__ unsigned bins[256];
    for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) bins[bin] = 0;
    __syncthreads();
    for (int i = id_x(); i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[bytes[i]], 1);
    __syncthreads();
    for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) atomicAdd(&totals[bin], bins[bin]);
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, items) = (bench.size(1 << 27, 1 << 23, 700), 256 * bench.size(1024, 64, 2));
    let bytes = bench.input(n, |i| bits(i, 1) as u8 / 2 + bits(i, 2) as u8 / 2)?;
    bench.compare(Case {
        output: Buffer::zeroed(256),
        tolerance: 0.0,
        ours: &|totals| bench.queue.parallel_for(NdRange::new(items, 256), count(totals, &bytes.device)),
        rayon: &|totals| count_by_chunks(totals, &bytes.host),
        grids: &[grid([items], [256])],
        arguments: &[&bytes, &n],
    })
}
