use sycl_rs::prelude::*;

fn helper(x: f32) -> f32 {
    x
}

#[kernel]
fn scale(item: Item, x: &mut [f32]) {
    x[item.id()] = helper(1.0);
}

fn main() {}
