//! One radix-4 stage of Stockham's fast Fourier transform, which joins transforms of the length `span`.

use crate::suite::prelude::*;

#[device]
fn butterfly(i: usize, x: &[[f32; 2]], span: usize) -> [[f32; 2]; 4] {
    let angle = -std::f32::consts::FRAC_PI_2 * (i & (span - 1)) as f32 / span as f32;
    let twiddled = |m: usize| {
        let ([re, im], (sin, cos)) = (x[i + m * (x.len() / 4)], (m as f32 * angle).sin_cos());
        [re * cos - im * sin, re * sin + im * cos]
    };
    let pair = |a: [f32; 2], b: [f32; 2]| ([a[0] + b[0], a[1] + b[1]], [a[0] - b[0], a[1] - b[1]]);
    let ((a, b), (c, d)) = (pair(x[i], twiddled(2)), pair(twiddled(1), twiddled(3)));
    let ((y0, y2), (y1, y3)) = (pair(a, c), pair(b, [d[1], -d[0]]));
    [y0, y1, y2, y3]
}

#[kernel(contract)]
fn stage(item: Item, y: &mut [[f32; 2]], x: &[[f32; 2]], span: usize) {
    let (i, k) = (item.id(), item.id() & (span - 1));
    for (m, value) in butterfly(i, x, span).into_iter().enumerate() {
        y[(i - k) * 4 + k + m * span] = value;
    }
}

pub(super) const CUDA: &str = "
__device__ float2 operator+(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }
__device__ float2 operator-(float2 a, float2 b) { return {a.x - b.x, a.y - b.y}; }
__device__ float2 turned(float2 a, float angle) {
    float s, c;
    sincosf(angle, &s, &c);
    return {a.x * c - a.y * s, a.x * s + a.y * c};
}
KERNEL plain(float2* restrict y, const float2* restrict x, int span, int n) {
    int i = id_x(), k = i & (span - 1), quarter = n / 4;
    if (i >= quarter) return;
    float angle = -1.57079632679f * k / span;
    float2 x0 = x[i], x1 = turned(x[i + quarter], angle);
    float2 x2 = turned(x[i + 2 * quarter], 2 * angle), x3 = turned(x[i + 3 * quarter], 3 * angle);
    float2 a = x0 + x2, b = x0 - x2, c = x1 + x3, d = x1 - x3, e = {d.y, -d.x};
    y += (i - k) * 4 + k;
    y[0] = a + c, y[span] = b + e, y[2 * span] = a - c, y[3 * span] = b - e;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, span) = (bench.size(1 << 24, 1 << 18, 64), bench.size(256, 256, 4));
    let x = bench.input(n, |i| [unit(i, 1) as f32, unit(i, 2) as f32])?;
    let one_transform = |(index, y): (usize, &mut [[f32; 2]])| {
        for k in 0..span {
            [y[k], y[k + span], y[k + 2 * span], y[k + 3 * span]] = butterfly(index * span + k, &x.host, span);
        }
    };
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-5,
        ours: &|y| bench.queue.parallel_for(n / 4, stage(y, &x.device, span)),
        rayon: &|y| y.par_chunks_mut(4 * span).enumerate().for_each(one_transform),
        grids: &[grid([n / 4], [256])],
        arguments: &[&x, &span, &n],
    })
}
