//! In-order queues, and the fault slots of their launches.
//!
//! Not every device can write host memory. So the records are in a buffer, and those of the launches that could have
//! panicked are copied out together before the next event.

use std::ops::Range;
use std::ptr;
use std::sync::{Arc, Mutex};

use opencl3::command_queue::CommandQueue;
use opencl3::event::{CL_COMPLETE, Event};
use opencl3::kernel::set_kernel_arg;
use sycl_rs_codegen::fault::{RECORD_WORDS, Record};

use super::kernel::Function;
use super::memory::buffer;
use super::{Context, During, new_queue};
use crate::backends::spirv::Argument;
use crate::backends::staging::Staging;
use crate::base::{Result, lock};
use crate::driver::fault_slots::{FLAG, RECORD, SLOTS, has_record, take_record};
use crate::driver::{Dispatch, DriverEvent, Memory, MemoryKind, MemoryRange, Native, Stream, own};

pub(super) struct OpenClStream {
    queue: CommandQueue,
    context: Arc<Context>,
    flags: Memory,
    records: Memory,
    /// The host's copy of `records`, which the driver writes while it is shared.
    copy: *mut [Record],
    /// The slots whose records may have changed since they were copied.
    stale: Mutex<Range<usize>>,
    staging: Staging,
}

// SAFETY: the driver and the host take turns at each record of the copy, and the rest is thread-safe or only dropped.
unsafe impl Send for OpenClStream {}
// SAFETY: as above.
unsafe impl Sync for OpenClStream {}

impl OpenClStream {
    pub(super) fn new(context: Arc<Context>, is_timed: bool) -> Result<Self> {
        let stream = Self {
            queue: new_queue(&context.handle, is_timed)?,
            flags: context.allocate(SLOTS * FLAG, MemoryKind::Buffer)?,
            records: context.allocate(SLOTS * RECORD, MemoryKind::Buffer)?,
            context,
            copy: Box::into_raw(vec![[0; RECORD_WORDS]; SLOTS].into_boxed_slice()),
            stale: Mutex::new(0..0),
            staging: Staging::new(&[MemoryKind::Pinned]),
        };
        stream.clear(0..SLOTS).map(|()| stream)
    }

    fn issue(&self, launch: &Dispatch) -> Result<()> {
        let Function { handle, signature } = own(launch.executable);
        let (mut stale, kernel) = (lock(&self.stale), lock(handle));
        if signature.can_panic() && launch.slot < stale.start {
            self.refresh(&mut stale)?;
        }
        for (index, argument) in (0..).zip(signature.arguments(launch)) {
            // SAFETY: each argument is of the kind and size that the module declares.
            unsafe {
                let set_memory = |memory: MemoryRange| match buffer(memory) {
                    Some(buffer) => Ok(kernel.set_arg(index, &buffer)),
                    None => self.context.usm().map(|usm| usm.set_argument(kernel.get(), index, memory.base)),
                };
                match argument {
                    Argument::Bytes(bytes, size) => {
                        set_kernel_arg(kernel.get(), index, size, bytes.as_ptr().cast()).map_err(Into::into)
                    }
                    Argument::Buffer(memory) => set_memory(memory)?,
                    Argument::Local(size) => kernel.set_arg_local_buffer(index, size),
                    Argument::FaultFlags => set_memory(self.flags.whole)?,
                    Argument::FaultRecords => set_memory(self.records.whole)?,
                }
            }
            .during("setting an argument")?;
        }
        let local = signature.group_size.map(|items| items as usize);
        let global = [0, 1, 2].map(|axis| launch.groups[2 - axis] as usize * local[axis]);
        // SAFETY: both ranges have three axes. The kernel checks its accesses against the lengths among its arguments.
        unsafe {
            self.queue.enqueue_nd_range_kernel(kernel.get(), 3, ptr::null(), global.as_ptr(), local.as_ptr(), &[])
        }
        .during("a launch")?;
        if signature.can_panic() {
            *stale = if Range::is_empty(&stale) { launch.slot } else { stale.start }..launch.slot + launch.slots;
        }
        self.flush()
    }

    /// Enqueues a copy of the stale records.
    /// The host reads one only after a later event, and the copy outlives the queue.
    fn refresh(&self, stale: &mut Range<usize>) -> Result<()> {
        let slots = std::mem::take(stale);
        if slots.is_empty() {
            return Ok(());
        }
        let ends = [MemoryRange::on_host(self.copy.cast(), SLOTS * RECORD), self.records.whole];
        let [to, from] = ends.map(|whole| whole.part(slots.start * RECORD, slots.len() * RECORD));
        self.context.copy(&self.queue, to, from)
    }

    /// Enqueues the zeroing of some slots.
    fn clear(&self, slots: Range<usize>) -> Result<()> {
        [(&self.flags, FLAG), (&self.records, RECORD)]
            .into_iter()
            .try_for_each(|(memory, size)| self.zero(memory.whole.part(slots.start * size, slots.len() * size)))
    }

    fn flush(&self) -> Result<()> {
        self.queue.flush().during("flushing a queue")
    }
}

impl Drop for OpenClStream {
    fn drop(&mut self) {
        if self.queue.finish().is_ok() {
            // SAFETY: the pointer came from a box, and the driver has finished with it.
            drop(unsafe { Box::from_raw(self.copy) });
        }
    }
}

impl Stream for OpenClStream {
    fn launch(&self, launch: &Dispatch) -> Result<()> {
        let staged = &own::<Function>(launch.executable).signature.staged;
        let allocate = |size| self.context.allocate(size, MemoryKind::Buffer);
        self.staging.launch(self, launch, staged, allocate, |launch| self.issue(launch))
    }

    fn copy(&self, to: MemoryRange, from: MemoryRange) -> Result<()> {
        self.context.copy(&self.queue, to, from).and_then(|()| self.flush())
    }

    fn zero(&self, range: MemoryRange) -> Result<()> {
        self.context.zero(&self.queue, range).and_then(|()| self.flush())
    }

    fn lend(&self, work: &mut dyn FnMut(Native)) -> Result<()> {
        work(Native { stream: self.queue.get(), context: self.context.handle.get() });
        self.flush()
    }

    fn record_event(&self) -> Result<Arc<dyn DriverEvent>> {
        self.refresh(&mut lock(&self.stale))?;
        // SAFETY: no events are given.
        let event = unsafe { self.queue.enqueue_marker_with_wait_list(&[]) };
        let event = event.and_then(|event| self.queue.flush().map(|()| event)).during("marking a queue")?;
        Ok(Arc::new(OpenClEvent(event)))
    }

    fn wait_event(&self, event: &Arc<dyn DriverEvent>) -> Result<()> {
        // SAFETY: the event is alive and of the same context. The driver keeps it for as long as it needs.
        let waiting = unsafe { self.queue.enqueue_barrier_with_wait_list(&[own::<OpenClEvent>(&**event).0.get()]) };
        waiting.map(drop).during("ordering two queues")
    }

    fn finish(&self) -> Result<()> {
        self.refresh(&mut lock(&self.stale))?;
        self.queue.finish().during("waiting for a queue")
    }

    fn has_fault(&self, slot: usize) -> bool {
        // SAFETY: the host changes a record only after its launch has been issued.
        unsafe { has_record(self.copy.cast(), slot) }
    }

    fn take_fault(&self, slot: usize) -> Result<Option<Record>> {
        // SAFETY: the slot's copy has arrived, and the slot is not used again until this returns.
        let Some(record) = (unsafe { take_record(self.copy.cast(), slot) }) else { return Ok(None) };
        self.clear(slot..slot + 1).map(|()| Some(record))
    }
}

struct OpenClEvent(Event);

impl DriverEvent for OpenClEvent {
    fn is_reached(&self) -> bool {
        // A failure is below that.
        !self.0.command_execution_status().is_ok_and(|status| status.0 > CL_COMPLETE)
    }

    fn since(&self, other: &dyn DriverEvent) -> Result<f64> {
        let [end, start] = [self, own(other)].map(|event| event.0.profiling_command_end().during("asking for a time"));
        Ok(end?.wrapping_sub(start?).cast_signed() as f64 / 1e9)
    }

    fn wait(&self) -> Result<()> {
        self.0.wait().during("waiting for a queue")
    }
}
