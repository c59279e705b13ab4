use sycl_rs::prelude::*;

fn main() {
    let _ = Queue::new().unwrap().submit(|h| {
        h.single_task(lambda!(|| {}));
        h.single_task(lambda!(|| {}));
    });
}
