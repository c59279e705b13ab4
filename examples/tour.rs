//! Picks the best device, and runs a kernel, a closure, a sub-group reduction and a kernel that panics.

use sycl_rs::prelude::*;

const N: usize = 10_000;

#[kernel]
fn saxpy(item: Item, a: f32, x: &[f32], y: &mut [f32]) {
    let i = item.id();
    y[i] += a * x[i];
}

#[kernel]
fn total(item: NdItem, x: &[f32], sum: &[Atomic<f64>]) {
    let Some(&mine) = x.get(item.global_id()) else { return };
    let sub_group = item.sub_group();
    let part = sub_group.reduce(f64::from(mine), Plus);
    if sub_group.is_leader() {
        sum[0].fetch_add(part);
    }
}

fn main() -> sycl_rs::Result<()> {
    let queue = Queue::new()?;
    println!("device: {}", queue.device());

    let x: Buffer<f32> = (0..N).map(|i| i as f32).collect();
    let mut y = Buffer::from(vec![1.0; N]);
    queue.submit(|h| h.parallel_for(N, saxpy(2.0, &x, &mut y)))?;
    assert!(y.to_vec()?.into_iter().eq((0..N).map(|i| 2.0 * i as f32 + 1.0)));
    println!("kernel: y = 2x + 1 is right for {N} elements");

    let scale = 0.5_f32;
    queue.parallel_for(N, lambda!(|item: Item| y[item.id()] *= scale))?;
    assert!(y.to_vec()?.into_iter().eq((0..N).map(|i| i as f32 + 0.5)));
    println!("closure: y = x + 0.5 is right");

    let mut sum = Buffer::zeroed(1);
    queue.parallel_for(NdRange::covering(N, 256), total(&y, &mut sum))?;
    let sum = sum.to_vec()?[0];
    assert_eq!(sum, (N * N) as f64 / 2.0);
    println!("sub-groups of {}: the sum of y is {sum}", queue.device().sub_group_size());

    let error = queue.parallel_for(N + 1, saxpy(2.0, &x, &mut y))?.wait().expect_err("the last item is out of bounds");
    println!("one item too many, on purpose: {error}");
    Ok(())
}
