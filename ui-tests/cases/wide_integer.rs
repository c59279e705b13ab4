use sycl_rs::prelude::*;

#[device]
fn widen(x: u64) -> u64 {
    (x as u128) as u64
}

fn main() {}
