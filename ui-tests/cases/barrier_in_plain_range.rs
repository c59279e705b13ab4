use sycl_rs::prelude::*;

#[kernel]
fn wait(item: Item) {
    item.barrier();
}

fn main() {}
