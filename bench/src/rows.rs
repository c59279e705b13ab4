//! The rows of the yardstick's two tables.

use crate::timing::Timing;
use crate::workloads::{
    Prepare, PrepareRayon, bitonic, black_scholes, chain, collatz, distance, dot, hh_gates, jacobi, launch, n_body,
    philox, reduce_by_key, scan, scatter, sgemm, solvers, spmv, stencil, transfer, triad,
};

const SAME: &str = "the same";

pub(crate) struct Row {
    pub workload: &'static str,
    /// The peer's row to compare with.
    pub twin: &'static str,
    pub ours: &'static str,
    /// The number of elements, or the side of a cube or a matrix. The twin has the same.
    pub size: usize,
    pub kind: Kind,
    pub timing: Timing,
    pub prepare: Prepare,
    pub rayon: Option<PrepareRayon>,
}

/// What a row measures.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// A kernel with the algorithm of its twin.
    Twin,
    /// The same, of a workload from `variety.cuh`.
    Further,
    /// One that leaves the algorithm to a `Reducer`.
    Reducer,
    /// Several kernels that are fused.
    Graph,
    /// Launches or copies.
    Driver,
}

pub(crate) const GPU: &[Row] = &[
    gpu("triad", "plain", 1 << 27, triad::plain),
    gpu("dot", "shuffles + atomic", 1 << 27, dot::by_groups),
    gpu("dot", "cuBLAS", 1 << 27, dot::transform_reduce_into).ours("`transform_reduce_into`").kind(Kind::Reducer),
    gpu("dot", "cuBLAS", 1 << 27, dot::transform_reduce).ours("`transform_reduce`, which waits").kind(Kind::Reducer),
    gpu("chain", "four kernels", 1 << 27, chain::four_kernels).kind(Kind::Graph),
    gpu("chain", "merged by hand", 1 << 27, chain::merged),
    gpu("chain", "merged by hand", 1 << 27, chain::four_kernels).ours("four kernels").kind(Kind::Graph),
    gpu("chain", "merged by hand", 1 << 27, chain::recorded).ours("four kernels in a graph").kind(Kind::Graph),
    gpu("scan", "CUB", 1 << 28, scan::library).ours("`inclusive_scan`"),
    gpu("reduce-by-key", "ballot + shuffles", 1 << 26, reduce_by_key::by_sub_groups::<32>),
    gpu("stencil", "plain", 512, stencil::plain),
    gpu("hh-gates", "plain", 1 << 24, hh_gates::plain),
    gpu("scatter-1k", "atomicAdd", 1 << 26, scatter::atomics::<{ 1 << 10 }>),
    gpu("scatter-1k", "per-group copies", 1 << 26, scatter::group_copies),
    gpu("scatter-1k", "per-group copies", 1 << 26, scatter::reducer::<{ 1 << 10 }>)
        .ours("`Reducer`")
        .kind(Kind::Reducer),
    gpu("scatter-1m", "atomicAdd", 1 << 26, scatter::atomics::<{ 1 << 20 }>),
    gpu("scatter-1m", "atomicAdd", 1 << 26, scatter::reducer::<{ 1 << 20 }>).ours("`Reducer`").kind(Kind::Reducer),
    gpu("n-body", "tiled, rsqrtf", 1 << 17, n_body::tiled),
    gpu("sgemm", "register tiles", 4096, sgemm::register_tiles),
    gpu("spmv", "plain", 1 << 22, spmv::plain).kind(Kind::Further),
    gpu("collatz", "plain", 1 << 24, collatz::plain).kind(Kind::Further),
    gpu("philox", "plain", 1 << 24, philox::plain).kind(Kind::Further),
    gpu("black-scholes", "plain", 1 << 26, black_scholes::plain).kind(Kind::Further),
    gpu("bitonic", "plain", 1 << 25, bitonic::plain).kind(Kind::Further),
    gpu("transfer", "pinned, to the host", 1 << 25, transfer::to_host).kind(Kind::Driver),
    gpu("transfer", "pinned, to the GPU", 1 << 25, transfer::to_device).kind(Kind::Driver),
    gpu("transfer", "256 MiB to a vector", 1 << 25, transfer::to_vec).kind(Kind::Driver),
    gpu("transfer", "256 MiB from a vector", 1 << 25, transfer::from_vec).kind(Kind::Driver),
    gpu("small-transfer", "4 KiB to a vector", 512, transfer::to_vec).kind(Kind::Driver),
    gpu("small-transfer", "4 KiB from a vector", 512, transfer::from_vec).kind(Kind::Driver),
    gpu("jacobi", "200 steps on 128²", 128, jacobi::plain).kind(Kind::Driver),
    gpu("jacobi", "200 steps on 512²", 512, jacobi::plain).kind(Kind::Driver),
    gpu("jacobi", "200 steps on 1024²", 1024, jacobi::plain).kind(Kind::Driver),
    gpu("jacobi", "200 steps on 2048²", 2048, jacobi::plain).kind(Kind::Driver),
    gpu("distance", "kernel + cuBLAS", 1 << 27, distance::kept)
        .ours("kernel + `transform_reduce_into`")
        .kind(Kind::Driver),
    gpu("distance", "kernel + cuBLAS", 1 << 27, distance::temporary).ours("temporary + `Reducer`").kind(Kind::Driver),
    gpu("solver", "CG on 128²", 128, solvers::conjugate_gradients).kind(Kind::Driver),
    gpu("solver", "CG on 2048²", 2048, solvers::conjugate_gradients).kind(Kind::Driver),
    gpu("solver", "relaxation on 128²", 128, solvers::relaxation).kind(Kind::Driver),
    gpu("solver", "relaxation on 2048²", 2048, solvers::relaxation).kind(Kind::Driver),
    gpu("launch", "back to back", 1, launch::back_to_back).timing(Timing::GPU_LAUNCH).kind(Kind::Driver),
    gpu("launch", "launch and wait", 1, launch::and_wait).timing(Timing::GPU_LAUNCH).kind(Kind::Driver),
    gpu("launch", "graph of 100", 1, launch::in_graph).timing(Timing::GPU_LAUNCH).kind(Kind::Driver),
];

/// At these sizes a launch takes about 5 to 40 ms on two cores. The kernels that stride keep to 16 rounds, since DPC++
/// takes longer for each element with more.
pub(crate) const CPU: &[Row] = &[
    cpu("triad", "plain", 1 << 24, triad::plain).rayon(triad::rayon),
    cpu("dot", "shuffles + atomic", 1 << 24, dot::by_groups),
    cpu("dot", "`sycl::reduction`", 1 << 25, dot::reducer).ours("`Reducer`"),
    cpu("chain", "four kernels", 1 << 24, chain::four_kernels).rayon(chain::rayon_four_loops),
    cpu("chain", "merged by hand", 1 << 24, chain::merged).rayon(chain::rayon_merged),
    cpu("chain", "merged by hand", 1 << 24, chain::recorded).ours("four kernels in a graph"),
    cpu("scan", "three passes", 1 << 26, scan::library).ours("`inclusive_scan`"),
    // DPC++'s shuffles are about ten times slower with 32 lanes.
    cpu("reduce-by-key", "ballot + shuffles", 1 << 23, reduce_by_key::by_sub_groups::<16>),
    cpu("stencil", "plain", 320, stencil::plain).rayon(stencil::rayon),
    cpu("hh-gates", "plain", 1 << 21, hh_gates::plain).rayon(hh_gates::rayon),
    cpu("scatter-1k", "atomics", 1 << 20, scatter::atomics::<{ 1 << 10 }>),
    cpu("scatter-1k", "per-group copies", 1 << 22, scatter::group_copies),
    cpu("scatter-1k", "per-group copies", 1 << 22, scatter::reducer::<{ 1 << 10 }>).ours("`Reducer`"),
    cpu("scatter-1m", "atomics", 1 << 22, scatter::atomics::<{ 1 << 20 }>),
    cpu("n-body", "tiled, rsqrt", 1 << 14, n_body::tiled),
    cpu("sgemm", "register tiles", 768, sgemm::register_tiles),
    cpu("launch", "back to back", 1, launch::back_to_back).timing(Timing::CPU_LAUNCH).kind(Kind::Driver),
    cpu("launch", "launch and wait", 1, launch::and_wait).timing(Timing::CPU_LAUNCH).kind(Kind::Driver),
];

const fn gpu(workload: &'static str, twin: &'static str, size: usize, prepare: Prepare) -> Row {
    Row { workload, twin, ours: SAME, size, kind: Kind::Twin, timing: Timing::GPU_KERNEL, prepare, rayon: None }
}

const fn cpu(workload: &'static str, twin: &'static str, size: usize, prepare: Prepare) -> Row {
    gpu(workload, twin, size, prepare).timing(Timing::CPU_KERNEL)
}

impl Row {
    /// In plain text.
    pub(crate) fn title(&self) -> String {
        let Self { workload, twin, ours, .. } = *self;
        match (twin, ours) {
            ("plain", SAME) => workload.into(),
            (_, SAME) => format!("{workload}: {twin}"),
            _ => format!("{workload}: {} against {twin}", ours.replace('`', "")),
        }
    }

    const fn kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    const fn ours(self, ours: &'static str) -> Self {
        Self { ours, ..self }
    }

    const fn timing(self, timing: Timing) -> Self {
        Self { timing, ..self }
    }

    const fn rayon(self, prepare: PrepareRayon) -> Self {
        Self { rayon: Some(prepare), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Result;

    /// The benchmark needs a peer's compiler, so this is where its kernels are checked on machines without one.
    #[test]
    fn every_row_is_right_at_a_small_size() -> Result<()> {
        let queue = sycl_rs::Queue::new()?;
        let cpu = if queue.device().sub_group_sizes().contains(&16) { CPU } else { &[] };
        for Row { workload, twin, prepare, rayon, .. } in GPU.iter().chain(cpu) {
            let size = match *workload {
                "stencil" | "jacobi" | "solver" => 8,
                "sgemm" => 128,
                "bitonic" => 1024,
                _ => 512,
            };
            prepare(&queue, size).map(drop).map_err(|error| format!("{workload}, {twin}: {error}"))?;
            rayon.map(|prepare| prepare(size)).transpose().map_err(|error| format!("{workload}, rayon: {error}"))?;
        }
        Ok(())
    }
}
