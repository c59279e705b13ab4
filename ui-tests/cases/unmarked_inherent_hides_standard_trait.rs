use sycl_rs::prelude::*;

#[device]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Size(u32, u32);

impl Size {
    fn max(self, other: Size) -> Size {
        Size(self.0.max(other.0), self.1.max(other.1))
    }
}

#[device]
#[derive(Clone)]
struct Seed<T: Integer>(T);

impl Seed<u64> {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}

#[device]
struct Forever<T>(T);

#[device]
impl<T: Copy> Iterator for Forever<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        Some(self.0)
    }
}

impl<T> Forever<T> {
    fn count(self) -> usize {
        usize::MAX
    }
}

#[device]
struct Celsius(f32);

#[device]
impl From<Celsius> for f32 {
    fn from(degrees: Celsius) -> f32 {
        degrees.0
    }
}

impl Celsius {
    fn into(self) -> f32 {
        self.0 + 273.15
    }
}

#[device]
fn number(degrees: Celsius) -> f32 {
    degrees.into()
}

fn main() {}
