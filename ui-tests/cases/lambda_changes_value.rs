use sycl_rs::prelude::*;

#[device]
struct Counter(u32);

#[device]
impl Counter {
    fn bump(&mut self) {
        self.0 += 1;
    }
}

fn main() {
    let counter = Counter(0);
    let _ = lambda!(|| counter.bump());
}
