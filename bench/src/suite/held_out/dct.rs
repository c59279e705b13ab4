//! The cosine transform of each block of a picture, along its rows and then its columns, in local memory.

use crate::suite::prelude::*;

const BLOCK: usize = 8;

#[kernel(contract)]
fn transform(item: NdItem<2>, out: &mut [f32], picture: &[u8], basis: &[f32], width: usize) {
    let (block, rows) = (item.local_array::<[f32; BLOCK], BLOCK>(), item.local_array::<[f32; BLOCK], BLOCK>());
    let ([y, x], [i, j]) = (item.local_id(), item.global_id());
    block[y][x] = f32::from(picture[i * width + j]) - 128.0;
    item.barrier();
    rows[y][x] = (0..BLOCK).map(|k| block[y][k] * basis[x * BLOCK + k]).sum();
    item.barrier();
    out[i * width + j] = (0..BLOCK).map(|k| rows[k][x] * basis[y * BLOCK + k]).sum();
}

fn one_strip(out: &mut [f32], picture: &[u8], basis: &[f32]) {
    let width = out.len() / BLOCK;
    for left in (0..width).step_by(BLOCK) {
        let pixel = |y: usize, x: usize| f32::from(picture[y * width + left + x]) - 128.0;
        let rows: [[f32; BLOCK]; BLOCK] = std::array::from_fn(|y| {
            std::array::from_fn(|x| (0..BLOCK).map(|k| pixel(y, k) * basis[x * BLOCK + k]).sum())
        });
        for (y, line) in out.chunks_mut(width).enumerate() {
            for (x, out) in line[left..][..BLOCK].iter_mut().enumerate() {
                *out = (0..BLOCK).map(|k| rows[k][x] * basis[y * BLOCK + k]).sum();
            }
        }
    }
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict out, const uint8_t* restrict picture, const float* restrict basis, int width) {
    __shared__ float block[8][8], rows[8][8];
    int y = threadIdx.y, x = threadIdx.x, at = id_y() * width + id_x();
    float across = 0, down = 0;
    block[y][x] = picture[at] - 128.0f;
    __syncthreads();
    for (int k = 0; k < 8; k++) across += block[y][k] * basis[x * 8 + k];
    rows[y][x] = across;
    __syncthreads();
    for (int k = 0; k < 8; k++) down += rows[k][x] * basis[y * 8 + k];
    out[at] = down;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (height, width) = (bench.size(2160, 360, 8), bench.size(3840, 640, 16));
    let picture = bench.input(height * width, |i| bits(i, 1) as u8)?;
    let angle = |i: usize| (i / BLOCK * (2 * (i % BLOCK) + 1)) as f32 * std::f32::consts::PI / 16.0;
    let (basis, strip) = (bench.input(BLOCK * BLOCK, |i| 0.5 * angle(i).cos())?, BLOCK * width);
    let range = NdRange::new([height, width], [BLOCK; 2]);
    bench.compare(Case {
        output: Buffer::zeroed(height * width),
        tolerance: 1e-3,
        ours: &|out| bench.queue.parallel_for(range, transform(out, &picture.device, &basis.device, width)),
        rayon: &|out| {
            let strips = out.par_chunks_mut(strip).zip(picture.host.par_chunks(strip));
            strips.for_each(|(out, picture)| one_strip(out, picture, &basis.host));
        },
        grids: &[grid([height, width], [BLOCK; 2])],
        arguments: &[&picture, &basis, &width],
    })
}
