//! What happens when the process exits with queues alive, or while its other threads are compiling.
//!
//! `exit` destroys the statics of LLVM and of the drivers, whatever other threads are doing with them. [`settle`] has
//! to come first, but the latest handler from `atexit` runs first, and C++ registers a static's destructor on first
//! use. So the handler is registered anew after each call that may have done so. That still leaves out the statics of a
//! compilation under way, and only the destructors of the exiting thread's own variables run earlier. The main
//! thread, which nearly always is the one, has such a variable.

use std::cell::Cell;
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError, RwLock, Weak};
use std::time::{Duration, Instant};
use std::{mem, ptr};

use crate::device::Physical;
use crate::fork::Process;
use crate::lock;
use crate::timeline::Timeline;

/// How long the commands of the queues that are still alive have to finish.
const GRACE: Duration = Duration::from_secs(1);

/// The devices that have had a queue or a kernel since [`settle`] last ran.
static WATCHED: Mutex<Vec<&Physical>> = Mutex::new(Vec::new());
/// Threads share it while they are inside a foreign library's compiler or set-up. The exit takes it for good.
static LIBRARIES: RwLock<()> = RwLock::new(());

thread_local! {
    /// Whether this thread has the lock on the libraries, in either way, or works for a thread that has.
    static HAS_LOCK: Cell<bool> = const { Cell::new(false) };
    static SENTINEL: Sentinel = const { Sentinel };
}

struct Sentinel;

impl Drop for Sentinel {
    fn drop(&mut self) {
        settle();
    }
}

#[used]
#[unsafe(link_section = ".init_array")]
static POST_SENTINEL: extern "C" fn() = {
    extern "C" fn post() {
        // A shared library may be loaded by another thread, whose end is not that of the process.
        // SAFETY: the calls have no arguments, and cannot fail.
        if unsafe { libc::gettid() == libc::getpid() } {
            SENTINEL.with(|_| {});
        }
    }
    post
};

/// Runs `work`, which calls LLVM or a driver, and keeps the process from exiting meanwhile. If another thread has begun
/// to exit, this never returns.
pub(crate) fn postpone<T>(work: impl FnOnce() -> T) -> T {
    if HAS_LOCK.get() {
        return work();
    }
    let _shared = LIBRARIES.read().unwrap_or_else(PoisonError::into_inner);
    on_behalf(work)
}

/// Runs `work` for a thread that is waiting for it inside [`postpone`].
pub(crate) fn on_behalf<T>(work: impl FnOnce() -> T) -> T {
    struct Release;

    impl Drop for Release {
        fn drop(&mut self) {
            HAS_LOCK.set(false);
        }
    }

    HAS_LOCK.set(true);
    let _release = Release;
    work()
}

/// Whether the thread that has begun to exit is this one, given that there is one.
pub(crate) fn is_here() -> bool {
    HAS_LOCK.get()
}

/// What belongs to LLVM or a driver. Once the process has begun to exit, it is forgotten instead of dropped.
pub(crate) struct Foreign<T>(Option<T>);

impl<T> Foreign<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Some(value))
    }

    pub(crate) fn into_inner(mut self) -> T {
        self.0.take().expect("only this takes it")
    }
}

impl<T> Deref for Foreign<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is there until the end")
    }
}

impl<T> Drop for Foreign<T> {
    fn drop(&mut self) {
        match LIBRARIES.try_read() {
            Ok(_shared) => self.0 = None,
            Err(_) => mem::forget(self.0.take()),
        }
    }
}

/// To be called whenever a device's driver or compiler may have set up more of itself.
pub(crate) fn watch(device: &'static Physical) {
    let mut watched = lock(&WATCHED);
    if !watched.iter().any(|&other| ptr::eq(other, device)) {
        watched.push(device);
    }
    // SAFETY: the function can run at any time, and any number of times.
    unsafe { libc::atexit(settle) };
}

fn timelines(devices: &[&Physical]) -> Vec<Arc<Timeline>> {
    let of = |device: &&Physical| Vec::from_iter(lock(&device.timelines).iter().filter_map(Weak::upgrade));
    devices.iter().flat_map(of).filter(|timeline| !timeline.is_inherited()).collect()
}

extern "C" fn settle() {
    let mut watched = mem::take(&mut *lock(&WATCHED));
    let deadline = Instant::now() + GRACE;
    timelines(&watched).iter().for_each(|timeline| timeline.drain(deadline));
    // The parent's threads may have had the lock at a `fork`, and will never give it back.
    if !Process::FIRST.is_ancestor() && !HAS_LOCK.replace(true) {
        mem::forget(LIBRARIES.write());
    }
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
