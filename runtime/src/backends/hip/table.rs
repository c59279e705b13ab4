//! HIP's functions for the code that it shares with CUDA, and where the two differ.

use std::ptr;

use super::api::call;
use super::sys::*;
use crate::backends::cuda_like::{Api, Context, LaunchConfig, Status, handle};

/// HIP has no contexts, and each thread has a current device. A handle is that device's number plus one.
pub(super) fn context(device: i32) -> Context {
    Context { api: &HIP, handle: ptr::without_provenance_mut(device as usize + 1) }
}

fn device(context: handle::Context) -> i32 {
    context.addr() as i32 - 1
}

// SAFETY: each function passes its contract on to the caller.
static HIP: Api = unsafe {
    Api {
        has_contexts: false,
        current_context: |current| {
            let mut device = 0;
            call!(hipGetDevice(&raw mut device)).map(|()| *current = context(device).handle)
        },
        set_context: |context| call!(hipSetDevice(device(context))),
        restore_context: |context| hipSetDevice(device(context)),

        allocate: |address, size| call!(hipMalloc(address, size)),
        allocate_managed: |address, size| call!(hipMallocManaged(address, size, hipMemAttachGlobal)),
        free: hipFree,
        allocate_pinned: |address, size| {
            call!(hipHostMalloc(address, size, hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent))
        },
        map_pinned: |mapped, address| call!(hipHostGetDevicePointer(mapped, address, 0)),
        free_pinned: hipHostFree,
        copy: |to, from, size, stream| call!(hipMemcpyAsync(to, from as *const _, size, hipMemcpyDefault, stream)),
        zero: |to, size, stream| call!(hipMemsetD8Async(to, 0, size, stream)),

        create_stream: |stream| call!(hipStreamCreateWithFlags(stream, hipStreamNonBlocking)),
        // A wait for an event does nothing once the event's stream is gone.
        destroy_stream: |stream| {
            hipStreamSynchronize(stream);
            hipStreamDestroy(stream)
        },
        finish_stream: |stream| call!(hipStreamSynchronize(stream)),
        wait_in_stream: |stream, event| call!(hipStreamWaitEvent(stream, event, 0)),
        launch: |launch, stream| {
            let &LaunchConfig { function, grid: [x, y, z], threads, local_memory, params } = launch;
            let extra = ptr::null_mut();
            call!(hipModuleLaunchKernel(function.handle, x, y, z, 1, threads, 1, local_memory, stream, params, extra))
        },

        // HIP promises only with the first flag that the host sees all that was written before an event.
        create_event: |event, is_timed| {
            let timing = if is_timed { hipEventDefault } else { hipEventDisableTiming };
            call!(hipEventCreateWithFlags(event, hipEventReleaseToSystem | timing))
        },
        destroy_event: hipEventDestroy,
        record_event: |event, stream| call!(hipEventRecord(event, stream)),
        query_event: hipEventQuery,
        wait_for_event: |event| call!(hipEventSynchronize(event)),
        milliseconds_between: |time, start, end| call!(hipEventElapsedTime(time, start, end)),

        create_graph: |graph| call!(hipGraphCreate(graph, 0)),
        destroy_graph: hipGraphDestroy,
        add_node: |graph, previous, launch| {
            let mut node = ptr::null_mut();
            let (after, count) = previous.map_or((ptr::null(), 0), |previous| (ptr::from_ref(previous), 1));
            call!(hipGraphAddKernelNode(&raw mut node, graph, after, count, &as_node(launch))).map(|()| node)
        },
        instantiate: |executable, graph| call!(hipGraphInstantiateWithFlags(executable, graph, 0)),
        destroy_executable: |executable| when_idle(hipGraphExecDestroy, executable),
        set_node: |executable, node, launch| call!(hipGraphExecKernelNodeSetParams(executable, node, &as_node(launch))),
        launch_graph: |executable, stream| call!(hipGraphLaunch(executable, stream)),
        // Each update takes new room for the node's parameters, which is freed only with the executable.
        most_updates: 1 << 14,
    }
};

/// Destroys what launches may still be using. Unlike CUDA, HIP does not wait for them in every version.
///
/// # Safety
/// As for `destroy`.
pub(super) unsafe fn when_idle<H>(destroy: unsafe fn(H) -> Status, handle: H) -> Status {
    // SAFETY: the wait has no contract, and the caller vouches for the rest.
    unsafe {
        hipDeviceSynchronize();
        destroy(handle)
    }
}

fn as_node(launch: &LaunchConfig) -> hipKernelNodeParams {
    hipKernelNodeParams {
        blockDim: [1, launch.threads, 1],
        extra: ptr::null_mut(),
        func: launch.function.handle.cast(),
        gridDim: launch.grid,
        kernelParams: launch.params,
        sharedMemBytes: launch.local_memory,
    }
}
