use sycl_rs::prelude::*;

#[kernel]
fn mix(item: Item, x: &mut [f32], n: u32) {
    let scale: f32 = n;
    x[item.id()] = scale;
}

fn main() {}
