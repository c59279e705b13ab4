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

use super::api::{Context, Entered, Owned, call};
use super::event::{CudaEvent, Events};
use super::memory::{self, address};
use super::module::Function;
use super::pageable::{self, Staging};
use super::sys;
use crate::base::Result;
use crate::driver::fault_slots::{FLAG, RECORD, SLOTS, has_record, take_record};
use crate::driver::{Dispatch, DriverEvent, MemoryRange, Native, Param, Stream, own};

pub(super) struct CudaStream {
    stream: Owned<sys::CUstream>,
    events: Events,
    timed_events: Events,
    flags: Owned<sys::CUdeviceptr>,
    records: Owned<*mut c_void>,
    /// Where the device sees `records`.
    mapped_records: sys::CUdeviceptr,
    staging: Arc<Staging>,
}

/// A stream that does not wait for the default stream.
pub(super) fn new_stream(context: Context) -> Result<Owned<sys::CUstream>> {
    // SAFETY: the stream is destroyed by its own function.
    unsafe {
        Owned::new(
            context,
            |stream| call!(cuStreamCreate(stream, sys::CU_STREAM_NON_BLOCKING)),
            sys::cuStreamDestroy_v2,
        )
    }
}

impl CudaStream {
    pub(super) fn new(context: Context, is_timed: bool, staging: Arc<Staging>) -> Result<Self> {
        let _entered = context.enter()?;
        let (size, mut mapped_records) = (SLOTS * RECORD, 0);
        let (flags, records) = (memory::on_device(context, SLOTS * FLAG)?, memory::pinned(context, size)?);
        // SAFETY: the flags and records have those sizes.
        unsafe {
            records.handle.cast::<u8>().write_bytes(0, size);
            call!(cuMemHostGetDevicePointer_v2(&raw mut mapped_records, records.handle, 0))?;
            let stream = new_stream(context)?;
            call!(cuMemsetD8Async(flags.handle, 0, SLOTS * FLAG, stream.handle))?;
            Ok(Self {
                stream,
                events: Events::new(is_timed),
                timed_events: Events::new(true),
                flags,
                records,
                mapped_records,
                staging,
            })
        }
    }

    pub(super) fn enter(&self) -> Result<Entered<sys::CUstream>> {
        self.stream.enter()
    }

    fn flag(&self, slot: usize) -> sys::CUdeviceptr {
        self.flags.handle + (slot * FLAG) as u64
    }
}

/// The driver reads as many of a word's low bytes as its parameter has.
pub(super) fn words(params: &[Param], flag: sys::CUdeviceptr, record: sys::CUdeviceptr) -> impl Iterator<Item = u64> {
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

impl Stream for CudaStream {
    fn launch(&self, launch: &Dispatch) -> Result<()> {
        let function = own::<Function>(launch.executable);
        let record = self.mapped_records + (launch.slot * RECORD) as u64;
        // Both arrays are filled in place, since moving them would cost as much again.
        let (mut values, mut params) = (SmallVec::<[u64; 32]>::new(), SmallVec::<[*mut c_void; 32]>::new());
        values.extend(words(launch.params, self.flag(launch.slot), record));
        params.extend(pointers(&mut values));
        let (([x, y, z], threads), local_memory) = (function.blocks.grid(launch.groups), launch.local_memory as u32);
        let (stream, params, extra) = (self.stream.enter()?, params.as_mut_ptr(), ptr::null_mut());
        // SAFETY: there is a word for each parameter. The kernel checks its accesses against the lengths among them,
        // and the memory is kept as a `MemoryRange` has to be. A kernel that starts early waits for the one before.
        unsafe {
            let handle = function.handle;
            if !function.starts_early {
                return call!(cuLaunchKernel(handle, x, y, z, threads, 1, 1, local_memory, *stream, params, extra));
            }
            let id = sys::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
            let mut is_allowed = sys::CUlaunchAttribute { id, pad: [0; 4], value: [1, 0, 0, 0, 0, 0, 0, 0] };
            let config = sys::CUlaunchConfig {
                gridDimX: x,
                gridDimY: y,
                gridDimZ: z,
                blockDimX: threads,
                blockDimY: 1,
                blockDimZ: 1,
                sharedMemBytes: local_memory,
                hStream: *stream,
                attrs: &raw mut is_allowed,
                numAttrs: 1,
            };
            call!(cuLaunchKernelEx(&raw const config, handle, params, extra))
        }
    }

    fn time(&self, launch: &Dispatch) -> Result<Duration> {
        let start = self.timed_events.record(&self.stream)?;
        let end = self.launch(launch).and_then(|()| self.timed_events.record(&self.stream))?;
        end.wait().and_then(|()| end.since(&start)).map(|seconds| Duration::from_secs_f64(seconds.max(0.0)))
    }

    fn copy(&self, to: MemoryRange, from: MemoryRange) -> Result<()> {
        if let Some(threads) = pageable::threads_for(to, from) {
            return self.finish().and_then(|()| self.staging.copy(self.stream.context, to, from, threads));
        }
        // SAFETY: both ends are kept as a `MemoryRange` has to be, and have one size.
        unsafe { call!(cuMemcpyAsync(address(to), address(from), to.size, *self.stream.enter()?)) }
    }

    fn download(&self, to: MemoryRange, from: MemoryRange) -> Option<Result<()>> {
        self.staging.download_small(self.stream.context, self.stream.handle, to, from)
    }

    fn zero(&self, range: MemoryRange) -> Result<()> {
        // SAFETY: the range is kept as a `MemoryRange` has to be.
        unsafe { call!(cuMemsetD8Async(address(range), 0, range.size, *self.stream.enter()?)) }
    }

    fn lend(&self, work: &mut dyn FnMut(Native)) -> Result<()> {
        let stream = self.stream.enter()?;
        work(Native { stream: stream.cast(), context: self.stream.context.0.cast() });
        Ok(())
    }

    fn record_event(&self) -> Result<Arc<dyn DriverEvent>> {
        Ok(Arc::new(self.events.record(&self.stream)?))
    }

    fn wait_event(&self, event: &Arc<dyn DriverEvent>) -> Result<()> {
        // SAFETY: both handles are alive. The event may be used again as soon as the call returns.
        unsafe { call!(cuStreamWaitEvent(self.stream.handle, *own::<CudaEvent>(&**event).enter()?, 0)) }
    }

    fn finish(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { call!(cuStreamSynchronize(*self.stream.enter()?)) }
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
            unsafe { call!(cuMemsetD8Async(self.flag(slot), 0, FLAG, *self.stream.enter()?)) }?;
        }
        Ok(record)
    }
}
