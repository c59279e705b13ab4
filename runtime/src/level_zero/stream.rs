//! Immediate command lists, and the fault slots of their launches.
//!
//! A list keeps no order by itself, so a barrier follows each command. As with CUDA, a slot's flag is in device memory
//! and its record is in host memory.

use std::any::Any;
use std::collections::VecDeque;
use std::ptr;
use std::sync::{Arc, Mutex};

use level_zero_sys as ze;
use sycl_rs_codegen::fault::Record;

use super::api::call;
use super::event::Event;
use super::kernel::Function;
use super::memory::{self, Allocation};
use super::{Context, List};
use crate::driver::{Kind, Launch, Mark, Native, Stream, Stretch, own};
use crate::slots::{FLAG, RECORD, SLOTS, has_record, take_record};
use crate::spirv::Argument;
use crate::{Result, lock};

pub(super) struct LevelZeroStream {
    state: Mutex<State>,
    flags: Allocation,
    records: Allocation,
    context: Arc<Context>,
    is_timed: bool,
}

struct State {
    list: List,
    /// The events that the list may still use, each with whether the list is the one that signals it. The driver keeps
    /// none alive.
    in_use: VecDeque<(Arc<Event>, bool)>,
    /// Making an event allocates memory, so they are used again.
    spare: Vec<Event>,
}

impl LevelZeroStream {
    pub(super) fn new(context: Arc<Context>, is_timed: bool) -> Result<Self> {
        let list = context.gpu.immediate_list(context.handle.get(), ze::ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS)?;
        let stream = Self {
            state: Mutex::new(State { list, in_use: VecDeque::new(), spare: Vec::new() }),
            flags: Allocation::new(context.clone(), SLOTS * FLAG, Kind::Device)?,
            records: Allocation::new(context.clone(), SLOTS * RECORD, Kind::Pinned)?,
            context,
            is_timed,
        };
        // SAFETY: the records are new, and in the host's memory.
        unsafe { stream.records.whole.start().write_bytes(0, stream.records.whole.size) };
        stream.zero(stream.flags.whole).map(|()| stream)
    }

    /// Appends what is to run after all that is in the list, and before all that will be.
    fn append(&self, command: impl FnOnce(&List) -> Result<()>) -> Result<()> {
        let state = lock(&self.state);
        command(&state.list)?;
        state.barrier(None, None)
    }
}

impl State {
    /// Makes later commands wait for earlier ones and for `awaited`, and then signals `signalled`.
    fn barrier(&self, awaited: Option<&Event>, signalled: Option<&Event>) -> Result<()> {
        let [mut awaited, signalled] = [awaited, signalled].map(|event| event.map_or(ptr::null_mut(), Event::get));
        let (count, awaited) = if awaited.is_null() { (0, ptr::null_mut()) } else { (1, &raw mut awaited) };
        // SAFETY: the list is locked, and the caller keeps the events in use.
        unsafe { call!(zeCommandListAppendBarrier(self.list.get(), signalled, count, awaited)) }
    }

    /// An event that is not signalled.
    fn fresh_event(&mut self, context: &Context, is_timed: bool) -> Result<Event> {
        let own = self.in_use.iter().enumerate().filter(|(_, (_, is_own))| *is_own);
        let passed = own.take_while(|(_, (event, _))| event.is_reached()).last().map_or(0, |(index, _)| index + 1);
        let passed = self.in_use.drain(..passed).filter(|&(_, is_own)| is_own);
        self.spare.extend(passed.filter_map(|(event, _)| Arc::into_inner(event)));
        self.spare.pop().map_or_else(|| Event::new(context, is_timed), Event::reset)
    }
}

impl Drop for LevelZeroStream {
    fn drop(&mut self) {
        // A failure means that the device is lost, and so uses nothing.
        let _ = self.finish();
    }
}

impl Stream for LevelZeroStream {
    fn launch(&self, launch: &Launch) -> Result<()> {
        let Function { handle, signature, .. } = own(launch.executable);
        let (state, kernel) = (lock(&self.state), lock(handle));
        for (index, argument) in (0..).zip(signature.arguments(launch)) {
            let address = |memory: Stretch| (Some(memory.base.to_ne_bytes()), 8);
            let (bytes, size) = match argument {
                Argument::Bytes(bytes, size) => (Some(bytes), size),
                Argument::Buffer(memory) => address(memory),
                Argument::Local(size) => (None, size),
                Argument::FaultFlags => address(self.flags.whole),
                Argument::FaultRecords => address(self.records.whole),
            };
            let value = bytes.as_ref().map_or(ptr::null(), |bytes| bytes.as_ptr().cast());
            // SAFETY: the argument is of the kind and size that the module declares.
            unsafe { call!(zeKernelSetArgumentValue(kernel.get(), index, size, value)) }?;
        }
        let ([z, y, x], list) = (launch.groups, state.list.get());
        let groups = ze::ze_group_count_t { groupCountX: x, groupCountY: y, groupCountZ: z };
        // SAFETY: the kernel checks its accesses against the lengths among its arguments, and the memory is kept as
        // a `Stretch` has to be.
        unsafe {
            call!(zeCommandListAppendLaunchKernel(list, kernel.get(), &groups, ptr::null_mut(), 0, ptr::null_mut()))
        }?;
        state.barrier(None, None)
    }

    fn copy(&self, to: Stretch, from: Stretch) -> Result<()> {
        self.append(|list| memory::copy(list, to, from))
    }

    fn zero(&self, stretch: Stretch) -> Result<()> {
        self.append(|list| memory::zero(list, stretch))
    }

    fn lend(&self, work: &mut dyn FnMut(Native)) -> Result<()> {
        self.append(|list| {
            work(Native { stream: list.get().cast(), context: self.context.handle.get().cast() });
            Ok(())
        })
    }

    fn mark(&self) -> Result<Arc<dyn Mark>> {
        let mut state = lock(&self.state);
        let event = Arc::new(state.fresh_event(&self.context, self.is_timed)?);
        state.barrier(None, Some(&event))?;
        state.in_use.push_back((event.clone(), true));
        Ok(event)
    }

    fn follow(&self, mark: &Arc<dyn Mark>) -> Result<()> {
        let event = Arc::<dyn Any + Send + Sync>::downcast::<Event>(mark.clone()).expect("it is of this driver");
        let mut state = lock(&self.state);
        state.in_use.push_back((event.clone(), false));
        state.barrier(Some(&event), None)
    }

    fn finish(&self) -> Result<()> {
        self.mark()?.wait()
    }

    fn has_fault(&self, slot: usize) -> bool {
        // SAFETY: the host changes a record only after its launch has been issued.
        unsafe { has_record(self.records.whole.start().cast(), slot) }
    }

    fn take_fault(&self, slot: usize) -> Result<Option<Record>> {
        // SAFETY: the slot's launch has finished, and the slot is not used again until this returns.
        let record = unsafe { take_record(self.records.whole.start().cast(), slot) };
        record.map(|record| self.zero(self.flags.whole.part(slot * FLAG, FLAG)).map(|()| record)).transpose()
    }
}
