//! Finishes or abandons the work of the queues that are still alive when the process exits.
//!
//! [`shut_down`] has to run before `exit` destroys the statics of LLVM and of the drivers. But the latest handler from
//! `atexit` runs first, and C++ registers a static's destructor on first use. So the handler is registered anew after
//! each call that may have done so. That still leaves out the statics of a compilation under way, so the handler is
//! also given to [`os::before_exit`].

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{mem, ptr};

use super::Timeline;
use crate::base::{exit, lock};
use crate::device::PhysicalDevice;
use crate::os;

/// How long the commands of the queues that are still alive have to finish.
const GRACE: Duration = Duration::from_secs(1);

/// The devices that have had a queue or a kernel since [`shut_down`] last ran.
static WATCHED: Mutex<Vec<&PhysicalDevice>> = Mutex::new(Vec::new());

os::at_start!(os::before_exit(shut_down));

/// Registers the exit handler anew. Call this whenever a device's driver or compiler may have set up more of itself.
pub(crate) fn shut_down_at_exit(device: &'static PhysicalDevice) {
    let mut watched = lock(&WATCHED);
    if !watched.iter().any(|&other| ptr::eq(other, device)) {
        watched.push(device);
    }
    os::before_destructors(shut_down);
}

fn timelines(devices: &[&'static PhysicalDevice]) -> Vec<Arc<Timeline>> {
    devices.iter().copied().flat_map(Timeline::all_on).filter(|timeline| !timeline.is_inherited()).collect()
}

/// This can run at any time, and any number of times.
extern "C" fn shut_down() {
    let mut watched = mem::take(&mut *lock(&WATCHED));
    let deadline = Instant::now() + GRACE;
    timelines(&watched).iter().for_each(|timeline| timeline.drain(deadline));
    exit::close_libraries();
    // Other threads may have made more queues meanwhile, and can make none now.
    watched.append(&mut lock(&WATCHED));
    let deadline = Instant::now() + GRACE;
    for timeline in timelines(&watched) {
        if timeline.device().driver.must_finish_before_exit() {
            timeline.halt(deadline);
        }
        timeline.take_failures().print_unnoticed();
    }
}
