use sycl_rs::prelude::*;

fn main() {
    let mut count = 0_u32;
    let _ = lambda!(|_: Item| count += 1);
}
