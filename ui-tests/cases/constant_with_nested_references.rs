use sycl_rs::prelude::*;

const ROWS: (&[f32], &[f32]) = (&[1.0], &[2.0, 3.0]);

#[device]
fn first() -> f32 {
    ROWS.0[0]
}

fn main() {}
