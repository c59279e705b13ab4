//! `check` as another device.

use sycl_rs::prelude::*;
use sycl_rs::{CheckOptions, ErrorKind, this_device};
use sycl_rs_conformance::child_says;

use crate::{fails, outcome, passes, queue_with};

#[kernel]
fn width(item: NdItem, out: &mut [u32]) {
    out[item.global_id()] = item.sub_group().reduce(1, Plus);
}

#[test]
fn sub_groups_have_the_sizes_that_are_asked_for() {
    #[kernel(sub_group_size = 32)]
    fn warp(_item: NdItem) {}

    let (queue, mut out) = (queue_with(CheckOptions::new().sub_group_sizes(&[16, 8])), Buffer::zeroed(32));
    assert_eq!(queue.device().sub_group_sizes(), [8, 16]);
    passes(queue.parallel_for(NdRange::new(32, 32), width(&mut out)));
    assert_eq!(out.to_vec().unwrap(), [16; 32]);
    fails(queue.parallel_for(NdRange::new(32, 32), warp()), ErrorKind::Unsupported, &["no sub-groups of 32"]);
}

#[test]
fn a_kernel_is_refused_for_each_absent_aspect() {
    let (mut doubles, mut longs) = (Buffer::<f64>::zeroed(1), Buffer::<u64>::zeroed(1));
    let aspects = [Aspect::Fp64, Aspect::Atomic64, Aspect::SubGroups];
    for absent in aspects {
        let (queue, counter) = (queue_with(CheckOptions::new().without(absent)), longs.atomic());
        let launches = [
            queue.single_task(lambda!(|| doubles[0] += 1.0)),
            queue.single_task(lambda!(|| counter[0].store(1))),
            queue.parallel_for(NdRange::new(4, 4), width(&mut Buffer::zeroed(4))),
        ];
        for (needed, launch) in aspects.into_iter().zip(launches) {
            assert_eq!(queue.device().has(needed), needed != absent);
            if needed == absent {
                assert_eq!(fails(launch, ErrorKind::Unsupported, &["posing"]).missing_aspect(), Some(absent));
            } else {
                passes(launch);
            }
        }
    }
}

#[test]
fn any_aspect_but_emulated_can_be_taken_away() {
    for &aspect in Aspect::ALL {
        assert_eq!(queue_with(CheckOptions::new().without(aspect)).device().has(aspect), aspect == Aspect::Emulated);
    }
    let refusal = queue_with(CheckOptions::new().without(Aspect::UsmSharedAllocations)).malloc_shared::<u8>(1);
    assert_eq!(refusal.unwrap_err().missing_aspect(), Some(Aspect::UsmSharedAllocations));
}

#[test]
fn a_chunk_needs_sub_groups() {
    let (queue, mut x) = (queue_with(CheckOptions::new().without(Aspect::SubGroups)), Buffer::<u32>::zeroed(4));
    let kernel = lambda!(|item: NdItem| x[item.local_id()] = item.sub_group().chunk::<4>().reduce(1, Plus));
    let error = fails(queue.parallel_for(NdRange::new(4, 4), kernel), ErrorKind::Unsupported, &["posing.rs"]);
    assert_eq!(error.missing_aspect(), Some(Aspect::SubGroups));
}

#[test]
fn a_kernel_sees_the_pose_and_needs_no_more_for_the_sanitizer() {
    #[kernel]
    fn portable(pairs: &mut [(f64, u32)]) {
        let (_unused, count) = { pairs[0] };
        pairs[0].1 = count + if this_device::has(Aspect::Fp64) { 64 } else { 32 };
    }

    let mut pairs = Buffer::zeroed(1);
    passes(queue_with(CheckOptions::new().without(Aspect::Fp64)).single_task(portable(&mut pairs)));
    assert_eq!(pairs.to_vec().unwrap(), [(0.0, 32)]);
}

#[test]
fn the_limits_are_enforced() {
    #[kernel]
    fn fill(item: NdItem, x: &mut [u8]) {
        x[item.local_id()] = 1;
    }

    let queue = queue_with(CheckOptions::new().max_work_group_size(48).local_memory_size(100).max_buffer_size(200));
    assert_eq!(queue.device().sub_group_sizes(), [4, 8, 16, 32]);
    let local = |items, bytes| queue.parallel_for(NdRange::new(items, items), fill(&mut Local::new(bytes)));
    passes(local(48, 100));
    fails(local(49, 100), ErrorKind::InvalidLaunch, &["takes 1 to 48 items"]);
    fails(local(48, 101), ErrorKind::InvalidLaunch, &["needs 101 bytes of local memory", "has 100"]);
    let global = |bytes| queue.parallel_for(NdRange::new(1, 1), fill(&mut Buffer::zeroed(bytes)));
    passes(global(200));
    fails(global(201), ErrorKind::OutOfMemory, &["at most 200"]);
}

#[test]
fn a_launch_with_no_room_for_its_partial_totals_resets_nothing() {
    let (queue, mut total) = (queue_with(CheckOptions::new().max_buffer_size(8)), Buffer::from([7.0_f32]));
    let sum = total.reducer(Plus).reproducible().reset();
    fails(queue.parallel_for(4096, lambda!(|_item: Item| sum[0].combine(1.0))), ErrorKind::OutOfMemory, &[]);
    assert_eq!(total.to_vec().unwrap(), [7.0]);
}

#[test]
fn the_algorithms_have_no_hazard_on_small_devices() {
    let narrow = CheckOptions::new().max_work_group_size(24).local_memory_size(1024);
    for options in [narrow.clone(), narrow.clone().sub_group_sizes(&[4]), narrow.without(Aspect::SubGroups)] {
        let (queue, x) = (queue_with(options), Buffer::from_iter(0..3000_u32));
        let (mut sums, mut counts) = (Buffer::zeroed(3000), Buffer::<u32>::zeroed(30));
        assert_eq!(queue.reduce(&x, Plus).unwrap(), 2999 * 1500);
        passes(queue.inclusive_scan(&x, &mut sums, Plus));
        assert_eq!(sums.to_vec().unwrap(), Vec::from_iter((0..3000).map(|i| i * (i + 1) / 2)));
        passes(queue.histogram(&x, &mut counts, 0..3000));
        assert_eq!(counts.to_vec().unwrap(), [100; 30]);
    }
}

#[test]
fn it_can_be_like_any_device_here() {
    let small = CheckOptions::new().without(Aspect::SubGroups).max_work_group_size(2).max_buffer_size(9);
    let traits = |device: &Device| {
        let aspects = [Aspect::Fp64, Aspect::Atomic64, Aspect::SubGroups].map(|aspect| device.has(aspect));
        let limits = [device.max_work_group_size().min(1024), device.local_memory_size(), device.max_buffer_size()];
        (aspects, device.sub_group_sizes().to_vec(), limits)
    };
    for device in Device::all().into_iter().chain([Device::check(&small).unwrap()]) {
        assert_eq!(traits(&Device::check(&CheckOptions::like(&device)).unwrap()), traits(&device));
    }
}

#[test]
fn equal_options_give_one_device() {
    let device = |sizes| Device::check(&CheckOptions::new().sub_group_sizes(sizes)).unwrap();
    assert_eq!(device(&[8, 4]), device(&[4, 8, 8]));
    assert_ne!(device(&[8, 4]), device(&[8]));
}

#[test]
fn impossible_options_are_explained() {
    let new = CheckOptions::new;
    for (options, why) in [
        (new().sub_group_sizes(&[12]), "`sub_group_sizes` is [12]"),
        (new().sub_group_sizes(&[]), "one or more of [4, 8, 16, 32, 64]"),
        (new().sub_group_sizes(&[32]).max_work_group_size(16), "one or more of [4, 8, 16]"),
        (new().sub_group_sizes(&[8]).without(Aspect::SubGroups), "takes no `sub_group_sizes`"),
        (new().max_work_group_size(0), "must be 1 to 1024"),
        (new().max_work_group_size(1025), "must be 1 to 1024"),
        (new().max_work_group_size(3), "no sub-group fits"),
        (new().local_memory_size(usize::MAX), "must be at most 16777216"),
    ] {
        let error = Device::check(&options).unwrap_err();
        assert!(error.kind() == ErrorKind::NoDevice && error.to_string().contains(why), "{error}");
    }
}

#[test]
fn the_variable_has_the_same_settings() {
    const NAME: &str = "posing::the_variable_has_the_same_settings";
    if std::env::var_os("DESCRIBE").is_some() {
        return describe_default_device();
    }
    for (variable, text) in [
        ("", "[4, 8, 16, 32, 64] [true, true] [1024, 65536, 4294967296] Err(Hazard)"),
        ("sanitize=false", "[4, 8, 16, 32, 64] [true, true] [1024, 65536, 4294967296] Ok(())"),
        ("sub_group_sizes=8+16, without=fp64,max_work_group_size=256,", "[8, 16] [false, true] [256, 65536,"),
        ("without=Fp64+Atomic64,local_memory_size=32K,max_buffer_size=1G", "[false, false] [1024, 32768, 1073741824]"),
        ("width=8", "SYCL_RS_CHECK=width=8: `width=8` is no setting; expected `name=value`"),
        ("sanitize", "`sanitize` is no setting"),
        (" Sanitize = OFF , MAX_BUFFER_SIZE=2 MiB ", "[1024, 65536, 2097152] Ok(())"),
        ("sanitize=2", "`2` is neither `true` nor `false`"),
        ("without=Fp65", "`fp65` is no aspect"),
        ("sub_group_sizes=8+", "`` is no number"),
        ("sub_group_sizes=7", "`sub_group_sizes` is [7]"),
        ("local_memory_size=32X", "`32x` is no size"),
        ("max_buffer_size=99999999999G", "`99999999999g` is no size"),
    ] {
        child_says(NAME, &[("DESCRIBE", "1"), ("SYCL_RS_DEVICE", "check"), ("SYCL_RS_CHECK", variable)], &[text]);
    }
}

fn describe_default_device() {
    let queue = match Queue::new() {
        Ok(queue) => queue,
        Err(error) => return println!("{error}"),
    };
    let (device, mut x) = (queue.device(), Buffer::<u32>::zeroed(1));
    let aspects = [Aspect::Fp64, Aspect::Atomic64].map(|aspect| device.has(aspect));
    let limits = [device.max_work_group_size(), device.local_memory_size(), device.max_buffer_size()];
    let race = outcome(queue.parallel_for(2, lambda!(|_item: Item| x[0] = 1))).map_err(|error| error.kind());
    println!("{:?} {aspects:?} {limits:?} {race:?}", device.sub_group_sizes());
}
