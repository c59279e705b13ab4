use sycl_rs::prelude::*;

#[device]
fn bits(x: &f32) -> &[u8; 4] {
    unsafe { std::mem::transmute(x) }
}

fn main() {}
