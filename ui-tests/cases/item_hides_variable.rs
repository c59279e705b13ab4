use sycl_rs::prelude::*;

#[device]
fn limit(max: u32) -> u32 {
    let _given = max;
    {
        use std::u32::MAX as max;
        max
    }
}

fn main() {}
