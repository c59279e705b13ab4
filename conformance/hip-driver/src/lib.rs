//! A HIP runtime for tests. It poses as AMD GPUs, and runs the optimised LLVM IR of each code object on the host.
//!
//! It returns the errors that ROCm 6.2 does. Where ROCm would crash, leak or compute something else, it prints why and
//! ends the process. Each stream runs on a thread of its own, and the host cannot touch a device's memory.
//!
//! | variable | gives |
//! |---|---|
//! | `TEST_DRIVER_POSE` | the processor of each device, with commas between them |
//! | `TEST_HIP_DUMP` | the folder to which `SYCL_RS_DUMP` has written the code objects and their IR |
//! | `TEST_HIP_LLVM` | the libLLVM that has written that IR |
//! | `TEST_HIP_BROKEN` | if it is set, a device whose shuffles are wrong |
#![cfg(target_os = "linux")]
#![allow(non_snake_case, reason = "the functions have HIP's names")]

mod device;
mod graph;
mod jit;
mod launch;
mod memory;
mod module;
mod stream;
mod wavefront;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
enum Status {
    Success = 0,
    InvalidValue = 1,
    OutOfMemory = 2,
    InvalidConfiguration = 9,
    InvalidDevice = 101,
    InvalidImage = 200,
    NoBinaryForGpu = 209,
    InvalidHandle = 400,
    NotFound = 500,
    NotReady = 600,
    LaunchFailure = 719,
}

fn status(call: impl FnOnce() -> Result<(), Status>) -> Status {
    call().err().unwrap_or(Status::Success)
}

fn require(holds: bool, otherwise: Status) -> Result<(), Status> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// Ends the process for something that HIP would not report.
fn violation(what: impl std::fmt::Display) -> ! {
    eprintln!("hip-test-driver: {what}");
    std::process::abort()
}

/// The live objects of one kind. No number is used twice, whatever the kind.
struct Handles<T>(Mutex<BTreeMap<usize, Arc<T>>>);

impl<T> Handles<T> {
    const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    fn add(&self, object: T) -> usize {
        let handle = new_handle();
        self.0.lock().unwrap().insert(handle, Arc::new(object));
        handle
    }

    fn find(&self, handle: usize) -> Option<Arc<T>> {
        self.0.lock().unwrap().get(&handle).cloned()
    }

    fn get(&self, handle: usize) -> Arc<T> {
        self.find(handle).unwrap_or_else(|| violation(format!("{handle} is no live {}", std::any::type_name::<T>())))
    }

    fn remove(&self, handle: usize) -> Arc<T> {
        let object = self.get(handle);
        self.0.lock().unwrap().remove(&handle);
        object
    }

    fn all(&self) -> Vec<Arc<T>> {
        self.0.lock().unwrap().values().cloned().collect()
    }
}

fn new_handle() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(16);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
