use sycl_rs::prelude::*;

#[kernel]
fn collect(item: Item) {
    let _ids = vec![item.id()];
}

fn main() {}
