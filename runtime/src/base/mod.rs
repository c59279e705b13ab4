//! What every layer uses: errors, aspects, settings, small containers, and the rules for `fork` and `exit`.

mod aspect;
mod error;
pub(crate) mod exit;
mod fork;
mod hazard;
mod lru;
mod range_map;
mod ranges;
pub(crate) mod setting;

pub use aspect::Aspect;
pub(crate) use aspect::present;
pub use error::{Error, ErrorKind, Panic, Result, driver_failure, invalid_launch};
pub(crate) use error::{compile_error, out_of_host_memory, work_item};
pub(crate) use fork::Process;
pub use hazard::{Hazard, Occurrence};
pub(crate) use lru::Lru;
pub(crate) use range_map::RangeMap;
pub(crate) use ranges::{Bytes, Ranges, covers, overlap};

/// Locks a mutex whose data is valid between any two statements, so that a panic elsewhere does not matter.
pub(crate) fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Runs the program's code on a thread that has to go on, and gives nothing if that panics.
pub(crate) fn contain<T>(work: impl FnOnce() -> T) -> Option<T> {
    // Dropping the payload could panic again.
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(std::mem::forget).ok()
}
