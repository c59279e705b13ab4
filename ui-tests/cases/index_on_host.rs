use sycl_rs::prelude::*;

fn main() {
    let mut x = Buffer::from([1_u32]);
    x[0] = 2;
}
