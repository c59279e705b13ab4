//! What only the `cpu` device promises.
//! Most cases run this program again, to read its machine code or count its threads.

mod against_check;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Instant;
use std::{fs, thread};

use sycl_rs::prelude::*;
use sycl_rs_conformance::{child_says, os, scratch};

const CPU: (&str, &str) = ("SYCL_RS_DEVICE", "cpu");

fn queue() -> sycl_rs::Result<Queue> {
    Queue::on(&Device::all().into_iter().find(|device| device.backend() == Backend::Cpu).expect("LLVM is there"))
}

#[kernel(contract)]
fn consecutive(item: Item<2>, y: &mut [f32], x: &[f32], scales: &[f32], columns: usize) {
    let [row, column] = item.id();
    y[row * columns + column] += scales[row] * x[row * columns + column];
}

#[kernel]
fn striding(item: NdItem, sums: &mut [f32], x: &[f32]) {
    let mut latest = [0.0; 3];
    for pass in 0..item.group_range() {
        for i in (item.global_id()..x.len()).step_by(item.global_range()) {
            latest[pass % 3] += x[i];
        }
        item.barrier();
    }
    sums[item.global_id()] = item.sub_group().inclusive_scan(latest[0] + latest[1] + latest[2], Plus);
}

#[kernel]
fn sweep(item: NdItem, x: &mut [f32]) {
    for i in (item.global_id()..x.len()).step_by(item.global_range()) {
        x[i] += 1.0;
    }
}

#[kernel]
fn segments(item: NdItem, sums: &mut [f32], x: &[f32], ends: &[u32]) {
    let (start, end) = (ends[item.group_id()] as usize, ends[item.group_id() + 1] as usize);
    sums[item.global_id()] = (start + item.local_id()..end).step_by(32).map(|i| x[i]).sum();
}

#[kernel]
fn down_columns(item: Item, sums: &mut [f32], x: &[f32], columns: usize) {
    sums[item.id()] = (0..256).map(|row| x[row * columns + item.id()]).sum();
}

/// The second sub-group waits for what the first does after the loop.
#[kernel(sub_group_size = 8)]
fn relay(item: NdItem, x: &mut [f32], done: &[Atomic<u32>]) {
    while item.sub_group().any(item.local_id() >= 8 && done[0].load() < 8) {}
    for i in (item.global_id()..x.len()).step_by(item.global_range()) {
        x[i] += 1.0;
    }
    done[0].fetch_add(1);
}

/// Its loops are retries of an update, and a wait by one item for an earlier group.
#[kernel]
fn retry(item: NdItem, counts: &[Atomic<u32>], products: &[Atomic<f32>]) {
    let (count, mut seen) = (counts[0].ordered(MemoryOrder::AcqRel, MemoryScope::Device), counts[0].load());
    while let Err(actual) = count.compare_exchange(seen, seen / 2 + 7) {
        seen = actual;
    }
    loop {
        let seen = products[0].load();
        if products[0].compare_exchange(seen, 3.0 * seen).is_ok() {
            break;
        }
    }
    item.barrier();
    if item.group().is_leader() {
        while counts[1].load() != item.group_id() as u32 {}
        counts[1].fetch_add(1);
    }
}

#[kernel]
fn indirect(item: Item, y: &mut [f32], x: &[f32], indices: &[u32]) {
    y[item.id()] = x[indices[item.id()] as usize];
}

#[kernel]
fn math(item: Item, x: &mut [f64]) {
    let it = x[item.id()];
    x[item.id()] = it.exp() + it.ln_1p() + it.tanh() + it.powf(1.5) + it.sqrt();
}

#[test]
fn kernels() -> sycl_rs::Result<()> {
    let (queue, x, mut y) = (queue()?, Buffer::zeroed(1 << 16), Buffer::zeroed(1 << 16));
    queue.parallel_for([256, 256], consecutive(&mut y, &x, &x, 256))?;
    queue.parallel_for(NdRange::new(1 << 14, 1024), striding(&mut y, &x))?;
    queue.parallel_for(NdRange::new(1 << 14, 1024), sweep(&mut y))?;
    queue.parallel_for(NdRange::new(64, 32), segments(&mut y, &x, &Buffer::from([0, 50, 150])))?;
    queue.parallel_for(250, down_columns(&mut y, &x, 250))?;
    queue.parallel_for(NdRange::new(16, 16), relay(&mut Buffer::zeroed(1 << 18), &mut Buffer::zeroed(1)))?;
    queue.parallel_for(NdRange::new(128, 64), retry(&mut Buffer::zeroed(2), &mut Buffer::zeroed(1)))?;
    queue.inclusive_scan(&x, &mut y, Plus)?;
    queue.parallel_for(1 << 16, indirect(&mut y, &x, &Buffer::zeroed(1 << 16)))?;
    queue.parallel_for(1 << 16, math(&mut Buffer::zeroed(1 << 16)))?;
    queue.wait()
}

fn dump(without: &str) -> PathBuf {
    let dump = scratch(env!("CARGO_TARGET_TMPDIR"), &format!("cpu-without-{without}"));
    child_says("kernels", &[("SYCL_RS_DUMP", dump.to_str().unwrap()), ("SYCL_RS_CPU_WITHOUT", without)], &[]);
    dump
}

fn read(dump: &Path, kernel: &str, ending: &str) -> String {
    let mut names = fs::read_dir(dump).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    fs::read_to_string(dump.join(names.find(|name| name.starts_with(kernel) && name.ends_with(ending)).unwrap()))
        .unwrap()
}

/// The first line of each kernel's IR.
fn heads(dump: &Path) -> Vec<String> {
    let files = fs::read_dir(dump).unwrap().map(|entry| entry.unwrap().path());
    let kernels = files.filter(|path| path.extension().is_some_and(|it| it == "ir")).flat_map(fs::read_to_string);
    kernels.filter_map(|ir| Some(ir.lines().next()?.to_owned())).collect()
}

static DUMP: LazyLock<PathBuf> = LazyLock::new(|| dump(""));

/// A kernel's LLVM IR, which is the same on every architecture.
fn optimised(kernel: &str) -> String {
    read(&DUMP, kernel, ".ll")
}

#[test]
fn only_scattered_addresses_are_gathered() {
    let is_scattered = |kernel| ["masked.gather", "masked.scatter"].map(|name| optimised(kernel).contains(name));
    assert_eq!(["consecutive", "striding", "sweep"].map(is_scattered), [[false; 2]; 3]);
    assert_eq!(is_scattered("indirect"), [true, false]);
}

#[test]
fn items_take_turns_only_where_one_may_hold_up_another() {
    let heads = heads(&DUMP);
    let with_coroutines = Vec::from_iter(heads.iter().filter(|head| head.ends_with("coroutines")));
    assert!(matches!(with_coroutines[..], [only] if only.starts_with("kernel relay")), "{heads:?}");
}

/// Whether a kernel prefetches into the cache that LLVM gives this number.
fn prefetches(kernel: &str, cache: u32) -> bool {
    let flags = format!("i32 0, i32 {cache}, i32 1)");
    optimised(kernel).lines().any(|line| line.contains("llvm.prefetch") && line.contains(&flags))
}

#[test]
fn only_a_loop_that_strides_prefetches_for_the_next_sub_group() {
    let found = ["consecutive", "down_columns", "striding", "segments"].map(|kernel| prefetches(kernel, 2));
    assert_eq!(found, [false, false, true, true]);
}

#[test]
fn a_stream_of_masked_loads_is_prefetched() {
    #[cfg(target_arch = "x86_64")]
    let has_masks = is_x86_feature_detected!("avx512bw");
    #[cfg(not(target_arch = "x86_64"))]
    let has_masks = false;
    assert_eq!(["segments", "down_columns"].map(|kernel| prefetches(kernel, 3)), [has_masks, false]);
}

#[test]
fn what_all_lanes_share_is_loaded_as_a_scalar() {
    let code = optimised("consecutive");
    assert!(code.contains("= load float, ") && code.contains("@llvm.fmuladd.v"), "{code}");
}

#[test]
fn the_math_library_is_vectors_throughout() {
    let code = optimised("math");
    let is_scalar =
        |line: &&str| ["fadd double", "fmul double", "fdiv double", "call double"].iter().any(|op| line.contains(op));
    assert!(code.contains("@llvm.fma.v"));
    assert_eq!(code.lines().find(is_scalar), None);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn features_can_be_switched_off() {
    let [narrow, old] = ["avx512f", "fma, avx"].map(|without| read(&dump(without), "math", ".s"));
    assert!(!narrow.contains("%zmm") && !narrow.contains("%k1"));
    assert!(
        !old.contains("%ymm")
            && !old.contains("vfmadd")
            && old.split(|c: char| !c.is_alphanumeric()).any(|word| word == "fma")
    );
}

#[test]
fn threads() {
    let helpers = || os::thread_names().iter().filter(|name| name.starts_with("sycl-rs cpu")).count();
    let run = || {
        let (queue, mut x) = (Queue::new()?, Buffer::<f64>::zeroed(1000));
        queue.parallel_for(16, math(&mut x))?.wait()?;
        let after_tiny = helpers();
        queue.parallel_for(x.len(), math(&mut x))?.wait()?;
        // A thread has its name only once it has run.
        let (units, start) = (queue.device().max_compute_units(), Instant::now());
        while helpers() < units - 1 && start.elapsed().as_secs() < 30 {
            thread::yield_now();
        }
        println!("{units} units, {after_tiny} helpers and then {}", helpers());
        Ok::<_, sycl_rs::Error>(())
    };
    // In the first process, the other tests would start the helpers.
    if std::env::var_os("COUNT_THREADS").is_some() {
        return run().unwrap_or_else(|error| println!("{error}"));
    }
    let says = |variable, words| child_says("threads", &[CPU, ("COUNT_THREADS", "1"), variable], &[words]);
    says(("RAYON_NUM_THREADS", "5"), "5 units, 0 helpers and then 4");
    says(("RAYON_NUM_THREADS", "1"), "1 units, 0 helpers and then 0");
    says(("SYCL_RS_CPU_WITHOUT", "avx9000"), "`avx9000`, which is no optional feature");
    says(("SYCL_RS_CPU_WITHOUT", "64bit"), "`64bit`, which is no optional feature");
}

#[test]
fn many_threads_share_the_helpers() {
    #[kernel]
    fn add(item: Item, x: &mut [u32], rounds: u32) {
        for _ in 0..rounds {
            x[item.id()] += 1;
        }
    }

    let shared = queue().unwrap();
    let submit = || {
        let (own, mut x) = (queue().unwrap(), Buffer::zeroed(50_001));
        for turn in 0..200 {
            [&shared, &own][turn / 2 % 2].parallel_for(x.len(), add(&mut x, [0, 9][turn % 2])).unwrap();
        }
        assert_eq!(x.to_vec().unwrap(), [900; 50_001]);
    };
    std::thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(submit)));
}

#[test]
fn a_long_kernel_is_compiled_in_a_hurry_only_for_launches_that_are_tuned() {
    #[device]
    fn eight_times(i: usize, f: impl Fn(usize) -> usize) -> usize {
        f(f(f(f(f(f(f(f(i))))))))
    }

    #[kernel]
    fn chase(item: Item, x: &mut [usize], next: &[usize]) {
        x[item.id()] = eight_times(x[item.id()], |i| eight_times(i, |i| eight_times(i, |i| next[i])));
    }

    if std::env::var_os("LAUNCH_CHASE").is_some() {
        let queue = queue().unwrap();
        for len in [1 << 12, 1 << 11] {
            queue.parallel_for(len, chase(&mut Buffer::zeroed(len), &Buffer::zeroed(1))).unwrap().wait().unwrap();
        }
        return;
    }
    let provisional = |tuning| {
        let dump = scratch(env!("CARGO_TARGET_TMPDIR"), &format!("cpu-tuning-{tuning}"));
        let variables = [("LAUNCH_CHASE", "1"), ("SYCL_RS_TUNE", tuning), ("SYCL_RS_DUMP", dump.to_str().unwrap())];
        child_says("a_long_kernel_is_compiled_in_a_hurry_only_for_launches_that_are_tuned", &variables, &[]);
        let heads = heads(&dump);
        (heads.iter().filter(|head| head.contains("provisional")).count(), heads.len())
    };
    assert_eq!(provisional("on"), (1, 2));
    assert_eq!(provisional("off").0, 0);
}
