//! Computations in an idiomatic and a C-like spelling, which should take the same time.
#![expect(clippy::needless_range_loop, reason = "the C-like spellings use indices")]

mod array_map;
mod array_struct;
mod flat_map;
mod from_fn;
mod inclusive_range;
mod moved_array;
mod small_sort;
mod zip_fold;

use super::prelude::*;

rows! { array_map, array_struct, flat_map, from_fn, inclusive_range, moved_array, small_sort, zip_fold }

type Bind = for<'a> fn(&'a mut Buffer<f32>, &'a Buffer<f32>) -> sycl_rs::Kernel<'a, Item>;

/// Times a pair whose items each write one `y`, from up to 16 elements of `x` that start at their id.
fn on_windows(bench: &Bench, idiomatic: Bind, c_like: Bind) -> Result<Times> {
    let n = bench.size(1 << 24, 1 << 18, 20);
    let x = bench.random(n + 15, 1)?.device;
    bench.pair(Pair {
        output: Buffer::zeroed(n),
        idiomatic: &|y| bench.queue.parallel_for(n, idiomatic(y, &x)),
        c_like: &|y| bench.queue.parallel_for(n, c_like(y, &x)),
    })
}
