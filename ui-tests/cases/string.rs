use sycl_rs::prelude::*;

#[device]
fn greet() {
    let _name = "world";
}

fn main() {}
