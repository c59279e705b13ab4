use sycl_rs::prelude::*;

#[device]
fn complain(name: &str) {
    panic!("bad {name}");
}

fn main() {}
