use sycl_rs::prelude::*;

struct Host {
    x: Buffer<f32>,
    dt: f64,
}

#[device(from = &Host)]
struct Writes<'a> {
    x: &'a mut [f32],
}

#[device(from = &mut Host)]
struct Misfits<'a> {
    x: &'a [f32],
    dt: f32,
    y: &'a [f32],
}

#[device(from = Host)]
struct ByValue<'a> {
    x: &'a [f32],
}

#[device(from = &mut Host)]
struct Fields<'a> {
    x: &'a mut [f32],
}

#[kernel]
fn step(fields: Fields<'_>) {
    fields.x[0] = 1.0;
}

#[kernel]
fn clear(mut grid: ViewMut<'_, f32, 2>) {
    grid[[0, 0]] = 0.0;
}

fn launch(host: &Host, grid: &Grid<f32, 2>) {
    let _ = step(host);
    let _ = clear(grid);
}

fn main() {}
