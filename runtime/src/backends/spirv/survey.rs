//! Turns a device's answers into its description, and into a target for the compiler.

use sycl_rs_codegen::spirv::{Base, FloatAtomics, SubGroups, Target};
use sycl_rs_codegen::{Need, TargetInfo};

use crate::base::{Aspect, Result, present};
use crate::driver::{Description, Identity, Limits, Obstacle};

pub(crate) const INTEL: u32 = 0x8086;
/// What a compute unit of an Intel GPU holds: eight threads of 32 lanes. On a CPU it leaves each core a few groups.
pub(crate) const ITEMS_PER_UNIT: usize = 256;

/// A device's answers to the queries that both APIs have.
pub(crate) struct Survey {
    pub identity: Identity,
    pub limits: Limits,
    pub vendor_id: u32,
    /// `Cpu`, `Gpu` or `Accelerator`.
    pub kind: Aspect,
    /// Whether the device's memory is the host's.
    pub is_integrated: bool,
    pub fp16: bool,
    pub fp32: Floats,
    pub fp64: Option<Floats>,
    pub atomic64: bool,
    pub profiling: bool,
    /// The device's sub-group instructions and sizes, or else why it has none.
    pub sub_groups: Result<(SubGroups, Vec<u32>), String>,
    pub generic_pointers: bool,
    /// The capabilities of host, device, shared and system memory, as bits on which both APIs agree.
    pub unified_memory: [u64; 4],
}

/// What a device can do with one type of float.
#[derive(Clone, Copy)]
pub(crate) struct Floats {
    /// Whether the type has subnormals, infinities and NaN, and rounds to nearest.
    pub is_ieee: bool,
    pub is_soft: bool,
    pub rounded_division: bool,
    pub atomics: FloatAtomics,
}

impl Survey {
    pub(crate) fn conclude(self) -> Result<(Description, Target), Obstacle> {
        const ACCESS: u64 = 1;
        const ATOMICS: u64 = 1 << 1;
        const CONCURRENT_ATOMICS: u64 = 1 << 3;
        let Self { identity, mut limits, fp32, unified_memory: [host, device, shared, system], .. } = self;
        limits.parameters = limits.parameters.saturating_sub(8 * Base::ALL.len());
        if !fp32.is_ieee {
            let reason = format!("{} lacks the subnormals or the rounding of Rust's `f32`", identity.name);
            return Err(Obstacle::new(reason, "Use another device, or a newer driver"));
        }
        let fp64 = self.fp64.filter(|fp64| fp64.is_ieee);
        let f64_atomics = fp64.map(|fp64| fp64.atomics).filter(|_| self.atomic64).unwrap_or_default();

        let mut advice = Vec::new();
        if fp64.is_none() && self.vendor_id == INTEL && self.kind == Aspect::Gpu {
            let how = "Intel's driver can emulate it, slowly: set NEO_FP64_EMULATION=1, or for an older driver \
                OverrideDefaultFP64Settings=1 and IGC_EnableDPEmulation=1. That has hung some integrated GPUs";
            advice.push((Aspect::Fp64, how.into()));
        }
        let sub_groups = self.sub_groups.and_then(|(instructions, sizes)| Ok((instructions, usable_widths(sizes)?)));
        let sub_groups = sub_groups.map_err(|why| advice.push((Aspect::SubGroups, why))).ok();

        let aspects = present([
            (self.kind, true),
            (Aspect::Fp16, self.fp16),
            (Aspect::Fp64, fp64.is_some()),
            (Aspect::Fp64Emulated, fp64.is_some_and(|fp64| fp64.is_soft)),
            (Aspect::Atomic64, self.atomic64),
            (Aspect::NativeAtomicAddF32, fp32.atomics.adds()),
            (Aspect::NativeAtomicAddF64, f64_atomics.adds()),
            (Aspect::SubGroups, sub_groups.is_some()),
            (Aspect::QueueProfiling, self.profiling),
            (Aspect::UsmDeviceAllocations, device & ACCESS != 0),
            (Aspect::UsmHostAllocations, host & ACCESS != 0),
            (Aspect::UsmAtomicHostAllocations, host & CONCURRENT_ATOMICS != 0),
            (Aspect::UsmSharedAllocations, shared & ACCESS != 0),
            (Aspect::UsmAtomicSharedAllocations, shared & CONCURRENT_ATOMICS != 0),
            (Aspect::UsmSystemAllocations, system & ACCESS != 0),
            (Aspect::IntegratedGpu, self.kind == Aspect::Gpu && self.is_integrated),
        ]);
        let unmet = [(!self.generic_pointers).then_some(Need::MixedAddresses), Some(Need::Ptx)];
        let is_intels_cpu = self.vendor_id == INTEL && self.kind == Aspect::Cpu && sub_groups.is_some();
        if is_intels_cpu {
            limits.local_memory = limits.local_memory.saturating_sub(Target::SHUFFLE_BYTES);
        }
        let (sub_groups, sub_group_sizes) = sub_groups.unwrap_or((SubGroups::Khronos, vec![1]));
        let unmet = unmet.into_iter().flatten().collect();
        let Floats { atomics: f32_atomics, rounded_division, .. } = fp32;
        let host_atomics = host & ATOMICS != 0;
        let target = Target {
            sub_groups,
            f32_atomics,
            f64_atomics,
            host_atomics,
            rounded_division,
            has_intel_cpu_errata: is_intels_cpu,
            may_not_vectorise: false,
            shuffles_in_memory: is_intels_cpu,
            takes_vector_hints: is_intels_cpu,
        };
        // A smaller launch is over in about the time that the analysis takes.
        let (info, analysed_from) = if self.kind == Aspect::Cpu {
            (&TargetInfo::SPIRV_CPU, 1 << 14)
        } else {
            (&TargetInfo::SPIRV_GPU, 1 << 18)
        };
        Ok((
            Description { identity, target: info, aspects, advice, unmet, sub_group_sizes, limits, analysed_from },
            target,
        ))
    }
}

/// The collectives need a power of two, and a ballot has 64 bits.
fn usable_widths(mut sizes: Vec<u32>) -> Result<Vec<u32>, String> {
    sizes.retain(|size| size.is_power_of_two() && (4..=64).contains(size));
    sizes.sort_unstable();
    if sizes.is_empty() { Err("None of its sub-group sizes is a power of two from 4 to 64".into()) } else { Ok(sizes) }
}
