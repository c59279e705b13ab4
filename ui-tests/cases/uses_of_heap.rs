use sycl_rs::prelude::*;

#[kernel]
fn built(y: &mut [f32]) {
    let mut values: Vec<f32> = Vec::new();
    values.push(1.0);
    y[0] = values.iter().sum();
}

#[device]
fn passed(values: &Vec<f32>) -> f32 {
    values[values.len() - 1]
}

fn main() {
    let _ = function!(|x: f32| x.to_string().len());
}
