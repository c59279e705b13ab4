//! Resamples a filter's particles. An item scans the cumulative weights for the first that reaches its draw.

use crate::suite::prelude::*;

#[device]
fn survivor(draw: f64, cumulative: &[f64]) -> usize {
    cumulative.iter().position(|&weight| weight >= draw).unwrap_or(cumulative.len() - 1)
}

#[kernel]
fn resample(item: Item, new: &mut [[f64; 2]], old: &[[f64; 2]], cumulative: &[f64], draws: &[f64]) {
    new[item.id()] = old[survivor(draws[item.id()], cumulative)];
}

pub(super) const CUDA: &str = "
KERNEL plain(double2* restrict fresh, const double2* restrict old, const double* restrict cumulative,
             const double* restrict draws, int n) {
    int i = id_x(), survivor = n - 1;
    if (i >= n) return;
    double draw = draws[i];
    for (int k = 0; k < n; k++)
        if (cumulative[k] >= draw) {
            survivor = k;
            break;
        }
    fresh[i] = old[survivor];
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(10_000, 3000, 14);
    let old = bench.input(n, |i| [unit(i, 1), unit(i, 2)])?;
    let cumulative = bench.input(n, |i| ((i as f64 + unit(i, 3)) / n as f64).powf(1.2))?;
    let draws = bench.input(n, |i| (i as f64 + 0.4) / n as f64)?;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 0.0,
        ours: &|new| bench.queue.parallel_for(n, resample(new, &old.device, &cumulative.device, &draws.device)),
        rayon: &|new| fill(new, |i| old.host[survivor(draws.host[i], &cumulative.host)]),
        grids: &[grid([n], [128])],
        arguments: &[&old, &cumulative, &draws, &n],
    })
}
