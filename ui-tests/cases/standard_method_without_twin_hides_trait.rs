use sycl_rs::prelude::*;

#[device]
trait Digit: Copy {
    fn is_ascii_digit(&self) -> bool {
        true
    }
}

#[device]
impl Digit for u8 {}

fn main() {}
