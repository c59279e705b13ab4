//! The tiles that `matmul` tries for a product that repeats.

use std::env;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use half::f16;
use sycl_rs::Result;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{Random, child_says};
use tracing::Level;

use crate::{IS_SHOWN, watched_queue};

/// Numbers whose sums need rounding, so that the order of the terms shows.
fn factor(shape @ [rows, columns]: [usize; 2], seed: u64) -> Grid<f16, 2> {
    let element = |word: u64| f16::from_f32(word as i16 as f32 / 999.0);
    Grid::new(Random(seed).take(rows * columns).map(element).collect::<Buffer<_>>(), shape)
}

/// Multiplies until the search is over, in turn by a call and by a graph, and compares each result with the first.
#[test]
fn program() -> Result<()> {
    let Some(_) = env::var_os("UNTIL") else { return Ok(()) };
    let (queue, start) = (watched_queue(Level::DEBUG)?, Instant::now());
    let device = queue.device();
    let [rows, columns, depth] =
        if device.has(Aspect::Gpu) { [1500, 1528, 1040] } else { [100 * device.max_compute_units(), 70, 300] };
    let (a, b, mut c) =
        (factor([rows, depth], 1), factor([depth, columns], 2), Grid::<f32, 2>::zeroed([rows, columns]));
    let graph = queue.record(|queue| queue.matmul(&a, &b, &mut c))?;
    queue.replay(&graph)?;
    let first = c.to_vec()?;
    assert!(first.iter().all(|&sum| sum != 0.0));
    loop {
        let is_last = IS_SHOWN.load(Ordering::Relaxed);
        for is_replay in [false, true] {
            queue.fill(c.span_mut(), 0.0)?;
            if is_replay { queue.replay(&graph) } else { queue.matmul(&a, &b, &mut c) }?;
            assert!(c.to_vec()? == first);
        }
        if is_last {
            return Ok(());
        }
        assert!(start.elapsed() < Duration::from_secs(300), "the search does not end");
    }
}

#[test]
fn other_tiles_are_timed_and_give_the_same_bits() {
    // A search tells all its times when it is over.
    child_says("products::program", &[("UNTIL", "with tiles of")], &["with tiles of"]);
}
