use sycl_rs::prelude::*;

#[device]
fn twice(x: f32) -> f32 {
    let _double = |x: f32| 2.0 * x;
    x
}

fn main() {}
