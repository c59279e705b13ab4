//! What the passes and the runtime know about each target. Nothing here changes a kernel's results.

/// The properties of a target that decide how a kernel is best compiled and launched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetInfo {
    /// Whether one thread of a CPU runs a whole work-group, so that a launch needs only a few groups for each core.
    pub has_thread_per_group: bool,
    /// Whether [`cpu`](crate::cpu) makes the vectors, and runs a work-group's sub-groups one after another.
    pub(crate) is_vectorised: bool,
    /// Whether the processor starts loads before the branches ahead of them are decided.
    pub(crate) speculates_loads: bool,
    /// Whether 64-bit integers cost more than 32-bit ones.
    pub(crate) prefers_32_bits: bool,
    /// Whether a lane that spins lets the other lanes of its sub-group go on.
    pub(crate) has_independent_lanes: bool,
    /// Whether a work-group's barrier waits only for the items that have not finished.
    pub(crate) barriers_skip_finished: bool,
    /// Whether the target has [`Op::Estimate`](crate::ir::Op::Estimate), and makes its divisions and roots from that.
    pub(crate) has_estimates: bool,
    /// Whether the compiler saves registers to let more threads run at once, and can be told not to.
    pub(crate) trades_registers: bool,
    /// Whether the result of an approximate function is the same in all code around it.
    pub(crate) has_stable_approximations: bool,
    /// The most branches with which a kernel is quick to optimise fully, if the target has a quicker way for longer ones.
    pub(crate) most_branches: Option<usize>,
    /// The largest sub-group size whose shuffles stay in registers, if larger ones may go through memory.
    pub widest_native_shuffle: Option<u32>,
}

impl TargetInfo {
    /// An NVIDIA GPU.
    pub const PTX: Self = Self { barriers_skip_finished: true, has_estimates: true, ..Self::INTERPRETER };

    /// The interpreter. It gets the code of an NVIDIA GPU, as far as other GPUs could take that too.
    pub const INTERPRETER: Self =
        Self { has_independent_lanes: true, trades_registers: true, widest_native_shuffle: None, ..Self::SPIRV_GPU };

    /// An AMD GPU. LLVM works out an approximate function of a constant exactly.
    pub const AMDGPU: Self = Self { has_stable_approximations: false, widest_native_shuffle: None, ..Self::SPIRV_GPU };

    /// A GPU behind OpenCL or Level Zero.
    pub const SPIRV_GPU: Self = Self {
        has_thread_per_group: false,
        is_vectorised: false,
        speculates_loads: false,
        prefers_32_bits: true,
        has_independent_lanes: false,
        barriers_skip_finished: false,
        has_estimates: false,
        trades_registers: false,
        has_stable_approximations: true,
        most_branches: None,
        // At 32 lanes a scan spills on Intel's GPUs, and can crash version 22.43 of their compiler.
        widest_native_shuffle: Some(16),
    };

    /// A CPU behind OpenCL or Level Zero, whose driver makes the vectors.
    pub const SPIRV_CPU: Self =
        Self { is_vectorised: false, most_branches: None, widest_native_shuffle: Some(16), ..Self::HOST };

    /// The CPU that the program runs on. Its estimates of a reciprocal root differ with the length of the vector.
    pub const HOST: Self = Self {
        has_thread_per_group: true,
        is_vectorised: true,
        speculates_loads: true,
        prefers_32_bits: false,
        has_independent_lanes: false,
        barriers_skip_finished: false,
        has_estimates: false,
        trades_registers: false,
        has_stable_approximations: false,
        // LLVM's register allocator takes time for each value at each branch that it lives across.
        most_branches: Some(400),
        widest_native_shuffle: None,
    };
}
