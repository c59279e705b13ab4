use sycl_rs::prelude::*;

struct Wrapper(f32);

#[device]
impl std::ops::Deref for Wrapper {
    type Target = f32;

    fn deref(&self) -> &f32 {
        &self.0
    }
}

fn main() {}
