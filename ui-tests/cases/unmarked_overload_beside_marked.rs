use std::ops::{Mul, Neg};

use sycl_rs::prelude::*;

#[device]
struct Gain(u32);

#[device]
impl Mul<u32> for Gain {
    type Output = u32;

    fn mul(self, by: u32) -> u32 {
        self.0 * by
    }
}

impl Mul<i32> for Gain {
    type Output = u32;

    fn mul(self, _: i32) -> u32 {
        1000
    }
}

#[device]
struct Vector<T: Real>(T);

#[device]
impl Neg for Vector<f32> {
    type Output = bool;

    fn neg(self) -> bool {
        true
    }
}

impl Neg for Vector<f64> {
    type Output = bool;

    fn neg(self) -> bool {
        false
    }
}

fn main() {}
