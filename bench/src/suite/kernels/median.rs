//! A 3×3 median filter over a padded image of 16-bit pixels.

use crate::suite::prelude::*;

#[device]
fn middle([y, x]: [usize; 2], image: &[u16], n: usize) -> u16 {
    let mut window: [u16; 9] = std::array::from_fn(|k| image[(y + k / 3) * (n + 2) + x + k % 3]);
    window.sort_unstable();
    window[4]
}

#[kernel]
fn median(item: Item<2>, out: &mut [u16], image: &[u16], n: usize) {
    let [y, x] = item.id();
    out[y * n + x] = middle([y, x], image, n);
}

pub(super) const CUDA: &str = "
KERNEL plain(uint16_t* restrict out, const uint16_t* restrict image, int n) {
    int y = id_y(), x = id_x();
    if (y >= n || x >= n) return;
    uint16_t w[9];
    for (int k = 0; k < 9; k++) w[k] = image[(y + k / 3) * (n + 2) + x + k % 3];
    for (int a = 0; a < 5; a++)
        for (int b = a + 1; b < 9; b++)
            if (w[b] < w[a]) { uint16_t t = w[a]; w[a] = w[b]; w[b] = t; }
    out[y * n + x] = w[4];
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(4096, 384, 7);
    let image = bench.input((n + 2).pow(2), |i| bits(i, 1) as u16)?;
    bench.compare(Case {
        output: Buffer::zeroed(n * n),
        tolerance: 0.0,
        ours: &|out| bench.queue.parallel_for([n, n], median(out, &image.device, n)),
        rayon: &|out| fill_rows(out, n, |at| middle(at, &image.host, n)),
        grids: &[grid([n, n], [8, 32])],
        arguments: &[&image, &n],
    })
}
