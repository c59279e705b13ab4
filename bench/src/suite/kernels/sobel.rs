//! The edges of an image of bytes.

use crate::suite::prelude::*;

const MASK: [[i32; 3]; 3] = [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]];

#[device]
fn edge([y, x]: [usize; 2], image: &[u8], height: usize, width: usize) -> u8 {
    if y == 0 || x == 0 || y == height - 1 || x == width - 1 {
        return 0;
    }
    let (mut across, mut down) = (0, 0);
    for (a, weights) in MASK.iter().enumerate() {
        for (b, weight) in weights.iter().enumerate() {
            let pixel = i32::from(image[(y + a - 1) * width + x + b - 1]);
            across += weight * pixel;
            down += MASK[b][a] * pixel;
        }
    }
    (i32::abs(across) + i32::abs(down)).min(255) as u8
}

#[kernel]
fn sobel(item: Item<2>, out: &mut [u8], image: &[u8], height: usize, width: usize) {
    let [y, x] = item.id();
    out[y * width + x] = edge([y, x], image, height, width);
}

pub(super) const CUDA: &str = "
KERNEL plain(uint8_t* restrict out, const uint8_t* restrict image, int height, int width) {
    const int mask[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};
    int y = id_y(), x = id_x(), across = 0, down = 0;
    if (y >= height || x >= width) return;
    if (y > 0 && x > 0 && y < height - 1 && x < width - 1)
        for (int a = 0; a < 3; a++)
            for (int b = 0; b < 3; b++) {
                int pixel = image[(y + a - 1) * width + x + b - 1];
                across += mask[a][b] * pixel, down += mask[b][a] * pixel;
            }
    out[y * width + x] = min(abs(across) + abs(down), 255);
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (height, width) = (bench.size(4320, 1080, 7), bench.size(7680, 1920, 11));
    let image = bench.input(height * width, |i| bits(i, 1) as u8 / 3)?;
    bench.compare(Case {
        output: Buffer::zeroed(height * width),
        tolerance: 0.0,
        ours: &|out| bench.queue.parallel_for([height, width], sobel(out, &image.device, height, width)),
        rayon: &|out| fill_rows(out, width, |at| edge(at, &image.host, height, width)),
        grids: &[grid([height, width], [8, 32])],
        arguments: &[&image, &height, &width],
    })
}
