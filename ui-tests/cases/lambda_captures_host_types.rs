use std::collections::HashMap;

use sycl_rs::prelude::*;

struct Settings {
    gain: f32,
}

fn capture(name: String, settings: &Settings, table: HashMap<u8, u8>, x: &Vec<f32>) {
    let _ = lambda!(|| println!("{name}"));
    let _ = lambda!(|| _ = settings);
    let _ = lambda!(|| _ = table);
    let _ = lambda!(|| _ = x[0].sqrt());
}

fn main() {}
