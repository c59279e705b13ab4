//! The forward pass of back propagation. A work-group sums 16 inputs for each hidden unit, by a tree.

use crate::suite::prelude::*;

const SIDE: usize = 16;

/// The first row and the first column of the weights belong to the biases.
#[kernel(contract)]
fn forward(item: NdItem<2>, partial: &mut [f32], inputs: &[f32], weights: &[f32], hidden: usize) {
    let nodes = item.local_array::<f32, SIDE>();
    let terms = item.local_array::<[f32; SIDE], SIDE>();
    let [y, x] = item.local_id();
    let input = item.global_id()[0] + 1;
    if x == 0 {
        nodes[y] = inputs[input];
    }
    item.barrier();
    terms[y][x] = weights[input * (hidden + 1) + x + 1] * nodes[y];
    item.barrier();
    let mut stride = SIDE / 2;
    while stride > 0 {
        if y < stride {
            terms[y][x] += terms[y + stride][x];
        }
        item.barrier();
        stride /= 2;
    }
    if y == 0 {
        partial[item.group_id()[0] * hidden + x] = terms[0][x];
    }
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict partial, const float* restrict inputs, const float* restrict weights, int hidden) {
    __shared__ float nodes[16], terms[16][16];
    int y = threadIdx.y, x = threadIdx.x, input = id_y() + 1;
    if (x == 0) nodes[y] = inputs[input];
    __syncthreads();
    terms[y][x] = weights[input * (hidden + 1) + x + 1] * nodes[y];
    __syncthreads();
    for (int stride = 8; stride > 0; stride /= 2) {
        if (y < stride) terms[y][x] += terms[y + stride][x];
        __syncthreads();
    }
    if (y == 0) partial[blockIdx.y * hidden + x] = terms[0][x];
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, hidden) = (bench.size(1 << 19, 1 << 17, 32), SIDE);
    let (inputs, weights) = (bench.random::<f32>(n + 1, 1)?, bench.random::<f32>((n + 1) * (hidden + 1), 2)?);
    let one_block = |(block, sums): (usize, &mut [f32])| {
        sums.fill(0.0);
        for input in block * SIDE + 1..(block + 1) * SIDE + 1 {
            let (row, node) = (&weights.host[input * (hidden + 1) + 1..], inputs.host[input]);
            sums.iter_mut().zip(row).for_each(|(sum, weight)| *sum += weight * node);
        }
    };
    let range = NdRange::new([n, hidden], [SIDE; 2]);
    bench.compare(Case {
        output: Buffer::zeroed(n / SIDE * hidden),
        tolerance: 1e-5,
        ours: &|partial| bench.queue.parallel_for(range, forward(partial, &inputs.device, &weights.device, hidden)),
        rayon: &|partial| partial.par_chunks_mut(hidden).enumerate().for_each(one_block),
        grids: &[grid([n, hidden], [SIDE; 2])],
        arguments: &[&inputs, &weights, &hidden],
    })
}
