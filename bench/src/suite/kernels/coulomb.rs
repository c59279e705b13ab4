//! The electrostatic potential of some charges, on a plane of points.

use crate::suite::prelude::*;

#[device]
fn potential([i, j]: [usize; 2], atoms: &[[f32; 4]], spacing: f32) -> f32 {
    let point = Vec3::new(j as f32 * spacing, i as f32 * spacing, -0.1);
    let term = |&[x, y, z, charge]: &[f32; 4]| {
        let d = point - Vec3::new(x, y, z);
        charge / d.dot(d).sqrt()
    };
    atoms.iter().map(term).sum()
}

#[kernel(contract)]
fn potentials(item: Item<2>, out: &mut [f32], atoms: &[[f32; 4]], n: usize, spacing: f32) {
    let [i, j] = item.id();
    out[i * n + j] = potential([i, j], atoms, spacing);
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict out, const float4* restrict atoms, int count, int n, float spacing) {
    int i = id_y(), j = id_x();
    if (i >= n || j >= n) return;
    float sum = 0;
    for (int k = 0; k < count; k++) {
        float4 atom = atoms[k];
        Vec3 d = Vec3{j * spacing, i * spacing, -0.1f} - Vec3{atom.x, atom.y, atom.z};
        sum += atom.w / sqrtf(dot(d, d));
    }
    out[i * n + j] = sum;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, count) = (bench.size(768, 96, 5), bench.size(1000, 500, 20));
    let (atoms, spacing) = (bench.input(count, |i| [1, 2, 3, 4].map(|salt| unit(i, salt) as f32))?, 1.0 / n as f32);
    bench.compare(Case {
        output: Buffer::zeroed(n * n),
        tolerance: 1e-5,
        ours: &|out| bench.queue.parallel_for([n, n], potentials(out, &atoms.device, n, spacing)),
        rayon: &|out| fill_rows(out, n, |at| potential(at, &atoms.host, spacing)),
        grids: &[grid([n, n], [16, 16])],
        arguments: &[&atoms, &count, &n, &spacing],
    })
}
