//! The parts of HIP and of comgr that we call, under the names that AMD's headers have.
//!
//! `cargo xtask vendors hip` translates this file to C, compiles that with those headers, and links it with the real
//! libraries. So the file keeps to one declaration of a field or a constant on each line.
#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals, reason = "the declarations are C's")]
#![allow(clippy::too_many_arguments, reason = "the declarations are C's")]

use std::ffi::{c_char, c_ulonglong, c_void};

use crate::backends::cuda_like::{NOT_READY, OUT_OF_MEMORY, SUCCESS, functions, handle};

type hipError_t = u32;
type hipDeviceAttribute_t = u32;
type hipFunction_attribute = u32;
type hipMemcpyKind = u32;
type hipDeviceptr_t = u64;
type hipEvent_t = handle::Event;
type hipFunction_t = handle::Function;
type hipGraph_t = handle::Graph;
type hipGraphExec_t = handle::GraphExec;
type hipGraphNode_t = handle::GraphNode;
type hipModule_t = handle::Module;
type hipStream_t = handle::Stream;

type amd_comgr_action_kind_t = u32;
type amd_comgr_data_kind_t = u32;
// Each of these is a struct with one such member, which every ABI passes as it does the member.
type amd_comgr_action_info_t = u64;
type amd_comgr_data_set_t = u64;
type amd_comgr_data_t = u64;

pub(super) const hipSuccess: u32 = 0;
const hipErrorOutOfMemory: u32 = 2;
pub(super) const hipErrorNoDevice: u32 = 100;
pub(super) const hipErrorInvalidDevice: u32 = 101;
const hipErrorNotReady: u32 = 600;
const _: () =
    assert!(matches!([hipSuccess, hipErrorOutOfMemory, hipErrorNotReady], [SUCCESS, OUT_OF_MEMORY, NOT_READY]));

pub(super) const hipDeviceAttributeCanMapHostMemory: u32 = 3;
pub(super) const hipDeviceAttributeIntegrated: u32 = 16;
pub(super) const hipDeviceAttributeManagedMemory: u32 = 24;
pub(super) const hipDeviceAttributeMaxThreadsPerBlock: u32 = 56;
pub(super) const hipDeviceAttributeMaxThreadsPerMultiProcessor: u32 = 57;
pub(super) const hipDeviceAttributeMultiprocessorCount: u32 = 63;
pub(super) const hipDeviceAttributePageableMemoryAccess: u32 = 65;
pub(super) const hipDeviceAttributeMaxSharedMemoryPerBlock: u32 = 74;

pub(super) const HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: u32 = 1;

pub(super) const hipEventDefault: u32 = 0;
pub(super) const hipEventDisableTiming: u32 = 2;
pub(super) const hipEventReleaseToSystem: u32 = 0x80000000;
pub(super) const hipHostMallocPortable: u32 = 1;
pub(super) const hipHostMallocMapped: u32 = 2;
pub(super) const hipHostMallocCoherent: u32 = 0x40000000;
pub(super) const hipMemAttachGlobal: u32 = 1;
pub(super) const hipMemcpyDefault: u32 = 4;
pub(super) const hipStreamNonBlocking: u32 = 1;

pub(super) const AMD_COMGR_DATA_KIND_RELOCATABLE: u32 = 7;
pub(super) const AMD_COMGR_DATA_KIND_EXECUTABLE: u32 = 8;
/// The number in version 2 of comgr. Version 3 has dropped two actions before this one.
pub(super) const AMD_COMGR_ACTION_LINK_RELOCATABLE_TO_EXECUTABLE: u32 = 9;

#[repr(C)]
pub(super) struct hipDeviceProp_tR0600 {
    pub name: [u8; 256],
    _identifiers: [u8; 32],
    pub totalGlobalMem: usize,
    _limits: [u8; 864],
    pub gcnArchName: [u8; 256],
    _rest: [u8; 56],
}

#[repr(C)]
pub(super) struct hipKernelNodeParams {
    pub blockDim: [u32; 3],
    pub extra: *mut *mut c_void,
    pub func: *mut c_void,
    pub gridDim: [u32; 3],
    pub kernelParams: *mut *mut c_void,
    pub sharedMemBytes: u32,
}

functions! {
    /// None of these is newer than ROCm 6.0.
    mod runtime {
        fn hipInit(flags: u32);
        fn hipRuntimeGetVersion(version: *mut i32);
        fn hipDrvGetErrorName(error: hipError_t, name: *mut *const c_char);
        fn hipDrvGetErrorString(error: hipError_t, text: *mut *const c_char);

        fn hipGetDeviceCount(count: *mut i32);
        fn hipGetDevicePropertiesR0600(properties: *mut hipDeviceProp_tR0600, device: i32);
        fn hipDeviceGetAttribute(value: *mut i32, attribute: hipDeviceAttribute_t, device: i32);
        fn hipGetDevice(device: *mut i32);
        fn hipSetDevice(device: i32);
        fn hipDeviceSynchronize();

        fn hipModuleLoadData(module: *mut hipModule_t, image: *const c_void);
        fn hipModuleGetFunction(function: *mut hipFunction_t, module: hipModule_t, name: *const c_char);
        fn hipModuleUnload(module: hipModule_t);
        fn hipFuncGetAttribute(value: *mut i32, attribute: hipFunction_attribute, function: hipFunction_t);
        fn hipModuleLaunchKernel(
            function: hipFunction_t, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
            shared_memory: u32, stream: hipStream_t, params: *mut *mut c_void, extra: *mut *mut c_void,
        );

        fn hipMalloc(address: *mut hipDeviceptr_t, size: usize);
        fn hipMallocManaged(address: *mut hipDeviceptr_t, size: usize, flags: u32);
        fn hipFree(address: hipDeviceptr_t);
        fn hipHostMalloc(address: *mut *mut c_void, size: usize, flags: u32);
        fn hipHostGetDevicePointer(mapped: *mut hipDeviceptr_t, address: *mut c_void, flags: u32);
        fn hipHostFree(address: *mut c_void);
        fn hipMemcpyAsync(to: hipDeviceptr_t, from: *const c_void, size: usize, kind: hipMemcpyKind, stream: hipStream_t);
        fn hipMemsetD8Async(to: hipDeviceptr_t, byte: u8, size: usize, stream: hipStream_t);

        fn hipStreamCreateWithFlags(stream: *mut hipStream_t, flags: u32);
        fn hipStreamDestroy(stream: hipStream_t);
        fn hipStreamSynchronize(stream: hipStream_t);
        fn hipStreamWaitEvent(stream: hipStream_t, event: hipEvent_t, flags: u32);

        fn hipEventCreateWithFlags(event: *mut hipEvent_t, flags: u32);
        fn hipEventDestroy(event: hipEvent_t);
        fn hipEventRecord(event: hipEvent_t, stream: hipStream_t);
        fn hipEventQuery(event: hipEvent_t);
        fn hipEventSynchronize(event: hipEvent_t);
        fn hipEventElapsedTime(milliseconds: *mut f32, start: hipEvent_t, end: hipEvent_t);

        fn hipGraphCreate(graph: *mut hipGraph_t, flags: u32);
        fn hipGraphDestroy(graph: hipGraph_t);
        fn hipGraphAddKernelNode(
            node: *mut hipGraphNode_t, graph: hipGraph_t,
            after: *const hipGraphNode_t, count: usize, params: *const hipKernelNodeParams,
        );
        fn hipGraphInstantiateWithFlags(executable: *mut hipGraphExec_t, graph: hipGraph_t, flags: c_ulonglong);
        fn hipGraphExecKernelNodeSetParams(
            executable: hipGraphExec_t, node: hipGraphNode_t, params: *const hipKernelNodeParams,
        );
        fn hipGraphExecDestroy(executable: hipGraphExec_t);
        fn hipGraphLaunch(executable: hipGraphExec_t, stream: hipStream_t);
    }
}

functions! {
    /// The linker.
    mod comgr {
        fn amd_comgr_create_data(kind: amd_comgr_data_kind_t, data: *mut amd_comgr_data_t);
        fn amd_comgr_release_data(data: amd_comgr_data_t);
        fn amd_comgr_set_data(data: amd_comgr_data_t, size: usize, bytes: *const c_char);
        fn amd_comgr_set_data_name(data: amd_comgr_data_t, name: *const c_char);
        fn amd_comgr_get_data(data: amd_comgr_data_t, size: *mut usize, bytes: *mut c_char);
        fn amd_comgr_create_data_set(set: *mut amd_comgr_data_set_t);
        fn amd_comgr_destroy_data_set(set: amd_comgr_data_set_t);
        fn amd_comgr_data_set_add(set: amd_comgr_data_set_t, data: amd_comgr_data_t);
        fn amd_comgr_create_action_info(info: *mut amd_comgr_action_info_t);
        fn amd_comgr_destroy_action_info(info: amd_comgr_action_info_t);
        fn amd_comgr_action_info_set_isa_name(info: amd_comgr_action_info_t, name: *const c_char);
        fn amd_comgr_do_action(
            kind: amd_comgr_action_kind_t, info: amd_comgr_action_info_t,
            input: amd_comgr_data_set_t, output: amd_comgr_data_set_t,
        );
        fn amd_comgr_action_data_get_data(
            set: amd_comgr_data_set_t, kind: amd_comgr_data_kind_t, index: usize, data: *mut amd_comgr_data_t,
        );
    }
}
