use std::fmt::Debug as PartialEq;

use sycl_rs::prelude::*;

#[device]
#[derive(PartialEq)]
struct Level(u32);

fn main() {}
