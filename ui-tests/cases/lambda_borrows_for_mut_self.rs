use sycl_rs::prelude::*;

#[device]
struct Counter(u32);

#[device]
impl Counter {
    fn bump(&mut self) {
        self.0 += 1;
    }
}

fn shared(counters: &Buffer<Counter>) {
    let _ = lambda!(|| counters[0].bump());
}

fn read_meanwhile(mut counters: Buffer<Counter>) {
    let kernel = lambda!(|| counters[0].bump());
    let _ = counters.read();
    drop(kernel);
}

fn copied(counters: [Counter; 1]) {
    let _ = lambda!(|| counters[0].bump());
}

fn main() {}
