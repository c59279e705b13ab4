//! What a program says on machines that lack something. Each case runs this test program again, in a changed
//! environment and with a stand-in for NVIDIA's driver as the only one.

mod bursts;
mod halves;
mod matrices;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use sycl_rs::prelude::*;
use sycl_rs_conformance::{Gate, child_says, os};

const FILL_STARTS: u32 = line!() + 2;
#[kernel]
fn fill(item: Item, x: &mut [u32]) {
    x[item.id()] = 1;
}

/// What the cases run. It prints what it is told, and must never panic.
#[test]
fn program() {
    os::use_library_path();
    let run = || {
        let (queue, mut x) = (Queue::new()?, Buffer::<u32>::zeroed(1));
        println!("chose {}", queue.device().backend());
        let of_rank = |rank| Queue::for_rank(rank).map(|queue| queue.device().name().to_owned());
        println!("ranks have {}.", (0..4).map(of_rank).collect::<sycl_rs::Result<String>>()?);
        match env::var("ITEMS").map(|items| items.parse().unwrap()) {
            Ok(items) => queue.parallel_for(items, fill(&mut Buffer::zeroed(items))),
            Err(_) if env::var_os("BARRIER").is_some() => {
                queue.parallel_for(NdRange::new(256, 256), lambda!(|item: NdItem| item.barrier()))
            }
            Err(_) if env::var_os("TASK").is_some() => {
                let kernel = queue.single_task(lambda!(|| x[0] = 1))?;
                queue.host_task(move || println!("finished: {}", kernel.is_finished()))
            }
            Err(_) if env::var_os("GRAPH").is_some() => {
                let mut value = Variable::new(1);
                let graph = queue.record(|queue| {
                    queue.single_task(lambda!(|| x[0] = 1))?;
                    queue.single_task(lambda!(|| x[0] += value))?;
                    queue.single_task(lambda!(|| x[0] *= 2))
                })?;
                queue.replay(&graph).and_then(|_| queue.replay(&graph))?;
                value.set(2);
                queue.replay(&graph)
            }
            Err(_) if env::var_os("LOOP").is_some() => {
                let _gate = Gate::close(&queue)?;
                (0..4).try_for_each(|_| queue.single_task(lambda!(|| x[0] += 1)).map(drop))?;
                queue.prefetch(&x)
            }
            Err(_) if env::var_os("THREE").is_some() => {
                let mut outputs = [(); 3].map(|()| Buffer::<u32>::zeroed(1));
                outputs.iter().chain([&x]).try_for_each(|y| queue.prefetch(y).map(drop))?;
                let gate = Gate::close(&queue)?;
                outputs.iter_mut().try_for_each(|y| queue.single_task(lambda!(|| y[0] = x[0])).map(drop))?;
                drop(gate);
                println!("sound: {:?}", outputs.map(|y| y.to_vec().is_ok()));
                queue.prefetch(&x)
            }
            Err(_) if env::var_os("NEW").is_some() => {
                let (gate, mut outputs) = (Gate::close(&queue)?, [(); 3].map(|()| Buffer::<u8>::zeroed(7)));
                for (y, launches) in outputs.iter_mut().zip([1, 1, 4]) {
                    (0..launches).try_for_each(|_| queue.single_task(lambda!(|| y[0] ^= 1)).map(drop))?;
                }
                drop(gate);
                println!("sound: {:?}", outputs.map(|y| y.to_vec().is_ok()));
                queue.prefetch(&x)
            }
            Err(_) => queue.single_task(lambda!(|| x[0] = 1)),
        }
    };
    match run() {
        Ok(_) => println!("launched"),
        Err(error) => println!("{:?}: {error}", error.kind()),
    }
    assert_eq!(Device::all().last().map(Device::backend), Some(Backend::Check));
}

fn scratch(name: &str) -> PathBuf {
    sycl_rs_conformance::scratch(env!("CARGO_TARGET_TMPDIR"), name)
}

fn build_driver(cfg: &str) -> String {
    // Under Wine there is no compiler.
    if let Ok(folder) = env::var("FAKE_CUDA_BUILT") {
        return format!("{folder}/{cfg}");
    }
    let (folder, source) = (scratch(cfg), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/environment/fake_cuda.rs"));
    let mut rustc = Command::new("rustc");
    rustc.args([source, "--edition=2024", "--crate-type=cdylib", "--cfg", cfg, "-o"]).arg(folder.join(os::CUDA));
    assert!(rustc.status().unwrap().success());
    folder.to_str().unwrap().into()
}

static DRIVER: LazyLock<String> = LazyLock::new(|| build_driver("complete"));
static NEWER_DRIVER: LazyLock<String> = LazyLock::new(|| build_driver("dependent_launch"));

/// Checks that [`program`] says all of `words`, and returns all that it says.
#[track_caller]
fn says(variables: &[(&str, &str)], words: &[&str]) -> String {
    program_says("program", variables, words)
}

#[track_caller]
fn program_says(program: &str, variables: &[(&str, &str)], words: &[&str]) -> String {
    let alone = [("OCL_ICD_VENDORS", "/nonexistent"), ("ZE_ENABLE_ALT_DRIVERS", "/nonexistent")];
    let own = [(os::LIBRARY_PATH, DRIVER.as_str()), ("SYCL_RS_CACHE", "off")];
    child_says(program, &[&own, &alone[..], variables].concat(), words)
}

/// The PTX that a test's kernels become on the stand-in. It stays in the scratch folder of a given name.
fn ptx_of(program: &str, folder: &str, variables: &[(&str, &str)]) -> String {
    let dump = scratch(folder);
    program_says(program, &[variables, &[("SYCL_RS_DUMP", dump.to_str().unwrap())]].concat(), &[]);
    ptx_in(dump)
}

fn ptx_in(dump: impl AsRef<Path>) -> String {
    let files = fs::read_dir(dump).into_iter().flatten().map(|entry| entry.unwrap().path());
    let files = files.filter(|path| path.extension().is_some_and(|it| it == "ptx"));
    String::from_iter(files.map(|path| fs::read_to_string(path).unwrap()))
}

#[test]
fn a_gpu_is_preferred_unless_another_device_is_named() {
    says(&[], &["chose cuda", "launched"]);
    says(&[("SYCL_RS_DEVICE", "cuda:0")], &["chose cuda"]);
    assert!(!says(&[("SYCL_RS_DEVICE", "check")], &["chose check", "launched"]).contains("warning"));
}

#[test]
fn a_kernel_with_barriers_gives_up_registers_for_another_group_unless_it_would_spill() {
    let (alone, barrier) = (("FAKE_CUDA_GROUPS", "1"), ("BARRIER", ""));
    says(&[alone, barrier], &["room for 2"]);
    says(&[alone, barrier, ("FAKE_CUDA_SPILL", "8")], &["room for 1"]);
    says(&[alone], &["room for 1"]);
    says(&[("FAKE_CUDA_GROUPS", "3"), barrier], &["room for 4"]);
    says(&[("FAKE_CUDA_GROUPS", "4"), barrier], &["room for 4"]);
}

#[test]
fn a_replay_is_one_call_to_the_driver_after_those_for_what_has_changed() {
    says(&[("GRAPH", "")], &["add 0, add 1, add 2, launch\nlaunch\nset 1, launch\n"]);
}

#[test]
fn launches_that_nobody_has_recorded_become_a_graph_unless_that_is_turned_off() {
    says(&[("LOOP", ""), ("SYCL_RS_COALESCE", "force")], &["add 0, add 1, add 2, add 3, launch\n"]);
    assert!(!says(&[("LOOP", ""), ("SYCL_RS_COALESCE", "off")], &["launched"]).contains("add 0"));
    says(&[("SYCL_RS_COALESCE", "always")], &["launched", "neither `on`, `off` nor `force`"]);
}

#[test]
fn a_launch_that_the_driver_refuses_fails_without_its_neighbours() {
    says(&[("THREE", ""), ("FAKE_CUDA_REFUSE", "1")], &["sound: [true, false, true]"]);
}

#[test]
fn a_new_buffer_is_zeroed_just_before_its_first_launch_even_if_that_is_refused_or_in_a_graph() {
    let new = [("NEW", ""), ("SYCL_RS_COALESCE", "force"), ("FAKE_CUDA_ZEROING", "7"), ("FAKE_CUDA_GROUPS", "1")];
    says(&new, &["zeroing\nroom for 1\nzeroing\nroom for 1\nzeroing\nadd 0, add 1, add 2, add 3, launch\n"]);
    let refusing = [&new[..], &[("FAKE_CUDA_REFUSE", "1")]].concat();
    says(&refusing, &["zeroing\nroom for 1\nzeroing\nzeroing\nadd 0, ", "sound: [true, false, true]"]);
}

#[test]
fn a_kernel_starts_early_only_if_it_waits_before_any_load() {
    let folder = scratch("early");
    let (newer, dump) = ((os::LIBRARY_PATH, &**NEWER_DRIVER), ("SYCL_RS_DUMP", folder.to_str().unwrap()));
    let ptx = || {
        let mut files = fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path());
        let file = files.find(|file| file.extension().unwrap() == "ptx").unwrap();
        let text = fs::read_to_string(&file).unwrap();
        fs::remove_file(file).map(|()| text).unwrap()
    };
    says(&[newer, dump, ("THREE", "")], &["starts early"]);
    let early = ptx();
    assert!(early.contains("{\n\tgriddepcontrol.wait;") && !early.contains("ld.global.nc"), "{early}");
    assert!(!says(&[newer, dump, ("THREE", ""), ("FAKE_CUDA_MAJOR", "8")], &["launched"]).contains("starts early"));
    let late = ptx();
    assert!(!late.contains("griddepcontrol") && late.contains("ld.global.nc"), "{late}");
    says(&[newer, ("GRAPH", "")], &["add 0, add 1, 1 overlaps 0, add 2, 2 overlaps 1, launch"]);
}

#[test]
fn ptx_becomes_a_library_unless_every_context_would_get_that() {
    let (newer, eager) = ((os::LIBRARY_PATH, &**NEWER_DRIVER), ("FAKE_CUDA_LOADING", "1"));
    says(&[newer], &["loading a library", "launched"]);
    assert!(!says(&[newer, eager], &["launched"]).contains("loading a library"));
}

#[test]
fn a_host_task_finds_earlier_commands_finished_even_if_the_drivers_events_lag() {
    let not_ready = ("FAKE_CUDA_QUERY", "600");
    says(&[("TASK", ""), not_ready], &["finished: true"]);
}

#[test]
fn another_librarys_context_is_put_back_after_each_call() {
    for case in ["BARRIER", "GRAPH", "TASK"] {
        let text = says(&[("FAKE_CUDA_FOREIGN", "2"), (case, "")], &["launched", "entering the context"]);
        assert_eq!(text.matches("entering the context").count(), text.matches("restoring a context").count());
        assert!(!text.contains("error 201"), "{text}");
    }
}

#[test]
fn ranks_take_the_gpus_in_turn() {
    says(&[("FAKE_CUDA_COUNT", "3")], &["ranks have ABCA."]);
    says(&[("FAKE_CUDA_COUNT", "3"), ("SYCL_RS_DEVICE", "cuda:1")], &["ranks have BBBB."]);
}

#[test]
fn a_wrong_choice_is_explained() {
    says(
        &[("SYCL_RS_DEVICE", "metal")],
        &["NoDevice: SYCL_RS_DEVICE=metal: expected `cuda`, `hip`, `level-zero`, `cpu`, `opencl` or `check`"],
    );
    says(&[("SYCL_RS_DEVICE", "cuda:x")], &["NoDevice", "`:N`"]);
    says(&[("SYCL_RS_DEVICE", "cuda:1")], &["NoDevice", "the last `cuda` device is number 0"]);
}

#[test]
fn a_driver_that_cannot_be_used_is_left_out_with_the_remedy() {
    let incomplete = build_driver("incomplete");
    for (variable, remedy) in [
        (("FAKE_CUDA_INIT", "34"), "is not a working driver (it says so)"),
        (("FAKE_CUDA_INIT", "100"), "CUDA_VISIBLE_DEVICES"),
        (("FAKE_CUDA_INIT", "803"), "versions differ (MISMATCH). Check `nvidia-smi`"),
        (("FAKE_CUDA_INIT", "12345"), "does not start: error 12345"),
        (("FAKE_CUDA_MAJOR", "6"), "7.0 or later"),
        ((os::LIBRARY_PATH, &*incomplete), "it lacks cuInit"),
    ] {
        says(&[variable], &["chose cpu", "launched"]);
        says(&[variable, ("SYCL_RS_LLVM", "/nonexistent")], &["chose check", "launched", "a slow interpreter", remedy]);
        says(&[variable, ("SYCL_RS_DEVICE", "cuda")], &["NoDevice", remedy]);
    }
}

#[test]
fn a_machine_without_a_gpu_uses_its_cpu_or_says_what_to_do() {
    // A machine that does have NVIDIA's driver is made to see no GPU.
    let [no_driver, no_gpu] = [(os::LIBRARY_PATH, ""), ("CUDA_VISIBLE_DEVICES", "")];
    assert!(!says(&[no_driver, no_gpu], &["chose cpu", "launched"]).contains("sycl-rs:"));
    let text = says(&[no_driver, no_gpu, ("SYCL_RS_LLVM", "/nonexistent")], &["chose check", "cpu: SYCL_RS_LLVM"]);
    assert!(text.contains("no NVIDIA driver was found") || text.contains("nvidia-smi"), "{text}");
}

#[test]
fn a_missing_llvm_is_an_error_with_the_remedy() {
    let no_llvm = format!("{}/{}", *DRIVER, os::CUDA);
    for (path, reason) in [("/nonexistent/libLLVM.so", "libLLVM.so"), (&*no_llvm, "lacks LLVM")] {
        says(&[("SYCL_RS_LLVM", path)], &["Compile: SYCL_RS_LLVM", reason, "unset it to use the Rust toolchain's"]);
        says(&[("SYCL_RS_LLVM", path), ("SYCL_RS_DEVICE", "cpu")], &["NoDevice", reason]);
        says(&[("SYCL_RS_LLVM", path), ("SYCL_RS_DEVICE", "check")], &["launched"]);
    }
}

#[test]
fn a_warm_cache_stands_in_for_llvm() {
    let folder = scratch("cache").join("kernels");
    let (cache, no_llvm) = (("SYCL_RS_CACHE", folder.to_str().unwrap()), ("SYCL_RS_LLVM", "/nonexistent"));
    let (small, large) = (("ITEMS", "1024"), ("ITEMS", "262144"));
    says(&[cache, small], &["chose cuda", "launched"]);
    let entry = fs::read_to_string(fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path()).unwrap();
    assert!(entry.lines().nth(1).unwrap().starts_with("LLVM "), "{entry}");

    says(&[cache, no_llvm, small], &["chose cuda", "launched"]);
    says(&[cache, no_llvm, large], &["chose cuda", "launched"]);
    says(&[cache, no_llvm, small, ("FAKE_CUDA_MAJOR", "10")], &["chose cuda", "launched"]);
    // Neither another kernel nor an older GPU is served.
    says(&[cache, no_llvm], &["Compile: SYCL_RS_LLVM", "`lambda` is not in the kernel cache"]);
    says(&[cache, no_llvm, small, ("FAKE_CUDA_MAJOR", "8")], &["`fill` is not in the kernel cache"]);
}

#[test]
fn ptx_has_the_name_and_the_lines_of_the_rust() {
    let ptx = |name, variables: &[_]| {
        let folder = scratch(name);
        says(&[&[("SYCL_RS_DUMP", folder.to_str().unwrap())], variables].concat(), &["launched"]);
        let mut files = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
        fs::read_to_string(files.find(|file| file.extension().unwrap() == "ptx").unwrap()).unwrap()
    };
    assert!(ptx("lambda", &[]).contains("lambda_main_"));

    let ptx = ptx("lines", &[("ITEMS", "1024")]);
    let (before_store, _) = ptx.split_once("], 1;").unwrap();
    let position = before_store.rsplit_once(".loc").unwrap().1.split_whitespace().take(2);
    assert!(position.eq(["1", &(FILL_STARTS + 1).to_string()]), "{ptx}");
    // On Windows, a path has backslashes, which PTX doubles.
    let (ptx, file) = (ptx.replace(r"\\", "/"), file!().replace('\\', "/"));
    // The driver would not optimise for a target that is marked `debug`.
    for words in [".entry _Z4fillv(", ".target sm_90\n", &format!(".file\t1 \"{file}\"")] {
        assert!(ptx.contains(words), "`{words}` is not in: {ptx}");
    }
}

#[test]
fn a_device_can_be_named_in_any_case_and_with_spaces() {
    says(&[("SYCL_RS_DEVICE", " Check : 0\r\n")], &["chose check", "launched"]);
}

#[test]
fn a_dump_has_the_ir_and_the_devices_code() {
    let folder = scratch("dump").join("new");
    says(&[("SYCL_RS_DUMP", folder.to_str().unwrap())], &["launched"]);
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    files.sort();
    let [ir, ptx] = &files[..] else { panic!("{files:?}") };
    assert!(fs::read_to_string(ir).unwrap().starts_with("kernel lambda"));
    assert!(fs::read_to_string(ptx).unwrap().contains(".target sm_90"));

    let folder = scratch("dump-on-check");
    says(&[("SYCL_RS_DUMP", folder.to_str().unwrap()), ("SYCL_RS_DEVICE", "check")], &["launched"]);
    let kinds = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path().extension().unwrap().to_owned());
    assert_eq!(BTreeSet::from_iter(kinds), ["ir", "ptx", "spv"].map(Into::into).into());

    let below_a_file = format!("{}/{}/dump", *DRIVER, os::CUDA);
    says(&[("SYCL_RS_DUMP", &below_a_file)], &["for a dump, cannot write ", os::CUDA, "launched"]);
}
