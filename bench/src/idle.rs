//! Waits for thread pools to sleep. They spin for a while after their work, which would slow the side that is next.

use std::thread;
use std::time::{Duration, Instant};

use crate::Result;
use crate::os::running_threads;

const PATIENCE: Duration = Duration::from_secs(5);

/// Returns once no thread of these processes is running, apart from the caller.
pub(crate) fn wait_for(processes: &[u32]) -> Result<()> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(2));
        if processes.iter().map(|&id| running_threads(id)).sum::<Result<usize>>()? <= 1 {
            return Ok(());
        }
    }
    Err(format!("threads are still spinning {PATIENCE:?} after their work").into())
}
