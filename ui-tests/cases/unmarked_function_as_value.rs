use sycl_rs::prelude::*;

fn half(x: f32) -> f32 {
    x / 2.0
}

#[device]
fn halve(x: Option<f32>) -> Option<f32> {
    x.map(half)
}

fn main() {}
