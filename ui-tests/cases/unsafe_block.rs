use sycl_rs::prelude::*;

#[device]
fn peek(x: &[f32]) -> f32 {
    unsafe { *x.get_unchecked(0) }
}

fn main() {}
