use sycl_rs::prelude::*;

fn first<T: DeviceType + Copy + Into<f64>>(x: &Buffer<T>, y: &mut Buffer<f64>) {
    let _ = lambda!(|| y[0] = x[0].into());
}

#[device(bounds)]
struct Field<T>(T);

fn main() {}
