//! The disparity of each pixel of a stereo pair, by the least sum of absolute differences.

use crate::suite::prelude::*;

const WINDOW: usize = 5;

#[device]
fn disparity([y, x]: [usize; 2], left: &[u8], right: &[u8], pitch: usize, shifts: usize) -> u8 {
    let cost = |shift: usize| {
        let window = (0..WINDOW).flat_map(|a| (0..WINDOW).map(move |b| (y + a) * pitch + x + b));
        window.map(|i| u32::from(left[i].abs_diff(right[i + shift]))).sum::<u32>()
    };
    (0..shifts).min_by_key(|&shift| cost(shift)).unwrap_or(0) as u8
}

#[kernel]
fn search(item: Item<2>, out: &mut [u8], left: &[u8], right: &[u8], width: usize, pitch: usize, shifts: usize) {
    let [y, x] = item.id();
    out[y * width + x] = disparity([y, x], left, right, pitch, shifts);
}

pub(super) const CUDA: &str = "
KERNEL plain(uint8_t* restrict out, const uint8_t* restrict left, const uint8_t* restrict right, int height, int width,
             int pitch, int shifts) {
    int y = id_y(), x = id_x(), best = 0, least = INT32_MAX;
    if (y >= height || x >= width) return;
    for (int shift = 0; shift < shifts; shift++) {
        int cost = 0;
        for (int a = 0; a < 5; a++)
            for (int b = 0; b < 5; b++) {
                int i = (y + a) * pitch + x + b;
                cost += abs(left[i] - right[i + shift]);
            }
        if (cost < least) best = shift, least = cost;
    }
    out[y * width + x] = best;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (height, width, shifts) = (bench.size(1080, 96, 3), bench.size(1920, 160, 5), bench.size(32, 32, 4));
    let pitch = width + WINDOW + shifts;
    let image = |salt| bench.input((height + WINDOW) * pitch, |i| bits(i, salt) as u8);
    let (left, right) = (image(1)?, image(2)?);
    bench.compare(Case {
        output: Buffer::zeroed(height * width),
        tolerance: 0.0,
        ours: &|out| {
            bench.queue.parallel_for([height, width], search(out, &left.device, &right.device, width, pitch, shifts))
        },
        rayon: &|out| fill_rows(out, width, |at| disparity(at, &left.host, &right.host, pitch, shifts)),
        grids: &[grid([height, width], [8, 32])],
        arguments: &[&left, &right, &height, &width, &pitch, &shifts],
    })
}
