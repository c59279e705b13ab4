//! Streams, and the fault slots of their launches.
//!
//! A stream moves between a list on a compute engine and one on a copy engine, with an event at each change. Where a
//! list keeps no order by itself, a barrier follows each command. As with CUDA, a slot's flag is in device memory and
//! its record is in host memory.

use std::any::Any;
use std::collections::VecDeque;
use std::ptr;
use std::sync::{Arc, Mutex};

use level_zero_sys as ze;
use sycl_rs_codegen::fault::Record;

use super::Context;
use super::api::call;
use super::event::Event;
use super::kernel::Function;
use super::lists::{Engine, List, Lists};
use super::memory::{self, Allocation};
use crate::backends::spirv::Argument;
use crate::backends::staging::Staging;
use crate::base::{Result, lock};
use crate::driver::fault_slots::{FLAG, RECORD, SLOTS, has_record, take_record};
use crate::driver::{Dispatch, DriverEvent, Memory, MemoryKind, MemoryRange, Native, Stream, own};

pub(super) struct LevelZeroStream {
    state: Mutex<State>,
    flags: Allocation,
    records: Allocation,
    staging: Staging,
    context: Arc<Context>,
    is_timed: bool,
}

struct State {
    lists: Lists,
    /// The engine that has the latest command.
    engine: Engine,
    /// The events that the lists may still use. The driver keeps none alive.
    in_use: VecDeque<(Arc<Event>, Role)>,
    /// Events that are free to be used again, since making one allocates memory.
    spare: Vec<Event>,
}

/// What a stream does with an event.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The stream signals the event.
    Signalled,
    /// One of the stream's lists signals the event, and the other waits for it.
    Link,
    /// The stream waits for the event, which belongs to another stream.
    Foreign,
}

impl LevelZeroStream {
    pub(super) fn new(context: Arc<Context>, is_timed: bool) -> Result<Self> {
        let lists = Lists::new(ze::ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
        let stream = Self {
            state: Mutex::new(State { lists, engine: Engine::Compute, in_use: VecDeque::new(), spare: Vec::new() }),
            flags: Allocation::new(context.clone(), SLOTS * FLAG, MemoryKind::Device)?,
            records: Allocation::new(context.clone(), SLOTS * RECORD, MemoryKind::Pinned)?,
            staging: Staging::new(&[MemoryKind::Pinned]),
            context,
            is_timed,
        };
        // SAFETY: the records are new, and in the host's memory.
        unsafe { stream.records.whole.start().write_bytes(0, stream.records.whole.size) };
        stream.zero(stream.flags.whole).map(|()| stream)
    }

    /// Appends what is to run after all that is in the stream, and before all that will be.
    fn append(&self, engine: Engine, command: impl FnOnce(&List) -> Result<()>) -> Result<()> {
        let state = &mut *lock(&self.state);
        if state.engine != engine {
            let link = self.signal(state, Role::Link)?;
            barrier(state.lists.on(&self.context, engine)?, Some(&link), None)?;
            state.engine = engine;
        }
        let list = state.lists.on(&self.context, engine)?;
        command(list)?;
        if self.context.gpu.has_ordered_lists { Ok(()) } else { barrier(list, None, None) }
    }

    /// An event that is signalled after all commands so far.
    fn signal(&self, state: &mut State, role: Role) -> Result<Arc<Event>> {
        let event = Arc::new(state.fresh_event(&self.context, self.is_timed)?);
        barrier(state.lists.on(&self.context, state.engine)?, None, Some(&event))?;
        state.in_use.push_back((event.clone(), role));
        Ok(event)
    }

    fn issue(&self, function: &Function, launch: &Dispatch) -> Result<()> {
        let (built, [z, y, x]) = (function.built_for(&self.context, launch)?, launch.groups);
        let groups = ze::ze_group_count_t { groupCountX: x, groupCountY: y, groupCountZ: z };
        self.append(Engine::Compute, |list| {
            let kernel = lock(&built.handle);
            for (index, argument) in (0..).zip(function.signature.arguments(launch)) {
                let address = |memory: MemoryRange| (Some(memory.base.to_ne_bytes()), 8);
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
            let (no_event, no_events) = (ptr::null_mut(), ptr::null_mut());
            // SAFETY: the kernel checks its accesses against the lengths among its arguments, and the memory is kept
            // as a `MemoryRange` has to be.
            unsafe { call!(zeCommandListAppendLaunchKernel(list.get(), kernel.get(), &groups, no_event, 0, no_events)) }
        })
    }
}

/// Makes a list's later commands wait for its earlier ones and for `awaited`, and then signals `signalled`.
fn barrier(list: &List, awaited: Option<&Event>, signalled: Option<&Event>) -> Result<()> {
    let [mut awaited, signalled] = [awaited, signalled].map(|event| event.map_or(ptr::null_mut(), Event::get));
    let (count, awaited) = if awaited.is_null() { (0, ptr::null_mut()) } else { (1, &raw mut awaited) };
    // SAFETY: the list is locked, and the caller keeps the events in use.
    unsafe { call!(zeCommandListAppendBarrier(list.get(), signalled, count, awaited)) }
}

impl State {
    /// An event that is not signalled.
    fn fresh_event(&mut self, context: &Context, is_timed: bool) -> Result<Event> {
        let events = self.in_use.iter().enumerate().filter(|(_, (_, role))| *role == Role::Signalled);
        let passed = events.take_while(|(_, (event, _))| event.is_signalled()).last().map_or(0, |(index, _)| index + 1);
        let passed = self.in_use.drain(..passed).filter(|&(_, role)| role != Role::Foreign);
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
    fn launch(&self, launch: &Dispatch) -> Result<()> {
        let function = own::<Function>(launch.executable);
        let allocate = |size| Allocation::new(self.context.clone(), size, MemoryKind::Device).map(Memory::from);
        self.staging.launch(self, launch, &function.signature.staged, allocate, |launch| self.issue(function, launch))
    }

    fn copy(&self, to: MemoryRange, from: MemoryRange) -> Result<()> {
        self.append(self.context.engine_for(&[to, from]), |list| memory::copy(list, to, from))
    }

    fn zero(&self, range: MemoryRange) -> Result<()> {
        self.append(self.context.engine_for(&[range]), |list| memory::zero(list, range))
    }

    fn lend(&self, work: &mut dyn FnMut(Native)) -> Result<()> {
        self.append(Engine::Compute, |list| {
            work(Native { stream: list.get().cast(), context: self.context.handle.get().cast() });
            Ok(())
        })
    }

    fn record_event(&self) -> Result<Arc<dyn DriverEvent>> {
        Ok(self.signal(&mut lock(&self.state), Role::Signalled)?)
    }

    fn wait_event(&self, event: &Arc<dyn DriverEvent>) -> Result<()> {
        let event = Arc::<dyn Any + Send + Sync>::downcast::<Event>(event.clone()).expect("it is of this driver");
        let state = &mut *lock(&self.state);
        state.in_use.push_back((event.clone(), Role::Foreign));
        barrier(state.lists.on(&self.context, state.engine)?, Some(&event), None)
    }

    fn finish(&self) -> Result<()> {
        self.record_event()?.wait()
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
