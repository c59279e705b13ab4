use sycl_rs::prelude::*;

fn main() {
    let mut x = vec![1.0_f32];
    let _ = lambda!(|item: Item| x[item.id()] = 0.0);
}
