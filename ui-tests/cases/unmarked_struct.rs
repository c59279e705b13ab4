use sycl_rs::prelude::*;

struct Point {
    x: f32,
}

#[device]
fn origin() -> f32 {
    Point { x: 0.0 }.x
}

fn main() {}
