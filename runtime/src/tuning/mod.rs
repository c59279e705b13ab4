//! Gives a kernel that repeats a better version.
//!
//! A kernel's first version suits any launch. Its [`Tuner`] watches which numbers stay the same from one launch to the
//! next. Once some have, a `search` compiles versions for those numbers in the background, and times each on one of
//! the program's own launches. They all give the same results, so the program notices nothing but the speed.

mod search;
mod trial;

use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock, Mutex};

pub(crate) use search::Search;
use sycl_rs_codegen::Assumptions;
use sycl_rs_codegen::ir::Source;
pub(crate) use trial::Trial;

use crate::command::Arguments;
use crate::fit::Fit;
use crate::fork::Process;
use crate::program::Program;
use crate::recent::Recent;
use crate::{Aspect, Device, Result, lock, setting};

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
    Tuned(Arc<Program>),
    /// What the search picks when the launch is issued.
    Trial(Arc<Search>),
}

/// What a family knows of its launches.
#[derive(Default)]
pub(crate) struct Tuner(Mutex<State>);

#[derive(Default)]
struct State {
    profiles: Recent<Profile, 16>,
    searches: u32,
}

/// The launches that have one range, and buffers of the same lengths.
struct Profile {
    range: [usize; 3],
    /// For each slice, its length and whether it is aligned.
    slices: Vec<(usize, bool)>,
    /// The bits that each of the family's integer arguments has had, or that a search has been told to allow for.
    leaves: Vec<RangeInclusive<u64>>,
    launches: u32,
    search: Option<Arc<Search>>,
}

fn slices(arguments: Arguments) -> impl Iterator<Item = (usize, bool)> {
    arguments.slices.iter().map(|slice| (slice.len, slice.buffer().is_some_and(|(region, _)| region.is_aligned())))
}

impl Profile {
    fn is_for(&self, fit: &Fit, arguments: Arguments) -> bool {
        self.range == fit.range.global && slices(arguments).eq(self.slices.iter().copied())
    }

    /// Notes a launch's arguments, and returns whether all were as expected. One that changes is most likely an index
    /// or a count, and is taken to stay below the least of the launch's other numbers that it has stayed below.
    fn admit(&mut self, leaves: impl Iterator<Item = u64>) -> bool {
        let mut is_expected = true;
        for (index, bits) in leaves.enumerate() {
            if !self.leaves[index].contains(&bits) {
                let sizes = self.range.iter().chain(self.slices.iter().map(|(len, _)| len)).map(|&size| size as u64);
                let others = self.leaves.iter().enumerate().filter(|&(other, _)| other != index);
                let limits = sizes.chain(others.map(|(_, bits)| *bits.end())).chain([1 << 31]);
                let most = bits.max(*self.leaves[index].end());
                let limit = limits.filter(|&limit| limit > most).min();
                (self.leaves[index], is_expected) = (0..=limit.map_or(u64::MAX, |limit| limit - 1), false);
            }
        }
        is_expected
    }

    fn assumptions(&self, device: &Device, fit: &Fit, arguments: Arguments) -> Assumptions {
        let exactly = |source| (source, fit.number(arguments, source)..=fit.number(arguments, source));
        let axes = (0..3).flat_map(|axis| {
            [Source::Range, Source::FirstGroup, Source::Groups, Source::GroupsEach, Source::Launched].map(|it| it(axis))
        });
        let fixed = axes.chain((0..self.slices.len()).map(Source::Length)).map(exactly);
        let leaves = fit.family.integers.iter().map(|&leaf| Source::Leaf(leaf)).zip(self.leaves.iter().cloned());
        // The host's memory may be a `Vec` of the program's, which need be no more aligned than its elements.
        let aligned = (0..self.slices.len()).filter(|&slice| self.slices[slice].1 && !device.physical.is_on_host);
        Assumptions {
            range: self.range.map(|items| items as u32),
            groups: fit.geometry.launched.map(|count| count as u32),
            numbers: fixed.chain(leaves).collect(),
            aligned: aligned.collect(),
        }
    }
}

impl Fit {
    pub(crate) fn is_worth_tuning(&self, device: &Device) -> bool {
        let (items, family) = (self.range.global.iter().product::<usize>(), &self.family);
        family.is_tunable
            && match *MODE {
                Mode::Off => false,
                Mode::On => items >= FEWEST_ITEMS[usize::from(family.has_loops)] && !device.has(Aspect::Emulated),
                Mode::Forced(_) => true,
            }
            && self.range.global.iter().all(|&items| items < 1 << 31)
            && self.geometry.whole(device.description().limits.groups).is_some()
            && !self.geometry.is_huge(device)
            // The threads that compile have stayed behind in the parent.
            && !Process::FIRST.is_ancestor()
    }

    /// Counts a launch, and says what it is to run.
    pub(crate) fn choose(&self, device: &Device, arguments: Arguments) -> Result<Choice> {
        if !self.is_worth_tuning(device) {
            return Ok(Choice::First);
        }
        let mut state = lock(&self.family.tuner.0);
        let State { profiles, searches } = &mut *state;
        let leaves = || self.family.integers.iter().map(|&leaf| arguments.leaves[leaf]);
        if profiles.find(|profile| profile.is_for(self, arguments)).is_none() {
            let (slices, leaves) = (slices(arguments).collect(), leaves().map(|bits| bits..=bits).collect());
            profiles.add(Profile { range: self.range.global, slices, leaves, launches: 0, search: None });
        }
        let profile = profiles.latest_mut().expect("it has been found or added");
        if !profile.admit(leaves()) {
            (profile.launches, profile.search) = (0, None);
        }
        profile.launches = profile.launches.saturating_add(1);

        // A program whose sizes or arguments keep changing gets ever fewer searches.
        let patience = if let Mode::Forced(_) = *MODE { 1 } else { PATIENCE } << (*searches / 4).min(24);
        if profile.search.is_none() && profile.launches >= patience {
            *searches += 1;
            let search = Search::new(device.physical, &self.family, profile.assumptions(device, self, arguments));
            if let Mode::Forced(number) = *MODE {
                search.force(number)?;
            }
            profile.search = Some(search);
        }
        Ok(profile.search.as_ref().map_or(Choice::First, Search::choice))
    }

    /// Whether a launch would help a search that is under way.
    pub(crate) fn is_being_tuned(&self, arguments: Arguments) -> bool {
        let profiles = &mut lock(&self.family.tuner.0).profiles;
        let is_searching = |profile: &Profile| profile.search.as_ref().is_some_and(|search| !search.is_over());
        profiles.find(|profile| profile.is_for(self, arguments)).is_some_and(is_searching)
    }
}
