//! One step of a D3Q19 lattice Boltzmann fluid in a periodic cube, with an array for each direction.

use std::array;

use crate::suite::prelude::*;

#[rustfmt::skip]
const DIRECTIONS: [[i32; 3]; 19] = [
    [0, 0, 0], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1],
    [1, 1, 0], [-1, -1, 0], [1, -1, 0], [-1, 1, 0], [1, 0, 1], [-1, 0, -1], [1, 0, -1], [-1, 0, 1],
    [0, 1, 1], [0, -1, -1], [0, 1, -1], [0, -1, 1],
];
const FACE: f32 = 1.0 / 18.0;
const EDGE: f32 = 1.0 / 36.0;
#[rustfmt::skip]
const WEIGHTS: [f32; 19] = [
    1.0 / 3.0, FACE, FACE, FACE, FACE, FACE, FACE,
    EDGE, EDGE, EDGE, EDGE, EDGE, EDGE, EDGE, EDGE, EDGE, EDGE, EDGE, EDGE,
];

#[device]
fn upstream(at: usize, step: i32, n: usize) -> usize {
    match step {
        1 => {
            if at == 0 {
                n - 1
            } else {
                at - 1
            }
        }
        -1 => {
            if at == n - 1 {
                0
            } else {
                at + 1
            }
        }
        _ => at,
    }
}

#[device]
fn stream_and_collide([z, y, x]: [usize; 3], old: &[f32], n: usize, omega: f32) -> [f32; 19] {
    let f: [f32; 19] = array::from_fn(|q| {
        let [dx, dy, dz] = DIRECTIONS[q];
        old[((q * n + upstream(z, dz, n)) * n + upstream(y, dy, n)) * n + upstream(x, dx, n)]
    });
    let vector = |[x, y, z]: [i32; 3]| Vec3::new(x as f32, y as f32, z as f32);
    let density: f32 = f.iter().sum();
    let u = f.iter().zip(DIRECTIONS).fold(Vec3::default(), |sum, (&f, c)| sum + vector(c) * f) * (1.0 / density);
    array::from_fn(|q| {
        let along = vector(DIRECTIONS[q]).dot(u);
        let equilibrium = WEIGHTS[q] * density * (1.0 + 3.0 * along + 4.5 * along * along - 1.5 * u.dot(u));
        f[q] + omega * (equilibrium - f[q])
    })
}

#[kernel(contract)]
fn step(item: Item<3>, new: &mut [f32], old: &[f32], n: usize, omega: f32) {
    let [z, y, x] = item.id();
    for (q, f) in stream_and_collide([z, y, x], old, n, omega).into_iter().enumerate() {
        new[((q * n + z) * n + y) * n + x] = f;
    }
}

/// A task has one plane of each direction.
fn step_by_planes(new: &mut [f32], old: &[f32], n: usize, omega: f32) {
    let mut planes = Vec::from_iter((0..n).map(|_| Vec::new()));
    new.chunks_mut(n * n).enumerate().for_each(|(index, plane)| planes[index % n].push(plane));
    planes.into_par_iter().enumerate().for_each(|(z, mut planes)| {
        for y in 0..n {
            for x in 0..n {
                let cell = stream_and_collide([z, y, x], old, n, omega);
                planes.iter_mut().zip(cell).for_each(|(plane, f)| plane[y * n + x] = f);
            }
        }
    });
}

pub(super) const CUDA: &str = "
__device__ int upstream(int at, int step, int n) {
    return step == 1 ? (at == 0 ? n - 1 : at - 1) : step == -1 ? (at == n - 1 ? 0 : at + 1) : at;
}
KERNEL plain(float* restrict out, const float* restrict old, int n, float omega) {
    const int cx[19] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0};
    const int cy[19] = {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1};
    const int cz[19] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1};
    const float a = 1.f / 18, b = 1.f / 36, w[19] = {1.f / 3, a, a, a, a, a, a, b, b, b, b, b, b, b, b, b, b, b, b};
    int x = id_x(), y = id_y(), z = id_z();
    if (x >= n || y >= n) return;
    float f[19], density = 0;
    Vec3 u = {};
    for (int q = 0; q < 19; q++) {
        f[q] = old[((q * n + upstream(z, cz[q], n)) * n + upstream(y, cy[q], n)) * n + upstream(x, cx[q], n)];
        density += f[q];
        u = u + Vec3{float(cx[q]), float(cy[q]), float(cz[q])} * f[q];
    }
    u = u * (1 / density);
    for (int q = 0; q < 19; q++) {
        float along = cx[q] * u.x + cy[q] * u.y + cz[q] * u.z;
        float equilibrium = w[q] * density * (1 + 3 * along + 4.5f * along * along - 1.5f * dot(u, u));
        out[((q * n + z) * n + y) * n + x] = f[q] + omega * (equilibrium - f[q]);
    }
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, omega) = (bench.size(160, 48, 4), 1.2);
    let old = bench.input(19 * n.pow(3), |i| WEIGHTS[i / n.pow(3)] * (0.9 + 0.2 * unit(i, 1) as f32))?;
    bench.compare(Case {
        output: Buffer::zeroed(19 * n.pow(3)),
        tolerance: 1e-6,
        ours: &|new| bench.queue.parallel_for([n; 3], step(new, &old.device, n, omega)),
        rayon: &|new| step_by_planes(new, &old.host, n, omega),
        grids: &[grid([n; 3], [1, 4, 32])],
        arguments: &[&old, &n, &omega],
    })
}
