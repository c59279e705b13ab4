use sycl_rs::prelude::*;

#[kernel]
fn read(_item: Item, _x: &[f32]) {}

fn main() {
    let _ = read(&vec![1.0_f32]);
}
