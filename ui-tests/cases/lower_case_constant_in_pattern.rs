use sycl_rs::prelude::*;

#[allow(non_upper_case_globals)]
const limit: u32 = 3;

#[device]
#[allow(non_upper_case_globals)]
fn at_limit(n: u32) -> bool {
    match n {
        limit => true,
        _ => false,
    }
}

fn main() {}
