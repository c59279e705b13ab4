//! One step of a chip's temperature, whose edges are insulated.

use crate::suite::prelude::*;

#[device]
fn heated([i, j]: [usize; 2], t: &[f32], power: &[f32], n: usize, dt: f32) -> f32 {
    let at = |i: usize, j: usize| t[i * n + j];
    let here = at(i, j);
    let vertical = at(i.saturating_sub(1), j) + at((i + 1).min(n - 1), j) - 2.0 * here;
    let horizontal = at(i, j.saturating_sub(1)) + at(i, (j + 1).min(n - 1)) - 2.0 * here;
    here + dt * (power[i * n + j] + 0.3 * vertical + 0.2 * horizontal + 0.01 * (80.0 - here))
}

#[kernel(contract)]
fn step(item: Item<2>, new: &mut [f32], t: &[f32], power: &[f32], n: usize, dt: f32) {
    let [i, j] = item.id();
    new[i * n + j] = heated([i, j], t, power, n, dt);
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict out, const float* restrict t, const float* restrict power, int n, float dt) {
    int i = id_y(), j = id_x();
    if (i >= n || j >= n) return;
    float here = t[i * n + j];
    float vertical = t[max(i - 1, 0) * n + j] + t[min(i + 1, n - 1) * n + j] - 2 * here;
    float horizontal = t[i * n + max(j - 1, 0)] + t[i * n + min(j + 1, n - 1)] - 2 * here;
    out[i * n + j] = here + dt * (power[i * n + j] + 0.3f * vertical + 0.2f * horizontal + 0.01f * (80 - here));
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, dt) = (bench.size(6000, 1500, 9), 0.5);
    let (t, power) = (bench.random(n * n, 1)?, bench.random(n * n, 2)?);
    bench.compare(Case {
        output: Buffer::zeroed(n * n),
        tolerance: 1e-5,
        ours: &|new| bench.queue.parallel_for([n, n], step(new, &t.device, &power.device, n, dt)),
        rayon: &|new| fill_rows(new, n, |at| heated(at, &t.host, &power.host, n, dt)),
        grids: &[grid([n, n], [8, 32])],
        arguments: &[&t, &power, &n, &dt],
    })
}
