use sycl_rs::prelude::*;

#[kernel]
fn method(item: Item, x: &[f32], y: &mut [f32]) {
    y[item.id()] = x.iter().mapp(|x| x * x).sum();
}

#[device]
fn of_another_number(x: f32) -> f32 {
    x.pow(2.0)
}

struct Settings {
    gain: f32,
}

fn field(settings: Settings, y: &mut Buffer<f32>) {
    let _ = lambda!(|| y[0] = settings.gian);
}

fn variable(scale: f32) {
    let _ = function!(|x: f32| x * scales);
}

fn main() {}
