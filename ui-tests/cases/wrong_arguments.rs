use sycl_rs::prelude::*;

#[device]
struct Point(f32, f32);

#[device]
impl Point {
    fn new(x: f32, y: f32) -> Self {
        Self(x, y)
    }
}

#[device]
fn lerp(a: f32, b: f32, t: f32) -> f32 {
    a + (b - a) * t
}

#[kernel]
fn too_few(a: f32, y: &mut [f32]) {
    y[0] = lerp(a, y[0]);
}

#[device]
fn too_many(a: f32) -> Point {
    Point::new(a, a, 0.0)
}

#[device]
fn literal(a: f32) -> f32 {
    lerp(a, 1, 0.5)
}

#[device]
fn borrowed(a: f32) -> f32 {
    lerp(&a, 1.0, 0.5)
}

fn main() {
    let _ = function!(|n: u32| lerp(0.0, 1.0, n + 1));
}
