//! The net flux of a gas into each cell of an unstructured mesh. A negative neighbour is a wall.

use crate::suite::prelude::*;

const GAMMA: f32 = 1.4;

#[device]
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Gas {
    density: f32,
    momentum: Vec3,
    energy: f32,
}

impl Element for Gas {
    fn numbers(self) -> impl Iterator<Item = f64> {
        [self.density, self.energy].numbers().chain(self.momentum.numbers())
    }
}

#[device]
impl Gas {
    fn pressure(self) -> f32 {
        (GAMMA - 1.0) * (self.energy - 0.5 * self.momentum.dot(self.momentum) / self.density)
    }

    fn wave_speed(self) -> f32 {
        self.momentum.dot(self.momentum).sqrt() / self.density + (GAMMA * self.pressure() / self.density).sqrt()
    }

    fn flux(self, normal: Vec3) -> Self {
        let (speed, pressure) = (self.momentum.dot(normal) / self.density, self.pressure());
        Self {
            density: self.density * speed,
            momentum: self.momentum * speed + normal * pressure,
            energy: (self.energy + pressure) * speed,
        }
    }

    fn plus(self, factor: f32, other: Self) -> Self {
        Self {
            density: self.density + factor * other.density,
            momentum: self.momentum + other.momentum * factor,
            energy: self.energy + factor * other.energy,
        }
    }
}

#[device]
fn net_flux(i: usize, cells: &[Gas], neighbours: &[[i32; 4]], normals: &[[Vec3; 4]]) -> Gas {
    let (here, mut net) = (cells[i], Gas::default());
    for (neighbour, normal) in neighbours[i].into_iter().zip(normals[i]) {
        if neighbour < 0 {
            net.momentum = net.momentum + normal * here.pressure();
            continue;
        }
        let there = cells[neighbour as usize];
        let damping = 0.1 * normal.dot(normal).sqrt() * (here.wave_speed() + there.wave_speed());
        net = net.plus(0.5, here.flux(normal)).plus(0.5, there.flux(normal)).plus(damping, there.plus(-1.0, here));
    }
    net
}

#[kernel(contract)]
fn fluxes(item: Item, out: &mut [Gas], cells: &[Gas], neighbours: &[[i32; 4]], normals: &[[Vec3; 4]]) {
    out[item.id()] = net_flux(item.id(), cells, neighbours, normals);
}

pub(super) const CUDA: &str = "
struct Gas { float density; Vec3 momentum; float energy; };
__device__ float pressure(Gas g) { return (1.4f - 1) * (g.energy - 0.5f * dot(g.momentum, g.momentum) / g.density); }
__device__ float wave_speed(Gas g) {
    return sqrtf(dot(g.momentum, g.momentum)) / g.density + sqrtf(1.4f * pressure(g) / g.density);
}
__device__ Gas flux(Gas g, Vec3 normal) {
    float speed = dot(g.momentum, normal) / g.density, p = pressure(g);
    return {g.density * speed, g.momentum * speed + normal * p, (g.energy + p) * speed};
}
__device__ Gas plus(Gas a, float s, Gas b) {
    return {a.density + s * b.density, a.momentum + b.momentum * s, a.energy + s * b.energy};
}
KERNEL plain(Gas* restrict out, const Gas* restrict cells, const int* restrict neighbours, const Vec3* restrict normals,
             int n) {
    int i = id_x();
    if (i >= n) return;
    Gas here = cells[i], net = {};
    for (int k = 0; k < 4; k++) {
        int neighbour = neighbours[4 * i + k];
        Vec3 normal = normals[4 * i + k];
        if (neighbour < 0) { net.momentum = net.momentum + normal * pressure(here); continue; }
        Gas there = cells[neighbour];
        float damping = 0.1f * sqrtf(dot(normal, normal)) * (wave_speed(here) + wave_speed(there));
        net = plus(plus(net, 0.5f, flux(here, normal)), 0.5f, flux(there, normal));
        net = plus(net, damping, plus(there, -1, here));
    }
    out[i] = net;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(3_000_000, 200_000, 30);
    let gas =
        |i| Gas { density: 1.0 + unit(i, 1) as f32, momentum: Vec3::random(i, 2), energy: 3.0 + unit(i, 3) as f32 };
    let across =
        |face: usize| if unit(face, 4) < 0.03 { -1 } else { ((face / 4 + bits(face, 5) as usize % 2000) % n) as i32 };
    let (cells, neighbours) = (bench.input(n, gas)?, bench.input(n, |i| [0, 1, 2, 3].map(|k| across(4 * i + k)))?);
    let normals = bench.input(n, |i| [6, 7, 8, 9].map(|salt| Vec3::random(i, salt) - Vec3::new(0.5, 0.5, 0.5)))?;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-5,
        ours: &|out| bench.queue.parallel_for(n, fluxes(out, &cells.device, &neighbours.device, &normals.device)),
        rayon: &|out| fill(out, |i| net_flux(i, &cells.host, &neighbours.host, &normals.host)),
        grids: &[grid([n], [192])],
        arguments: &[&cells, &neighbours, &normals, &n],
    })
}
