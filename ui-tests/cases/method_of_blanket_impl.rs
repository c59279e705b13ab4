use sycl_rs::prelude::*;

#[device]
trait Shape {
    fn area(&self) -> u32 {
        0
    }
}

#[device]
impl<T: Copy> Shape for T {}

#[device]
#[derive(Clone, Copy)]
struct Square(u32);

impl Square {
    fn area(&self) -> u32 {
        self.0 * self.0
    }
}

#[device]
fn area(side: u32) -> u32 {
    Square(side).area()
}

fn main() {}
