//! The ways to compile a kernel that keeps being launched with the same numbers, and which of them are worth a try.

use std::fmt;
use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use crate::Processor;
use crate::analysis::{Given, Interval, written};
use crate::ir::{Exit, Id, Inst, Kernel, Math, Op, Scalar, Scope, Source};
use crate::passes::spin_loops;

/// What is true of all the launches that a version is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Assumptions {
    /// The items along each axis.
    pub range: [u32; 3],
    /// The work-groups that the kernel's first version is launched with.
    pub groups: [u32; 3],
    /// The least and the greatest bits of the parameters that are known.
    pub numbers: Vec<(Source, RangeInclusive<u64>)>,
    /// The slices whose addresses are multiples of 16.
    pub aligned: Vec<usize>,
}

impl Assumptions {
    pub(crate) fn param(&self, source: Source, ty: Scalar) -> Interval {
        let bounds =
            self.numbers.iter().find(|(known, _)| *known == source).map(|(_, bits)| (*bits.start(), *bits.end()));
        match bounds {
            Some((low, high)) if low == high || high <= ty.greatest() => {
                Interval::of_bits(ty, low).join(Interval::of_bits(ty, high))
            }
            _ => Interval::of_type(ty),
        }
    }

    /// Lends them to the analyses, for work-groups at these positions.
    pub(crate) fn given<T>(&self, groups: [Interval; 3], work: impl FnOnce(Given) -> T) -> T {
        work(Given { groups, param: &|source, ty| self.param(source, ty) })
    }
}

/// How a plain range is dealt out to threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tiling {
    /// The threads of a work-group along each axis.
    pub group: [u32; 3],
    /// The items of a thread along each axis.
    pub tile: [u32; 3],
    /// Whether a thread's items along the last axis are a group's width apart, and not neighbours.
    pub is_interleaved: bool,
}

impl Tiling {
    /// The distance between a thread's items.
    pub(crate) fn pitch(&self, axis: usize) -> u32 {
        if axis == 2 && self.is_interleaved { self.group[2] } else { 1 }
    }

    /// The work-groups that cover a range.
    pub fn groups(&self, range: [u32; 3]) -> [u32; 3] {
        [0, 1, 2].map(|axis| range[axis].div_ceil(self.group[axis] * self.tile[axis]))
    }
}

/// One way to compile a kernel under some [`Assumptions`]. All give the same results, and the same panics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Plan {
    /// Without one, the work-groups stay as they are.
    pub tiling: Option<Tiling>,
    /// Without a tiling, the number of a work-group's items that each thread stands in for.
    pub(crate) fold: u32,
    /// The most instructions of a loop that is unrolled wholly.
    pub(crate) unroll_budget: u64,
    /// The most rounds that another loop runs at a time.
    pub(crate) rounds: u64,
    /// On a CPU, the items that run side by side, unless that is left to the target.
    pub(crate) lanes: Option<u32>,
}

impl Plan {
    /// Those that each thread does the work of.
    fn items(&self) -> u32 {
        self.tiling.map_or(self.fold, |tiling| tiling.tile.iter().product())
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Tiling { group, tile, is_interleaved }) = self.tiling {
            write!(
                f,
                "groups of {group:?}, {} tiles of {tile:?}, ",
                if is_interleaved { "interleaved" } else { "dense" }
            )?;
        }
        if self.fold > 1 {
            write!(f, "{} items a thread, ", self.fold)?;
        }
        self.lanes.iter().try_for_each(|lanes| write!(f, "{lanes} lanes, "))?;
        write!(f, "loops unrolled up to {} instructions or by {}", self.unroll_budget, self.rounds)
    }
}

/// What plans are made for.
#[derive(Clone, Copy)]
pub struct Machine {
    /// Its kind.
    pub processor: Processor,
    /// About how many threads keep it busy.
    pub threads: u64,
}

/// Whether every version of a kernel is sure to give the same bits.
pub(crate) fn is_tunable(kernel: &Kernel, processor: Processor) -> bool {
    // A CPU's estimates differ with the length of the vector.
    let may_differ = |inst: &Inst| {
        inst.math == Math::Fast
            || matches!(inst.op, Op::Approximate(_)) && !processor.is_gpu()
            || matches!(inst.op, Op::Print(_))
    };
    kernel.legend.is_none() && !kernel.body.any_inst(may_differ)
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
    let needs_all = |inst: &Inst| matches!(inst.op, Op::Muster | Op::Any(Scope::WorkGroup) | Op::Ptx(_) | Op::Fence(_));
    kernel.shape.items().is_multiple_of(fold * kernel.shape.width)
        && !kernel.body.any_inst(needs_all)
        && spin_loops(kernel).is_empty()
}

/// The plans to try, the most promising first. `kernel` is the `general` one with the assumptions put in.
pub(crate) fn candidates(general: &Kernel, kernel: &Kernel, range: [u32; 3], machine: Machine) -> Vec<Plan> {
    let has_loop = kernel.body.any_exit(|exit| matches!(exit, Exit::Loop(..)));
    let plain = Plan { tiling: None, fold: 1, unroll_budget: 256, rounds: 4, lanes: None };
    let deep = Plan { unroll_budget: 2048, rounds: 16, ..plain };
    let mut plans = match (can_tile(general), machine.processor) {
        (true, Processor::Host) => for_cpu(kernel, range, has_loop, plain),
        (true, Processor::Gpu | Processor::LockstepGpu) => for_gpu(kernel, range, has_loop, plain),
        (false, Processor::Host) => [None, Some(32), Some(1)].map(|lanes| Plan { lanes, ..plain }).to_vec(),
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
