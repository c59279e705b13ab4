use sycl_rs::prelude::*;

#[kernel]
fn returns(_item: Item) -> u32 {
    1
}

#[kernel]
fn late_item(_x: &[f32], _item: Item) {}

#[kernel]
fn single_reference(_item: Item, _x: &mut f32) {}

#[kernel]
fn whole(_: Item, _: &mut Buffer<f32>) {}

fn main() {}
