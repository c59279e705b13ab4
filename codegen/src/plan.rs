//! The ways to compile a kernel that keeps being launched with the same numbers.

use std::fmt;
use std::ops::RangeInclusive;

use crate::analysis::{Given, Interval};
use crate::ir::{Scalar, Source};

/// What is true of all the launches that a version is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Assumptions {
    /// The number of items along each axis.
    pub range: [u32; 3],
    /// The work-groups that the kernel's first version is launched with.
    pub groups: [u32; 3],
    /// The least and the greatest bits of the parameters that are known.
    pub numbers: Vec<(Source, RangeInclusive<u64>)>,
    /// The slices whose addresses are multiples of 16.
    pub aligned: Vec<usize>,
}

impl Assumptions {
    /// What is true of every launch that can have a plan.
    pub(crate) const NOTHING: Self =
        Self { range: [u32::MAX; 3], groups: [u32::MAX; 3], numbers: Vec::new(), aligned: Vec::new() };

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

    /// Lends the assumptions to an analysis, for work-groups at these positions.
    pub(crate) fn given<T>(&self, groups: [Interval; 3], work: impl FnOnce(Given) -> T) -> T {
        work(Given { groups, param: &|source, ty| self.param(source, ty) })
    }
}

/// How a range is dealt out to threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tiling {
    /// The threads of a work-group along each axis.
    pub group: [u32; 3],
    /// The items of a thread along each axis.
    pub tile: [u32; 3],
    /// Whether a thread's items along the last axis are a group's width apart, and not neighbours.
    pub is_interleaved: bool,
    /// The number of tiles that a thread does one after another. They lie along the slowest axis that the range has.
    pub repeats: u32,
}

impl Tiling {
    /// The distance between a thread's items.
    pub(crate) fn pitch(&self, axis: usize) -> u32 {
        if axis == 2 && self.is_interleaved { self.group[2] } else { 1 }
    }

    /// The work-groups that cover a range.
    pub fn groups(&self, range: [u32; 3]) -> [u32; 3] {
        let mut groups = [0, 1, 2].map(|axis| range[axis].div_ceil(self.group[axis] * self.tile[axis]));
        let repeated = &mut groups[Self::repeated_axis(range)];
        *repeated = repeated.div_ceil(self.repeats);
        groups
    }

    pub(crate) fn repeated_axis(range: [u32; 3]) -> usize {
        range.iter().position(|&items| items > 1).unwrap_or(2)
    }
}

/// One way to compile a kernel under some [`Assumptions`]. All give the same results, and the same panics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Plan {
    /// How the range is dealt out anew. Without a tiling, the work-groups stay as they are.
    pub tiling: Option<Tiling>,
    /// Without a tiling, the number of a work-group's items that each thread stands in for.
    pub(crate) fold: u32,
    /// The most instructions of a loop that is unrolled wholly.
    pub(crate) unroll_budget: u64,
    /// The most rounds that another loop runs at a time.
    pub(crate) rounds: u64,
    /// On a CPU, the items that run side by side, unless that is left to the target.
    pub(crate) lanes: Option<u32>,
    pub(crate) coalescing: Option<Coalescing>,
    /// Whether each work-group accumulates into its own copy of the small buffers that allow it.
    pub(crate) privatises: bool,
    /// Whether the private arrays that cannot be in registers are in local memory.
    pub(crate) stages_private: bool,
    /// Whether a GPU's thread may have as many registers as help it, although fewer threads then run at once.
    pub(crate) spends_registers: bool,
    /// Whether runs of arithmetic bet on the usual cases of their math functions, divisions and roots.
    pub(crate) speculates: bool,
    /// Whether integers of 8 and 16 bits are added and compared in words.
    pub(crate) promotes: bool,
}

/// Which accesses to the items' own records a GPU's sub-groups make together, through local memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Coalescing {
    Stores,
    LoadsAndStores,
}

impl Plan {
    /// The plan that only folds the assumptions in, and unrolls a little.
    pub(crate) const PLAIN: Self = Self {
        tiling: None,
        fold: 1,
        unroll_budget: 256,
        rounds: 4,
        lanes: None,
        coalescing: None,
        privatises: false,
        stages_private: false,
        spends_registers: false,
        speculates: false,
        promotes: false,
    };

    pub(crate) fn unrolled_further(self) -> Self {
        Self { unroll_budget: 2048, rounds: self.rounds.max(16), ..self }
    }

    /// The number of work-groups that the plan's version is launched with.
    pub(crate) fn groups(&self, assumptions: &Assumptions) -> [u32; 3] {
        self.tiling.map_or(assumptions.groups, |tiling| tiling.groups(assumptions.range))
    }

    /// The number of items that each thread does the work of.
    pub(crate) fn items(&self) -> u32 {
        self.tiling.map_or(self.fold, |tiling| tiling.tile.iter().product())
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Tiling { group, tile, is_interleaved, repeats }) = self.tiling {
            write!(
                f,
                "groups of {group:?}, {} tiles of {tile:?}, ",
                if is_interleaved { "interleaved" } else { "dense" }
            )?;
            if repeats > 1 {
                write!(f, "{repeats} in turn, ")?;
            }
        }
        if self.fold > 1 {
            write!(f, "{} items a thread, ", self.fold)?;
        }
        self.lanes.iter().try_for_each(|lanes| write!(f, "{lanes} lanes, "))?;
        match self.coalescing {
            Some(Coalescing::Stores) => f.write_str("stores coalesced, ")?,
            Some(Coalescing::LoadsAndStores) => f.write_str("loads and stores coalesced, ")?,
            None => {}
        }
        if self.privatises {
            f.write_str("totals in local memory, ")?;
        }
        if self.stages_private {
            f.write_str("private arrays in local memory, ")?;
        }
        if self.spends_registers {
            f.write_str("many registers, ")?;
        }
        if self.speculates {
            f.write_str("rare cases set aside, ")?;
        }
        if self.promotes {
            f.write_str("narrow integers in words, ")?;
        }
        write!(f, "loops unrolled up to {} instructions or by {}", self.unroll_budget, self.rounds)
    }
}
