use sycl_rs::prelude::*;

#[kernel]
fn first(_item: Item, _x: &[&'static f32]) {}

fn main() {}
