//! A map over `f16`.

use half::f16;

use crate::suite::prelude::*;

#[device]
fn affine(x: f16) -> f16 {
    f16::from_f32(2.0 * x.to_f32() + 1.0)
}

#[kernel(contract)]
fn map(item: Item, y: &mut [f16], x: &[f16]) {
    y[item.id()] = affine(x[item.id()]);
}

pub(super) const CUDA: &str = "
#include <cuda_fp16.h>
__device__ __half f(__half x) { return __half(2 * float(x) + 1); }
KERNEL plain(__half* restrict y, const __half* restrict x, int n) { if (int i = id_x(); i < n) y[i] = f(x[i]); }
KERNEL by_hand(__half* restrict y, const __half* restrict x, int) { map_wide(y, x, f); }
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(1 << 27, 1 << 22, 100);
    let x = bench.input(n, |i| f16::from_f32(100.0 * unit(i, 1) as f32))?;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 0.0,
        ours: &|y| bench.queue.parallel_for(n, map(y, &x.device)),
        rayon: &|y| y.par_iter_mut().zip(&x.host).for_each(|(y, &x)| *y = affine(x)),
        grids: &[grid([n], [256]), grid([n / 8], [256])],
        arguments: &[&x, &n],
    })
}
