use sycl_rs::prelude::*;

trait Host: Sized {
    fn len(self) -> usize {
        99
    }

    fn unwrap(&self) -> u32 {
        99
    }

    fn area(self) -> u32 {
        99
    }

    fn grow(&self) {}
}

#[device]
struct Square(u32);

#[device]
impl Square {
    fn area(&self) -> u32 {
        self.0 * self.0
    }

    fn grow(&mut self) {
        self.0 += 1;
    }
}

impl Host for &mut [u32] {}
impl Host for &Option<u32> {}
impl Host for Square {}

#[device]
fn for_a_slice(x: &mut [u32]) -> usize {
    x.len()
}

#[device]
fn for_an_option(x: &Option<u32>) -> u32 {
    x.unwrap()
}

#[device]
fn by_value(x: Square) -> u32 {
    x.area()
}

#[device]
fn by_reference(side: u32) {
    Square(side).grow();
}

fn main() {}
