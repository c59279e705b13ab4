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

fn main() {}
