use sycl_rs::prelude::*;

#[kernel]
fn wait(item: NdItem) {
    item.barrier();
}

fn main() {
    let _ = Queue::new().unwrap().parallel_for(64_usize, wait());
}
