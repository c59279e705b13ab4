//! A map over bytes.

use crate::suite::prelude::*;

#[device]
fn brighten(x: u8) -> u8 {
    (u32::from(x) * 3 / 2).min(255) as u8
}

#[kernel]
fn map(item: Item, y: &mut [u8], x: &[u8]) {
    y[item.id()] = brighten(x[item.id()]);
}

pub(super) const CUDA: &str = "
__device__ uint8_t f(uint8_t x) { return min(255, x * 3 / 2); }
KERNEL plain(uint8_t* restrict y, const uint8_t* restrict x, int n) { if (int i = id_x(); i < n) y[i] = f(x[i]); }
KERNEL by_hand(uint8_t* restrict y, const uint8_t* restrict x, int) { map_wide(y, x, f); }
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(1 << 27, 1 << 24, 100);
    let x = bench.input(n, |i| bits(i, 1) as u8)?;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 0.0,
        ours: &|y| bench.queue.parallel_for(n, map(y, &x.device)),
        rayon: &|y| y.par_iter_mut().zip(&x.host).for_each(|(y, &x)| *y = brighten(x)),
        grids: &[grid([n], [256]), grid([n / 16], [256])],
        arguments: &[&x, &n],
    })
}
