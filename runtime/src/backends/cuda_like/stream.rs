//! Streams, and the fault slots of their launches.
//!
//! A slot's flag is in device memory, where many items can race for it cheaply. Its record is in host memory that the
//! device writes directly, so finding that a launch has not panicked takes no call to the driver.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;
use sycl_rs_codegen::fault::Record;

use super::Function;
use super::event::{Events, GpuEvent};
use super::memory::{self, address};
use super::pageable;
use super::{Address, Api, Context, Entered, Owned, handle};
use crate::backends::staging::Staging;
use crate::base::Result;
use crate::driver::fault_slots::{FLAG, RECORD, SLOTS, has_record, take_record};
use crate::driver::{Dispatch, DriverEvent, MemoryKind, MemoryRange, Native, Param, Stream, own};

/// The memory that a kernel's [staged](Function::staged) parameters are kept out of.
pub(super) const FINE_GRAINED: &[MemoryKind] = &[MemoryKind::Pinned, MemoryKind::Shared];

pub(super) struct GpuStream {
    stream: Owned<handle::Stream>,
    events: Events,
    timed_events: Events,
    flags: Owned<Address>,
    records: Owned<*mut c_void>,
    /// Where the device sees `records`.
    mapped_records: Address,
    pageable: Arc<pageable::Staging>,
    staging: Staging,
}

/// A stream that does not wait for the default stream.
pub(super) fn new_stream(context: Context) -> Result<Owned<handle::Stream>> {
    // SAFETY: the stream is destroyed by its own function.
    unsafe { Owned::new(context, |stream| (context.api.create_stream)(stream), context.api.destroy_stream) }
}

impl GpuStream {
    pub(super) fn new(context: Context, is_timed: bool, pageable: Arc<pageable::Staging>) -> Result<Self> {
        let _entered = context.enter()?;
        let (size, mut mapped_records) = (SLOTS * RECORD, 0);
        let (flags, records) = (memory::on_device(context, SLOTS * FLAG)?, memory::pinned(context, size)?);
        // SAFETY: the flags and records have those sizes.
        unsafe {
            records.handle.cast::<u8>().write_bytes(0, size);
            (context.api.map_pinned)(&raw mut mapped_records, records.handle)?;
            let stream = new_stream(context)?;
            (context.api.zero)(flags.handle, SLOTS * FLAG, stream.handle)?;
            Ok(Self {
                stream,
                events: Events::new(is_timed),
                timed_events: Events::new(true),
                flags,
                records,
                mapped_records,
                pageable,
                staging: Staging::new(FINE_GRAINED),
            })
        }
    }

    pub(super) fn enter(&self) -> Result<Entered<handle::Stream>> {
        self.stream.enter()
    }

    fn api(&self) -> &'static Api {
        self.stream.api()
    }

    fn issue(&self, function: &Function, dispatch: &Dispatch) -> Result<()> {
        let record = self.mapped_records + (dispatch.slot * RECORD) as u64;
        // Both arrays are filled in place, since moving them would cost as much again.
        let (mut values, mut params) = (SmallVec::<[u64; 32]>::new(), SmallVec::<[*mut c_void; 32]>::new());
        values.extend(words(dispatch.params, self.flag(dispatch.slot), record));
        params.extend(pointers(&mut values));
        let launch = function.launch(dispatch.groups, dispatch.local_memory, &mut params);
        // SAFETY: there is a word for each parameter. The kernel checks its accesses against the lengths among them,
        // and the memory is kept as a `MemoryRange` has to be.
        unsafe { (self.api().launch)(&launch, *self.stream.enter()?) }
    }

    fn flag(&self, slot: usize) -> Address {
        self.flags.handle + (slot * FLAG) as u64
    }
}

/// The driver reads as many of a word's low bytes as its parameter has.
pub(super) fn words(params: &[Param], flag: Address, record: Address) -> impl Iterator<Item = u64> {
    params.iter().map(move |param| match *param {
        Param::Bits(bits) => bits,
        Param::Read(memory) | Param::Write(memory) => address(memory),
        Param::FaultFlag => flag,
        Param::FaultRecord => record,
    })
}

pub(super) fn pointers(words: &mut [u64]) -> impl Iterator<Item = *mut c_void> {
    words.iter_mut().map(|word| ptr::from_mut(word).cast())
}

impl Stream for GpuStream {
    fn launch(&self, launch: &Dispatch) -> Result<()> {
        let function = own::<Function>(launch.executable);
        if function.staged.is_empty() {
            return self.issue(function, launch);
        }
        let allocate = |size| memory::allocate(self.stream.context, size, MemoryKind::Device);
        self.staging.launch(self, launch, &function.staged, allocate, |launch| self.issue(function, launch))
    }

    fn time(&self, launch: &Dispatch) -> Result<Duration> {
        let start = self.timed_events.record(&self.stream)?;
        let end = self.launch(launch).and_then(|()| self.timed_events.record(&self.stream))?;
        end.wait().and_then(|()| end.since(&start)).map(|seconds| Duration::from_secs_f64(seconds.max(0.0)))
    }

    fn copy(&self, to: MemoryRange, from: MemoryRange) -> Result<()> {
        if let Some(threads) = pageable::threads_for(to, from) {
            return self.finish().and_then(|()| self.pageable.copy(self.stream.context, to, from, threads));
        }
        // SAFETY: both ends are kept as a `MemoryRange` has to be, and have one size.
        unsafe { (self.api().copy)(address(to), address(from), to.size, *self.stream.enter()?) }
    }

    fn download(&self, to: MemoryRange, from: MemoryRange) -> Option<Result<()>> {
        self.pageable.download_small(self.stream.context, self.stream.handle, to, from)
    }

    fn zero(&self, range: MemoryRange) -> Result<()> {
        // SAFETY: the range is kept as a `MemoryRange` has to be.
        unsafe { (self.api().zero)(address(range), range.size, *self.stream.enter()?) }
    }

    fn lend(&self, work: &mut dyn FnMut(Native)) -> Result<()> {
        let stream = self.stream.enter()?;
        let context = if self.api().has_contexts { self.stream.context.handle.cast() } else { ptr::null_mut() };
        work(Native { stream: stream.cast(), context });
        Ok(())
    }

    fn record_event(&self) -> Result<Arc<dyn DriverEvent>> {
        Ok(Arc::new(self.events.record(&self.stream)?))
    }

    fn wait_event(&self, event: &Arc<dyn DriverEvent>) -> Result<()> {
        // SAFETY: both handles are alive. The event may be used again as soon as the call returns.
        unsafe { (self.api().wait_in_stream)(self.stream.handle, *own::<GpuEvent>(&**event).enter()?) }
    }

    fn finish(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { (self.api().finish_stream)(*self.stream.enter()?) }
    }

    fn has_fault(&self, slot: usize) -> bool {
        // SAFETY: the host changes a record only after its launch has been issued.
        unsafe { has_record(self.records.handle.cast(), slot) }
    }

    fn take_fault(&self, slot: usize) -> Result<Option<Record>> {
        // SAFETY: the slot's launch has finished, and the slot is not used again until this returns.
        let record = unsafe { take_record(self.records.handle.cast(), slot) };
        if record.is_some() {
            // SAFETY: the flag is in bounds, and its next launch comes later in the stream.
            unsafe { (self.api().zero)(self.flag(slot), FLAG, *self.stream.enter()?) }?;
        }
        Ok(record)
    }
}
