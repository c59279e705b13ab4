use sycl_rs::prelude::*;

fn main() {
    let x = vec![1.0_f32];
    let _ = lambda!(|item: Item| assert!(x[item.id()] > 0.0));
}
