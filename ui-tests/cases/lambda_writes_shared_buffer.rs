use sycl_rs::prelude::*;

fn main() {
    let x = Buffer::<f32>::zeroed(1);
    let _ = lambda!(|| x[0] = 1.0);
}
