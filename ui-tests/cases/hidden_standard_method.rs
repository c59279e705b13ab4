use sycl_rs::prelude::*;

#[device]
trait Count {
    fn len(&self) -> usize;
}

#[device]
impl Count for [u8; 3] {
    fn len(&self) -> usize {
        77
    }
}

#[device]
fn count(bytes: [u8; 3]) -> usize {
    bytes.len()
}

fn main() {}
