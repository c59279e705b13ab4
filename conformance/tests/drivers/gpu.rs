//! Tests of the GPU that `TEST_DRIVER_POSE` names, which pass under our test driver and under Intel's real ones.
//!
//! Intel's drivers are in their capture mode, where queries, builds and launches are real and no kernel runs.

use std::fmt::Write;
use std::{env, fs, ptr};

use level_zero_sys::{self as ze, Tagged};
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Span};
use sycl_rs_conformance::{Random, kernels_run};

fn gpu() -> String {
    env::var("TEST_DRIVER_POSE").expect("the GPU is named")
}

/// Checks a buffer's elements, if kernels run. Otherwise the copy only has to succeed.
#[track_caller]
fn confirm(buffer: &Span<u32>, expected: &[u32]) -> sycl_rs::Result<()> {
    buffer.to_vec().map(|found| assert!(!kernels_run() || found == expected, "{:?}", &found[..found.len().min(8)]))
}

/// Collects the elements of a Level Zero query, which is first asked for their number.
fn list<T: Clone>(blank: T, ask: impl Fn(*mut u32, *mut T) -> ze::ze_result_t) -> Vec<T> {
    let mut count = 0;
    assert_eq!(ask(&raw mut count, ptr::null_mut()), ze::ZE_RESULT_SUCCESS);
    let mut elements = vec![blank; count as usize];
    assert_eq!(ask(&raw mut count, elements.as_mut_ptr()), ze::ZE_RESULT_SUCCESS);
    elements
}

/// A line for each of Level Zero's answers that the runtime uses.
fn answers() -> String {
    let mut text = String::new();
    let mut line = |question: &str, numbers: &[u64]| {
        writeln!(text, "{question}{}", String::from_iter(numbers.iter().map(|number| format!(" {number:#x}"))))
            .unwrap();
    };
    macro_rules! lines {
        ($it:ident: $($field:ident)*) => { $(line(stringify!($field), &[$it.$field.into()]);)* };
    }
    let mut device =
        ze::ze_device_properties_t { stype: ze::ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2, ..Tagged::tagged() };
    let mut atomics = ze::ze_float_atomic_ext_properties_t::tagged();
    let mut module = ze::ze_device_module_properties_t { pNext: (&raw mut atomics).cast(), ..Tagged::tagged() };
    let (mut version, mut compute, mut access) = (0, Tagged::tagged(), Tagged::tagged());
    // SAFETY: the handles are the loader's, each structure has its tag, and each list has the room that it is said to.
    let (extensions, memories, engines) = unsafe {
        // Closing the loader would take its drivers from the other tests.
        let ze = Box::leak(Box::new(ze::Loader::new(sycl_rs_conformance::os::LEVEL_ZERO).unwrap()));
        assert_eq!(ze.zeInit(ze::ZE_INIT_FLAG_GPU_ONLY), ze::ZE_RESULT_SUCCESS);
        let driver = list(ptr::null_mut(), |n, all| ze.zeDriverGet(n, all))[0];
        let handle = list(ptr::null_mut(), |n, all| ze.zeDeviceGet(driver, n, all))[0];
        let results = [
            ze.zeDriverGetApiVersion(driver, &raw mut version),
            ze.zeDeviceGetProperties(handle, &raw mut device),
            ze.zeDeviceGetComputeProperties(handle, &raw mut compute),
            ze.zeDeviceGetModuleProperties(handle, &raw mut module),
            ze.zeDeviceGetMemoryAccessProperties(handle, &raw mut access),
        ];
        assert_eq!(results, [ze::ZE_RESULT_SUCCESS; 5]);
        (
            list(Default::default(), |n, all| ze.zeDriverGetExtensionProperties(driver, n, all)),
            list(Tagged::tagged(), |n, all| ze.zeDeviceGetMemoryProperties(handle, n, all)),
            list(Tagged::tagged(), |n, all| ze.zeDeviceGetCommandQueueGroupProperties(handle, n, all)),
        )
    };
    // The runtime tells no later versions apart.
    line("apiVersion", &[version.min(ze::ZE_API_VERSION_1_7).into()]);
    for name in [ze::ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, ze::ZE_FLOAT_ATOMICS_EXT_NAME, ze::ZE_SUBGROUPS_EXT_NAME] {
        let mut names = extensions.iter().map(|extension| extension.name.map(|character| character.to_ne_bytes()[0]));
        line(name.to_str().unwrap(), &[names.any(|listed| listed.starts_with(name.to_bytes_with_nul())).into()]);
    }
    lines!(device: type_ vendorId flags maxMemAllocSize numSlices numSubslicesPerSlice numEUsPerSubslice);
    lines!(device: timerResolution kernelTimestampValidBits);
    lines!(compute: maxTotalGroupSize maxGroupSizeX maxGroupCountX maxGroupCountY maxGroupCountZ maxSharedLocalMemory);
    line("subGroupSizes", &compute.subGroupSizes.map(u64::from)[..compute.numSubGroupSizes as usize]);
    line("moduleFlags", &[module.flags.into()]);
    lines!(module: spirvVersionSupported fp32flags fp64flags maxArgumentsSize);
    lines!(atomics: fp32Flags fp64Flags);
    lines!(access: hostAllocCapabilities deviceAllocCapabilities);
    lines!(access: sharedSingleDeviceAllocCapabilities sharedSystemAllocCapabilities);
    line("totalSize", &Vec::from_iter(memories.iter().map(|memory| memory.totalSize)));
    line("queueFlags", &Vec::from_iter(engines.iter().map(|group| group.flags.into())));
    line("numQueues", &Vec::from_iter(engines.iter().map(|group| group.numQueues.into())));
    text
}

/// Compares the driver's answers with the GPU's file. With `ANSWERS=overwrite`, Intel's driver rewrites the file.
#[test]
fn level_zero_gives_the_recorded_answers() {
    let path = format!("{}/level-zero-driver/answers/{}.txt", env!("CARGO_MANIFEST_DIR"), gpu());
    if !kernels_run() && env::var("ANSWERS").as_deref() == Ok("overwrite") {
        fs::write(&path, answers()).unwrap();
    }
    assert_eq!(answers(), fs::read_to_string(path).unwrap());
}

#[test]
fn the_gpu_is_found_with_its_aspects() -> sycl_rs::Result<()> {
    use Aspect::*;
    let (has_fp64, widths): (_, &[u32]) = match &*gpu() {
        "tgllp" | "dg2" => (false, &[8, 16, 32]),
        _ => (true, &[16, 32]),
    };
    let device = Queue::new()?.device().clone();
    for aspect in [Gpu, Fp16, Atomic64, SubGroups, QueueProfiling, UsmDeviceAllocations, UsmHostAllocations] {
        assert!(device.has(aspect), "{aspect:?}");
    }
    assert_eq!([Fp64, Fp64Emulated, IntegratedGpu].map(|it| device.has(it)), [has_fp64, false, gpu() == "tgllp"]);
    assert_eq!(device.sub_group_sizes(), widths);
    Ok(())
}

#[test]
fn f32_division_and_square_root_have_the_hosts_bits() -> sycl_rs::Result<()> {
    #[device]
    fn bits(x: f32, y: f32, which: usize) -> u32 {
        let result = [x / y, y.sqrt(), x / 3.0, x / 0.25][which % 4];
        if result.is_nan() { u32::MAX } else { result.to_bits() }
    }
    let mut floats = Random(1).map(|bits| f32::from_bits(bits as u32));
    let [x, y] = [(); 2].map(|()| Vec::from_iter(floats.by_ref().take(1 << 18)));
    let expected = Vec::from_iter((0..x.len()).map(|i| bits(x[i], y[i], i)));
    let (x, y, mut found) = (Buffer::from(x), Buffer::from(y), Buffer::zeroed(expected.len()));
    let kernel = lambda!(|item: Item| found[item.id()] = bits(x[item.id()], y[item.id()], item.id()));
    Queue::new()?.parallel_for(expected.len(), kernel)?;
    confirm(&found, &expected)
}

#[test]
fn atomics_work_on_the_hosts_memory() -> sycl_rs::Result<()> {
    #[kernel]
    fn count(item: Item, bins: &[Atomic<u32>], plain: &mut [u32]) {
        bins[item.id() % 2].fetch_add(1);
        plain[item.id()] = 1;
    }
    let queue = Queue::new()?;
    let (mut bins, mut plain) = (queue.malloc_host(4)?, queue.malloc_host(5)?);
    bins.copy_from_slice(&[10, 20, 30, 40])?;
    for _ in 0..2 {
        queue.parallel_for(5, count(&mut bins.slice_mut(1..3), &mut plain))?;
    }
    confirm(&bins, &[10, 26, 34, 40]).and_then(|()| confirm(&plain, &[1; 5]))
}

#[test]
fn a_part_of_a_huge_buffer_is_reached() -> sycl_rs::Result<()> {
    #[kernel]
    fn increment(item: Item, x: &mut [u32]) {
        x[item.id()] += 1;
    }
    const START: usize = (1 << 30) + 64;
    let (queue, mut huge) = (Queue::new()?, Buffer::<u32>::zeroed(START + 4));
    queue.parallel_for(4, increment(&mut Buffer::zeroed(4)))?;
    huge.slice_mut(START..START + 2).copy_from_slice(&[5, 6])?;
    let launch = queue.parallel_for(4, increment(&mut huge.slice_mut(START..)));
    // Where offsets have 32 bits, only Level Zero goes past 4 GiB, and only with a copy engine.
    if gpu() == "tgllp" || gpu() == "dg2" && queue.device().backend() == Backend::OpenCl {
        assert_eq!(launch.unwrap_err().kind(), ErrorKind::OutOfMemory);
        return Ok(());
    }
    launch.and_then(|_| confirm(&huge.slice(START..), &[6, 7, 1, 1]))
}

#[test]
fn copies_and_kernels_keep_their_order() -> sycl_rs::Result<()> {
    const LEN: usize = 1 << 20;
    let queue = Queue::new()?;
    let (mut pinned, mut x) = (queue.malloc_host::<u32>(LEN)?, queue.malloc_device(LEN)?);
    for _ in 0..8 {
        queue.copy(&pinned, &mut x)?;
        queue.parallel_for(LEN, lambda!(|item: Item| x[item.id()] += 1))?;
        queue.copy(&x, &mut pinned)?;
    }
    confirm(&pinned, &vec![8; LEN]).and_then(|()| confirm(&x, &vec![8; LEN]))
}

#[test]
fn the_largest_group_that_kernel_info_gives_can_be_launched() -> sycl_rs::Result<()> {
    #[kernel(sub_group_size = 16)]
    fn total(item: NdItem, x: &mut [u32]) {
        x[item.local_id()] = item.group().reduce(1, Plus);
    }
    let (queue, mut x) = (Queue::new()?, Buffer::zeroed(1024));
    let items = queue.kernel_info(&total(&mut x))?.max_work_group_size;
    queue.parallel_for(NdRange::new(items, items), total(&mut x))?;
    confirm(&x.slice(..items), &vec![items as u32; items])
}
