use sycl_rs::prelude::*;

#[kernel]
fn clear(item: Item, x: &[f32]) {
    x[item.id()] = 0.0;
}

fn main() {}
