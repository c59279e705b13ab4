//! What a back end implements.

use std::any::Any;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use sycl_rs_codegen::fault::Record;
use sycl_rs_codegen::ir::Kernel;

use crate::dump::Dump;
use crate::exit::Foreign;
use crate::{Result, lock};

/// One device.
pub(crate) trait Driver: Send + Sync {
    /// Compiles a kernel to what [`Stream::launch`] takes. That may add to its local memory.
    fn load(&self, kernel: &mut Kernel, dump: Option<&Dump>) -> Result<Box<Executable>>;

    /// A device that runs on the host has none. It works in the host's memory, and its streams are
    /// [immediate](crate::immediate).
    fn allocator(&self) -> Option<&dyn Allocator> {
        None
    }

    /// Only the marks of a stream that `is_timed` know their [times](Mark::since).
    fn stream(&self, is_timed: bool) -> Result<Box<dyn Stream>>;

    /// An empty one, if the driver has them.
    fn batch(&self) -> Result<Option<Box<dyn Batch>>> {
        Ok(None)
    }

    /// Whether a buffer takes two parameters, for its allocation and its offset there.
    fn takes_offsets(&self) -> bool {
        false
    }

    /// Whether memory of [that kind](Kind::Buffer) has an address.
    fn buffers_have_addresses(&self) -> bool {
        true
    }

    /// Whether it may run kernels on threads of the process, and crash if its destructors run meanwhile.
    fn must_finish_before_exit(&self) -> bool {
        false
    }

    /// Whether it looks for hazards. Its kernels are then compiled for that.
    fn sanitizes(&self) -> bool {
        false
    }
}

/// A driver's own form of a kernel.
pub(crate) type Executable = dyn Any + Send + Sync;

/// The memory of a device that has its own.
pub(crate) trait Allocator {
    /// The contents are unspecified. The size is not zero, and the device has the aspect for the kind.
    fn allocate(&self, size: usize, kind: Kind) -> Result<Memory>;

    /// Copies at once, whatever the streams are doing, and returns when that is done.
    fn copy(&self, to: Stretch, from: Stretch) -> Result<()>;
}

/// The kinds of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The host's, of which the driver knows nothing.
    Pageable,
    /// The host's, which the device can reach.
    Pinned,
    /// It moves between the two.
    Shared,
    /// The device's.
    Device,
    /// The same, but it need have no address. In OpenCL it is a `cl_mem`.
    Buffer,
}

/// An allocation.
pub(crate) struct Memory {
    pub whole: Stretch,
    /// Dropping it frees the memory.
    pub owner: Foreign<Box<dyn Any + Send>>,
}

impl Memory {
    pub(crate) fn new(base: usize, size: usize, kind: Kind, owner: impl Any + Send) -> Self {
        Self { whole: Stretch { base, offset: 0, size, kind }, owner: Foreign::new(Box::new(owner)) }
    }
}

/// Some bytes of an allocation.
///
/// Whoever gives one to a driver keeps the allocation alive until the work has finished, and until then keeps any other
/// use of those bytes away, unless both only read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stretch {
    /// The allocation's address, or its handle.
    pub base: usize,
    pub offset: usize,
    pub size: usize,
    pub kind: Kind,
}

impl Stretch {
    pub(crate) fn on_host(start: *mut u8, size: usize) -> Self {
        Self { base: start.expose_provenance(), offset: 0, size, kind: Kind::Pageable }
    }

    pub(crate) fn part(self, offset: usize, size: usize) -> Self {
        assert!(offset + size <= self.size, "a part lies inside the whole");
        Self { offset: self.offset + offset, size, ..self }
    }

    /// Its address, if the allocation has one.
    pub(crate) fn start(self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.base + self.offset)
    }
}

/// A sequence of work that runs in order. A copy has two ends of one size, and neither it nor a zeroing is empty.
pub(crate) trait Stream: Any + Send + Sync {
    fn launch(&self, launch: &Launch) -> Result<()>;

    /// Launches once all earlier work has finished, waits, and returns how long the launch has taken.
    fn time(&self, launch: &Launch) -> Result<Duration> {
        self.finish()?;
        let start = Instant::now();
        self.launch(launch).and_then(|()| self.finish()).map(|()| start.elapsed())
    }

    /// It may block if one end is pageable.
    fn copy(&self, to: Stretch, from: Stretch) -> Result<()>;

    fn zero(&self, stretch: Stretch) -> Result<()>;

    /// Lets the program add work of its own, from this thread.
    fn lend(&self, work: &mut dyn FnMut(Native)) -> Result<()>;

    /// A point after all work so far.
    fn mark(&self) -> Result<Arc<dyn Mark>>;

    /// Makes later work wait for a mark of another stream of the same device.
    fn follow(&self, mark: &Arc<dyn Mark>) -> Result<()>;

    /// Blocks until all work so far has finished.
    fn finish(&self) -> Result<()>;

    /// Whether a slot's launch, which may still be running, has panicked. It sees all up to the last mark waited for.
    fn has_fault(&self, slot: usize) -> bool;

    /// The fault record of a slot whose launch has finished, if it panicked. The slot is then as new.
    fn take_fault(&self, slot: usize) -> Result<Option<Record>>;
}

/// Launches that run in order, and that the driver takes in one call, time and again.
///
/// Their parameters stay the same between issues, so they cannot have an issue's fault slots. The batch has a row of
/// its own in device memory.
pub(crate) trait Batch: Send {
    /// Says what later issues are to run. The launches are as many each time, and their slots count from 0.
    /// `reports` has the records of those slots and then their flags. It is zeros at first, and no two issues use it at
    /// once.
    fn set(&mut self, launches: &[Launch], reports: Stretch) -> Result<()>;

    /// The stream's slots from `slot` on get what the launches leave in theirs.
    fn issue(&self, stream: &dyn Stream, slot: usize) -> Result<()>;
}

pub(crate) trait Mark: Any + Send + Sync {
    /// Blocks until the stream has got here.
    fn wait(&self) -> Result<()>;

    /// Whether `wait` would return at once.
    fn is_reached(&self) -> bool;

    /// The seconds from another mark on the same device, which are negative if that came later. Both have been reached.
    fn since(&self, other: &dyn Mark) -> Result<f64>;
}

/// The driver's own handles for a queue. On `cpu` and `check` both are null.
#[doc(alias = "interop_handle", alias = "get_native")]
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Native {
    /// A `CUstream`, a `ze_command_list_handle_t` of an immediate list, or a `cl_command_queue`.
    pub stream: *mut c_void,
    /// A `CUcontext`, a `ze_context_handle_t`, or a `cl_context`.
    /// CUDA's is the device's primary context, and is current.
    pub context: *mut c_void,
}

pub(crate) struct Launch<'a> {
    pub executable: &'a Executable,
    pub groups: [u32; 3],
    /// In bytes, for each work-group.
    pub local_memory: usize,
    /// One for each of the kernel's parameters.
    pub params: &'a [Param],
    /// The first of the fault slots that the kernel uses, and their number.
    pub slot: usize,
    pub slots: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Param {
    Bits(u64),
    Read(Stretch),
    Write(Stretch),
    FaultFlag,
    FaultRecord,
}

/// A driver's own type, from what the runtime has kept for it.
pub(crate) fn own<T: Any>(object: &dyn Any) -> &T {
    object.downcast_ref().expect("the runtime gives a driver only what that driver made")
}

/// For a device's context. It takes time and memory, so a device that is only listed gets none.
pub(crate) fn get_or_try_init<T: Clone>(cell: &Mutex<Option<T>>, make: impl FnOnce() -> Result<T>) -> Result<T> {
    match &mut *lock(cell) {
        Some(made) => Ok(made.clone()),
        empty => Ok(empty.insert(make()?).clone()),
    }
}
