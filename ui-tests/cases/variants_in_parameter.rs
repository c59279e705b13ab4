use sycl_rs::prelude::*;

#[device]
fn either((Ok(n) | Err(n)): Result<u32, u32>) -> u32 {
    n
}

fn main() {}
