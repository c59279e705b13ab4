use sycl_rs::prelude::*;

#[derive(PartialEq)]
#[device]
struct Point(f32);

#[device]
fn same(a: Point, b: Point) -> bool {
    a == b
}

fn main() {}
