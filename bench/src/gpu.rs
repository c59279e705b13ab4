//! The table for a GPU: sycl-rs beside CUDA C++.

use std::fs;
use std::time::Duration;

use sycl_rs::Queue;
use sycl_rs_runtime::{Ablation, ablate};

use crate::rows::{Kind, Row};
use crate::timing::{Timing, geometric_mean, warm_up};
use crate::yardstick::Twin;
use crate::{Result, chart, yardstick};

/// Microseconds.
struct Times {
    ours: f64,
    /// Without checks, and without `contract`.
    ablated: Option<[f64; 2]>,
}

pub(crate) fn run(queue: &Queue, rows: &[&Row], warm_up_time: Duration, chart: Option<&str>) -> Result<()> {
    let (device, peer) = (queue.device(), yardstick::run(rows.iter().map(|row| row.workload))?);
    if peer.device != device.name() {
        return Err(format!("the yardstick ran on {}, not on {device}; set CUDA_VISIBLE_DEVICES", peer.device).into());
    }

    println!("{device}, with peaks of {} GB/s and {} GFLOP/s in `f32`\n", peer.bandwidth, peer.arithmetic);
    println!(
        "| workload | CUDA C++ | sycl-rs | CUDA C++ (µs) | sycl-rs (µs) | ratio | of the peak | checks | no `contract` |"
    );
    println!("|---|---|---|--:|--:|--:|--:|--:|--:|");
    let mut ratios = Vec::new();
    for &row @ Row { workload, twin, ours: how, kind, .. } in rows {
        let Twin { time: theirs, floor } = peer.twin(workload, twin)?;
        let Times { ours, ablated } = time(queue, row, warm_up_time).map_err(|error| format!("{workload}: {error}"))?;
        let (ratio, digits) = (ours / theirs, if theirs < 100.0 { 2 } else { 1 });
        let share = floor.filter(|_| *kind != Kind::Driver).map(|floor| format!("{:.0} %", 100.0 * floor / ours));
        let costs = ablated.map(|[unchecked, exact]| format!("{} | {}", excess(ours, unchecked), excess(exact, ours)));
        let (share, costs) = (share.unwrap_or_default(), costs.unwrap_or("|".into()));
        println!(
            "| {workload} | {twin} | {how} | {theirs:.digits$} | {ours:.digits$} | {ratio:.3} | {share} | {costs} |"
        );
        ratios.push((row, ratio));
    }
    println!();
    for (which, kinds) in [("yardstick's", &[Kind::Twin][..]), ("same with the further", &[Kind::Twin, Kind::Further])]
    {
        let counted = Vec::from_iter(ratios.iter().filter(|(row, _)| kinds.contains(&row.kind)).map(|&(_, it)| it));
        if !counted.is_empty() {
            println!("Geometric mean of the {which} kernels, {} rows: {:.3}", counted.len(), geometric_mean(&counted));
        }
    }
    Ok(chart.map_or(Ok(()), |path| fs::write(path, chart::draw(device.name(), &ratios)))?)
}

fn excess(time: f64, base: f64) -> String {
    format!("{:+} %", (100.0 * (time / base - 1.0)).round() as i32)
}

fn time(queue: &Queue, row: &Row, warm_up_time: Duration) -> Result<Times> {
    let mut launch = (row.prepare)(queue, row.size)?;
    let mut time = || {
        // The launches come in bursts, as they do when they are timed, since a queue fuses only what it has met together.
        let burst = || (0..Timing::GPU_KERNEL.launches).try_for_each(|_| launch());
        warm_up(warm_up_time, burst, || queue.wait())?;
        row.timing.time_rested(&mut launch, || queue.wait())
    };
    let ours = time()?;
    if matches!(row.kind, Kind::Graph | Kind::Driver) {
        return Ok(Times { ours, ablated: None });
    }
    let [unchecked, exact] = [Ablation::Checks, Ablation::Contraction].map(|ablation| {
        // SAFETY: only this row's kernels run meanwhile. They have run with their checks, and no index of theirs
        // depends on what an earlier launch has left.
        unsafe { ablate(queue.device(), ablation, &mut time) }
    });
    Ok(Times { ours, ablated: Some([unchecked?, exact?]) })
}
