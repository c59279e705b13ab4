//! Immediate command lists, as out-of-order queues, and their events.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::{ptr, slice};

use level_zero_sys::*;
use opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::event::CL_COMPLETE;
use opencl3::types::CL_NON_BLOCKING;

use crate::module::Kernel;
use crate::pose::{POSES, Pose};
use crate::{OPENCL, SUCCESS, Status, create, memory, object, setting, trace};

type Command = Arc<opencl3::event::Event>;

static HAS_HUNG: AtomicBool = AtomicBool::new(false);

fn has_finished(command: &Command) -> bool {
    command.command_execution_status().unwrap().0 == CL_COMPLETE
}

/// The unfinished commands that use an object, which must not change or be freed before they end.
#[derive(Default)]
pub(crate) struct Users(Mutex<Vec<Command>>);

impl Users {
    fn add(&self, command: &Command) {
        let mut users = self.0.lock().unwrap();
        if users.len() == users.capacity() {
            users.retain(|user| !has_finished(user));
        }
        users.push(command.clone());
    }

    pub(crate) fn have_finished(&self) -> bool {
        self.0.lock().unwrap().iter().all(has_finished)
    }
}

pub(crate) struct List {
    queue: Arc<Mutex<CommandQueue>>,
    is_synchronous: bool,
    is_in_order: bool,
    runs_kernels: bool,
    users: Users,
}

impl List {
    fn enter(&self) -> MutexGuard<'_, CommandQueue> {
        self.queue.try_lock().expect("a list is for one thread at a time")
    }

    fn append(&self, enqueue: impl FnOnce(&CommandQueue) -> opencl3::Result<opencl3::event::Event>) -> Command {
        let queue = self.enter();
        let command = Arc::new(enqueue(&queue).unwrap());
        if self.is_in_order {
            // SAFETY: no events are given.
            unsafe { queue.enqueue_barrier_with_wait_list(&[]) }.unwrap();
        }
        if self.is_synchronous { queue.finish() } else { queue.flush() }.unwrap();
        self.users.add(&command);
        command
    }

    /// Appends a command that has no events, and uses the allocations at some addresses.
    fn transfer(
        &self,
        (signal, waits): (ze_event_handle_t, u32),
        (addresses, size): (&[*const c_void], usize),
        enqueue: impl FnOnce(&CommandQueue) -> opencl3::Result<opencl3::event::Event>,
    ) -> Status {
        if !signal.is_null() || waits != 0 {
            return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
        }
        let allocations = Vec::from_iter(addresses.iter().filter_map(|&address| memory::around(address, size)));
        assert!(size > 0 && !allocations.is_empty(), "the device has no part in a transfer");
        assert!(allocations.iter().all(|it| it.is_backed()), "a transfer could find that there is no room");
        assert!(!self.runs_kernels || allocations.iter().all(|it| !it.is_huge), "a transfer's offsets would wrap");
        trace(format_args!("transfer of {size} on {}", if self.runs_kernels { "compute" } else { "copy" }));
        let command = self.append(enqueue);
        allocations.iter().for_each(|allocation| allocation.users.add(&command));
        SUCCESS
    }
}

impl Drop for List {
    fn drop(&mut self) {
        assert!(self.users.have_finished(), "a list was destroyed while it ran");
        SPARE_QUEUES.lock().unwrap().push(self.queue.clone());
    }
}

/// Intel's CPU runtime can hang for good if an out-of-order queue is released just after its last command, so
/// the driver never releases one.
static SPARE_QUEUES: Mutex<Vec<Arc<Mutex<CommandQueue>>>> = Mutex::new(Vec::new());

pub(crate) unsafe extern "C" fn create_list(
    _: ze_context_handle_t,
    device: ze_device_handle_t,
    description: *const ze_command_queue_desc_t,
    new: *mut ze_command_list_handle_t,
) -> Status {
    let (pose, &ze_command_queue_desc_t { ordinal, index, flags, mode, .. }) = (Pose::of(device), &*description);
    assert!(u64::from(index) < pose.all("numQueues")[ordinal as usize], "there is no such engine");
    let runs_kernels =
        pose.all("queueFlags")[ordinal as usize] as u32 & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE != 0;
    // An older driver ignores the flag.
    let is_in_order =
        flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER != 0 && pose.get::<u32>("apiVersion") >= ZE_API_VERSION_1_7;
    trace(format_args!("list on engine {ordinal}.{index}, in order: {is_in_order}"));
    let queue = SPARE_QUEUES.lock().unwrap().pop().unwrap_or_else(|| {
        let properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
        Arc::new(Mutex::new(CommandQueue::create_default_with_properties(&OPENCL, properties, 0).unwrap()))
    });
    let is_synchronous = mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
    create(List { queue, is_synchronous, is_in_order, runs_kernels, users: Users::default() }, new)
}

pub(crate) unsafe extern "C" fn barrier(
    list: ze_command_list_handle_t,
    signal: ze_event_handle_t,
    count: u32,
    awaited: *mut ze_event_handle_t,
) -> Status {
    let awaited = if count == 0 { &[] } else { slice::from_raw_parts(awaited, count as usize) };
    let awaited: Vec<&Event> = awaited.iter().map(|&event| object(event)).collect();
    let signals: Vec<_> = awaited.iter().map(|event| event.signal().expect("nothing would signal the event")).collect();
    let command = object::<List, _>(list).append(|queue| {
        // With events, OpenCL's barrier waits for those alone.
        queue.enqueue_barrier_with_wait_list(&[])?;
        queue.enqueue_barrier_with_wait_list(&Vec::from_iter(signals.iter().map(|signal| signal.get())))
    });
    awaited.iter().for_each(|event| event.users.add(&command));
    if !signal.is_null() {
        let event: &Event = object(signal);
        event.users.add(&command);
        assert!(event.signal.lock().unwrap().replace(command).is_none(), "an event was used again without a reset");
    }
    SUCCESS
}

pub(crate) unsafe extern "C" fn launch(
    list: ze_command_list_handle_t,
    kernel: ze_kernel_handle_t,
    groups: *const ze_group_count_t,
    signal: ze_event_handle_t,
    waits: u32,
    _: *mut ze_event_handle_t,
) -> Status {
    if !signal.is_null() || waits != 0 {
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    }
    let arguments = object::<Kernel, _>(kernel).arguments();
    assert!(object::<List, _>(list).runs_kernels, "a copy engine runs no kernels");
    assert!(arguments.memory.values().all(|it| it.is_backed()), "a launch could find that there is no room");
    trace(format_args!("launch on {:?}", Vec::from_iter(arguments.memory.values().map(|it| it.place))));
    HAS_HUNG.store(setting("HANGS").is_some(), Ordering::Relaxed);
    let (groups, local) = ([(*groups).groupCountX, (*groups).groupCountY, (*groups).groupCountZ], arguments.group);
    let global = [0, 1, 2].map(|axis| groups[axis] as usize * local[axis]);
    let command = object::<List, _>(list).append(|queue| {
        queue.enqueue_nd_range_kernel(arguments.kernel.get(), 3, ptr::null(), global.as_ptr(), local.as_ptr(), &[])
    });
    arguments.memory.values().for_each(|allocation| allocation.users.add(&command));
    SUCCESS
}

pub(crate) unsafe extern "C" fn copy(
    list: ze_command_list_handle_t,
    to: *mut c_void,
    from: *const c_void,
    size: usize,
    signal: ze_event_handle_t,
    waits: u32,
    _: *mut ze_event_handle_t,
) -> Status {
    let enqueue = |queue: &CommandQueue| queue.enqueue_svm_mem_cpy(CL_NON_BLOCKING, to, from, size, &[]);
    object::<List, _>(list).transfer((signal, waits), (&[to, from], size), enqueue)
}

pub(crate) unsafe extern "C" fn fill(
    list: ze_command_list_handle_t,
    to: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
    signal: ze_event_handle_t,
    waits: u32,
    _: *mut ze_event_handle_t,
) -> Status {
    assert_eq!(pattern_size, 1, "the pattern is larger than the engine takes");
    let enqueue =
        |queue: &CommandQueue| queue.enqueue_svm_mem_fill(to, slice::from_ref(&*pattern.cast::<u8>()), size, &[]);
    object::<List, _>(list).transfer((signal, waits), (&[to], size), enqueue)
}

pub(crate) struct Event {
    /// The command that signals the event, once one has been appended.
    signal: Mutex<Option<Command>>,
    users: Users,
    is_timed: bool,
}

impl Event {
    fn signal(&self) -> Option<Command> {
        self.signal.lock().unwrap().clone()
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        assert!(self.users.have_finished(), "an event was destroyed while a list used it");
    }
}

pub(crate) unsafe extern "C" fn create_pool(
    _: ze_context_handle_t,
    description: *const ze_event_pool_desc_t,
    _: u32,
    _: *mut ze_device_handle_t,
    new: *mut ze_event_pool_handle_t,
) -> Status {
    assert!((*description).flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE != 0, "the host could not wait for these events");
    create(*description, new)
}

pub(crate) unsafe extern "C" fn create_event(
    pool: ze_event_pool_handle_t,
    description: *const ze_event_desc_t,
    new: *mut ze_event_handle_t,
) -> Status {
    let pool: &ze_event_pool_desc_t = object(pool);
    assert!((*description).index < pool.count);
    assert!((*description).signal & ZE_EVENT_SCOPE_FLAG_HOST != 0, "the host might not see the device's writes");
    let is_timed = pool.flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP != 0;
    create(Event { signal: Mutex::default(), users: Users::default(), is_timed }, new)
}

pub(crate) unsafe extern "C" fn wait(event: ze_event_handle_t, timeout: u64) -> Status {
    assert_eq!(timeout, u64::MAX, "a kernel may take any time");
    object::<Event, _>(event).signal().expect("nothing would signal the event").wait().unwrap();
    device_status(ptr::null_mut())
}

/// Reports a hang. As with Intel's driver, only this query and a wait do so.
pub(crate) extern "C" fn device_status(_: ze_device_handle_t) -> Status {
    if HAS_HUNG.load(Ordering::Relaxed) { ZE_RESULT_ERROR_DEVICE_LOST } else { SUCCESS }
}

pub(crate) unsafe extern "C" fn status(event: ze_event_handle_t) -> Status {
    let signal = object::<Event, _>(event).signal().filter(|_| !HAS_HUNG.load(Ordering::Relaxed));
    if signal.is_some_and(|signal| has_finished(&signal)) { SUCCESS } else { ZE_RESULT_NOT_READY }
}

pub(crate) unsafe extern "C" fn timestamp(event: ze_event_handle_t, it: *mut ze_kernel_timestamp_result_t) -> Status {
    let event: &Event = object(event);
    assert!(event.is_timed, "the event's pool keeps no times");
    let Some(signal) = event.signal().filter(has_finished) else { return ZE_RESULT_NOT_READY };
    let [frequency, bits] = ["timerResolution", "kernelTimestampValidBits"].map(|it| POSES[0].get::<u128>(it));
    let ticks = (u128::from(signal.profiling_command_end().unwrap()) * frequency / 1_000_000_000 % (1 << bits)) as u64;
    (*it).global = ze_kernel_timestamp_data_t { kernelStart: ticks, kernelEnd: ticks };
    SUCCESS
}

pub(crate) unsafe extern "C" fn reset(event: ze_event_handle_t) -> Status {
    let event: &Event = object(event);
    assert!(event.users.have_finished(), "an event was reset while a list used it");
    *event.signal.lock().unwrap() = None;
    SUCCESS
}
