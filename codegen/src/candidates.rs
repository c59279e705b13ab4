//! Lists the plans that are worth a try for a kernel.

use rustc_hash::FxHashSet;

use crate::analysis::{Interval, written};
use crate::ir::{Id, Inst, Kernel, Math, Op, Scope, Source};
use crate::passes::{assume, spin_loops};
use crate::plan::{Assumptions, Coalescing, Plan, Tiling};
use crate::target::TargetInfo;

/// What plans are made for.
#[derive(Clone, Copy)]
pub struct Machine {
    /// The device's target.
    pub target: &'static TargetInfo,
    /// About how many threads keep the device busy.
    pub threads: u64,
}

/// Whether every version of a kernel is sure to give the same bits.
pub(crate) fn is_tunable(kernel: &Kernel, target: &TargetInfo) -> bool {
    let may_differ = |inst: &Inst| {
        inst.math == Math::Fast
            || matches!(inst.op, Op::Approximate(_)) && !target.has_stable_approximations
            || matches!(inst.op, Op::Print(_))
    };
    kernel.sanitizer_info.is_none() && !kernel.body.any_inst(may_differ)
}

/// Whether a kernel's items can be dealt out in any way: none can tell its thread, or waits for another.
fn can_tile(kernel: &Kernel) -> bool {
    let is_tied = |inst: &Inst| {
        inst.op.scope().is_some() || matches!(inst.op, Op::Ptx(_) | Op::Fence(_) | Op::Id(Id::Lane | Id::SubGroup))
    };
    let is_grouped = |source| {
        matches!(
            source,
            Source::Local(_) | Source::Partials(_) | Source::GroupsEach(_) | Source::Groups(_) | Source::Launched(_)
        )
    };
    kernel.is_plain
        && !kernel.uses_local()
        && !kernel.params.iter().any(|param| is_grouped(param.source))
        && !kernel.body.any_inst(is_tied)
        && spin_loops(kernel).is_empty()
}

/// Whether a work-group can do with `1 / fold` of its sub-groups, as far as can be told before the attempt.
fn can_fold(kernel: &Kernel, fold: u32) -> bool {
    let needs_all =
        |inst: &Inst| matches!(inst.op, Op::PresenceBarrier | Op::Any(Scope::WorkGroup) | Op::Ptx(_) | Op::Fence(_));
    kernel.shape.items().is_multiple_of(fold * kernel.shape.width)
        && !kernel.body.any_inst(needs_all)
        && spin_loops(kernel).is_empty()
}

/// The plans to try, the most promising first.
pub(crate) fn plans(general: &Kernel, assumptions: &Assumptions, machine: Machine) -> Vec<Plan> {
    let (kernel, range) = (&mut general.clone(), assumptions.range);
    assume(kernel, assumptions, assumptions.groups.map(Interval::below), 0);
    let (has_loop, plain) = (kernel.body.has_loop(), Plan::PLAIN);
    let deep = Plan { unroll_budget: 2048, rounds: 16, ..plain };
    let mut plans = match (can_tile(general), machine.target) {
        (true, TargetInfo { is_vectorised: true, .. }) => for_cpu(kernel, range, has_loop, plain),
        (true, TargetInfo { has_thread_per_group: false, .. }) => for_gpu(kernel, range, has_loop, plain),
        (false, TargetInfo { is_vectorised: true, .. }) => {
            [None, Some(32), Some(1)].map(|lanes| Plan { lanes, ..plain }).to_vec()
        }
        (_, TargetInfo { has_thread_per_group: true, .. }) => vec![plain, Plan { lanes: Some(32), ..plain }],
        _ => vec![plain],
    };
    if !can_tile(general) {
        plans.extend([2, 4, 8].into_iter().filter(|&fold| can_fold(kernel, fold)).map(|fold| Plan { fold, ..plain }));
    }
    // A tile leaves too few threads if it has to be spread over much less than the machine.
    let items = range.map(u64::from).iter().product::<u64>();
    let size = written(&kernel.body);
    plans.retain(|plan| {
        let tile = u64::from(plan.items());
        tile == 1 || items / tile >= machine.threads / 16 && tile * size <= 8192
    });
    if has_loop {
        let narrowest = plans.iter().min_by_key(|plan| plan.items());
        plans.extend(narrowest.map(|&plan| Plan { tiling: plan.tiling, lanes: plan.lanes, ..deep }));
    }
    let mut seen = FxHashSet::default();
    plans.retain(|&plan| seen.insert(plan));
    plans
}

/// The size of the smallest element among the buffers.
fn finest(kernel: &Kernel) -> u32 {
    let buffers = kernel.params.iter().filter(|param| param.source.is_buffer() && param.stride > 0);
    buffers.map(|param| 1 << param.stride.trailing_zeros().min(4)).min().unwrap_or(4)
}

/// Fits a tile and a group of `threads` to a range. A row has at most `row` threads, unless there are no other axes.
fn tiled(range: [u32; 3], tile: [u32; 3], is_interleaved: bool, row: u32, threads: u32, plan: Plan) -> Plan {
    let tile = [0, 1, 2].map(|axis| tile[axis].min(1 << range[axis].ilog2()));
    let wanted = [0, 1, 2].map(|axis| range[axis].div_ceil(tile[axis]).next_power_of_two());
    let mut group = [1, 1, wanted[2].min(row).min(threads)];
    for axis in [1, 0, 2] {
        group[axis] = wanted[axis].min(group[axis] * threads / group.iter().product::<u32>());
    }
    let is_interleaved = is_interleaved && tile[2] > 1;
    Plan { tiling: Some(Tiling { group, tile, is_interleaved }), ..plan }
}

fn for_gpu(kernel: &Kernel, range: [u32; 3], has_loop: bool, plan: Plan) -> Vec<Plan> {
    let wide = (16 / finest(kernel)).max(2);
    let dense = |tile, row, threads| tiled(range, tile, false, row, threads, plan);
    let interleaved = |tile| tiled(range, tile, true, 32, 128, plan);
    let mut plans = match range {
        // A loop that is left in one piece can have its rounds overlapped.
        [1, 1, _] if has_loop => vec![dense([1; 3], 64, 64), interleaved([1, 1, 2]), interleaved([1, 1, 4]), plan],
        [1, 1, _] => vec![dense([1, 1, wide], 256, 256), dense([1, 1, 2], 256, 256), interleaved([1, 1, 4])],
        [1, ..] if has_loop => vec![
            dense([1, 4, wide.min(4)], 16, 256),
            dense([1, 8, 4], 16, 128),
            dense([1, 4, 1], 32, 128),
            dense([1, 2, 2], 32, 128),
        ],
        [1, ..] => vec![
            dense([1, 1, wide], 32, 256),
            dense([1, 4, wide.min(4)], 32, 128),
            dense([1, 4, 1], 64, 256),
            dense([1, 8, 1], 64, 128),
        ],
        _ => vec![
            dense([4, 1, wide.min(4)], 32, 128),
            dense([1, 1, wide], 32, 256),
            dense([4, 1, 1], 64, 256),
            dense([1, 4, wide.min(4)], 16, 128),
            dense([1, 4, 1], 32, 128),
        ],
    };
    if has_loop {
        plans.push(dense([1, 1, wide], 128, 128));
    }
    plans.push(dense([1; 3], 64, 256));
    plans.extend([Coalescing::Stores, Coalescing::LoadsAndStores].map(|it| Plan { coalescing: Some(it), ..dense([1; 3], 128, 128) }));
    plans
}

fn for_cpu(kernel: &Kernel, range: [u32; 3], has_loop: bool, plan: Plan) -> Vec<Plan> {
    let items = range.map(u64::from).iter().product::<u64>();
    // A thread pays for each group that it starts, and each core needs several.
    let threads = 1 << (items / 64).clamp(16, 1024).ilog2();
    let rows = |tile, lanes| Plan { lanes, ..tiled(range, tile, true, 256, threads, plan) };
    let block = |tile: [u32; 3]| tiled(range, tile, true, 16, threads.min(256), plan);
    let mut plans = vec![rows([1; 3], None), rows([1; 3], Some((64 / finest(kernel)).max(32))), rows([1; 3], Some(1))];
    match range {
        [1, 1, _] if has_loop => plans.extend([block([1, 1, 4]), Plan { lanes: Some(1), ..block([1, 1, 4]) }]),
        [1, 1, _] => {}
        _ if has_loop => plans.extend([block([1, 4, 4]), block([1, 4, 2]), rows([1, 4, 1], None)]),
        [1, ..] => plans.push(rows([1, 4, 1], None)),
        _ => plans.extend([rows([1, 2, 1], None), rows([2, 2, 1], None)]),
    }
    plans
}
