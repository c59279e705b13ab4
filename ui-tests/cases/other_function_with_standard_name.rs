use sycl_rs::prelude::*;

fn max(a: u32, b: u32, c: u32) -> u32 {
    a.max(b).max(c)
}

#[device]
fn largest(x: [u32; 3]) -> u32 {
    max(x[0], x[1], x[2])
}

fn main() {}
