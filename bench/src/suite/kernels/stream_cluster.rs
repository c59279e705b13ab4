//! What each point would save if a candidate became a centre. The coordinates are stored axis by axis.

use crate::suite::prelude::*;

#[device]
fn saving(i: usize, coordinates: &[f32], weights: &[f32], costs: &[f32], candidate: usize) -> f32 {
    let distance: f32 = coordinates.chunks_exact(weights.len()).map(|axis| (axis[i] - axis[candidate]).powi(2)).sum();
    (costs[i] - distance * weights[i]).max(0.0)
}

#[kernel(contract)]
fn gain(item: Item, savings: &mut [f32], coordinates: &[f32], weights: &[f32], costs: &[f32], candidate: usize) {
    savings[item.id()] = saving(item.id(), coordinates, weights, costs, candidate);
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict savings, const float* restrict coordinates, const float* restrict weights,
             const float* restrict costs, int candidate, int n, int axes) {
    int i = id_x();
    if (i >= n) return;
    float distance = 0;
    for (int axis = 0; axis < axes; axis++) {
        float d = coordinates[axis * n + i] - coordinates[axis * n + candidate];
        distance += d * d;
    }
    savings[i] = fmaxf(costs[i] - distance * weights[i], 0);
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, axes, candidate) = (bench.size(65536, 5000, 9), bench.size(256, 256, 12), 3);
    let (coordinates, weights) = (bench.random(n * axes, 1)?, bench.random(n, 2)?);
    let costs = bench.input(n, |i| unit(i, 3) as f32 * axes as f32 / 6.0)?;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 2e-4,
        ours: &|out| {
            bench.queue.parallel_for(n, gain(out, &coordinates.device, &weights.device, &costs.device, candidate))
        },
        rayon: &|out| fill(out, |i| saving(i, &coordinates.host, &weights.host, &costs.host, candidate)),
        grids: &[grid([n], [512])],
        arguments: &[&coordinates, &weights, &costs, &candidate, &n, &axes],
    })
}
