use sycl_rs::prelude::*;

#[device]
fn one() -> u32 {
    1
}

#[device]
fn pass() {
    let _function = one;
}

fn main() {}
