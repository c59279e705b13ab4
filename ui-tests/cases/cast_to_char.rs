use sycl_rs::prelude::*;

#[device]
fn code(x: u8) -> u32 {
    (x as char) as u32
}

fn main() {}
