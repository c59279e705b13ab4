//! Escape times around the Mandelbrot set. The numbers have a fixed point, so that no rounding can change a count.

use crate::suite::prelude::*;

const POINT: u32 = 25;

#[device]
fn escape_time([row, column]: [usize; 2], pitch: i32, limit: u16) -> u16 {
    let times = |a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> POINT) as i32;
    let (cx, cy) = (column as i32 * pitch - (2 << POINT), row as i32 * pitch - (1 << POINT));
    let (mut x, mut y, mut count) = (0, 0, 0);
    while count < limit {
        let (xx, yy) = (times(x, x), times(y, y));
        if xx + yy > 4 << POINT {
            break;
        }
        (x, y) = (xx - yy + cx, 2 * times(x, y) + cy);
        count += 1;
    }
    count
}

#[kernel]
fn render(item: Item<2>, counts: &mut [u16], width: usize, pitch: i32, limit: u16) {
    let [row, column] = item.id();
    counts[row * width + column] = escape_time([row, column], pitch, limit);
}

pub(super) const CUDA: &str = "
__device__ int times(int a, int b) { return int64_t(a) * b >> 25; }
KERNEL plain(uint16_t* restrict counts, int height, int width, int pitch, int limit) {
    int row = id_y(), column = id_x(), x = 0, y = 0, count = 0;
    if (row >= height || column >= width) return;
    int cx = column * pitch - (2 << 25), cy = row * pitch - (1 << 25);
    for (; count < limit; count++) {
        int xx = times(x, x), yy = times(y, y);
        if (xx + yy > 4 << 25) break;
        y = 2 * times(x, y) + cy;
        x = xx - yy + cx;
    }
    counts[row * width + column] = count;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (height, width, limit) = (bench.size(1080, 108, 6), bench.size(1620, 162, 9), bench.size(1000, 256, 20));
    let pitch = (2 << POINT) / height;
    bench.compare(Case {
        output: Buffer::zeroed(height * width),
        tolerance: 0.0,
        ours: &|counts| bench.queue.parallel_for([height, width], render(counts, width, pitch as i32, limit as u16)),
        rayon: &|counts| fill_rows(counts, width, |at| escape_time(at, pitch as i32, limit as u16)),
        grids: &[grid([height, width], [16, 16])],
        arguments: &[&height, &width, &pitch, &limit],
    })
}
