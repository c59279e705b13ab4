//! A convolutional layer with a rectifier, over a padded image with many channels.

use crate::suite::prelude::*;

#[device]
fn activation([filter, y, x]: [usize; 3], image: &[f32], weights: &[f32], [channels, n, k]: [usize; 3]) -> f32 {
    let (side, mut sum) = (n + k - 1, 0.0_f32);
    for channel in 0..channels {
        let taps = &weights[(filter * channels + channel) * k * k..][..k * k];
        for (a, taps) in taps.chunks(k).enumerate() {
            let pixels = &image[(channel * side + y + a) * side + x..];
            for (tap, pixel) in taps.iter().zip(pixels) {
                sum += tap * pixel;
            }
        }
    }
    sum.max(0.0)
}

#[kernel(contract)]
fn convolve(item: Item<3>, out: &mut [f32], image: &[f32], weights: &[f32], channels: usize, n: usize, k: usize) {
    let [filter, y, x] = item.id();
    out[(filter * n + y) * n + x] = activation([filter, y, x], image, weights, [channels, n, k]);
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict out, const float* restrict image, const float* restrict weights, int channels, int n,
             int k) {
    int filter = id_z(), y = id_y(), x = id_x(), side = n + k - 1;
    if (y >= n || x >= n) return;
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int a = 0; a < k; a++)
            for (int b = 0; b < k; b++)
                sum += weights[((filter * channels + c) * k + a) * k + b] * image[(c * side + y + a) * side + x + b];
    out[(filter * n + y) * n + x] = fmaxf(sum, 0);
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (channels, n, k) = (bench.size(64, 16, 3), bench.size(224, 56, 5), 3);
    let image = bench.random(channels * (n + k - 1).pow(2), 1)?;
    let weights = bench.input((channels * k).pow(2), |i| unit(i, 2) as f32 - 0.45)?;
    let one = |[line, x]: [usize; 2]| activation([line / n, line % n, x], &image.host, &weights.host, [channels, n, k]);
    bench.compare(Case {
        output: Buffer::zeroed(channels * n * n),
        tolerance: 1e-4,
        ours: &|out| {
            bench.queue.parallel_for([channels, n, n], convolve(out, &image.device, &weights.device, channels, n, k))
        },
        rayon: &|out| fill_rows(out, n, one),
        grids: &[grid([channels, n, n], [1, 8, 32])],
        arguments: &[&image, &weights, &channels, &n, &k],
    })
}
