use sycl_rs::prelude::*;

#[kernel(block_size = 64)]
fn unknown(_item: Item) {}

#[kernel(contract, contract)]
fn repeated(_item: Item) {}

fn main() {}
