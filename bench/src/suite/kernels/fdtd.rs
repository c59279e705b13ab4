//! Updates the magnetic field of a two-dimensional finite-difference grid, in place.

use crate::suite::prelude::*;

#[device]
fn curl([i, j]: [usize; 2], ex: &[f64], ey: &[f64], width: usize) -> f64 {
    ex[i * (width + 1) + j + 1] - ex[i * (width + 1) + j] + ey[(i + 1) * width + j] - ey[i * width + j]
}

#[kernel(contract)]
fn step(item: Item<2>, hz: &mut [f64], ex: &[f64], ey: &[f64], width: usize) {
    let [i, j] = item.id();
    hz[i * width + j] -= 0.7 * curl([i, j], ex, ey, width);
}

pub(super) const CUDA: &str = "
KERNEL plain(double* restrict hz, const double* restrict ex, const double* restrict ey, int height, int w) {
    int i = id_y(), j = id_x();
    if (i >= height || j >= w) return;
    hz[i * w + j] -= 0.7 * (ex[i * (w + 1) + j + 1] - ex[i * (w + 1) + j] + ey[(i + 1) * w + j] - ey[i * w + j]);
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (height, width) = (bench.size(2000, 1000, 6), bench.size(2600, 1200, 11));
    let (ex, ey) = (bench.random(height * (width + 1), 1)?, bench.random((height + 1) * width, 2)?);
    let one_row = |(i, row): (usize, &mut [f64])| {
        row.iter_mut().enumerate().for_each(|(j, hz)| *hz -= 0.7 * curl([i, j], &ex.host, &ey.host, width));
    };
    bench.compare(Case {
        output: (0..height * width).map(|i| unit(i, 3)).collect(),
        tolerance: 1e-14,
        ours: &|hz| bench.queue.parallel_for([height, width], step(hz, &ex.device, &ey.device, width)),
        rayon: &|hz| hz.par_chunks_mut(width).enumerate().for_each(one_row),
        grids: &[grid([height, width], [8, 32])],
        arguments: &[&ex, &ey, &height, &width],
    })
}
