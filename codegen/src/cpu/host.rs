//! The processor that code is compiled for. Nothing else in this target depends on its architecture.

use std::hash::{Hash, Hasher};

use inkwell::OptimizationLevel;
use inkwell::targets::{RelocMode, Target, TargetMachine};

use crate::llvm::{self, Llvm};
use crate::{Error, os};

/// The features that every x86-64 or AArch64 processor has. If one is missing, LLVM may end the process.
const BASELINE: [&str; 10] = ["64bit", "cmov", "cx8", "fxsr", "mmx", "sse", "sse2", "x87", "fp-armv8", "neon"];

/// The processor that the program runs on.
pub struct Host {
    pub(super) llvm: Llvm,
    model: String,
    /// The features as LLVM takes them, each after `+` or `-`.
    features: Vec<String>,
    /// How many items run side by side, where a kernel leaves that open.
    pub(super) lanes: u32,
    /// Whether a load or a store under a mask costs no more than a plain one.
    pub(super) has_masks: bool,
}

/// Code is as good from one LLVM as from another, and the other fields follow from the features.
impl Hash for Host {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.model, &self.features).hash(state);
    }
}

impl Host {
    /// What LLVM is told of a kernel's function.
    pub(super) fn attributes() -> impl Iterator<Item = (&'static str, &'static str)> {
        // x86's estimate of a reciprocal root has 11 bits or more as it is.
        // Refining it would turn an infinity into a NaN.
        let estimates = if cfg!(target_arch = "x86_64") { "sqrtf:0,vec-sqrtf:0" } else { "none" };
        // With probes, too small a stack overflows into its guard page, and not past it.
        os::STACK_PROBES.into_iter().chain([("reciprocal-estimates", estimates)])
    }

    /// Loads LLVM, and asks it about the processor.
    pub fn detect() -> Result<Self, Error> {
        let llvm = llvm::load()?;
        let features = TargetMachine::get_host_cpu_features().to_string().split(',').map(String::from).collect();
        Ok(Self::with(llvm, TargetMachine::get_host_cpu_name().to_string(), features))
    }

    fn with(llvm: Llvm, model: String, features: Vec<String>) -> Self {
        let has = |name: &str| features.contains(&format!("+{name}"));
        // LLVM switches AVX-512 off with any feature that it builds on.
        let has_masks = ["avx512f", "avx512bw", "avx2", "avx", "fma", "f16c"].into_iter().all(has);
        // A register's worth of `f32`s, or two if registers are small.
        Self { llvm, model, lanes: if has_masks { 16 } else { 8 }, has_masks, features }
    }

    /// Describes the processor as if it lacked a feature, and those that build on it. Returns `None` if LLVM has no such name, or
    /// cannot do without it.
    pub fn without(self, feature: &str) -> Option<Self> {
        if BASELINE.contains(&feature) {
            return None;
        }
        let Self { llvm, model, mut features, .. } = self;
        features.remove(features.iter().position(|known| known.get(1..) == Some(feature))?);
        // The last word counts.
        features.push(format!("-{feature}"));
        Some(Self::with(llvm, model, features))
    }

    /// Whether LLVM converts a vector of 64-bit integers to `f32` by way of `f64` (llvm/llvm-project#86711).
    pub(super) fn rounds_twice(&self) -> bool {
        cfg!(target_arch = "aarch64") && self.llvm.major < 21
    }

    /// LLVM's name for the processor.
    pub fn model(&self) -> &str {
        &self.model
    }

    /// The major version of the LLVM that compiles for it.
    pub fn llvm_version(&self) -> u32 {
        self.llvm.major
    }

    pub(super) fn machine(&self) -> Result<TargetMachine, String> {
        let (triple, features) = (os::triple(), self.features.join(","));
        let target = Target::from_triple(&triple).map_err(|why| why.to_string())?;
        let level = OptimizationLevel::Aggressive;
        let machine =
            target.create_target_machine(&triple, &self.model, &features, level, RelocMode::PIC, os::CODE_MODEL);
        machine.ok_or_else(|| format!("it cannot compile for {}", self.model))
    }
}
