use sycl_rs::prelude::*;

fn main() {
    let _ = lambda!(|item| {});
}
