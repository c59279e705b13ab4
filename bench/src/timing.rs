//! The ways to time a launch.

use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// The fewest launches that warm a row up.
const WARM_UP_LAUNCHES: usize = 20;

/// Launches and waits, over and over for at least `duration`, so that a kernel reaches the version that it will keep.
pub(crate) fn warm_up<E: Into<Error>>(
    duration: Duration,
    mut launch: impl FnMut() -> Result<(), E>,
    wait: impl Fn() -> Result<(), E>,
) -> Result<()> {
    let start = Instant::now();
    let mut rounds = (0..).take_while(|&round| round < WARM_UP_LAUNCHES || start.elapsed() < duration);
    rounds.try_for_each(|_| launch().and_then(|()| wait())).map_err(E::into)
}

/// A time is the median of some batches of launches.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    /// Whether one more batch comes first, and does not count.
    pub warms_up: bool,
    pub batches: usize,
    pub launches: u32,
    pub clock: fn() -> Duration,
}

fn wall_time() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

impl Timing {
    /// As `yardstick/harness.cuh` times a kernel.
    pub(crate) const GPU_KERNEL: Self = Self { warms_up: true, batches: 9, launches: 10, clock: wall_time };
    pub(crate) const GPU_LAUNCH: Self = Self { warms_up: false, batches: 5, launches: 10_000, clock: wall_time };
    /// One turn. The first batch wakes the threads, and takes the cache back from the other side.
    pub(crate) const CPU_KERNEL: Self = Self { warms_up: true, batches: 5, launches: 1, clock: wall_time };
    pub(crate) const CPU_LAUNCH: Self = Self { warms_up: true, batches: 5, launches: 1000, clock: wall_time };

    /// Does what [`time`](Self::time) does, beside a peer in another process. A GPU lowers its clock under a long load
    /// such as our warm-up, which that peer has not had. So it gets a rest, and then the launches that the peer gets.
    pub(crate) fn time_rested<E: Into<Error>>(
        self,
        mut launch: impl FnMut() -> Result<(), E>,
        wait: impl Fn() -> Result<(), E>,
    ) -> Result<f64> {
        thread::sleep(Duration::from_millis(500));
        warm_up(Duration::ZERO, &mut launch, &wait)?;
        self.time(launch, wait)
    }

    /// Microseconds for each launch. `wait` returns once all launches have finished, and a batch lies between two.
    pub(crate) fn time<E: Into<Error>>(
        self,
        mut launch: impl FnMut() -> Result<(), E>,
        wait: impl Fn() -> Result<(), E>,
    ) -> Result<f64> {
        let mut batch = || -> Result<f64, E> {
            wait()?;
            let start = (self.clock)();
            (0..self.launches).try_for_each(|_| launch())?;
            wait()?;
            Ok(((self.clock)() - start).as_secs_f64() * 1e6 / f64::from(self.launches))
        };
        if self.warms_up {
            batch().map_err(E::into)?;
        }
        Ok(median((0..self.batches).map(|_| batch().map_err(E::into)).collect::<Result<_>>()?))
    }
}

pub(crate) fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[(times.len() - 1) / 2].midpoint(times[times.len() / 2])
}

pub(crate) fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
