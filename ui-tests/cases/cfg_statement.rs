use sycl_rs::prelude::*;

#[kernel]
fn mark(x: &mut [u32]) {
    #[cfg(any())]
    let _ = x[0];
    x[1] = 1;
}

fn main() {}
