//! A `libcuda.so.1` with GPUs that accept everything and do nothing. `FAKE_CUDA_INIT` is what `cuInit` returns.
#![allow(non_snake_case)]

use std::cell::Cell;
use std::sync::atomic::{AtomicI32, Ordering};

const OUR_CONTEXT: usize = 1;
const INVALID_CONTEXT: i32 = 201;

thread_local! {
    /// With `FAKE_CUDA_FOREIGN`, each thread starts in the context of another library.
    static CONTEXT: Cell<usize> = Cell::new(setting("FAKE_CUDA_FOREIGN", 0) as usize);
}

/// What a call gives that has to be made in our context.
fn in_context() -> i32 {
    if CONTEXT.get() == OUR_CONTEXT { 0 } else { INVALID_CONTEXT }
}

macro_rules! succeed {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> i32 {
            in_context()
        }
    )*};
}

succeed! {
    cuModuleUnload cuLibraryUnload cuFuncSetAttribute
    cuMemAlloc_v2 cuMemAllocManaged cuMemFree_v2 cuMemcpyAsync cuMemHostGetDevicePointer_v2
    cuMemFreeHost cuStreamCreate cuStreamDestroy_v2 cuStreamSynchronize cuStreamWaitEvent cuEventCreate cuEventRecord
    cuEventSynchronize cuEventElapsedTime cuEventDestroy_v2 cuGraphCreate cuGraphDestroy
    cuGraphInstantiateWithFlags cuGraphExecDestroy
}

/// With `FAKE_CUDA_ZEROING`, it reports each zeroing of that many bytes.
#[unsafe(no_mangle)]
extern "C" fn cuMemsetD8Async(_address: u64, _value: u8, bytes: usize) -> i32 {
    if bytes as i32 == setting("FAKE_CUDA_ZEROING", -1) {
        println!("zeroing");
    }
    in_context()
}

#[unsafe(no_mangle)]
extern "C" fn cuDriverGetVersion(version: &mut i32) -> i32 {
    *version = setting("FAKE_CUDA_VERSION", 0);
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(context: &mut usize) -> i32 {
    *context = OUR_CONTEXT;
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetCurrent(context: &mut usize) -> i32 {
    *context = CONTEXT.get();
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetCurrent(context: usize) -> i32 {
    if setting("FAKE_CUDA_FOREIGN", 0) != 0 {
        eprintln!("{} context", if context == OUR_CONTEXT { "entering the" } else { "restoring a" });
    }
    CONTEXT.set(context);
    0
}

fn setting(name: &str, default: i32) -> i32 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[cfg(not(incomplete))]
#[unsafe(no_mangle)]
extern "C" fn cuInit() -> i32 {
    setting("FAKE_CUDA_INIT", 0)
}

/// It has words for one error only.
fn describe(error: i32, text: &mut *const std::ffi::c_char, words: &'static std::ffi::CStr) -> i32 {
    *text = if error == 803 { words.as_ptr() } else { std::ptr::null() };
    i32::from(text.is_null())
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(error: i32, name: &mut *const std::ffi::c_char) -> i32 {
    describe(error, name, c"MISMATCH")
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(error: i32, text: &mut *const std::ffi::c_char) -> i32 {
    describe(error, text, c"versions differ")
}

#[unsafe(no_mangle)]
extern "C" fn cuEventQuery() -> i32 {
    setting("FAKE_CUDA_QUERY", 0)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetCount(count: &mut i32) -> i32 {
    *count = setting("FAKE_CUDA_COUNT", 1);
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGet(device: &mut i32, ordinal: i32) -> i32 {
    *device = ordinal;
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetName(name: &mut [u8; 2], _room: i32, device: i32) -> i32 {
    *name = [b'A' + device as u8, 0];
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceTotalMem_v2(bytes: &mut usize) -> i32 {
    *bytes = 1 << 30;
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(value: &mut i32, attribute: i32) -> i32 {
    const BLOCKS: i32 = 5;
    const MAJOR: i32 = 75;
    const MINOR: i32 = 76;
    const LOCAL_MEMORY: i32 = 97;
    *value = match attribute {
        BLOCKS => setting("FAKE_CUDA_BLOCKS", 1024),
        MAJOR => setting("FAKE_CUDA_MAJOR", 9),
        MINOR => setting("FAKE_CUDA_MINOR", 0),
        LOCAL_MEMORY => setting("FAKE_CUDA_LOCAL_MEMORY", 1024),
        _ => 1024,
    };
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostAlloc(address: &mut *mut u64, bytes: usize) -> i32 {
    *address = vec![0; bytes / 8].leak().as_mut_ptr();
    in_context()
}

/// The handle of a module, and of its function, is the number of its work-groups that fit a multiprocessor.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadDataEx(module: &mut usize, ptx: *const std::ffi::c_char) -> i32 {
    let ptx = unsafe { std::ffi::CStr::from_ptr(ptx) }.to_string_lossy();
    let asked = ptx.lines().find_map(|line| line.strip_prefix(".minnctapersm ")?.parse().ok());
    *module = asked.unwrap_or(setting("FAKE_CUDA_GROUPS", 8) as usize);
    in_context()
}

#[cfg(dependent_launch)]
#[unsafe(no_mangle)]
extern "C" fn cuModuleGetLoadingMode(mode: &mut i32) -> i32 {
    const LAZY: i32 = 2;
    *mode = setting("FAKE_CUDA_LOADING", LAZY);
    0
}

/// The handle of a library is that of its module.
#[cfg(dependent_launch)]
#[unsafe(no_mangle)]
unsafe extern "C" fn cuLibraryLoadData(library: &mut usize, ptx: *const std::ffi::c_char) -> i32 {
    eprintln!("loading a library");
    unsafe { cuModuleLoadDataEx(library, ptx) }
}

#[cfg(dependent_launch)]
#[unsafe(no_mangle)]
extern "C" fn cuLibraryGetModule(module: &mut usize, library: usize) -> i32 {
    *module = library;
    in_context()
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleGetFunction(function: &mut usize, module: usize) -> i32 {
    *function = module;
    in_context()
}

#[unsafe(no_mangle)]
extern "C" fn cuOccupancyMaxActiveBlocksPerMultiprocessor(groups: &mut i32, function: usize) -> i32 {
    *groups = function as i32;
    in_context()
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncGetAttribute(stack: &mut i32, _attribute: i32, function: usize) -> i32 {
    *stack = if function == 2 { setting("FAKE_CUDA_SPILL", 0) } else { 0 };
    in_context()
}

/// `FAKE_CUDA_REFUSE` is the number of a launch that fails.
#[unsafe(no_mangle)]
extern "C" fn cuLaunchKernel(function: usize) -> i32 {
    const OUT_OF_RESOURCES: i32 = 701;
    static LAUNCHES: AtomicI32 = AtomicI32::new(0);
    if LAUNCHES.fetch_add(1, Ordering::Relaxed) == setting("FAKE_CUDA_REFUSE", -1) {
        return OUT_OF_RESOURCES;
    }
    if function < 8 {
        println!("room for {function}");
    }
    in_context()
}

#[cfg(dependent_launch)]
#[unsafe(no_mangle)]
extern "C" fn cuLaunchKernelEx() -> i32 {
    println!("starts early");
    in_context()
}

#[cfg(dependent_launch)]
#[unsafe(no_mangle)]
extern "C" fn cuGraphAddDependencies_v2(_graph: usize, from: &i32, to: &i32) -> i32 {
    print!("{to} overlaps {from}, ");
    in_context()
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphAddKernelNode_v2(node: &mut usize, _graph: usize, previous: Option<&usize>) -> i32 {
    static NODES: AtomicI32 = AtomicI32::new(0);
    *node = NODES.fetch_add(1, Ordering::Relaxed) as usize;
    assert!(previous.map_or(*node == 0 || cfg!(dependent_launch), |previous| previous + 1 == *node));
    print!("add {node}, ");
    in_context()
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphExecKernelNodeSetParams_v2(_graph: usize, node: usize) -> i32 {
    print!("set {node}, ");
    in_context()
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphLaunch() -> i32 {
    println!("launch");
    in_context()
}
