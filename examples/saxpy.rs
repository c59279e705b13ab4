//! A kernel function and a closure, over a plain range.

use sycl_rs::prelude::*;

#[kernel]
fn saxpy(item: Item, a: f32, x: &[f32], y: &mut [f32]) {
    let i = item.id();
    y[i] += a * x[i];
}

fn twice(queue: &Queue, x: &Buffer<f32>, y: &mut Buffer<f32>) -> sycl_rs::Result<()> {
    for _ in 0..2 {
        queue.submit(|h| h.parallel_for(x.len(), saxpy(1.0, x, y)))?;
    }
    Ok(())
}

fn main() -> sycl_rs::Result<()> {
    let queue = Queue::new()?;
    let x = Buffer::from(vec![1.0_f32, 2.0, 3.0]);
    let mut y = Buffer::<f32>::zeroed(3);
    twice(&queue, &x, &mut y)?;

    let bias = 0.5_f32;
    queue.parallel_for(3, lambda!(|item: Item| y[item.id()] += bias))?;

    assert_eq!(y.to_vec()?, [2.5, 4.5, 6.5]);
    Ok(())
}
