use sycl_rs::prelude::*;

fn main() {
    let (queue, mut count) = (Queue::new().unwrap(), Buffer::<u32>::zeroed(1));
    let view = count.atomic();
    let kernel = lambda!(|| view[0].store(1));
    std::thread::scope(|scope| {
        scope.spawn(|| queue.single_task(kernel));
    });
}
