//! Queues.

use std::cell::Cell;
use std::fmt;

use sycl_rs_codegen::quote::Indexing;
use sycl_rs_runtime::Range;

use crate::{
    Aspect, Borrows, Device, DeviceType, Event, ExecutionRange, Graph, Kernel, KernelInfo, Result, Span, WorkItem,
};

/// Runs commands on a device, in the order of their submission. Threads can share one, and separate queues overlap.
///
/// A clone is another handle on the same queue, and is as cheap as that of an `Arc`.
///
/// Submitting does not wait, and returns only what is wrong with the launch. A panic in the kernel comes back from its
/// [`Event`], once from [`wait`](Self::wait), and from every read of what the kernel could write or was computed from
/// that. The queue goes on working.
///
/// # Panics
/// Dropping the last clone of a queue waits for its commands, and panics if one has failed and no call has returned
/// that error.
#[doc(alias = "cudaStream_t")]
#[derive(Clone)]
pub struct Queue(pub(crate) sycl_rs_runtime::Queue);

impl Queue {
    /// A queue on the device that `SYCL_RS_DEVICE` names, or else on the first of [`Device::all`]. If that is `check`,
    /// it prints a warning that says why.
    ///
    /// # Errors
    /// If the named device is not there, or its driver fails.
    #[doc(alias = "default_selector_v")]
    pub fn new() -> Result<Self> {
        Self::with_aspects(&[])
    }

    /// As [`new`](Self::new), but passing over the devices that lack one of `aspects`.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let queue = Queue::with_aspects(&[Aspect::Fp64, Aspect::SubGroups])?;
    /// assert!(queue.device().has(Aspect::Fp64));
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If no device has them all. The error says what each lacks.
    #[doc(alias = "aspect_selector")]
    pub fn with_aspects(aspects: &[Aspect]) -> Result<Self> {
        sycl_rs_runtime::Queue::with_aspects(aspects).map(Self)
    }

    /// As [`new`](Self::new), but passing over the devices that cannot run a kernel: those that lack an aspect that it
    /// needs, the sizes that its options require, or the local memory that it takes.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let mut x = Buffer::from([2.0_f64]);
    /// let kernel = lambda!(|item: Item| x[item.id()] /= 8.0);
    /// Queue::for_kernel(&kernel)?.parallel_for(1, kernel)?;
    /// assert_eq!(x.to_vec()?, [0.25]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If no device can run it. The error says why for each.
    #[doc(alias = "is_compatible")]
    pub fn for_kernel<I: WorkItem>(kernel: &Kernel<I>) -> Result<Self> {
        sycl_rs_runtime::Queue::for_kernel(I::__INDEXING, &kernel.bound).map(Self)
    }

    /// As [`new`](Self::new), for one of several processes on a machine, such as those of MPI.
    /// The processes are numbered from 0.
    ///
    /// The GPUs of the best back end are dealt out in turn, and are shared only if there are more ranks than GPUs.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    #[doc(alias = "cudaSetDevice", alias = "mpi")]
    pub fn for_rank(local_rank: usize) -> Result<Self> {
        sycl_rs_runtime::Queue::for_rank(local_rank).map(Self)
    }

    /// A queue on a given device.
    ///
    /// # Errors
    /// If its driver fails.
    pub fn on(device: &Device) -> Result<Self> {
        sycl_rs_runtime::Queue::on(device.clone()).map(Self)
    }

    /// A queue on a given device, whose events know [when their commands ran](Event::profile). That adds a few
    /// microseconds to each command.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let queue = Queue::profiling(Queue::new()?.device())?;
    /// let profile = queue.fill(&mut Buffer::zeroed(1000), 1.0_f32)?.profile()?;
    /// println!("{:?}", profile.duration());
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the device lacks [`Aspect::QueueProfiling`], or its driver fails.
    #[doc(alias = "enable_profiling")]
    pub fn profiling(device: &Device) -> Result<Self> {
        sycl_rs_runtime::Queue::profiling(device.clone()).map(Self)
    }

    /// The queue's device.
    #[doc(alias = "get_device")]
    pub fn device(&self) -> &Device {
        self.0.device()
    }

    /// The sizes with which this queue would run a kernel. It compiles the kernel.
    ///
    /// # Errors
    /// If the device cannot run it at all.
    #[doc(alias = "get_info", alias = "cudaFuncGetAttributes")]
    pub fn kernel_info<I: WorkItem>(&self, kernel: &Kernel<I>) -> Result<KernelInfo> {
        self.0.kernel_info(I::__INDEXING, &kernel.bound)
    }

    /// Submits the command that `describe` gives to its [`Handler`].
    ///
    /// # Errors
    /// As for [`parallel_for`](Self::parallel_for).
    pub fn submit(&self, describe: impl FnOnce(Handler)) -> Result<Event> {
        let outcome = Cell::new(None);
        describe(Handler { queue: self, outcome: &outcome });
        outcome.into_inner().unwrap_or_else(|| self.depends_on(&Event::default()))
    }

    /// Makes all later commands wait for an event, which can be of any queue and device. They run even if its command
    /// fails. Buffers need none of this, since their borrows order them.
    ///
    /// # Errors
    /// If the driver fails.
    #[doc(alias = "ext_oneapi_submit_barrier", alias = "cudaStreamWaitEvent")]
    pub fn depends_on(&self, event: &Event) -> Result<Event> {
        self.0.depends_on(event)
    }

    /// Runs a kernel once for each item of a range. A kernel is compiled the first time that it meets a device and a
    /// work-group shape.
    ///
    /// # Errors
    /// If the range or the kernel does not suit the device, a buffer does not fit, or the kernel cannot be compiled.
    /// Nothing has run then, and the buffers are as they were.
    #[doc(alias = "cudaLaunchKernel")]
    pub fn parallel_for<I>(&self, range: impl ExecutionRange<I>, kernel: Kernel<I>) -> Result<Event> {
        self.0.launch(&ExecutionRange::__range(range), kernel.bound)
    }

    /// Runs a kernel that takes no item, once.
    ///
    /// # Errors
    /// As for [`parallel_for`](Self::parallel_for).
    pub fn single_task(&self, kernel: Kernel<()>) -> Result<Event> {
        self.0.launch(&Range { indexing: Indexing::Single, global: [1; 3], local: [1; 3] }, kernel.bound)
    }

    /// Blocks until everything submitted so far has finished.
    ///
    /// # Errors
    /// If a command has failed, and no earlier `wait` and no read of a buffer has said so. If several have, this is
    /// the first, and it counts the others.
    #[doc(alias = "wait_and_throw", alias = "cudaStreamSynchronize")]
    pub fn wait(&self) -> Result<()> {
        self.0.wait()
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Queue").field("device", self.device()).finish_non_exhaustive()
    }
}

/// Takes the one command of a [`Queue::submit`]. Each method is as that of [`Queue`].
pub struct Handler<'a> {
    queue: &'a Queue,
    outcome: &'a Cell<Option<Result<Event>>>,
}

impl Handler<'_> {
    fn add(&self, command: impl FnOnce(&Queue) -> Result<Event>) {
        let earlier = self.outcome.take().transpose();
        self.outcome.set(Some(earlier.map(drop).and_then(|()| command(self.queue))));
    }

    /// See [`Queue::depends_on`]. This method can be called many times before the command.
    pub fn depends_on(&self, event: &Event) {
        self.add(|queue| queue.depends_on(event));
    }

    /// See [`Queue::parallel_for`].
    pub fn parallel_for<I>(self, range: impl ExecutionRange<I>, kernel: Kernel<I>) {
        self.add(|queue| queue.parallel_for(range, kernel));
    }

    /// See [`Queue::single_task`].
    pub fn single_task(self, kernel: Kernel<()>) {
        self.add(|queue| queue.single_task(kernel));
    }

    /// See [`Queue::copy`].
    pub fn copy<T: DeviceType>(self, from: &Span<T>, to: &mut Span<T>) {
        self.add(|queue| queue.copy(from, to));
    }

    /// See [`Queue::fill`].
    pub fn fill<T: DeviceType + Copy>(self, output: &mut Span<T>, value: T) {
        self.add(|queue| queue.fill(output, value));
    }

    /// See [`Queue::replay`].
    pub fn replay(self, graph: &Graph) {
        self.add(|queue| queue.replay(graph));
    }

    /// See [`Queue::host_task`].
    pub fn host_task(self, task: impl FnOnce() + Send + 'static) {
        self.add(|queue| queue.host_task(task));
    }

    /// See [`Queue::host_task_with`].
    pub fn host_task_with<B: Borrows>(self, buffers: B, task: impl for<'s> FnOnce(B::Slices<'s>) + Send + 'static) {
        self.add(|queue| queue.host_task_with(buffers, task));
    }
}

impl fmt::Debug for Handler<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Handler").field("queue", self.queue).finish_non_exhaustive()
    }
}
