//! The part of the CUDA driver's API that we call, under the names that NVIDIA's documents have.
//!
//! cudarc declares all of it, and the tests compare the two. The back end does not call through that crate, because no
//! choice of its features builds on every machine and in every program. `docs/architecture.md` has the details.
#![allow(non_camel_case_types, non_snake_case, clippy::too_many_arguments, reason = "the declarations are C's")]

use std::ffi::{c_char, c_void};

use crate::backends::cuda_like::{NOT_READY, OUT_OF_MEMORY, SUCCESS, functions, handle};

pub(super) type CUresult = u32;
pub(super) type CUdevice = i32;
pub(super) type CUdeviceptr = u64;
type CUdevice_attribute = u32;
type CUfunction_attribute = u32;
type CUjit_option = u32;
type CUlaunchAttributeID = u32;
type CUlibraryOption = u32;
type CUmoduleLoadingMode = u32;

pub(super) type CUcontext = handle::Context;
type CUevent = handle::Event;
pub(super) type CUfunction = handle::Function;
type CUgraph = handle::Graph;
type CUgraphExec = handle::GraphExec;
type CUgraphNode = handle::GraphNode;
type CUkernel = *mut c_void;
type CUlibrary = *mut c_void;
pub(super) type CUmodule = handle::Module;
type CUstream = handle::Stream;

macro_rules! constants {
    ($($name:ident = $value:literal,)*) => {
        $(pub(super) const $name: u32 = $value;)*

        #[test]
        fn each_constant_is_as_in_cudarc() {
            use cudarc::driver::sys::{
                CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, CUgraphDependencyType::*, CUlaunchAttributeID::*,
                CU_MEMHOSTALLOC_DEVICEMAP, CU_MEMHOSTALLOC_PORTABLE, CUdevice_attribute::*, CUevent_flags::*,
                CUfunction_attribute::*, CUjit_option::*, CUmemAttach_flags::*, CUmoduleLoadingMode::*,
                CUresult::*, CUstream_flags::*,
            };
            // The glob imports in this block hide the constants outside it.
            $(assert_eq!($name as u32, self::$name, stringify!($name));)*
        }
    };
}

constants! {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    CUDA_ERROR_STUB_LIBRARY = 34,
    CUDA_ERROR_NO_DEVICE = 100,
    CUDA_ERROR_NOT_READY = 600,

    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_ATTRIBUTE_INTEGRATED = 18,
    CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY = 19,
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
    CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING = 41,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY = 83,
    CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED = 86,
    CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS = 88,
    CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS = 89,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,

    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,

    CU_JIT_ERROR_LOG_BUFFER = 5,
    CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
    CU_JIT_GENERATE_LINE_INFO = 13,

    CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6,
    CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC = 1,
    CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC = 1,

    CU_MODULE_LAZY_LOADING = 2,

    CU_EVENT_DEFAULT = 0,
    CU_EVENT_DISABLE_TIMING = 2,
    CU_MEM_ATTACH_GLOBAL = 1,
    CU_MEMHOSTALLOC_PORTABLE = 1,
    CU_MEMHOSTALLOC_DEVICEMAP = 2,
    CU_STREAM_NON_BLOCKING = 1,
}

const _: () = assert!(matches!(
    [CUDA_SUCCESS, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_NOT_READY],
    [SUCCESS, OUT_OF_MEMORY, NOT_READY]
));

#[repr(C)]
pub(super) struct CUDA_KERNEL_NODE_PARAMS {
    pub func: CUfunction,
    pub gridDimX: u32,
    pub gridDimY: u32,
    pub gridDimZ: u32,
    pub blockDimX: u32,
    pub blockDimY: u32,
    pub blockDimZ: u32,
    pub sharedMemBytes: u32,
    pub kernelParams: *mut *mut c_void,
    pub extra: *mut *mut c_void,
    pub kern: CUkernel,
    pub ctx: CUcontext,
}

#[repr(C)]
pub(super) struct CUlaunchConfig {
    pub gridDimX: u32,
    pub gridDimY: u32,
    pub gridDimZ: u32,
    pub blockDimX: u32,
    pub blockDimY: u32,
    pub blockDimZ: u32,
    pub sharedMemBytes: u32,
    pub hStream: CUstream,
    pub attrs: *mut CUlaunchAttribute,
    pub numAttrs: u32,
}

#[repr(C)]
pub(super) struct CUlaunchAttribute {
    pub id: CUlaunchAttributeID,
    pub pad: [c_char; 4],
    /// The bytes of a union, all of whose members start at the first.
    pub value: [u64; 8],
}

#[repr(C)]
pub(super) struct CUgraphEdgeData {
    pub from_port: u8,
    pub to_port: u8,
    pub type_: u8,
    pub reserved: [u8; 5],
}

/// Declares functions, and checks that cudarc has the same types for them.
macro_rules! compared {
    ($(#[$doc:meta])* mod $group:ident { $(fn $name:ident($($param:ident: $ty:ty),* $(,)?);)* }) => {
        functions! { $(#[$doc])* mod $group { $(fn $name($($param: $ty),*);)* } }

        /// Here the same names stand for cudarc's functions and types.
        #[cfg(test)]
        const _: () = {
            use cudarc::driver::sys::*;
            $(let _: unsafe fn($($ty),*) -> CUresult = $name;)*
        };
    };
}

compared! {
    /// What the back end cannot do without. None is newer than CUDA 11.
    mod essentials {
        fn cuInit(flags: u32);
        fn cuDriverGetVersion(version: *mut i32);
        fn cuGetErrorName(error: CUresult, name: *mut *const c_char);
        fn cuGetErrorString(error: CUresult, text: *mut *const c_char);

        fn cuDeviceGetCount(count: *mut i32);
        fn cuDeviceGet(device: *mut CUdevice, ordinal: i32);
        fn cuDeviceGetName(name: *mut c_char, room: i32, device: CUdevice);
        fn cuDeviceGetAttribute(value: *mut i32, attribute: CUdevice_attribute, device: CUdevice);
        fn cuDeviceTotalMem_v2(size: *mut usize, device: CUdevice);
        fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
        fn cuCtxGetCurrent(context: *mut CUcontext);
        fn cuCtxSetCurrent(context: CUcontext);

        fn cuModuleLoadDataEx(
            module: *mut CUmodule, image: *const c_void,
            count: u32, options: *mut CUjit_option, values: *mut *mut c_void,
        );
        fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
        fn cuModuleUnload(module: CUmodule);
        fn cuFuncGetAttribute(value: *mut i32, attribute: CUfunction_attribute, function: CUfunction);
        fn cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: i32);
        fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
            blocks: *mut i32, function: CUfunction, threads: i32, shared_memory: usize,
        );
        fn cuLaunchKernel(
            function: CUfunction, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
            shared_memory: u32, stream: CUstream, params: *mut *mut c_void, extra: *mut *mut c_void,
        );

        fn cuMemAlloc_v2(address: *mut CUdeviceptr, size: usize);
        fn cuMemAllocManaged(address: *mut CUdeviceptr, size: usize, flags: u32);
        fn cuMemFree_v2(address: CUdeviceptr);
        fn cuMemHostAlloc(address: *mut *mut c_void, size: usize, flags: u32);
        fn cuMemHostGetDevicePointer_v2(mapped: *mut CUdeviceptr, address: *mut c_void, flags: u32);
        fn cuMemFreeHost(address: *mut c_void);
        fn cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, size: usize, stream: CUstream);
        fn cuMemsetD8Async(to: CUdeviceptr, byte: u8, size: usize, stream: CUstream);

        fn cuStreamCreate(stream: *mut CUstream, flags: u32);
        fn cuStreamDestroy_v2(stream: CUstream);
        fn cuStreamSynchronize(stream: CUstream);
        fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: u32);

        fn cuEventCreate(event: *mut CUevent, flags: u32);
        fn cuEventDestroy_v2(event: CUevent);
        fn cuEventRecord(event: CUevent, stream: CUstream);
        fn cuEventQuery(event: CUevent);
        fn cuEventSynchronize(event: CUevent);
        fn cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);
    }
}

compared! {
    /// Drivers before CUDA 12 lack some of these, and are given a graph's launches one by one.
    mod graphs {
        fn cuGraphCreate(graph: *mut CUgraph, flags: u32);
        fn cuGraphDestroy(graph: CUgraph);
        fn cuGraphAddKernelNode_v2(
            node: *mut CUgraphNode, graph: CUgraph,
            after: *const CUgraphNode, count: usize, params: *const CUDA_KERNEL_NODE_PARAMS,
        );
        fn cuGraphInstantiateWithFlags(executable: *mut CUgraphExec, graph: CUgraph, flags: u64);
        fn cuGraphExecKernelNodeSetParams_v2(
            executable: CUgraphExec, node: CUgraphNode, params: *const CUDA_KERNEL_NODE_PARAMS,
        );
        fn cuGraphExecDestroy(executable: CUgraphExec);
        fn cuGraphLaunch(executable: CUgraphExec, stream: CUstream);
    }
}

compared! {
    /// Drivers before CUDA 12 lack some of these, and are given modules.
    mod libraries {
        fn cuModuleGetLoadingMode(mode: *mut CUmoduleLoadingMode);
        fn cuLibraryLoadData(
            library: *mut CUlibrary, code: *const c_void,
            options: *mut CUjit_option, values: *mut *mut c_void, count: u32,
            library_options: *mut CUlibraryOption, library_values: *mut *mut c_void, library_count: u32,
        );
        fn cuLibraryGetModule(module: *mut CUmodule, library: CUlibrary);
        fn cuLibraryUnload(library: CUlibrary);
    }
}

compared! {
    /// Drivers before CUDA 12.3 lack some of these, and start each kernel only when the one before has ended.
    mod dependent_launch {
        fn cuLaunchKernelEx(
            config: *const CUlaunchConfig, function: CUfunction, params: *mut *mut c_void, extra: *mut *mut c_void,
        );
        fn cuGraphAddDependencies_v2(
            graph: CUgraph, from: *const CUgraphNode, to: *const CUgraphNode,
            edges: *const CUgraphEdgeData, count: usize,
        );
    }
}

#[test]
fn each_type_is_laid_out_as_in_cudarc() {
    use std::alloc::Layout;
    use std::mem::offset_of;

    use cudarc::driver::sys as theirs;
    macro_rules! compare {
        ($($ty:ident $({ $($field:ident)* })?)*) => {$(
            assert_eq!(Layout::new::<$ty>(), Layout::new::<theirs::$ty>(), stringify!($ty));
            $($(assert_eq!(offset_of!($ty, $field), offset_of!(theirs::$ty, $field));)*)?
        )*};
    }
    compare! {
        CUresult CUdevice CUdeviceptr CUdevice_attribute CUfunction_attribute CUjit_option CUlaunchAttributeID
        CUlibraryOption CUmoduleLoadingMode
        CUDA_KERNEL_NODE_PARAMS {
            func gridDimX gridDimY gridDimZ blockDimX blockDimY blockDimZ sharedMemBytes kernelParams extra kern ctx
        }
        CUlaunchConfig { gridDimX gridDimY gridDimZ blockDimX blockDimY blockDimZ sharedMemBytes hStream attrs numAttrs }
        CUlaunchAttribute { id pad value }
        CUgraphEdgeData { from_port to_port type_ reserved }
    }
}
