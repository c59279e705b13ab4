use sycl_rs::prelude::*;

macro_rules! compare {
    ($other:expr) => {
        let pair = (1_u32, 2_u32);
        let _ = lambda!(|| assert!(pair.0 < $other));
    };
}

fn main() {
    let pair = (10_u32, 20_u32);
    compare!(pair.0);
}
