//! Gives a kernel that repeats a better version.
//!
//! A kernel's first version suits any launch. Its [`Tuner`] watches which numbers stay the same from one launch to the
//! next. Once some have, a `search` compiles versions for those numbers in the background, and times each on one of
//! the program's own launches. They all give the same results, so the program notices nothing but the speed.
//! If the launch has [`Alternative`]s, the search has versions of those too.

mod search;

use std::ops::RangeInclusive;
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock, Mutex};

pub(crate) use search::Search;
use sycl_rs_codegen::Assumptions;
use sycl_rs_codegen::ir::Source;

use crate::base::{Aspect, Process, Result, lock, setting};
use crate::compile::{CompiledKernel, KernelVariants};

/// A launch of fewer items takes no longer than starting it does, if they have no loop, and if they do.
const FEWEST_ITEMS: [usize; 2] = [1 << 12, 1 << 6];
/// The launches of one size after which a kernel's first search starts. Later searches wait longer and longer.
pub(crate) const PATIENCE: u32 = 3;

/// What `SYCL_RS_TUNE` asks for.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Off,
    On,
    /// Each kernel gets the plan with this number, modulo theirs, at its first launch.
    Forced(usize),
}

static MODE: LazyLock<Mode> = LazyLock::new(|| {
    let Some(text) = setting::words("SYCL_RS_TUNE") else { return Mode::On };
    let forced = || text.strip_prefix("plan")?.trim_start_matches([' ', '=']).parse().ok().map(Mode::Forced);
    setting::switch(&text).map(|is_on| if is_on { Mode::On } else { Mode::Off }).or_else(forced).unwrap_or_else(|| {
        eprintln!("sycl-rs: SYCL_RS_TUNE={text} is neither `on`, `off` nor `plan=N`, so kernels are tuned as usual");
        Mode::On
    })
});

/// What a launch is to run.
pub(crate) enum Choice {
    /// The kernel's first version.
    First,
    Tuned(Arc<CompiledKernel>),
    /// The version that the search picks when the launch is issued. A program may submit far ahead of its device, and
    /// would otherwise have submitted its whole run before any version was ready.
    Trial(Arc<Search>),
}

/// Another launch that gives the same results from the same buffers and leaves.
pub(crate) trait Alternative: Send + Sync {
    /// How it differs, for people to read.
    fn name(&self) -> &str;

    /// Its kernel, and what holds for its range and the lengths of its slices. This may take long.
    fn lower(&self) -> Result<(&KernelVariants, Assumptions)>;
}

/// Follows the launches of a kernel that have one range and buffers of the same lengths.
pub(crate) struct Tuner {
    variants: Arc<KernelVariants>,
    /// The sides of the range, and the lengths of the slices.
    sizes: Vec<u64>,
    alternatives: Vec<Arc<dyn Alternative>>,
    history: Mutex<History>,
}

#[derive(Default)]
struct History {
    /// The bits that each of the kernel's integer arguments has had, or that a search has been told to allow for.
    leaves: Vec<RangeInclusive<u64>>,
    /// The launches since one last had an argument outside those bounds.
    launches: u32,
    search: Option<Arc<Search>>,
}

impl History {
    /// Notes a launch's integer arguments, and returns whether all were as expected. One that changes is most likely an
    /// index or a count, and is taken to stay below the least of the launch's other numbers that it has stayed below.
    fn admit(&mut self, sizes: &[u64], leaves: impl Iterator<Item = u64>) -> bool {
        let mut is_expected = true;
        for (index, bits) in leaves.enumerate() {
            if index == self.leaves.len() {
                self.leaves.push(bits..=bits);
            } else if !self.leaves[index].contains(&bits) {
                let others = self.leaves.iter().enumerate().filter(|&(other, _)| other != index);
                let limits = sizes.iter().copied().chain(others.map(|(_, bits)| *bits.end())).chain([1 << 31]);
                let most = bits.max(*self.leaves[index].end());
                let limit = limits.filter(|&limit| limit > most).min();
                (self.leaves[index], is_expected) = (0..=limit.map_or(u64::MAX, |limit| limit - 1), false);
            }
        }
        is_expected
    }
}

impl Tuner {
    /// A tuner for launches over `range` with slices of these `lengths`, if they are worth one.
    pub(crate) fn new(
        variants: &Arc<KernelVariants>,
        range: [usize; 3],
        lengths: impl Iterator<Item = usize>,
    ) -> Option<Self> {
        let items = range.into_iter().fold(1, usize::saturating_mul);
        let is_emulated = variants.device.description.aspects.contains(&Aspect::Emulated);
        let is_wanted = match *MODE {
            Mode::Off => false,
            Mode::On => items >= FEWEST_ITEMS[usize::from(variants.has_loops)] && !is_emulated,
            Mode::Forced(_) => true,
        };
        (is_wanted && variants.is_tunable && range.iter().all(|&items| items < 1 << 31)).then(|| {
            let sizes = range.into_iter().chain(lengths).map(|size| size as u64).collect();
            Self { variants: variants.clone(), sizes, alternatives: Vec::new(), history: Mutex::default() }
        })
    }

    pub(crate) fn with_alternatives(self, alternatives: impl Iterator<Item = Arc<dyn Alternative>>) -> Self {
        Self { alternatives: alternatives.collect(), ..self }
    }

    /// Counts a launch with these leaves, and says what it is to run. `fixed` gives what holds for every launch.
    pub(crate) fn choose(&self, leaves: &[u64], fixed: impl FnOnce() -> Assumptions) -> Result<Choice> {
        // The threads that compile have stayed behind in the parent.
        if Process::FIRST.is_ancestor() {
            return Ok(Choice::First);
        }
        let (history, KernelVariants { integers, searches, .. }) = (&mut *lock(&self.history), &*self.variants);
        if !history.admit(&self.sizes, integers.iter().map(|&leaf| leaves[leaf])) {
            (history.launches, history.search) = (0, None);
        }
        history.launches = history.launches.saturating_add(1);

        // A program whose sizes or arguments keep changing gets ever fewer searches.
        let patience = || {
            let first = if let Mode::Forced(_) = *MODE { 1 } else { PATIENCE };
            first << (searches.load(Ordering::Relaxed) / 4).min(24)
        };
        if history.search.is_none() && history.launches >= patience() {
            searches.fetch_add(1, Ordering::Relaxed);
            let mut assumptions = fixed();
            assumptions.numbers.extend(integers.iter().map(|&leaf| Source::Leaf(leaf)).zip(history.leaves.clone()));
            let search = Search::new(&self.variants, assumptions, self.alternatives.clone());
            if let Mode::Forced(number) = *MODE {
                search.force(number)?;
            }
            history.search = Some(search);
        }
        Ok(history.search.as_ref().map_or(Choice::First, Search::choice))
    }

    /// Whether a launch would help a search that is under way.
    pub(crate) fn is_searching(&self) -> bool {
        lock(&self.history).search.as_ref().is_some_and(|search| !search.is_over())
    }
}
