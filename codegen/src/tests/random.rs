//! Random kernels, run before the passes by the model, and after them by the interpreter and the CPU.

use std::cell::RefCell;
use std::collections::BTreeSet;

use fastrand::Rng;

use super::generator::{COUNTER, GROUPS, generate, number, range};
use super::model::model;
use super::run::{Outcome, execute, interpret};
use super::{pass, pipeline};
use crate::ir::{Kernel, Source};
use crate::passes::Context;
use crate::{Assumptions, Error, LaunchFacts, Machine, Prepared, TargetInfo};

/// The number of seeds, unless `SYCL_RS_SEEDS` gives more.
const SEEDS: u64 = 400;

thread_local! {
    /// The names of the passes that have changed a kernel.
    static EFFECTIVE: RefCell<BTreeSet<String>> = RefCell::default();
}

/// Notes a pass, and checks that the kernel's text parses back.
fn observe(pass: &str, kernel: &Kernel) {
    let is_first = EFFECTIVE.with_borrow_mut(|passes| passes.insert(pass.into()));
    if is_first || kernel.names.is_multiple_of(32) {
        let text = kernel.to_string();
        assert_eq!(text.parse().map(|parsed: Kernel| parsed.to_string()), Ok(text));
    }
}

fn assert_agrees(found: Result<Outcome, Error>, expected: &Outcome, kernel: &Kernel, version: &str) {
    let found = found.unwrap_or_else(|why| panic!("{}, {version}: {why}\n{kernel}", kernel.name));
    // After a panic, items that wait for others may give up.
    let may_differ = found.has_panicked && expected.has_panicked && kernel.has_coroutines;
    assert!(may_differ || found == *expected, "{}, {version}: {found:?} is not {expected:?}\n{kernel}", kernel.name);
}

/// Holds a kernel's first version and one of its tuned versions against the model. Returns whether it panics.
fn try_seed(seed: u64) -> Result<bool, Error> {
    let kernel = generate(seed);
    let (expected, range) = (model(&kernel), range(&kernel));
    let target = [&TargetInfo::PTX, &TargetInfo::HOST, &TargetInfo::SPIRV_GPU][seed as usize % 3];
    let prepared = Prepared::of(kernel, Some(observe))?;
    // Machine code takes most of the time, so each seed has it for one of its two versions. A CPU cannot take all
    // that NVIDIA's GPUs can.
    let compare = |kernel: Kernel, groups, is_compiled: bool, version: &str| {
        let kernel = kernel.unsanitized();
        assert_agrees(interpret(&kernel, groups, range), &expected, &kernel, version);
        if is_compiled && *target != TargetInfo::PTX {
            assert_agrees(execute(&kernel, groups, range), &expected, &kernel, version);
        }
    };

    let groups = [1, 1, GROUPS];
    let facts = if seed % 4 < 3 { prepared.facts(groups, |it| number(it, range)) } else { LaunchFacts::nothing(true) };
    compare(prepared.finish(&facts, target, true)?, GROUPS, seed % 5 < 3, "first version");

    if prepared.is_tunable(target) {
        let numbers = prepared.numbers().chain([Source::Length(COUNTER)]);
        let numbers = numbers.map(|it| (it, number(it, range)..=number(it, range))).collect();
        let assumptions = Assumptions { range: [1, 1, range], groups, numbers, aligned: Vec::new() };
        let (machine, mut random) =
            (Machine { target, threads: 0, work_group_size: 1024, groups: [u32::MAX; 3] }, Rng::with_seed(seed));
        let mut plan = random.choice(prepared.plans(&assumptions, machine, None)).expect("there is a plan");
        for _ in 0..random.u8(..3) {
            plan = random.choice(prepared.plans(&assumptions, machine, Some(&plan))).unwrap_or(plan);
        }
        // The planner finds a range this small not worth repeating in.
        if let Some(tiling) = plan.tiling.as_mut().filter(|_| random.u8(..4) == 0) {
            (tiling.group[2], tiling.repeats) = (4, 3);
        }
        plan.promotes |= random.u8(..4) == 0;
        let groups = plan.tiling.map_or(groups, |tiling| tiling.groups(assumptions.range));
        compare(prepared.specialised(&assumptions, &plan, target)?, groups[2], seed % 5 >= 3, &plan.to_string());
    }
    Ok(expected.has_panicked)
}

#[test]
fn passes_keep_the_meaning_of_random_kernels() {
    let last = |seeds: String| seeds.rsplit('.').next()?.trim().parse().ok();
    let seeds = std::env::var("SYCL_RS_SEEDS").ok().and_then(last).unwrap_or(0).max(SEEDS);
    let panics = (0..seeds).filter(|&seed| try_seed(seed).unwrap_or_else(|why| panic!("seed {seed}: {why}"))).count();
    assert!((seeds / 10..seeds * 9 / 10).contains(&(panics as u64)), "too tame: {panics} kernels panic");
    let idle =
        Vec::from_iter(pipeline().map(|it| it.name).filter(|&it| !EFFECTIVE.with_borrow(|all| all.contains(it))));
    assert!(idle.is_empty(), "these passes have changed no kernel: {idle:?}");
}

#[test]
fn items_that_take_turns_meet_at_the_same_collectives() -> Result<(), Error> {
    for seed in 0..SEEDS / 2 {
        let mut kernel = generate(seed).unsanitized().into_owned();
        let (expected, range) = (model(&generate(seed)), range(&kernel));
        for name in ["clean_up", "schedule_all"] {
            Context::general(None).run(pass(name), &mut kernel)?;
        }
        let finished = Prepared::of(kernel, None)?.finish(&LaunchFacts::default(), &TargetInfo::PTX, false)?;
        assert_agrees(interpret(&finished, GROUPS, range), &expected, &finished, "scheduled");
    }
    Ok(())
}
