//! The Fourier sum that reconstructs each voxel of a magnetic resonance image from irregular samples.

use crate::suite::prelude::*;

/// A sample is a wave vector and a weight.
#[device]
fn signal(voxel: Vec3, samples: &[[f32; 4]]) -> [f32; 2] {
    samples.iter().fold([0.0; 2], |[re, im], &[x, y, z, weight]| {
        let (sin, cos) = (std::f32::consts::TAU * voxel.dot(Vec3::new(x, y, z))).sin_cos();
        [re + weight * cos, im + weight * sin]
    })
}

#[kernel(contract)]
fn reconstruct(item: Item, image: &mut [[f32; 2]], voxels: &[Vec3], samples: &[[f32; 4]]) {
    image[item.id()] = signal(voxels[item.id()], samples);
}

pub(super) const CUDA: &str = "
KERNEL plain(float2* restrict image, const Vec3* restrict voxels, const float4* restrict samples, int count, int n) {
    int i = id_x();
    if (i >= n) return;
    float re = 0, im = 0, s, c;
    for (int k = 0; k < count; k++) {
        float4 sample = samples[k];
        sincosf(6.283185307f * dot(voxels[i], Vec3{sample.x, sample.y, sample.z}), &s, &c);
        re += sample.w * c, im += sample.w * s;
    }
    image[i] = {re, im};
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, count) = (bench.size(262_144, 2048, 5), bench.size(900, 200, 6));
    let voxels = bench.input(n, |i| Vec3::random(i, 1))?;
    let samples = bench.input(count, |i| [2, 3, 4, 5].map(|salt| unit(i, salt) as f32))?;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-3,
        ours: &|image| bench.queue.parallel_for(n, reconstruct(image, &voxels.device, &samples.device)),
        rayon: &|image| fill(image, |i| signal(voxels.host[i], &samples.host)),
        grids: &[grid([n], [256])],
        arguments: &[&voxels, &samples, &count, &n],
    })
}
