//! The ways to time a launch.

use std::time::Instant;

use crate::Result;

/// A time is the median of some batches of launches.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    /// Whether one more batch comes first, and does not count.
    pub warms_up: bool,
    pub batches: usize,
    pub launches: u32,
}

impl Timing {
    /// As `yardstick/harness.cuh` times a kernel.
    pub(crate) const GPU_KERNEL: Self = Self { warms_up: true, batches: 9, launches: 10 };
    pub(crate) const GPU_LAUNCH: Self = Self { warms_up: false, batches: 5, launches: 10_000 };
    /// One turn. The first batch wakes the threads, and takes the cache back from the other side.
    pub(crate) const CPU_KERNEL: Self = Self { warms_up: true, batches: 5, launches: 1 };
    pub(crate) const CPU_LAUNCH: Self = Self { warms_up: true, batches: 5, launches: 1000 };

    /// Microseconds for each launch. `wait` returns once all launches have finished, and a batch lies between two.
    pub(crate) fn time(
        self,
        mut launch: impl FnMut() -> sycl_rs::Result<()>,
        wait: impl Fn() -> sycl_rs::Result<()>,
    ) -> Result<f64> {
        let mut batch = || -> Result<f64> {
            wait()?;
            let start = Instant::now();
            (0..self.launches).try_for_each(|_| launch())?;
            wait()?;
            Ok(start.elapsed().as_secs_f64() * 1e6 / f64::from(self.launches))
        };
        if self.warms_up {
            batch()?;
        }
        Ok(median((0..self.batches).map(|_| batch()).collect::<Result<_>>()?))
    }
}

pub(crate) fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[(times.len() - 1) / 2].midpoint(times[times.len() / 2])
}

pub(crate) fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
