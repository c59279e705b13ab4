use sycl_rs::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Latest;

#[device]
impl Operator<(u32, u32)> for Latest {
    fn identity(&self) -> (u32, u32) {
        (0, 0)
    }

    fn combine(&self, a: (u32, u32), b: (u32, u32)) -> (u32, u32) {
        if a.0 < b.0 { b } else { a }
    }
}

fn main() {
    let mut buffer = Buffer::zeroed(1);
    let latest = buffer.reducer(Latest);
    let _ = lambda!(|| _ = latest.len());
}
