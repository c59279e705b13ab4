//! A step of the shallow water equations along a channel, with Rusanov's fluxes.

use crate::suite::prelude::*;

const GRAVITY: f64 = 9.81;

/// A cell is a depth and a discharge.
#[device]
fn flux(left: [f64; 2], right: [f64; 2]) -> [f64; 2] {
    let physical = |[h, q]: [f64; 2]| [q, q * q / h + 0.5 * GRAVITY * h * h];
    let speed = |[h, q]: [f64; 2]| (q / h).abs() + (GRAVITY * h).sqrt();
    let (a, b, fastest) = (physical(left), physical(right), speed(left).max(speed(right)));
    std::array::from_fn(|k| 0.5 * (a[k] + b[k] - fastest * (right[k] - left[k])))
}

#[device]
fn advanced(i: usize, cells: &[[f64; 2]], dt: f64, dx: f64) -> [f64; 2] {
    let west = flux(cells[i.saturating_sub(1)], cells[i]);
    let east = flux(cells[i], cells[(i + 1).min(cells.len() - 1)]);
    std::array::from_fn(|k| cells[i][k] - dt / dx * (east[k] - west[k]))
}

#[kernel(contract)]
fn step(item: Item, next: &mut [[f64; 2]], cells: &[[f64; 2]], dt: f64, dx: f64) {
    next[item.id()] = advanced(item.id(), cells, dt, dx);
}

pub(super) const CUDA: &str = "
__device__ double2 physical(double2 c) { return {c.y, c.y * c.y / c.x + 0.5 * 9.81 * c.x * c.x}; }
__device__ double speed(double2 c) { return fabs(c.y / c.x) + sqrt(9.81 * c.x); }
__device__ double2 flux(double2 left, double2 right) {
    double2 a = physical(left), b = physical(right);
    double fastest = fmax(speed(left), speed(right));
    return {0.5 * (a.x + b.x - fastest * (right.x - left.x)), 0.5 * (a.y + b.y - fastest * (right.y - left.y))};
}
KERNEL plain(double2* restrict next, const double2* restrict cells, double dt, double dx, int n) {
    int i = id_x();
    if (i >= n) return;
    double2 own = cells[i], west = flux(cells[max(i - 1, 0)], own), east = flux(own, cells[min(i + 1, n - 1)]);
    next[i] = {own.x - dt / dx * (east.x - west.x), own.y - dt / dx * (east.y - west.y)};
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, dt, dx) = (bench.size(5_000_000, 100_000, 9), 0.01, 0.5);
    let cells = bench.input(n, |i| [1.0 + unit(i, 1), unit(i, 2) - 0.5])?;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-12,
        ours: &|next| bench.queue.parallel_for(n, step(next, &cells.device, dt, dx)),
        rayon: &|next| fill(next, |i| advanced(i, &cells.host, dt, dx)),
        grids: &[grid([n], [256])],
        arguments: &[&cells, &dt, &dx, &n],
    })
}
