//! The forces between atoms, from lists of neighbours that are stored rank by rank.

use crate::suite::prelude::*;

#[device]
fn force(i: usize, atoms: &[Vec3], neighbours: &[u32], count: usize, cutoff: f32) -> Vec3 {
    let offsets = (0..count).map(|k| atoms[i] - atoms[neighbours[k * atoms.len() + i] as usize]);
    offsets.filter(|&d| d.dot(d) < cutoff * cutoff).fold(Vec3::default(), |sum, d| {
        let inverse = 1.0 / d.dot(d);
        let sixth = inverse * inverse * inverse;
        sum + d * (inverse * sixth * (1.5 * sixth - 2.0))
    })
}

#[kernel(contract)]
fn forces(item: Item, out: &mut [Vec3], atoms: &[Vec3], neighbours: &[u32], count: usize, cutoff: f32) {
    out[item.id()] = force(item.id(), atoms, neighbours, count, cutoff);
}

pub(super) const CUDA: &str = "
KERNEL plain(Vec3* restrict out, const Vec3* restrict atoms, const int* restrict neighbours, int count, float cutoff,
             int n) {
    int i = id_x();
    if (i >= n) return;
    Vec3 here = atoms[i], sum = {};
    for (int k = 0; k < count; k++) {
        Vec3 d = here - atoms[neighbours[k * n + i]];
        if (dot(d, d) < cutoff * cutoff) {
            float inverse = 1 / dot(d, d), sixth = inverse * inverse * inverse;
            sum = sum + d * (inverse * sixth * (1.5f * sixth - 2));
        }
    }
    out[i] = sum;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, count, cutoff) = (bench.size(500_000, 20_000, 20), 64, 5.0);
    let site = |i| Vec3::new((i % 8) as f32, (i / 8 % 8) as f32, (i / 64) as f32);
    let atoms = bench.input(n, |i| site(i) + Vec3::random(i, 1) * 0.2)?;
    let neighbours = bench.input(count * n, |k| ((k + 1 + bits(k, 2) as usize % 200.min(n - 1)) % n) as u32)?;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 2e-4,
        ours: &|out| bench.queue.parallel_for(n, forces(out, &atoms.device, &neighbours.device, count, cutoff)),
        rayon: &|out| fill(out, |i| force(i, &atoms.host, &neighbours.host, count, cutoff)),
        grids: &[grid([n], [128])],
        arguments: &[&atoms, &neighbours, &count, &cutoff, &n],
    })
}
