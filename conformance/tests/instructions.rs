//! The instructions that some kernels are meant to become, read from the PTX that another run of this program dumps.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use half::f16;
use sycl_rs::math::approx;
use sycl_rs::prelude::*;
use sycl_rs::{MemoryOrder, MemoryScope, atomic_fence};
use sycl_rs_conformance::{child_says, scratch, unsanitized};

#[device]
#[derive(Clone, Copy)]
struct Pair {
    x: f64,
    y: f64,
}

#[kernel]
fn wide(item: NdItem, fours: &mut [[f32; 4]], pairs: &[Pair], tile: &mut [[u32; 4]], threes: &mut [[f32; 3]]) {
    let i = item.local_id();
    let (Pair { x, y }, [a, b, c, d]) = (pairs[i], fours[i]);
    tile[i] = [x as u32, y as u32, a as u32, b as u32];
    item.barrier();
    fours[i] = tile[1 - i].map(|n| n as f32 + c * d);
    threes[i] = [a, b, c];
}

#[kernel]
fn halves(item: Item, x: &mut [f16]) {
    x[item.id()] = f16::from_f32(approx::rsqrt(x[item.id()].to_f32()));
}

macro_rules! summing {
    ($($name:ident: $(#[$hint:meta])? $rounds:ident;)*) => {$(
        #[kernel]
        fn $name(item: Item, x: &mut [f32], n: u32) {
            let mut value = x[item.id()];
            $(#[$hint])?
            for _ in 0..$rounds(n) {
                value = approx::sin(value);
            }
            x[item.id()] = value;
        }
    )*};
}

#[device]
fn many(_: u32) -> u32 {
    300
}

#[device]
fn few(_: u32) -> u32 {
    3
}

#[device]
fn unknown(n: u32) -> u32 {
    n
}

summing! {
    unhinted: many;
    fully: #[unroll] many;
    never: #[unroll(1)] few;
    by_sixteen: #[unroll(16)] unknown;
}

#[kernel]
fn moves(item: NdItem, x: &mut [u32]) {
    let (sg, own) = (item.sub_group(), x[item.local_id()]);
    x[item.local_id()] = sg.shift_right(sg.shift_left(sg.permute_xor(sg.shuffle(own, own & 31), 1), 2), 3);
}

#[kernel]
fn binned(item: Item, keys: &[u32], x: &[u32], bins: &[Atomic<u32>]) {
    for i in (item.id()..x.len()).step_by(item.range()) {
        bins[keys[i] as usize].fetch_add(x[i]);
    }
}

#[kernel]
fn butterflies(item: NdItem, x: &mut [u32]) {
    let (t, tile) = (item.local_id(), item.local_array::<u32, 64>());
    (tile[t], tile[t + 32]) = (x[t], 0);
    for gap in (0..6).map(|step| 1 << step) {
        item.barrier();
        let low = 2 * t - (t & (gap - 1));
        tile[low + gap] ^= tile[low];
    }
    x[t] = tile[t + 32];
}

#[kernel]
fn gathered(item: Item, keys: &[u32], x: &[f32], sums: &mut [f32]) {
    sums[item.id()] = keys[item.id()..].iter().map(|&key| x[key as usize]).sum();
}

#[kernel]
fn triangle(item: Item, x: &mut [f32]) {
    for row in 1..=20 {
        for column in 0..row {
            x[item.id()] = approx::sin(x[item.id()] + column as f32);
        }
    }
}

#[kernel]
fn many_nests(item: Item, x: &mut [f32]) {
    let mut value = x[item.id()];
    #[unroll]
    for _ in 0..64 {
        for _ in 0..24 {
            (0..12).for_each(|_| value = approx::sin(value));
        }
    }
    x[item.id()] = value;
}

#[kernel(work_group_size = 256)]
fn fenced(item: Item, x: &mut [u32]) {
    x[item.id()] = 1;
    atomic_fence(MemoryOrder::Release, MemoryScope::WorkGroup);
}

#[kernel]
fn folded(item: Item, columns: usize, x: &mut [u8]) {
    x[item.id()] = (item.id() / columns) as u8;
}

#[kernel]
fn updates(item: NdItem, singles: &[Atomic<f32>], doubles: &[Atomic<f64>], words: &[Atomic<u32>]) {
    let i = item.local_id();
    singles[i].fetch_add(1.0);
    doubles[i].fetch_add(1.0);
    words[i].fetch_max(words[0].load());
}

#[kernel]
fn exchanges(words: &[Atomic<u32>]) {
    words[1].store(words[0].compare_exchange(0, 1).is_ok() as u32);
}

#[kernel]
fn in_either_memory(item: NdItem, buffer: &[Atomic<f32>], local: &[Atomic<f32>]) {
    (if item.local_id() == 0 { buffer } else { local })[0].fetch_add(1.0);
    local[1].fetch_add(2.0);
}

#[test]
fn program() -> sycl_rs::Result<()> {
    let (queue, mut x) = (Queue::new()?, Buffer::zeroed(2));
    let (mut fours, pairs, mut threes) = (Buffer::zeroed(2), Buffer::zeroed(2), Buffer::zeroed(2));
    queue.parallel_for(NdRange::new(2, 2), wide(&mut fours, &pairs, &mut Local::new(2), &mut threes))?;
    queue.parallel_for(2, halves(&mut Buffer::zeroed(2)))?;
    queue.parallel_for(2, unhinted(&mut x, 2))?;
    queue.parallel_for(2, fully(&mut x, 2))?;
    queue.parallel_for(2, never(&mut x, 2))?;
    queue.parallel_for(2, by_sixteen(&mut x, 2))?;
    queue.parallel_for(NdRange::new(32, 32), moves(&mut Buffer::zeroed(32)))?;
    queue.parallel_for(2, binned(&Buffer::zeroed(2), &Buffer::zeroed(2), &mut Buffer::zeroed(1)))?;
    queue.parallel_for(NdRange::new(32, 32), butterflies(&mut Buffer::zeroed(32)))?;
    queue.parallel_for(2, gathered(&Buffer::zeroed(2), &Buffer::zeroed(1), &mut Buffer::zeroed(2)))?;
    queue.parallel_for(2, triangle(&mut Buffer::zeroed(2)))?;
    queue.parallel_for(2, many_nests(&mut Buffer::zeroed(2)))?;
    queue.parallel_for(2, fenced(&mut Buffer::zeroed(2)))?;
    queue.parallel_for(2, folded(3, &mut Buffer::zeroed(2)))?;
    let mut words = Buffer::zeroed(2);
    queue.parallel_for(NdRange::new(2, 2), updates(&mut x, &mut Buffer::zeroed(2), &mut words))?;
    queue.single_task(exchanges(&mut words))?;
    let unchecked = unsanitized(&queue)?;
    unchecked.parallel_for(NdRange::new(2, 2), in_either_memory(&mut x, &mut Local::new(2)))?;
    unchecked.wait().and_then(|()| queue.wait())
}

fn ptx(kernel: &str) -> String {
    static DUMP: LazyLock<PathBuf> = LazyLock::new(|| {
        let dump = scratch(env!("CARGO_TARGET_TMPDIR"), "instructions");
        child_says("program", &[("SYCL_RS_DEVICE", "check"), ("SYCL_RS_DUMP", dump.to_str().unwrap())], &[]);
        dump
    });
    let mut names = fs::read_dir(&*DUMP).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let name = names.find(|name| name.starts_with(kernel) && name.ends_with("sm_90.ptx")).unwrap();
    fs::read_to_string(DUMP.join(name)).unwrap()
}

/// How many of a kernel's instructions start with `start`.
fn count(kernel: &str, start: &str) -> usize {
    ptx(kernel).lines().filter(|line| line.trim_start().starts_with(start)).count()
}

#[test]
fn a_tile_that_is_indexed_by_bits_of_the_id_keeps_no_check() {
    assert_eq!(["atom", "bar.sync"].map(|start| count("butterflies", start)), [0, 6]);
}

#[test]
fn a_load_does_not_wait_for_the_check_of_another() {
    let code = ptx("binned");
    // What is loaded first is the key, and the guard of the second load does not depend on it.
    let [_, between, after] = code.split("ld.global.nc").collect::<Vec<_>>()[..] else { panic!("{code}") };
    let key = between.split([',', '\t']).nth(1).unwrap();
    let uses = |code: &str| code.split([',', ' ', '\t', ';']).filter(|word| *word == key).count();
    assert!(uses(between) == 1 && uses(after) > 0, "{code}");
}

#[test]
fn a_loop_with_checks_loads_for_four_rounds_between_branches() {
    let code = ptx("gathered");
    let loads =
        Vec::from_iter(code.split("bra").map(|part| part.matches("ld.global").count()).filter(|&loads| loads > 0));
    assert_eq!(loads.iter().filter(|&&loads| loads == 4).count(), 2, "{code}");
}

#[test]
fn a_small_nest_of_loops_is_unrolled() {
    assert_eq!(count("triangle", "sin.approx"), (1..=20).sum());
    assert!(count("many_nests", "sin.approx") < 64 * 24 * 12 / 4);
}

#[test]
fn a_plain_range_may_have_smaller_blocks_unless_it_relies_on_its_groups() {
    assert_eq!(["folded", "fenced", "moves"].map(|name| count(name, ".maxntid")), [1, 0, 0]);
}

#[test]
fn a_small_range_divides_in_32_bits() {
    assert_eq!(["div.u32", "div.u64"].map(|start| count("folded", start)), [1, 0]);
}

#[test]
fn elements_of_16_bytes_move_in_one_instruction() {
    let shapes = ["v4.", "v2.b64", "v2.f64"];
    let vectors = |access| shapes.iter().map(|shape| count("wide", &format!("{access}.{shape}"))).sum::<usize>();
    assert_eq!(["ld.global", "ld.global.nc", "st.global", "ld.shared", "st.shared"].map(vectors), [1; 5]);
}

#[test]
fn conversions_and_approximations_are_one_instruction() {
    assert_eq!(["cvt.f32.f16", "rsqrt.approx", "cvt.rn.f16.f32"].map(|start| count("halves", start)), [1; 3]);
}

#[test]
fn unroll_hints_are_followed() {
    let [unhinted, fully, never, by_sixteen] =
        ["unhinted", "fully", "never", "by_sixteen"].map(|name| count(name, "sin.approx"));
    assert!(unhinted < 300);
    assert_eq!((fully, never), (300, 1));
    // The rounds that are left over have a loop of their own.
    assert_eq!(by_sixteen, 16 + 1);
}

#[test]
fn each_kind_of_shuffle_has_its_own_instruction() {
    assert_eq!(["idx", "bfly", "down", "up"].map(|mode| count("moves", &format!("shfl.sync.{mode}"))), [1; 4]);
}

/// The opcodes of a kernel's atomic accesses, each as its parts between the dots.
fn atomics(kernel: &str) -> Vec<Vec<String>> {
    let code = ptx(kernel);
    let opcodes = code.lines().filter_map(|line| line.split_whitespace().next());
    let atomics = opcodes.filter(|opcode| opcode.starts_with("atom.") || opcode.contains(".relaxed"));
    atomics.map(|opcode| opcode.split('.').map(Into::into).collect()).collect()
}

/// How many of a kernel's atomic accesses have all these parts.
fn count_atomics(kernel: &str, parts: &str) -> usize {
    atomics(kernel).iter().filter(|opcode| parts.split('.').all(|part| opcode.contains(&part.into()))).count()
}

#[test]
fn an_atomic_update_is_one_instruction() {
    let found = ["global.add.f32", "global.add.f64", "global.max.u32"].map(|parts| count_atomics("updates", parts));
    assert_eq!(found, [1; 3], "{}", ptx("updates"));
    assert_eq!(["add.f32", "shared.add.f32"].map(|parts| count_atomics("in_either_memory", parts)), [2, 1]);
    // A kernel that can panic has one compare-exchange, on its fault flag.
    assert!(["updates", "in_either_memory"].iter().all(|kernel| count_atomics(kernel, "cas") <= 1));
}

#[test]
fn no_atomic_has_the_whole_system_for_its_scope() {
    assert!(count_atomics("exchanges", "cas") > 0);
    for kernel in ["updates", "exchanges", "in_either_memory"] {
        assert_eq!(count_atomics(kernel, "sys"), 0, "{}", ptx(kernel));
    }
}
