//! Lets the work of the drivers that [need it](crate::driver::Driver::must_finish_before_exit) finish before
//! the process ends.

use std::sync::{Arc, Mutex, Weak};
use std::{process, ptr};

use super::Timeline;
use crate::device::Physical;
use crate::lock;

/// Each with the id of its process, since a child from `fork` has none of the driver's threads.
static WATCHED: Mutex<Vec<(&Physical, u32)>> = Mutex::new(Vec::new());

/// To be called whenever a device's driver may have set up more of itself, since the latest handler runs first.
pub(crate) fn settle_at_exit(device: &'static Physical) {
    if device.driver.must_finish_before_exit() {
        let mut watched = lock(&WATCHED);
        if !watched.iter().any(|&(other, _)| ptr::eq(other, device)) {
            watched.push((device, process::id()));
        }
        // SAFETY: the function can run at any time, and any number of times.
        unsafe { libc::atexit(settle) };
    }
}

extern "C" fn settle() {
    let watched = std::mem::take(&mut *lock(&WATCHED));
    let mut timelines: Vec<Arc<Timeline>> = Vec::new();
    for (device, _) in watched.into_iter().filter(|&(_, owner)| owner == process::id()) {
        timelines.extend(lock(&device.timelines).iter().filter_map(Weak::upgrade));
    }
    timelines.iter().for_each(|timeline| timeline.halt());
}
