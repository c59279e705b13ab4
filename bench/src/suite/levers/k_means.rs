//! Finds each point's nearest centre. An item reads its own short row again for each centre.

use crate::suite::prelude::*;

#[device]
fn nearest(point: &[f32], centres: &[f32]) -> u32 {
    let (mut best, mut least) = (0, f32::INFINITY);
    for (index, centre) in centres.chunks_exact(point.len()).enumerate() {
        let distance: f32 = point.iter().zip(centre).map(|(p, c)| (p - c) * (p - c)).sum();
        if distance < least {
            (best, least) = (index as u32, distance);
        }
    }
    best
}

#[kernel(contract)]
fn assign(item: Item, labels: &mut [u32], points: &[f32], centres: &[f32], features: usize) {
    labels[item.id()] = nearest(&points[item.id() * features..][..features], centres);
}

pub(super) const CUDA: &str = "
__device__ int nearest(const float* restrict point, const float* restrict centres, int features, int clusters) {
    int best = 0;
    float least = INFINITY;
    for (int c = 0; c < clusters; c++) {
        float distance = 0;
        for (int f = 0; f < features; f++) {
            float d = point[f] - centres[c * features + f];
            distance += d * d;
        }
        if (distance < least) best = c, least = distance;
    }
    return best;
}
KERNEL plain(int* restrict labels, const float* restrict points, const float* restrict centres, int n, int f, int c) {
    if (int i = id_x(); i < n) labels[i] = nearest(points + i * f, centres, f, c);
}
// Constant sizes, so that the row stays in registers.
KERNEL by_hand(int* restrict labels, const float* restrict points, const float* restrict centres, int, int, int) {
    labels[id_x()] = nearest(points + id_x() * 32, centres, 32, 32);
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, features, clusters) = (bench.size(1 << 18, 1 << 14, 20), 32, 32);
    // Whole numbers keep the distances exact, so that fusing cannot break a tie.
    let rows = |count: usize, salt| bench.input(count * features, |i| f32::from(bits(i, salt) as u8));
    let (points, centres) = (rows(n, 1)?, rows(clusters, 2)?);
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 0.0,
        ours: &|labels| bench.queue.parallel_for(n, assign(labels, &points.device, &centres.device, features)),
        rayon: &|labels| fill(labels, |i| nearest(&points.host[i * features..][..features], &centres.host)),
        grids: &[grid([n], [256]), grid([n], [256])],
        arguments: &[&points, &centres, &n, &features, &clusters],
    })
}
