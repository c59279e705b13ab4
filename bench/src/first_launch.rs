//! `--first-launch`: the time from submitting hh-gates for the first time until it has run, with and without caches.
//!
//! Each sample is a new process, in which the device is up and another kernel has run.

use std::env;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use sycl_rs::prelude::*;
use tracing_subscriber::fmt::format::FmtSpan;

use crate::Result;
use crate::timing::median;
use crate::workloads::hh_gates;

const SAMPLES: usize = 9;
/// Enough for the version of the kernel that large launches get, and few enough to take no time on a GPU.
const ITEMS: usize = 1 << 18;
/// Tells a process to take a sample, and with the value `spans` to print those too.
const ROLE: &str = "SYCL_RS_BENCH_SAMPLE";

/// Which caches are on.
struct Setting {
    name: &'static str,
    ours: bool,
    drivers: bool,
}

const SETTINGS: [Setting; 3] = [
    Setting { name: "none", ours: false, drivers: false },
    Setting { name: "ours", ours: true, drivers: false },
    Setting { name: "ours and the driver's", ours: true, drivers: true },
];

pub(crate) fn run(queue: &Queue) -> Result<()> {
    if let Some(role) = env::var_os(ROLE) {
        return sample(queue, role == "spans");
    }
    tabulate(queue.device(), tempfile::tempdir()?.path())
}

fn tabulate(device: &Device, folder: &Path) -> Result<()> {
    println!("{device}\n\n| caches | first launch of hh-gates (ms) |\n|---|--:|");
    let mut steps = String::new();
    for setting in SETTINGS {
        // The first process fills the caches.
        let times = (0..=SAMPLES).map(|_| Ok(setting.spawn(folder, "time")?.trim().parse()?));
        let times = times.collect::<Result<Vec<f64>>>()?;
        println!("| {} | {:.1} |", setting.name, median(times[1..].into()));
        steps += &format!("\nOne more with {}:\n{}", setting.name, setting.spawn(folder, "spans")?);
    }
    print!("{steps}");
    Ok(())
}

impl Setting {
    fn spawn(&self, folder: &Path, role: &str) -> Result<String> {
        let output = Command::new(env::current_exe()?)
            .args(env::args_os().skip(1))
            .env(ROLE, role)
            .env("SYCL_RS_CACHE", if self.ours { folder.join("ours") } else { "off".into() })
            .env("CUDA_CACHE_PATH", folder.join("cuda"))
            .env("CUDA_CACHE_DISABLE", if self.drivers { "0" } else { "1" })
            .env("NEO_CACHE_PERSISTENT", if self.drivers { "1" } else { "0" })
            .output()?;
        if !output.status.success() {
            return Err(format!("a sample failed: {}", String::from_utf8_lossy(&output.stderr)).into());
        }
        Ok(String::from_utf8(output.stdout)?)
    }
}

/// Prints milliseconds.
fn sample(queue: &Queue, with_spans: bool) -> Result<()> {
    let (mut v, [mut m, mut h, mut n]) = hh_gates::inputs(ITEMS);
    // This brings the buffers to the device, and changes none of them.
    let touch = lambda!(|| for x in [&mut v[0], &mut m[0], &mut h[0], &mut n[0]] {
        *x += 0.0;
    });
    queue.single_task(touch)?.wait()?;
    if with_spans {
        tracing_subscriber::fmt().with_span_events(FmtSpan::CLOSE).with_target(false).init();
    }

    let start = Instant::now();
    queue.parallel_for(ITEMS, hh_gates::hh_gates(&v, &mut m, &mut h, &mut n, hh_gates::DT))?.wait()?;
    let time = start.elapsed();
    hh_gates::check_result(&[m.to_vec()?, h.to_vec()?, n.to_vec()?])?;
    println!("{:.3}", time.as_secs_f64() * 1e3);
    Ok(())
}
