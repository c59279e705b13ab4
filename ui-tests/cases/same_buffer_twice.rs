use sycl_rs::prelude::*;

#[kernel]
fn copy(item: Item, from: &[f32], to: &mut [f32]) {
    to[item.id()] = from[item.id()];
}

fn main() {
    let mut x = Buffer::zeroed(4);
    let _ = copy(&x, &mut x);
}
