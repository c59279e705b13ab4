//! The times at which operations ran.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::Timestamps;
use crate::base::{Result, lock};
use crate::driver::{DriverEvent, Stream};

/// When a command ran, by its device's clock.
/// The clock starts with the device's first profiling queue, and is the same for all its queues.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// When everything that the command depends on had finished.
    #[doc(alias = "command_start")]
    pub start: Duration,
    /// When the command had finished.
    #[doc(alias = "command_end")]
    pub end: Duration,
}

impl Profile {
    /// How long the command took.
    pub fn duration(&self) -> Duration {
        self.end.saturating_sub(self.start)
    }
}

/// A recent driver event, and its time in seconds. Drivers are precise only about events that are near each other.
#[derive(Default)]
pub(crate) struct Clock(Mutex<Option<(Arc<dyn DriverEvent>, f64)>>);

impl Clock {
    pub(super) fn start(&self, stream: &dyn Stream) -> Result<()> {
        let mut anchor = lock(&self.0);
        if anchor.is_none() {
            let event = stream.record_event()?;
            event.wait()?;
            *anchor = Some((event, 0.0));
        }
        Ok(())
    }

    pub(super) fn read(&self, [first, last]: Timestamps) -> Result<Profile> {
        last.wait()?;
        let mut anchor = lock(&self.0);
        let (event, seconds) = anchor.as_mut().expect("a timed stream has started the clock");
        let start = *seconds + first.since(&**event)?;
        let end = start + last.since(&*first)?.max(0.0);
        (*event, *seconds) = (last, end);
        let [start, end] = [start, end].map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default());
        Ok(Profile { start, end })
    }
}
