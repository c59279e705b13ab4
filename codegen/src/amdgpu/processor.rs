//! The GPUs that we compile for. LLVM ends the process when it is asked for one that it does not know.

use std::fmt;

/// A GPU's instruction set, such as `gfx942`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Processor {
    name: &'static str,
    family: Family,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Family {
    Cdna2,
    /// CDNA 4 is the same in all that matters here.
    Cdna3,
    Rdna2,
    Rdna3,
    Rdna4,
}

const FAMILIES: [(Family, &str); 5] = [
    (Family::Cdna2, "gfx90a"),
    (Family::Cdna3, "gfx942 gfx950"),
    (Family::Rdna2, "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"),
    (Family::Rdna3, "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153"),
    (Family::Rdna4, "gfx1200 gfx1201"),
];

impl Processor {
    /// Every processor that we compile for.
    pub fn all() -> impl Iterator<Item = Self> {
        FAMILIES.into_iter().flat_map(|(family, names)| names.split(' ').map(move |name| Self { name, family }))
    }

    /// The processor of a target id such as `gfx90a:sramecc+:xnack-`. Our code runs with any setting of those features.
    pub fn named(target_id: &str) -> Option<Self> {
        Self::all().find(|processor| target_id.split(':').next() == Some(processor.name))
    }

    /// The lanes of a wavefront. RDNA can also run 64, but HIP does not support that.
    pub fn width(self) -> u32 {
        if matches!(self.family, Family::Cdna2 | Family::Cdna3) { 64 } else { 32 }
    }

    /// Whether an atomic addition to an `f32` in a buffer is one instruction. That of CDNA 2 flushes subnormals.
    pub fn adds_f32_atomically(self) -> bool {
        matches!(self.family, Family::Cdna3 | Family::Rdna3 | Family::Rdna4)
    }

    /// Whether an atomic addition to an `f64` in a buffer is one instruction.
    pub fn adds_f64_atomically(self) -> bool {
        matches!(self.family, Family::Cdna2 | Family::Cdna3)
    }

    /// The bytes that an item can have for its variables. A wavefront gets less than 8 MiB before RDNA 4, and each of
    /// its items needs some of that for spilled registers.
    pub fn private_memory(self) -> u64 {
        const SPILLS: u64 = 8 << 10;
        (8 << 20) / u64::from(self.width()) - SPILLS
    }

    /// The first of the versions of LLVM that we support which knows the processor.
    pub(super) fn oldest_llvm(self) -> u32 {
        if matches!(self.name, "gfx950" | "gfx1153") { 20 } else { 19 }
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name)
    }
}
