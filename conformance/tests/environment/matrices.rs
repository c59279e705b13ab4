//! The instructions that matrices get on each of NVIDIA's architectures. `cargo xtask vendors` assembles the PTX that
//! is left behind.

use half::{bf16, f16};
use sycl_rs::matrix::{Accumulator, Element, MatrixA, MatrixB, Tf32, combinations};
use sycl_rs::prelude::*;
use sycl_rs::{Result, this_device};
use sycl_rs_conformance::os;

use crate::{program_says, ptx_of};

sycl_rs::inline_ptx! {
    unsafe fn lane() -> u32 = "mov.u32 %0, %laneid;";
}

#[kernel]
fn square<T: Element>(item: NdItem, x: &[T], mut out: ViewMut<'_, T::Sum, 2>) {
    let (group, local) = (item.sub_group(), item.local_array::<T, 256>());
    item.group().async_copy(x, &mut local[..], || ());
    let (local, mut sums) = (View::new(&local[..], [16, 16]), Accumulator::filled(group, T::Sum::ZERO));
    sums.add_product(MatrixA::load(group, local, [0, 0]), MatrixB::load(group, local, [0, 0]));
    sums.store(&mut out, [0, 0]);
}

/// Its lanes leave the loop one by one, so the tiles have to cross the branches that switch them off.
#[kernel]
fn ragged(item: NdItem, x: &[f16], rounds: &[u32], mut out: ViewMut<'_, f32, 2>) {
    let (group, local) = (item.sub_group(), item.local_array::<f16, 256>());
    item.group().async_copy(x, &mut local[..], || ());
    let (local, mut sums) = (View::new(&local[..], [16, 16]), Accumulator::filled(group, 0.0));
    let a = MatrixA::load(group, local, [0, 0]);
    for _ in 0..rounds[item.local_id()] {
        sums.add_product(a, MatrixB::load(group, local, [0, 0]));
    }
    sums.store(&mut out, [0, 0]);
}

/// This has the size of a half on the host only.
#[device]
#[derive(Clone, Copy)]
#[repr(u16)]
enum Mark {
    Set,
    Clear,
}

#[kernel]
fn reload(item: NdItem, x: &[Mark], mut out: ViewMut<'_, Mark, 2>) {
    let local = item.local_array::<Mark, 256>();
    item.group().async_copy(x, &mut local[..], || ());
    MatrixA::load(item.sub_group(), View::new(&local[..], [16, 16]), [0, 0]).store(&mut out, [0, 0]);
}

fn launch_square<T: Element>(queue: &Queue) -> Result<Event> {
    let lanes = queue.device().sub_group_size() as usize;
    queue.parallel_for(NdRange::new(lanes, lanes), square::<T>(&Buffer::zeroed(256), &mut Grid::zeroed([16, 16])))
}

fn launch_product<T: Element>(queue: &Queue) -> Result<Event> {
    let x = Grid::<T, 2>::zeroed([16, 16]);
    queue.matmul(&x, &x, &mut Grid::<T::Sum, 2>::zeroed([16, 16]))
}

/// What the cases run, on the stand-in for the driver.
#[test]
fn program() -> Result<()> {
    os::use_library_path();
    let queue = Queue::new()?;
    let squares =
        [launch_square::<f16>, launch_square::<bf16>, launch_square::<Tf32>, launch_square::<i8>, launch_square::<f64>];
    squares.iter().try_for_each(|launch| launch(&queue).map(drop))?;
    launch_product::<f16>(&queue)?;
    queue.parallel_for(NdRange::new(32, 32), reload(&Buffer::zeroed(256), &mut Grid::zeroed([16, 16])))?;
    let (x, rounds) = (Buffer::zeroed(256), Buffer::zeroed(32));
    queue.parallel_for(NdRange::new(32, 32), ragged(&x, &rounds, &mut Grid::zeroed([16, 16])))?;
    if queue.device().has(Aspect::WarpGroupMatrix) {
        let products = [launch_product::<i8>, launch_product::<Tf32>, launch_product::<f32>, launch_product::<f64>];
        products.iter().try_for_each(|launch| launch(&queue).map(drop))?;
    }
    let mut out = Buffer::zeroed(1);
    // SAFETY: the instruction only reads a register.
    queue.single_task(lambda!(|| out[0] = if this_device::is(Backend::Cuda) { unsafe { lane() } } else { 0 }))?;
    queue.wait()
}

/// What the cases of the query run.
#[test]
fn query() -> Result<()> {
    os::use_library_path();
    let native = combinations(Queue::new()?.device());
    println!(
        "native: {}.",
        Vec::from_iter(native.iter().map(|it| format!("{it} by {}", it.sub_group_size))).join(", ")
    );
    Ok(())
}

#[test]
fn the_query_lists_what_an_architecture_multiplies() {
    let list = |types: &[&str]| Vec::from_iter(types.iter().map(|types| format!("16x16x16 {types} by 32"))).join(", ");
    for ([major, minor], types) in [
        (["7", "5"], &["f16 to f32", "i8 to i32"][..]),
        (["8", "0"], &["f16 to f32", "bf16 to f32", "Tf32 to f32", "i8 to i32", "f64 to f64"]),
    ] {
        let variables = [("FAKE_CUDA_MAJOR", major), ("FAKE_CUDA_MINOR", minor)];
        program_says("matrices::query", &variables, &[&format!("native: {}.", list(types))]);
    }
    program_says("matrices::query", &[("SYCL_RS_DEVICE", "check")], &["native: ."]);
}

#[test]
fn each_architecture_gets_the_instructions_that_it_has() {
    let (turing, ampere) = ("m16n8k8.row.col.f32.f16 m8n8k16.row.col.s32", "m8n8k4.row.col.f64");
    let from_ampere =
        "cp.async.cg m16n8k16.row.col.f32.f16 m16n8k16.row.col.f32.bf16 m16n8k8.row.col.f32.tf32 m16n8k16.row.col.s32";
    let (from_hopper, hopper) =
        ("m16n8k8.row.col.f64", "cp.async.bulk.tensor m64n64k16.f32.f16 m64n64k32.s32 m64n64k8.f32.tf32");
    for (sm, target, expected) in [
        (75, "sm_75", &[turing][..]),
        (80, "sm_80", &[ampere, from_ampere]),
        (89, "sm_89", &[ampere, from_ampere]),
        (90, "sm_90a", &[from_ampere, from_hopper, hopper]),
        (100, "sm_100a", &[from_ampere, from_hopper]),
        (120, "sm_120a", &[from_ampere, from_hopper]),
    ] {
        let [major, minor] = [sm / 10, sm % 10].map(|it| it.to_string());
        let variables = [
            ("FAKE_CUDA_VERSION", "13000"),
            ("FAKE_CUDA_MAJOR", &major),
            ("FAKE_CUDA_MINOR", &minor),
            ("FAKE_CUDA_LOCAL_MEMORY", "65536"),
        ];
        let ptx = ptx_of("matrices::program", &format!("matrices-{sm}"), &variables);
        let always = [&format!(".version 9.0\n.target {target}\n"), "x4.shared.b16", "x4.trans.shared.b16"];
        always.iter().for_each(|text| assert!(ptx.contains(text), "sm_{sm} lacks `{text}`"));
        for group in [turing, ampere, from_ampere, from_hopper, hopper] {
            for instruction in group.split(' ') {
                assert_eq!(ptx.contains(instruction), expected.contains(&group), "`{instruction}` on sm_{sm}");
            }
        }
    }
}
