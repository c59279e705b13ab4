use sycl_rs::prelude::*;

#[allow(non_upper_case_globals)]
const limit: u32 = 3;

#[device]
fn clip(n: u32) -> u32 {
    n.min(limit)
}

fn main() {}
