use sycl_rs::Fragment;
use sycl_rs::prelude::*;

fn main() {
    let _ = Buffer::<Fragment>::zeroed(1);
}
