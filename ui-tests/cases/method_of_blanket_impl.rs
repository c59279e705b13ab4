use sycl_rs::prelude::*;

#[device]
trait Shape<U> {
    fn area(&self, _: U) -> u32 {
        0
    }
}

#[device]
impl<T: Copy, U> Shape<U> for T {}

#[device]
trait Text {
    fn is_ascii(&self) -> bool {
        true
    }
}

#[device]
impl<T> Text for T {}

#[device]
#[derive(Clone, Copy)]
struct Square(u32);

impl Square {
    fn area(&self, _: u8) -> u32 {
        self.0 * self.0
    }
}

#[device]
fn area(side: u32) -> u32 {
    Square(side).area(1_u8)
}

#[device]
fn is_text(byte: u8) -> bool {
    byte.is_ascii()
}

fn main() {}
