use sycl_rs::prelude::*;

#[device]
trait Shape {
    fn area(&self) -> u32 {
        0
    }

    fn scaled<T>(&self, by: T) -> T {
        by
    }
}

#[device]
struct Square(u32);

#[device]
impl Shape for Square {}

impl Square {
    fn area(&self) -> u32 {
        self.0 * self.0
    }

    fn scaled<T>(&self, by: T) -> T {
        by
    }
}

#[device]
struct Pair<S: Shape>(S, S);

#[device]
impl<S: Shape> Shape for Pair<S> {}

impl Pair<Square> {
    fn area(&self) -> u32 {
        2 * self.0.area()
    }
}

#[device]
struct Circle(u32);

#[device]
impl Shape for &Circle {}

impl Circle {
    fn area(&self) -> u32 {
        3 * self.0 * self.0
    }
}

fn main() {}
