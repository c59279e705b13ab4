//! The softened gravity between all pairs of bodies, which pass through local memory a tile at a time.

use crate::suite::prelude::*;

const LARGEST_TILE: usize = 256;

/// A body is three coordinates and a mass.
#[device]
fn pull(on: [f32; 4], [x, y, z, mass]: [f32; 4]) -> Vec3 {
    let apart = Vec3::new(x - on[0], y - on[1], z - on[2]);
    let inverse = sycl_rs::math::rsqrt(apart.dot(apart) + 0.01);
    apart * (mass * inverse * inverse * inverse)
}

#[kernel(contract)]
fn accelerate(item: NdItem, accelerations: &mut [Vec3], bodies: &[[f32; 4]]) {
    let tile = item.local_array::<[f32; 4], LARGEST_TILE>();
    let (own, mut sum) = (bodies[item.global_id()], Vec3::default());
    for chunk in bodies.chunks_exact(item.local_range()) {
        tile[item.local_id()] = chunk[item.local_id()];
        item.barrier();
        for &other in &tile[..chunk.len()] {
            sum = sum + pull(own, other);
        }
        item.barrier();
    }
    accelerations[item.global_id()] = sum;
}

pub(super) const CUDA: &str = "
KERNEL plain(Vec3* restrict accelerations, const float4* restrict bodies, int n) {
    __shared__ float4 tile[256];
    float4 own = bodies[id_x()];
    Vec3 sum = {};
    for (int start = 0; start < n; start += blockDim.x) {
        tile[threadIdx.x] = bodies[start + threadIdx.x];
        __syncthreads();
        for (int k = 0; k < blockDim.x; k++) {
            float4 other = tile[k];
            Vec3 apart = {other.x - own.x, other.y - own.y, other.z - own.z};
            float inverse = rsqrtf(dot(apart, apart) + 0.01f);
            sum = sum + apart * (other.w * inverse * inverse * inverse);
        }
        __syncthreads();
    }
    accelerations[id_x()] = sum;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, tile) = (bench.size(32768, 1024, 16), bench.size(LARGEST_TILE, LARGEST_TILE, 8));
    let bodies = bench.input(n, |i| {
        let Vec3 { x, y, z } = Vec3::random(i, 1);
        [x, y, z, unit(i, 2) as f32 / n as f32]
    })?;
    let total = |i: usize| bodies.host.iter().fold(Vec3::default(), |sum, &other| sum + pull(bodies.host[i], other));
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-4,
        ours: &|out| bench.queue.parallel_for(NdRange::new(n, tile), accelerate(out, &bodies.device)),
        rayon: &|out| fill(out, total),
        grids: &[grid([n], [tile])],
        arguments: &[&bodies, &n],
    })
}
