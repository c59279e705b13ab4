//! Commands that are recorded once and replayed.

use std::fmt;
use std::marker::PhantomData;

use crate::{DeviceType, Event, Queue, Result};

/// Commands that [`Queue::record`] has recorded, for [`Queue::replay`]. It keeps their buffers alive.
///
/// `Debug` lists the commands, and shows which kernels have been fused.
#[doc(alias = "command_graph", alias = "cudaGraphExec_t")]
pub struct Graph(sycl_rs_runtime::Graph);

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// # Graphs
impl Queue {
    /// Calls `commands` with a queue that runs nothing, and keeps what is submitted to that.
    ///
    /// The closure is called at least twice, and has to submit the same each time. That shows that a replay does what
    /// another call would, and leaves out no change of an argument.
    ///
    /// The closure may swap or rotate whole buffers of one size, as with `mem::swap(&mut old, &mut new)`. Each replay
    /// then exchanges their contents in the same way, without a copy.
    ///
    /// Neighbouring kernels over one range are fused if each item touches only its own elements of the buffers that
    /// they share. A buffer that each call of `commands` makes starts afresh in each replay.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (queue, mut x, mut step) = (Queue::new()?, Buffer::from([1, 2, 3]), Variable::new(0));
    /// let graph = queue.record(|queue| {
    ///     queue.parallel_for(3, lambda!(|item: Item| x[item.id()] *= 10))?;
    ///     queue.parallel_for(3, lambda!(|item: Item| x[item.id()] += step))
    /// })?;
    /// for digit in [7, 8] {
    ///     step.set(digit);
    ///     queue.replay(&graph)?;
    /// }
    /// assert_eq!(x.to_vec()?, [178, 278, 378]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `commands` fails or does not repeat itself, or a kernel cannot be compiled. In `commands` these are errors:
    /// to wait, to submit elsewhere, to submit a host task or native work, to record, to read a buffer that a recorded
    /// command writes, and to change a buffer or a variable that one uses.
    #[doc(alias = "begin_recording", alias = "cudaStreamBeginCapture")]
    pub fn record<T>(&self, mut commands: impl FnMut(&Queue) -> Result<T>) -> Result<Graph> {
        self.0.record(&mut |recorder| commands(&Self(recorder)).map(drop)).map(Graph)
    }

    /// Submits a graph's commands, as one. Their buffers order them as if they were borrowed for this call.
    ///
    /// # Errors
    /// If the graph was recorded for another device, that borrow would not be allowed because of a guard or another
    /// thread, or a buffer or a variable has changed that the recording read on the host. Nothing has run then. Also if
    /// a buffer does not fit, and the commands before its first use have run.
    #[doc(alias = "ext_oneapi_graph", alias = "cudaGraphLaunch")]
    pub fn replay(&self, graph: &Graph) -> Result<Event> {
        self.0.replay(&graph.0)
    }
}

/// An argument that can change between the replays of a [`Graph`].
/// Each launch has the value from when it was submitted.
///
/// A [`lambda!`](crate::lambda) captures it as a `T`, and a [`#[kernel]`](crate::kernel) takes it for a parameter that
/// is marked `#[variable]`.
#[doc(alias = "dynamic_parameter", alias = "cudaGraphExecKernelNodeSetParams")]
pub struct Variable<T> {
    pub(super) leaves: sycl_rs_runtime::Variable,
    value: PhantomData<fn(T) -> T>,
}

impl<T: DeviceType> Variable<T> {
    /// A variable that starts with this value.
    pub fn new(value: T) -> Self {
        Self { leaves: sycl_rs_runtime::Variable::new(flatten(&value)), value: PhantomData }
    }

    /// A copy of the value. If the closure of [`Queue::record`] calls this, its graph can be replayed only while the
    /// variable has that value.
    pub fn get(&self) -> T {
        self.leaves.read(T::__assemble)
    }

    /// Changes the value for later launches and replays.
    pub fn set(&mut self, value: T) {
        self.leaves.with(|leaves| leaves.copy_from_slice(&flatten(&value)));
    }
}

fn flatten<T: DeviceType>(value: &T) -> Vec<u64> {
    let mut leaves = Vec::new();
    T::__flatten(value, &mut leaves);
    leaves
}

impl<T: DeviceType + fmt::Debug> fmt::Debug for Variable<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Variable").field(&self.leaves.with(|leaves| T::__assemble(leaves))).finish()
    }
}
