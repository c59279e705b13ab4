//! How a CPU's time and memory grow with the number of items.

use sycl_rs::Queue;

use crate::Result;
use crate::os::{peak, reset_peak};
use crate::rows::Row;

/// The smaller size. Its buffers are out of most caches already.
const ITEMS: usize = 1 << 23;
const FACTOR: usize = 10;
/// Those whose size is a number of items, and whose work grows with that.
const WORKLOADS: [&str; 5] = ["triad", "dot", "scan", "hh-gates", "scatter-1m"];

pub(crate) fn run(queue: &Queue, rows: &[&Row]) -> Result<()> {
    println!("{}\n", queue.device());
    println!(
        "| workload | sycl-rs | 2²³ items (µs) | {FACTOR} times the items (µs) | ratio | memory for a launch (KiB) |"
    );
    println!("|---|---|--:|--:|--:|--:|");
    for row in rows.iter().filter(|row| WORKLOADS.contains(&row.workload)) {
        let ((small, _), (large, memory)) = (measure(queue, row, ITEMS)?, measure(queue, row, FACTOR * ITEMS)?);
        println!("| {} | {} | {small:.0} | {large:.0} | {:.1} | {memory} |", row.workload, row.ours, large / small);
    }
    Ok(())
}

/// Microseconds, and how many KiB the process had at most beyond what it had with the buffers ready.
fn measure(queue: &Queue, row: &Row, size: usize) -> Result<(f64, usize)> {
    let mut launch = (row.prepare)(queue, size)?;
    reset_peak()?;
    let before = peak()?;
    let time = row.timing.time(&mut launch, || queue.wait())?;
    Ok((time, peak()?.saturating_sub(before)))
}
