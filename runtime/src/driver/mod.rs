//! The interface that a back end implements, and the services that back ends share.
//!
//! A back end reports each of its devices as a [`Candidate`]: a [`Description`] and a [`Driver`]. The driver loads
//! kernels, allocates memory and makes in-order [`Stream`]s. A back end knows nothing of queues, buffers or graphs.

pub(crate) mod cache;
mod description;
mod dump;
pub(crate) mod fault_slots;
mod host_memory;
pub(crate) mod library;
mod memory;

use std::any::Any;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use sycl_rs_codegen::fault::Record;
use sycl_rs_codegen::ir::Kernel;

pub use description::Backend;
pub(crate) use description::{Candidate, Candidates, Description, Identity, Limits, Obstacle};
pub(crate) use dump::{Dump, pass_observer};
pub(crate) use host_memory::{HUGE_PAGE, HostMemory, prefer_huge_pages};
pub(crate) use memory::{Allocator, Memory, MemoryKind, MemoryRange};

use crate::base::{Result, lock};

/// A back end's handle on one device.
pub(crate) trait Driver: Send + Sync {
    /// Compiles a kernel to what [`Stream::launch`] takes. That may add to its local memory.
    fn load(&self, kernel: &mut Kernel, dump: Option<&Dump>) -> Result<Box<Executable>>;

    /// The device's allocator. A device that runs on the host has no allocator: it works in the host's memory, and the
    /// work of its streams has finished when a call returns.
    fn allocator(&self) -> Option<&dyn Allocator> {
        None
    }

    /// Makes a stream. Only if it `is_timed` do its events know their [times](DriverEvent::since).
    fn stream(&self, is_timed: bool) -> Result<Box<dyn Stream>>;

    /// Whether the driver can take several launches in one call, as a [`NativeGraph`].
    fn has_native_graphs(&self) -> bool {
        false
    }

    /// An empty graph. This is called only if the driver has graphs.
    fn native_graph(&self) -> Result<Box<dyn NativeGraph>> {
        unreachable!("the driver has no graphs")
    }

    /// Whether a buffer takes two parameters, for its allocation and its offset there.
    fn takes_offsets(&self) -> bool {
        false
    }

    /// Whether memory of [that kind](MemoryKind::Buffer) has an address.
    fn buffers_have_addresses(&self) -> bool {
        true
    }

    /// Whether the driver may run kernels on threads of the process, and crash if its destructors run meanwhile.
    fn must_finish_before_exit(&self) -> bool {
        false
    }

    /// Whether the device has to pass the probes before it is listed, because the back end is untried on hardware.
    fn needs_probing(&self) -> bool {
        false
    }

    /// Whether the device looks for hazards. Its kernels are then compiled for that.
    fn sanitizes(&self) -> bool {
        false
    }
}

/// A driver's own form of a kernel.
pub(crate) type Executable = dyn Any + Send + Sync;

/// A sequence of work that runs in order. A copy has two ends of one size, and neither it nor a zeroing is empty.
pub(crate) trait Stream: Any + Send + Sync {
    fn launch(&self, launch: &Dispatch) -> Result<()>;

    /// Launches once all earlier work has finished, waits, and returns how long the launch has taken.
    fn time(&self, launch: &Dispatch) -> Result<Duration> {
        self.finish()?;
        let start = Instant::now();
        self.launch(launch).and_then(|()| self.finish()).map(|()| start.elapsed())
    }

    /// Adds a copy. The call may block if one end is pageable.
    fn copy(&self, to: MemoryRange, from: MemoryRange) -> Result<()>;

    /// Copies from the device to pageable memory after all work so far, and blocks until that is done. Returns `None`,
    /// having done nothing, if the copy would cost no less than one after [`finish`](Self::finish).
    fn download(&self, _to: MemoryRange, _from: MemoryRange) -> Option<Result<()>> {
        None
    }

    fn zero(&self, range: MemoryRange) -> Result<()>;

    /// Lets the program add work of its own, from this thread.
    fn lend(&self, work: &mut dyn FnMut(Native)) -> Result<()>;

    /// Records an event after all work so far.
    fn record_event(&self) -> Result<Arc<dyn DriverEvent>>;

    /// Makes later work wait for an event of another stream of the same device.
    fn wait_event(&self, event: &Arc<dyn DriverEvent>) -> Result<()>;

    /// Blocks until all work so far has finished.
    fn finish(&self) -> Result<()>;

    /// Whether a slot's launch, which may still be running, has panicked. This sees all work up to the last event
    /// that has been waited for.
    fn has_fault(&self, slot: usize) -> bool;

    /// The fault record of a slot whose launch has finished, if it panicked. The slot is then as new.
    fn take_fault(&self, slot: usize) -> Result<Option<Record>>;
}

/// Launches that run in order, and that the driver takes in one call, time and again.
///
/// The parameters of the launches stay the same between issues, so they cannot point to an issue's fault slots. The
/// graph has slots of its own in device memory.
pub(crate) trait NativeGraph: Send {
    /// Says what later issues are to run. The launches are as many each time, and their slots count from 0.
    /// `reports` has the records of those slots and then their flags. It is zeros at first, and no two issues use it at
    /// once.
    fn set(&mut self, launches: &[Dispatch], reports: MemoryRange) -> Result<()>;

    /// The stream's slots from `slot` on get what the launches leave in theirs.
    fn issue(&self, stream: &dyn Stream, slot: usize) -> Result<()>;
}

pub(crate) trait DriverEvent: Any + Send + Sync {
    /// Blocks until the stream has got here.
    fn wait(&self) -> Result<()>;

    /// Whether `wait` would return at once.
    fn is_reached(&self) -> bool;

    /// The seconds from another event on the same device, which are negative if that came later. Both have been
    /// reached.
    fn since(&self, other: &dyn DriverEvent) -> Result<f64>;
}

/// The driver's own handles for a queue. On `cpu` and `check` both are null.
#[doc(alias = "interop_handle", alias = "get_native")]
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Native {
    /// A `CUstream`, a `hipStream_t`, a `ze_command_list_handle_t` of an immediate list, or a `cl_command_queue`.
    pub stream: *mut c_void,
    /// A `CUcontext`, a `ze_context_handle_t`, or a `cl_context`.
    /// CUDA's is the device's primary context, and is current. On `hip` this is null, and the device is current.
    pub context: *mut c_void,
}

pub(crate) struct Dispatch<'a> {
    pub executable: &'a Executable,
    pub groups: [u32; 3],
    /// The bytes of local memory for each work-group. They are whole words, since an atomic of 16 bits reaches the word
    /// around it.
    pub local_memory: usize,
    /// The value of each of the kernel's parameters.
    pub params: &'a [Param],
    /// The first of the fault slots that the kernel uses, and their number.
    pub slot: usize,
    pub slots: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Param {
    Bits(u64),
    Read(MemoryRange),
    Write(MemoryRange),
    FaultFlag,
    FaultRecord,
}

/// A driver's own type, from what the runtime has kept for it.
pub(crate) fn own<T: Any>(object: &dyn Any) -> &T {
    object.downcast_ref().expect("the runtime gives a driver only what that driver made")
}

/// Makes a device's context on first use. A context takes time and memory, so a device that is only listed gets none.
pub(crate) fn get_or_try_init<T: Clone>(cell: &Mutex<Option<T>>, make: impl FnOnce() -> Result<T>) -> Result<T> {
    match &mut *lock(cell) {
        Some(made) => Ok(made.clone()),
        empty => Ok(empty.insert(make()?).clone()),
    }
}
