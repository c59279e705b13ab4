use sycl_rs::prelude::*;

#[device]
trait Shape {
    fn area(&self) -> f32 {
        0.0
    }
}

impl Shape for u8 {
    fn area(&self) -> f32 {
        1.0
    }
}

fn main() {}
