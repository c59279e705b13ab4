//! Has each kind of item that the macros expand, so that none can name `std` or `sycl_rs` unnoticed.
#![no_std]

use core::ops::Add;

use gpu::prelude::*;

#[device]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Pair<T>(T, T);

#[device]
enum Step {
    Stay,
    By { amount: u32 },
}

#[device]
trait Total {
    fn total(&self) -> u32;
}

#[device]
impl Total for Pair<u32> {
    fn total(&self) -> u32 {
        self.0 + self.1
    }
}

#[device]
impl Add<Step> for Pair<u32> {
    type Output = Self;

    fn add(self, step: Step) -> Self {
        use Step::{By, Stay};
        match step {
            Stay => self,
            By { amount } => Pair(self.0 + amount, self.1),
        }
    }
}

#[device]
fn sum_to(last: Option<u32>) -> Option<u32> {
    let mut pair = Pair(0, 0) + Step::Stay;
    #[unroll(2)]
    for amount in 0..=last? {
        assert!(amount < 100, "{amount} is too many");
        pair = pair + Step::By { amount };
    }
    if pair.1 > 0 { panic!() } else { Some(pair.total()) }
}

#[kernel(contract)]
fn apply(item: Item, x: &mut [u32], function: gpu::Callable<u32, u32>) {
    x[item.id()] = function.call(x[item.id()]);
}

/// Replaces each number by the sum of those up to it, and then adds one to the first.
pub fn triangulate(queue: &Queue, x: &mut Buffer<u32>) -> gpu::Result<Event> {
    queue.parallel_for(x.len(), apply(x, &function!(|n: u32| sum_to(Some(n)).expect("there is a last one"))))?;
    queue.single_task(lambda!(|| x[0] += 1))
}
