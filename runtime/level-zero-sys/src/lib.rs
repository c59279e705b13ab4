//! The core API of oneAPI Level Zero, version 1.4, with the functions that sycl-rs calls. There is nothing to link:
//! [`Loader::new`] opens the loader at run time.
//!
//! `cargo xtask bindings` generates `api.rs` from Intel's `ze_api.h`.

#[rustfmt::skip]
#[allow(warnings, clippy::all, clippy::undocumented_unsafe_blocks, reason = "it is generated")]
mod api;

pub use api::*;

/// The version that has brought [`ZE_COMMAND_QUEUE_FLAG_IN_ORDER`].
pub const ZE_API_VERSION_1_7: ze_api_version_t = 1 << 16 | 7;
/// Makes an immediate list run its commands in order.
pub const ZE_COMMAND_QUEUE_FLAG_IN_ORDER: ze_command_queue_flags_t = 1 << 1;

/// A structure that starts with a tag of its type. A driver may not notice a wrong one.
pub trait Tagged: Default {
    /// Its tag.
    const TAG: ze_structure_type_t;

    /// One that is all zeros but for the tag.
    fn tagged() -> Self;
}

macro_rules! tags {
    ($($ty:ident = $tag:ident,)*) => {
        $(impl Tagged for $ty {
            const TAG: ze_structure_type_t = $tag;

            fn tagged() -> Self {
                Self { stype: Self::TAG, ..Self::default() }
            }
        })*

        #[test]
        fn each_tag_is_named_after_its_structure() {
            $(let name = stringify!($ty).trim_start_matches("ze_").trim_end_matches("_t").to_uppercase();
            assert_eq!(stringify!($tag), format!("ZE_STRUCTURE_TYPE_{name}"));)*
        }
    };
}

tags! {
    ze_command_queue_desc_t = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
    ze_command_queue_group_properties_t = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES,
    ze_context_desc_t = ZE_STRUCTURE_TYPE_CONTEXT_DESC,
    ze_device_compute_properties_t = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES,
    ze_device_mem_alloc_desc_t = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
    ze_device_memory_access_properties_t = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES,
    ze_device_memory_properties_t = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES,
    ze_device_module_properties_t = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
    ze_device_properties_t = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
    ze_driver_properties_t = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES,
    ze_event_desc_t = ZE_STRUCTURE_TYPE_EVENT_DESC,
    ze_event_pool_desc_t = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
    ze_float_atomic_ext_properties_t = ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES,
    ze_host_mem_alloc_desc_t = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
    ze_kernel_desc_t = ZE_STRUCTURE_TYPE_KERNEL_DESC,
    ze_kernel_properties_t = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES,
    ze_module_desc_t = ZE_STRUCTURE_TYPE_MODULE_DESC,
    ze_relaxed_allocation_limits_exp_desc_t = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
}

/// The name of a result that the core functions can give.
pub fn result_name(result: ze_result_t) -> Option<&'static str> {
    macro_rules! names {
        ($($name:ident)*) => { [$(($name, stringify!($name))),*] };
    }
    let names = names! {
        ZE_RESULT_SUCCESS ZE_RESULT_NOT_READY ZE_RESULT_ERROR_DEVICE_LOST ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY
        ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY ZE_RESULT_ERROR_MODULE_BUILD_FAILURE ZE_RESULT_ERROR_MODULE_LINK_FAILURE
        ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS ZE_RESULT_ERROR_NOT_AVAILABLE
        ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE ZE_RESULT_ERROR_UNINITIALIZED ZE_RESULT_ERROR_UNSUPPORTED_VERSION
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE ZE_RESULT_ERROR_INVALID_ARGUMENT ZE_RESULT_ERROR_INVALID_NULL_HANDLE
        ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE ZE_RESULT_ERROR_INVALID_NULL_POINTER ZE_RESULT_ERROR_INVALID_SIZE
        ZE_RESULT_ERROR_UNSUPPORTED_SIZE ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT ZE_RESULT_ERROR_INVALID_ENUMERATION
        ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT ZE_RESULT_ERROR_INVALID_KERNEL_NAME
        ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION
        ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE
        ZE_RESULT_ERROR_UNKNOWN
    };
    names.into_iter().find(|&(value, _)| value == result).map(|(_, name)| name)
}
