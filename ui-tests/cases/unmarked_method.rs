use sycl_rs::prelude::*;

#[device]
struct Point(f32);

impl Point {
    fn norm(&self) -> f32 {
        self.0
    }
}

#[device]
fn measure(point: Point) -> f32 {
    point.norm()
}

fn main() {}
