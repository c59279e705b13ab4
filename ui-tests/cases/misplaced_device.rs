use sycl_rs::prelude::*;

#[device]
const LIMIT: u32 = 3;

#[device]
mod helpers {}

#[device(contract)]
fn helper() {}

fn main() {}
