//! The coefficients of speckle-reducing anisotropic diffusion, with signed indices that are clamped to the image.

use crate::suite::prelude::*;

#[device]
fn coefficient(i: i32, j: i32, image: &[f32], rows: i32, columns: i32, speckle: f32) -> f32 {
    let at = |i: i32, j: i32| image[(i.clamp(0, rows - 1) * columns + j.clamp(0, columns - 1)) as usize];
    let centre = at(i, j);
    let (north, south) = (at(i - 1, j) - centre, at(i + 1, j) - centre);
    let (west, east) = (at(i, j - 1) - centre, at(i, j + 1) - centre);
    let gradient = (north * north + south * south + west * west + east * east) / (centre * centre);
    let laplacian = (north + south + west + east) / centre;
    let mean = 1.0 + 0.25 * laplacian;
    let variation = (0.5 * gradient - 0.0625 * laplacian * laplacian) / (mean * mean);
    (1.0 / (1.0 + (variation - speckle) / (speckle * (1.0 + speckle)))).clamp(0.0, 1.0)
}

#[kernel(contract)]
fn diffusion(item: Item<2>, c: &mut [f32], image: &[f32], rows: i32, columns: i32, speckle: f32) {
    let [i, j] = item.id().map(|id| id as i32);
    c[(i * columns + j) as usize] = coefficient(i, j, image, rows, columns, speckle);
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict c, const float* restrict image, int rows, int columns, float speckle) {
    int i = id_y(), j = id_x();
    if (i >= rows || j >= columns) return;
    float centre = image[i * columns + j];
    float north = image[max(i - 1, 0) * columns + j] - centre;
    float south = image[min(i + 1, rows - 1) * columns + j] - centre;
    float west = image[i * columns + max(j - 1, 0)] - centre;
    float east = image[i * columns + min(j + 1, columns - 1)] - centre;
    float gradient = (north * north + south * south + west * west + east * east) / (centre * centre);
    float laplacian = (north + south + west + east) / centre, mean = 1 + 0.25f * laplacian;
    float variation = (0.5f * gradient - 0.0625f * laplacian * laplacian) / (mean * mean);
    c[i * columns + j] = fminf(fmaxf(1 / (1 + (variation - speckle) / (speckle * (1 + speckle))), 0), 1);
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (rows, columns, speckle) = (bench.size(2048, 502, 6), bench.size(2048, 458, 9), 0.08_f32);
    let image = bench.input(rows * columns, |i| unit(i, 1).exp() as f32)?;
    let (height, width) = (rows as i32, columns as i32);
    bench.compare(Case {
        output: Buffer::zeroed(rows * columns),
        tolerance: 5e-5,
        ours: &|c| bench.queue.parallel_for([rows, columns], diffusion(c, &image.device, height, width, speckle)),
        rayon: &|c| {
            fill_rows(c, columns, |[i, j]| coefficient(i as i32, j as i32, &image.host, height, width, speckle))
        },
        grids: &[grid([rows, columns], [16, 16])],
        arguments: &[&image, &rows, &columns, &speckle],
    })
}
