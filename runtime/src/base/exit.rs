//! Keeps the end of the process from destroying LLVM or a driver under a thread that is using it.
//!
//! `exit` destroys the statics of foreign libraries, whatever other threads are doing with them. Threads therefore
//! share a lock while they are inside such a library, and the exiting thread takes that lock for good.

use std::cell::Cell;
use std::mem;
use std::ops::Deref;
use std::sync::{PoisonError, RwLock};

use super::Process;
use crate::os;

/// Threads share this lock while they are inside a foreign library's compiler or set-up. The exit takes it for good.
static LIBRARIES: RwLock<()> = RwLock::new(());

thread_local! {
    /// Whether this thread has the lock on the libraries, in either way, or works for a thread that has.
    static HAS_LOCK: Cell<bool> = const { Cell::new(false) };
}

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

/// Waits until no other thread is inside a foreign library, and keeps all of them out from then on. That is
/// left to a system that kills the threads before it destroys a library.
pub(crate) fn close_libraries() {
    // The parent's threads may have had the lock at a `fork`, and will never give it back.
    if !Process::FIRST.is_ancestor() && !HAS_LOCK.replace(true) && os::THREADS_OUTLIVE_LIBRARIES {
        mem::forget(LIBRARIES.write());
    }
}
