//! Moves particles on springs. An item updates a struct of 28 bytes.

use crate::suite::prelude::*;

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Particle {
    position: Vec3,
    velocity: Vec3,
    mass: f32,
}

#[device]
impl Particle {
    fn advance(&mut self, dt: f32) {
        self.velocity = self.velocity - self.position * (dt / self.mass);
        self.position = self.position + self.velocity * dt;
    }
}

impl Element for Particle {
    fn numbers(self) -> impl Iterator<Item = f64> {
        [self.position, self.velocity].numbers().chain(self.mass.numbers())
    }
}

#[kernel(contract)]
fn step(item: Item, particles: &mut [Particle], dt: f32) {
    particles[item.id()].advance(dt);
}

pub(super) const CUDA: &str = "
struct Particle { Vec3 position, velocity; float mass; };
__device__ void advance(Particle& p, float dt) {
    p.velocity = p.velocity - p.position * (dt / p.mass);
    p.position = p.position + p.velocity * dt;
}
KERNEL plain(Particle* particles, float dt, int n) { if (int i = id_x(); i < n) advance(particles[i], dt); }
// The block's elements move through shared memory, in pieces of 16 bytes.
KERNEL by_hand(float4* particles, float dt, int) {
    const int pieces = 256 * sizeof(Particle) / 16;
    __shared__ float4 tile[pieces];
    for (int i = threadIdx.x; i < pieces; i += 256) tile[i] = particles[blockIdx.x * pieces + i];
    __syncthreads();
    advance(reinterpret_cast<Particle*>(tile)[threadIdx.x], dt);
    __syncthreads();
    for (int i = threadIdx.x; i < pieces; i += 256) particles[blockIdx.x * pieces + i] = tile[i];
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, dt) = (bench.size(1 << 23, 1 << 20, 50), 0.01);
    let particle =
        |i| Particle { position: Vec3::random(i, 1), velocity: Vec3::random(i, 2), mass: 1.0 + unit(i, 3) as f32 };
    bench.compare(Case {
        output: Vec::from_par_iter((0..n).into_par_iter().map(particle)).into(),
        tolerance: 1e-6,
        ours: &|particles| bench.queue.parallel_for(n, step(particles, dt)),
        rayon: &|particles| particles.par_iter_mut().for_each(|particle| particle.advance(dt)),
        grids: &[grid([n], [256]), grid([n], [256])],
        arguments: &[&dt, &n],
    })
}
