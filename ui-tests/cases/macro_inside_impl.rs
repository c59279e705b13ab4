use sycl_rs::prelude::*;

#[device]
trait Shape {
    fn area(&self) -> u32 {
        0
    }
}

#[device]
struct Square(u32);

#[device]
impl Square {
    #[cfg_attr(any(), tracing::instrument)]
    #[inline]
    fn side(&self) -> u32 {
        self.0
    }
}

macro_rules! area {
    () => {
        fn area(&self) -> u32 {
            self.0 * self.0
        }
    };
}

#[device]
impl Shape for Square {
    area!();
}

fn main() {}
