use sycl_rs::prelude::*;

#[device]
struct Point(f32);

impl std::ops::Neg for Point {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

#[device]
fn flip(point: Point) -> Point {
    -point
}

fn main() {}
