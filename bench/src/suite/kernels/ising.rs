//! A Metropolis sweep over the black squares of a periodic Ising lattice. Each colour has its own array of bytes.

use crate::suite::prelude::*;

#[device]
fn updated(spin: i8, [i, j]: [usize; 2], white: &[i8], draws: &[f32], chances: &[f32], shape: [usize; 2]) -> i8 {
    let [height, width] = shape;
    let above = if i == 0 { height - 1 } else { i - 1 };
    let below = if i + 1 == height { 0 } else { i + 1 };
    let left = if j == 0 { width - 1 } else { j - 1 };
    let right = if j + 1 == width { 0 } else { j + 1 };
    let beside = if i % 2 == 1 { right } else { left };
    let field = white[above * width + j] + white[below * width + j] + white[i * width + j] + white[i * width + beside];
    if draws[i * width + j] < chances[(field * spin + 4) as usize] { -spin } else { spin }
}

#[kernel]
fn sweep(item: Item<2>, black: &mut [i8], white: &[i8], draws: &[f32], chances: &[f32], shape: [usize; 2]) {
    let [i, j] = item.id();
    let spin = &mut black[i * shape[1] + j];
    *spin = updated(*spin, [i, j], white, draws, chances, shape);
}

pub(super) const CUDA: &str = "
KERNEL plain(int8_t* restrict black, const int8_t* restrict white, const float* restrict draws,
             const float* restrict chances, int height, int w) {
    int i = id_y(), j = id_x();
    if (i >= height || j >= w) return;
    int above = i == 0 ? height - 1 : i - 1, below = i + 1 == height ? 0 : i + 1;
    int left = j == 0 ? w - 1 : j - 1, right = j + 1 == w ? 0 : j + 1, beside = i % 2 ? right : left;
    int field = white[above * w + j] + white[below * w + j] + white[i * w + j] + white[i * w + beside];
    int spin = black[i * w + j];
    black[i * w + j] = draws[i * w + j] < chances[field * spin + 4] ? -spin : spin;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let shape @ [height, width] = [bench.size(5120, 1024, 6), bench.size(2560, 512, 5)];
    let spin = |i, salt| 2 * (bits(i, salt) % 2) as i8 - 1;
    let (white, draws) = (bench.input(height * width, |i| spin(i, 1))?, bench.random(height * width, 2)?);
    let chances = bench.input(9, |energy| (-0.88 * (energy as f32 - 4.0)).exp())?;
    let one_row = |(i, row): (usize, &mut [i8])| {
        for (j, spin) in row.iter_mut().enumerate() {
            *spin = updated(*spin, [i, j], &white.host, &draws.host, &chances.host, shape);
        }
    };
    bench.compare(Case {
        output: (0..height * width).map(|i| spin(i, 3)).collect(),
        tolerance: 0.0,
        ours: &|black| {
            bench.queue.parallel_for(shape, sweep(black, &white.device, &draws.device, &chances.device, shape))
        },
        rayon: &|black| black.par_chunks_mut(width).enumerate().for_each(one_row),
        grids: &[grid(shape, [4, 64])],
        arguments: &[&white, &draws, &chances, &height, &width],
    })
}
