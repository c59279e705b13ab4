use sycl_rs::prelude::*;

#[device]
trait Digit: Copy {
    fn is_ascii_digit(&self) -> bool {
        true
    }
}

#[device]
impl Digit for u8 {}

#[device]
trait Letter {
    fn is_ascii_alphabetic(&self) -> bool {
        true
    }
}

#[device]
impl<T: Integer> Letter for T {}

fn main() {}
