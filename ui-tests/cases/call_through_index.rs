use sycl_rs::prelude::*;

#[device]
fn pick(i: usize) -> u32 {
    let functions = [|| 1; 2];
    functions[i]()
}

fn main() {}
