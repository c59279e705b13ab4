use sycl_rs::prelude::*;

#[kernel]
fn first(_item: Item, _x: Vec<f32>) {}

fn main() {}
