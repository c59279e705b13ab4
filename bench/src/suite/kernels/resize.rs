//! Resizes an RGB image by bilinear interpolation. The coordinates have 16 bits of fraction, and the weights 8.

use crate::suite::prelude::*;

#[device]
fn pixel([y, x]: [u32; 2], source: &[[u8; 3]], height: u32, width: u32, step: u32) -> [u8; 3] {
    let (top, left) = ((y * step) >> 16, (x * step) >> 16);
    let (bottom, right) = ((top + 1).min(height - 1), (left + 1).min(width - 1));
    let (down, across) = (((y * step) >> 8) & 255, ((x * step) >> 8) & 255);
    let at = |row: u32, column: u32| source[(row * width + column) as usize];
    let (a, b, c, d) = (at(top, left), at(top, right), at(bottom, left), at(bottom, right));
    std::array::from_fn(|k| {
        let upper = a[k] as u32 * (256 - across) + b[k] as u32 * across;
        let lower = c[k] as u32 * (256 - across) + d[k] as u32 * across;
        ((upper * (256 - down) + lower * down + 32768) >> 16) as u8
    })
}

#[kernel]
fn scale(item: Item<2>, out: &mut [[u8; 3]], source: &[[u8; 3]], size: [u32; 2], step: u32, columns: usize) {
    let [y, x] = item.id();
    out[y * columns + x] = pixel([y as u32, x as u32], source, size[0], size[1], step);
}

pub(super) const CUDA: &str = "
KERNEL plain(uint8_t* restrict out, const uint8_t* restrict source, int height, int width, int step, int rows,
             int columns) {
    int y = id_y(), x = id_x();
    if (y >= rows || x >= columns) return;
    int top = y * step >> 16, left = x * step >> 16, down = y * step >> 8 & 255, across = x * step >> 8 & 255;
    int bottom = min(top + 1, height - 1), right = min(left + 1, width - 1);
    const uint8_t *a = source + 3 * (top * width + left), *b = source + 3 * (top * width + right);
    const uint8_t *c = source + 3 * (bottom * width + left), *d = source + 3 * (bottom * width + right);
    for (int k = 0; k < 3; k++) {
        int upper = a[k] * (256 - across) + b[k] * across, lower = c[k] * (256 - across) + d[k] * across;
        out[3 * (y * columns + x) + k] = (upper * (256 - down) + lower * down + 32768) >> 16;
    }
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (height, width) = (bench.size(1440, 360, 4), bench.size(2560, 640, 6));
    let (rows, columns) = (height * 3 / 2, width * 3 / 2);
    let (size, step) = ([height as u32, width as u32], (width << 16) / columns);
    let source = bench.input(height * width, |i| [1, 2, 3].map(|salt| bits(i, salt) as u8))?;
    let one_pixel = |at: [usize; 2]| pixel(at.map(|it| it as u32), &source.host, size[0], size[1], step as u32);
    bench.compare(Case {
        output: Buffer::zeroed(rows * columns),
        tolerance: 0.0,
        ours: &|out| bench.queue.parallel_for([rows, columns], scale(out, &source.device, size, step as u32, columns)),
        rayon: &|out| fill_rows(out, columns, one_pixel),
        grids: &[grid([rows, columns], [8, 32])],
        arguments: &[&source, &height, &width, &step, &rows, &columns],
    })
}
