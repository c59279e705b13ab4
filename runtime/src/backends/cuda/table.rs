//! CUDA's functions for the code that it shares with HIP.

use std::ptr;

use super::api::call;
use super::sys::*;
use crate::backends::cuda_like::{Api, LaunchConfig, handle};
use crate::base::Result;

// SAFETY: each function passes its contract on to the caller.
pub(super) static CUDA: Api = unsafe {
    Api {
        has_contexts: true,
        current_context: |context| call!(cuCtxGetCurrent(context)),
        set_context: |context| call!(cuCtxSetCurrent(context)),
        restore_context: cuCtxSetCurrent,

        allocate: |address, size| call!(cuMemAlloc_v2(address, size)),
        allocate_managed: |address, size| call!(cuMemAllocManaged(address, size, CU_MEM_ATTACH_GLOBAL)),
        free: cuMemFree_v2,
        allocate_pinned: |address, size| {
            call!(cuMemHostAlloc(address, size, CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_PORTABLE))
        },
        map_pinned: |mapped, address| call!(cuMemHostGetDevicePointer_v2(mapped, address, 0)),
        free_pinned: cuMemFreeHost,
        copy: |to, from, size, stream| call!(cuMemcpyAsync(to, from, size, stream)),
        zero: |to, size, stream| call!(cuMemsetD8Async(to, 0, size, stream)),

        create_stream: |stream| call!(cuStreamCreate(stream, CU_STREAM_NON_BLOCKING)),
        destroy_stream: cuStreamDestroy_v2,
        finish_stream: |stream| call!(cuStreamSynchronize(stream)),
        wait_in_stream: |stream, event| call!(cuStreamWaitEvent(stream, event, 0)),
        launch,

        create_event: |event, is_timed| {
            call!(cuEventCreate(event, if is_timed { CU_EVENT_DEFAULT } else { CU_EVENT_DISABLE_TIMING }))
        },
        destroy_event: cuEventDestroy_v2,
        record_event: |event, stream| call!(cuEventRecord(event, stream)),
        query_event: cuEventQuery,
        wait_for_event: |event| call!(cuEventSynchronize(event)),
        milliseconds_between: |time, start, end| call!(cuEventElapsedTime(time, start, end)),

        create_graph: |graph| call!(cuGraphCreate(graph, 0)),
        destroy_graph: cuGraphDestroy,
        add_node,
        instantiate: |executable, graph| call!(cuGraphInstantiateWithFlags(executable, graph, 0)),
        destroy_executable: cuGraphExecDestroy,
        set_node: |executable, node, launch| {
            call!(cuGraphExecKernelNodeSetParams_v2(executable, node, &as_node(launch)))
        },
        launch_graph: |executable, stream| call!(cuGraphLaunch(executable, stream)),
        most_updates: usize::MAX,
    }
};

unsafe fn launch(launch: &LaunchConfig, stream: handle::Stream) -> Result<()> {
    let &LaunchConfig { function, grid: [x, y, z], threads, local_memory, params } = launch;
    let (handle, extra) = (function.handle, ptr::null_mut());
    // SAFETY: the caller vouches for the launch. A kernel that starts early waits for the one before.
    unsafe {
        if !function.starts_early {
            return call!(cuLaunchKernel(handle, x, y, z, threads, 1, 1, local_memory, stream, params, extra));
        }
        let id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
        let mut is_allowed = CUlaunchAttribute { id, pad: [0; 4], value: [1, 0, 0, 0, 0, 0, 0, 0] };
        let config = CUlaunchConfig {
            gridDimX: x,
            gridDimY: y,
            gridDimZ: z,
            blockDimX: threads,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: local_memory,
            hStream: stream,
            attrs: &raw mut is_allowed,
            numAttrs: 1,
        };
        call!(cuLaunchKernelEx(&raw const config, handle, params, extra))
    }
}

fn as_node(launch: &LaunchConfig) -> CUDA_KERNEL_NODE_PARAMS {
    let &LaunchConfig { function, grid: [x, y, z], threads, local_memory, params } = launch;
    CUDA_KERNEL_NODE_PARAMS {
        func: function.handle,
        gridDimX: x,
        gridDimY: y,
        gridDimZ: z,
        blockDimX: threads,
        blockDimY: 1,
        blockDimZ: 1,
        sharedMemBytes: local_memory,
        kernelParams: params,
        extra: ptr::null_mut(),
        kern: ptr::null_mut(),
        ctx: ptr::null_mut(),
    }
}

unsafe fn add_node(
    graph: handle::Graph,
    previous: Option<&handle::GraphNode>,
    launch: &LaunchConfig,
) -> Result<handle::GraphNode> {
    let mut node = ptr::null_mut();
    let (overlapped, awaited) = if launch.function.starts_early { (previous, None) } else { (None, previous) };
    let (after, count) = awaited.map_or((ptr::null(), 0), |previous| (ptr::from_ref(previous), 1));
    // SAFETY: the previous node is in the graph, and the driver copies the parameters.
    unsafe { call!(cuGraphAddKernelNode_v2(&raw mut node, graph, after, count, &as_node(launch))) }?;
    if let Some(previous) = overlapped {
        let edge = CUgraphEdgeData {
            from_port: CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC as u8,
            to_port: 0,
            type_: CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC as u8,
            reserved: [0; 5],
        };
        // SAFETY: both nodes are in the graph, and the later one waits for the earlier by itself.
        unsafe { call!(cuGraphAddDependencies_v2(graph, previous, &raw const node, &raw const edge, 1)) }?;
    }
    Ok(node)
}
