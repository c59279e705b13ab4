//! Lists the plans that are worth a try for a kernel.
//!
//! The search goes in generations. The first has the ways to deal the work out, and each later one has small changes to
//! the fastest plan so far.

use rustc_hash::FxHashSet;

use crate::analysis::{Interval, weight};
use crate::ir::{Exit, Inst, Kernel, Labelled, Math, Op, Source};
use crate::passes::{accumulators, assume, has_narrow_extremes, has_rare_cases, may_spin, waiting_loops};
use crate::plan::{Assumptions, Coalescing, Plan, Tiling};
use crate::target::TargetInfo;

/// The most instructions of all the items that a thread does, in the first generation and later. A larger tile seldom
/// wins, and holds the search up while it is compiled.
const MAX_TILE_SIZES: [u64; 2] = [4096, 8192];

/// The device that plans are made for.
#[derive(Clone, Copy)]
pub struct Machine {
    /// The device's target.
    pub target: &'static TargetInfo,
    /// About how many threads keep the device busy.
    pub threads: u64,
    /// The most items in a work-group.
    pub work_group_size: u32,
    /// The most work-groups along each axis.
    pub groups: [u32; 3],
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

/// The plans of the first generation, or the changes to a `parent`. The most promising come first.
pub(crate) fn plans(general: &Kernel, assumptions: &Assumptions, machine: Machine, parent: Option<&Plan>) -> Vec<Plan> {
    let (mut kernel, groups) = (general.clone(), assumptions.groups.map(Interval::below));
    assume(&mut kernel, assumptions, groups, 0);
    let has_loop = kernel.body.has_loop();
    assume(&mut kernel, assumptions, groups, Plan::PLAIN.unroll_budget);
    let largest_tile = MAX_TILE_SIZES[usize::from(parent.is_some())] / weight(&kernel.body).max(1);
    let space = SearchSpace { kernel: &kernel, has_loop, largest_tile, range: assumptions.range, machine };
    let mut plans = match parent {
        Some(&parent) if machine.target.has_thread_per_group => space.changes_for_cpu(parent),
        Some(&parent) => space.changes_for_gpu(parent),
        None if !can_tile(general) => space.keeping_groups(),
        None if machine.target.is_vectorised => space.tilings_for_cpu(),
        None if machine.target.has_thread_per_group => space.vector_lengths().collect(),
        None => space.tilings_for_gpu(),
    };
    let totals = assumptions.given(groups, |given| accumulators(&kernel, given)).iter().map(|it| it.len).sum();
    if parent.is_none() && totals > 0 {
        plans.splice(..0, space.privatising(can_tile(general), totals));
    }
    // Speculation mostly pays on a GPU. Whether it does depends on the data, so the other choice gets a try too.
    if has_rare_cases(&kernel, machine.target) {
        match parent {
            None => plans.iter_mut().for_each(|plan| plan.speculates = !machine.target.has_thread_per_group),
            Some(&parent) => plans.push(Plan { speculates: !parent.speculates, ..parent }),
        }
    }
    let mut seen = FxHashSet::from_iter(parent.copied());
    plans.retain(|&plan| space.admits(&plan) && seen.insert(plan));
    plans
}

/// Whether a kernel's items can be dealt out in any way: none works with another, or waits for one.
fn can_tile(kernel: &Kernel) -> bool {
    let is_tied = |inst: &Inst| inst.op.scope().is_some() || matches!(inst.op, Op::Fence(_));
    let is_grouped = |source| {
        matches!(
            source,
            Source::Local(_) | Source::Partials(_) | Source::GroupsEach(_) | Source::Groups(_) | Source::Launched(_)
        )
    };
    !kernel.uses_local()
        && !kernel.params.iter().any(|param| is_grouped(param.source))
        && !kernel.body.any_inst(is_tied)
        && !may_spin(kernel)
}

struct SearchSpace<'k> {
    /// The kernel with the assumptions folded in.
    kernel: &'k Kernel,
    /// Whether the kernel has a loop before any is unrolled.
    has_loop: bool,
    /// The most items that a thread may do.
    largest_tile: u64,
    range: [u32; 3],
    machine: Machine,
}

impl SearchSpace<'_> {
    fn items(&self) -> u64 {
        self.range.map(u64::from).iter().product()
    }

    /// Whether the device can launch a plan's version, and that is neither too large nor spread over too few threads.
    fn admits(&self, plan: &Plan) -> bool {
        let fits = |tiling: Tiling| {
            tiling.groups(self.range).iter().zip(self.machine.groups).all(|(&groups, most)| groups <= most)
                && tiling.group.iter().product::<u32>() <= self.machine.work_group_size
        };
        let tile = u64::from(plan.items());
        plan.tiling.is_none_or(fits)
            && (tile == 1 || self.items() / tile >= self.machine.threads / 16 && tile <= self.largest_tile)
    }

    /// Whether a work-group can do with a part of its sub-groups, as far as can be told before the attempt.
    fn can_fold(&self) -> bool {
        !self.kernel.body.any_inst(|inst| matches!(inst.op, Op::Fence(_)))
            // Joint matrices fill the registers as it is.
            && !self.kernel.body.any_inst(|inst| matches!(inst.op, Op::Matrix(_)))
            && !may_spin(self.kernel)
            && waiting_loops(self.kernel).is_empty()
    }

    /// The plans that change nothing but the length of a CPU's vectors.
    fn vector_lengths(&self) -> impl Iterator<Item = Plan> + use<> {
        let TargetInfo { has_thread_per_group, is_vectorised, .. } = self.machine.target;
        let lengths = [has_thread_per_group.then_some(32), is_vectorised.then_some(1)].into_iter().flatten();
        std::iter::once(Plan::PLAIN).chain(lengths.map(|lanes| Plan { lanes: Some(lanes), ..Plan::PLAIN }))
    }

    /// The plans for a kernel whose items have to stay in their work-groups.
    fn keeping_groups(&self) -> Vec<Plan> {
        let (can_fold, sub_groups) = (self.can_fold(), self.kernel.shape.sub_groups());
        // A CPU's compiler takes its time from the kernel, and needs several vectors for each instruction.
        let most = if self.machine.target.is_vectorised { self.largest_tile / 3 } else { self.largest_tile };
        let suits = |&fold: &u32| can_fold && sub_groups.is_multiple_of(fold) && u64::from(fold) <= most;
        let folds = [2, 4, 8].into_iter().filter(suits);
        self.vector_lengths().chain(folds.map(|fold| Plan { fold, ..Plan::PLAIN })).collect()
    }

    /// The size of the smallest element among the buffers, up to 16 bytes.
    fn finest(&self) -> u32 {
        let buffers = self.kernel.params.iter().filter(|param| param.source.is_buffer() && param.stride > 0);
        buffers.map(|param| 1 << param.stride.trailing_zeros().min(4)).min().unwrap_or(4)
    }

    /// Fits a tile and a group of `threads` to the range. A row has at most `row` threads, unless there are no other axes.
    fn tiled(&self, tile: [u32; 3], is_interleaved: bool, row: u32, threads: u32) -> Plan {
        let tile = [0, 1, 2].map(|axis| tile[axis].min(1 << self.range[axis].ilog2()));
        let wanted = [0, 1, 2].map(|axis| self.range[axis].div_ceil(tile[axis]).next_power_of_two());
        let mut group = [1, 1, wanted[2].min(row).min(threads)];
        for axis in [1, 0, 2] {
            group[axis] = wanted[axis].min(group[axis] * threads / group.iter().product::<u32>());
        }
        Plan {
            tiling: Some(Tiling { group, tile, is_interleaved: is_interleaved && tile[2] > 1, repeats: 1 }),
            ..Plan::PLAIN
        }
    }

    /// The plans in which each work-group has a copy of so many totals. A group should do many items for each of those.
    fn privatising(&self, can_tile: bool, totals: u64) -> Vec<Plan> {
        if !can_tile {
            return vec![Plan { privatises: true, ..Plan::PLAIN }];
        }
        // A CPU's thread goes round a group of one vector or one item without a pause. Each core needs a few groups,
        // and the cores pass the totals' cache lines back and forth at each join.
        let (shapes, items_per_total) = match self.machine.target {
            TargetInfo { is_vectorised: true, .. } => (vec![(1, 32), (1, 1)], 256),
            TargetInfo { has_thread_per_group: true, .. } => (vec![(1, 32)], 256),
            _ => (vec![((16 / self.finest()).max(2), 256), (1, 256)], 64),
        };
        let plan = |(tile, threads): (u32, u32)| {
            let tiling = self.tiled([1, 1, tile], false, threads, threads).tiling?;
            let each = u64::from(tiling.group.iter().product::<u32>() * tile);
            let most = self.items() / u64::from(tile) / self.fewest_threads(threads);
            let repeats = (items_per_total * totals / each).min(most).max(1) as u32;
            Some(Plan { tiling: Some(Tiling { repeats, ..tiling }), privatises: true, ..Plan::PLAIN })
        };
        shapes.into_iter().filter_map(plan).collect()
    }

    /// The number of threads, in groups of a given size, that leaves no part of the device idle.
    fn fewest_threads(&self, group: u32) -> u64 {
        let Machine { target, threads, .. } = self.machine;
        let busy = if target.has_thread_per_group { threads / 32 * u64::from(group) } else { threads };
        busy.max(u64::from(16 * group))
    }

    fn tilings_for_gpu(&self) -> Vec<Plan> {
        let wide = (16 / self.finest()).max(2);
        let dense = |tile, row, threads| self.tiled(tile, false, row, threads);
        let interleaved = |tile| self.tiled(tile, true, 32, 128);
        let mut plans = match self.range {
            // A loop that is left in one piece can have its rounds overlapped.
            [1, 1, _] if self.has_loop => {
                vec![dense([1; 3], 64, 64), interleaved([1, 1, 2]), interleaved([1, 1, 4]), Plan::PLAIN]
            }
            [1, 1, _] => vec![dense([1, 1, wide], 256, 256), dense([1, 1, 2], 256, 256), interleaved([1, 1, 4])],
            [1, ..] if self.has_loop => vec![
                dense([1, 4, wide.min(4)], 16, 256),
                dense([1, 8, 4], 16, 128),
                dense([1, 4, 1], 32, 128),
                dense([1, 2, 2], 32, 128),
                // The items of a square part ways less often than those of a row, as the rays of a picture do.
                dense([1; 3], 8, 128),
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
        if self.has_loop {
            plans.push(dense([1, 1, wide], 128, 128));
        }
        plans.push(dense([1; 3], 64, 256));
        plans.push(Plan { coalescing: Some(Coalescing::LoadsAndStores), ..dense([1; 3], 128, 128) });
        plans
    }

    fn changes_for_gpu(&self, parent: Plan) -> Vec<Plan> {
        let spending = |plan| Plan { spends_registers: self.machine.target.trades_registers, ..plan };
        let retiled = |Tiling { group, is_interleaved, repeats, .. }, tile, threads: u32| {
            let row = if threads < group.iter().product() { group[2].min(32) } else { group[2] };
            let tiling = self.tiled(tile, is_interleaved, row, threads).tiling;
            Plan { tiling: tiling.map(|tiling| Tiling { repeats, ..tiling }), ..parent }
        };
        let mut plans = Vec::new();
        if self.has_loop {
            // With too few threads to hide the latency of memory, each has to start many loads at once.
            if self.items() < self.machine.threads / 2 {
                let spread =
                    parent.tiling.map_or(parent, |tiling| retiled(tiling, tiling.tile, self.kernel.shape.width));
                plans.push(spending(Plan { rounds: 64, ..spread.unrolled_further() }));
            }
            plans.extend([spending(parent.unrolled_further()), parent.unrolled_further()]);
        }
        plans.push(spending(parent));
        if let Some(tiling @ Tiling { group, tile, .. }) = parent.tiling {
            let threads = group.iter().product::<u32>();
            plans.extend([(threads / 2).max(64), (threads * 2).min(512)].map(|threads| retiled(tiling, tile, threads)));
            for axis in (0..3).filter(|&axis| self.range[axis] > 1) {
                let mut larger = tile;
                larger[axis] *= 2;
                plans.push(retiled(tiling, larger, threads));
            }
        }
        if self.kernel.private_memory() > 0 {
            let few = parent.tiling.map_or(parent, |tiling| retiled(tiling, tiling.tile, 64));
            plans.extend([parent, few].map(|plan| Plan { stages_private: true, ..plan }));
        }
        if has_narrow_extremes(self.kernel) {
            plans.push(Plan { promotes: true, ..parent });
        }
        let coalescings = [Coalescing::Stores, Coalescing::LoadsAndStores];
        plans.extend(coalescings.map(|coalescing| Plan { coalescing: Some(coalescing), ..parent }));
        plans
    }

    fn tilings_for_cpu(&self) -> Vec<Plan> {
        // A thread pays for each group that it starts, and each core needs several.
        let threads = 1 << (self.items() / 64).clamp(16, 1024).ilog2();
        let rows = |tile, lanes| Plan { lanes, ..self.tiled(tile, true, 256, threads) };
        let block = |tile: [u32; 3]| self.tiled(tile, true, 16, threads.min(256));
        let long = (64 / self.finest()).max(32);
        let mut plans = vec![rows([1; 3], None), rows([1; 3], Some(long)), rows([1; 3], Some(1))];
        // A check that is left in a loop is mostly that of a gather, which the items of a tile cannot share. Their
        // copies would take seconds to compile.
        let has_check = |node: &Labelled| node.body.any_inst(|inst| matches!(inst.op, Op::Fault(_)));
        match self.range {
            _ if self.kernel.body.any_exit(|exit| matches!(exit, Exit::Loop(node, _) if has_check(node))) => {}
            [1, 1, _] if self.has_loop => plans.extend([block([1, 1, 4]), Plan { lanes: Some(1), ..block([1, 1, 4]) }]),
            [1, 1, _] => {}
            _ if self.has_loop => plans.extend([block([1, 4, 4]), block([1, 4, 2]), rows([1, 4, 1], None)]),
            [1, ..] => plans.push(rows([1, 4, 1], None)),
            _ => plans.extend([rows([1, 2, 1], None), rows([2, 2, 1], None)]),
        }
        plans
    }

    fn changes_for_cpu(&self, parent: Plan) -> Vec<Plan> {
        Vec::from_iter(self.has_loop.then(|| parent.unrolled_further()))
    }
}
