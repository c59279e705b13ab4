//! A map over `f32`.

use crate::suite::prelude::*;

#[kernel(contract)]
fn map(item: Item, y: &mut [f32], x: &[f32]) {
    y[item.id()] = 2.0 * x[item.id()] + 1.0;
}

pub(super) const CUDA: &str = "
__device__ float f(float x) { return 2 * x + 1; }
KERNEL plain(float* restrict y, const float* restrict x, int n) { if (int i = id_x(); i < n) y[i] = f(x[i]); }
KERNEL by_hand(float* restrict y, const float* restrict x, int) { map_wide(y, x, f); }
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(1 << 27, 1 << 23, 100);
    let x = bench.random::<f32>(n, 1)?;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 0.0,
        ours: &|y| bench.queue.parallel_for(n, map(y, &x.device)),
        rayon: &|y| y.par_iter_mut().zip(&x.host).for_each(|(y, x)| *y = 2.0 * x + 1.0),
        grids: &[grid([n], [256]), grid([n / 4], [256])],
        arguments: &[&x, &n],
    })
}
