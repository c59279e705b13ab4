use sycl_rs::prelude::*;

#[kernel]
fn mix(item: Item, x: &mut [f32], n: u32) {
    let scale: f32 = n;
    x[n] = scale;
    x[0] = item.id();
    x[1] = if x[0] < 1 { misspelled } else { 0.0 };
}

fn main() {}
