use sycl_rs::prelude::*;

fn main() {
    let check = |n: u32| n > 0;
    let _ = lambda!(|| assert!(check(1)));
}
