use sycl_rs::prelude::*;

#[device]
fn nest() {
    'again: loop {
        'again: loop {
            break 'again;
        }
        break 'again;
    }
}

fn main() {}
