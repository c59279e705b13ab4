//! A pooling layer over many small planes. The method, the window and the stride are arguments.

use crate::suite::prelude::*;

#[device]
#[derive(Clone, Copy)]
enum Method {
    Largest,
    Mean,
}

#[device]
#[derive(Clone, Copy)]
struct Layer {
    method: Method,
    side: usize,
    pooled: usize,
    window: usize,
    stride: usize,
}

#[device]
impl Layer {
    fn output(&self, index: usize, x: &[f32]) -> f32 {
        let (column, row) = (index % self.pooled, index / self.pooled % self.pooled);
        let plane = index / self.pooled / self.pooled;
        let corner = (plane * self.side + row * self.stride) * self.side + column * self.stride;
        let values = (0..self.window).flat_map(|i| &x[corner + i * self.side..][..self.window]);
        match self.method {
            Method::Largest => values.fold(f32::NEG_INFINITY, |largest, &value| largest.max(value)),
            Method::Mean => values.sum::<f32>() / (self.window * self.window) as f32,
        }
    }
}

#[kernel(contract)]
fn pool(item: Item, y: &mut [f32], x: &[f32], layer: Layer) {
    y[item.id()] = layer.output(item.id(), x);
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict y, const float* restrict x, int is_mean, int side, int pooled, int window, int stride,
             int n) {
    int index = id_x();
    if (index >= n) return;
    int column = index % pooled, row = index / pooled % pooled, plane = index / pooled / pooled;
    x += (plane * side + row * stride) * side + column * stride;
    if (is_mean) {
        float sum = 0;
        for (int i = 0; i < window; i++)
            for (int j = 0; j < window; j++) sum += x[i * side + j];
        y[index] = sum / (window * window);
    } else {
        float largest = -INFINITY;
        for (int i = 0; i < window; i++)
            for (int j = 0; j < window; j++) largest = fmaxf(largest, x[i * side + j]);
        y[index] = largest;
    }
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (planes, side, window, stride) = (bench.size(128 * 96, 192, 2), bench.size(55, 55, 7), 3, 2);
    let (pooled, is_mean) = ((side - window) / stride + 1, 0);
    let layer = Layer { method: [Method::Largest, Method::Mean][is_mean], side, pooled, window, stride };
    let (x, n) = (bench.random(planes * side * side, 1)?, planes * pooled * pooled);
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-6,
        ours: &|y| bench.queue.parallel_for(n, pool(y, &x.device, layer)),
        rayon: &|y| fill(y, |index| layer.output(index, &x.host)),
        grids: &[grid([n], [256])],
        arguments: &[&x, &is_mean, &side, &pooled, &window, &stride, &n],
    })
}
