//! Graphs that are chains of kernel nodes.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use crate::launch::Launch;
use crate::stream::Stream;
use crate::{Handles, Status, device, new_handle, require, status, violation};

/// Each node's handle, with its launch.
type Nodes = Mutex<Vec<(usize, Launch)>>;

struct Executable {
    device: usize,
    /// The handle of the graph, whose nodes name those of the executable.
    graph: usize,
    nodes: Nodes,
    updates: AtomicUsize,
}

static GRAPHS: Handles<Nodes> = Handles::new();
static EXECUTABLES: Handles<Executable> = Handles::new();

#[repr(C)]
struct NodeParams {
    block: [u32; 3],
    extra: usize,
    function: usize,
    grid: [u32; 3],
    params: *const *const u8,
    local_memory: u32,
}

impl NodeParams {
    fn launch(&self) -> Result<Launch, Status> {
        // SAFETY: HIP has the same contract for the record.
        unsafe { Launch::new(self.function, [self.grid, self.block], self.local_memory, self.params, self.extra) }
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphCreate(graph: &mut usize, flags: u32) -> Status {
    status(|| require(flags == 0, Status::InvalidValue).map(|()| *graph = GRAPHS.add(Nodes::default())))
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphDestroy(graph: usize) -> Status {
    GRAPHS.remove(graph);
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphAddKernelNode(
    node: &mut usize,
    graph: usize,
    after: Option<&usize>,
    count: usize,
    params: &NodeParams,
) -> Status {
    let graph = GRAPHS.get(graph);
    let mut nodes = graph.lock().unwrap();
    if after != nodes.last().map(|(last, _)| last) || count != usize::from(after.is_some()) {
        violation("a node does not wait for the one before it");
    }
    *node = new_handle();
    status(|| params.launch().map(|launch| nodes.push((*node, launch))))
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphInstantiateWithFlags(executable: &mut usize, graph: usize, flags: u64) -> Status {
    let nodes = Mutex::new(GRAPHS.get(graph).lock().unwrap().clone());
    *executable = EXECUTABLES.add(Executable { device: device::current(), graph, nodes, updates: 0.into() });
    status(|| require(flags == 0, Status::InvalidValue))
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphExecKernelNodeSetParams(executable: usize, node: usize, params: &NodeParams) -> Status {
    const MOST_UPDATES: usize = 20_000;
    let executable = EXECUTABLES.get(executable);
    if executable.updates.fetch_add(1, Ordering::Relaxed) == MOST_UPDATES {
        violation("an executable is updated without end, and HIP keeps memory for each update");
    }
    status(|| {
        require(GRAPHS.find(executable.graph).is_some(), Status::InvalidValue)?;
        require(executable.device == device::current(), Status::InvalidDevice)?;
        let mut nodes = executable.nodes.lock().unwrap();
        nodes.iter_mut().find(|(handle, _)| *handle == node).ok_or(Status::InvalidValue)?.1 = params.launch()?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphExecDestroy(executable: usize) -> Status {
    if Arc::into_inner(EXECUTABLES.remove(executable)).is_none() {
        violation("an executable is destroyed before its launches have ended");
    }
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphLaunch(executable: usize, stream: usize) -> Status {
    let (executable, stream) = (EXECUTABLES.get(executable), Stream::get(stream));
    let nodes = executable.nodes.lock().unwrap().clone();
    status(|| nodes.into_iter().try_for_each(|(_, launch)| launch.issue(&stream, executable.clone())))
}
